//! Documents are compared and evaluated by meaning, however they are written.

use std::process::Command;

use fastrand::Rng;
use iamready::policy::{Context, Document, Principal, Trust, evaluate_trust};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

const WHO: [&str; 4] = [
    "lambda",
    "111122223333",
    "arn:aws:iam::111122223333:user/ci",
    "arn:aws:sts::111122223333:assumed-role/deploy/run",
];
const KEYS: [&str; 3] = ["sts:ExternalId", "aws:SourceIp", "aws:TagKeys"];
const VALUES: [&str; 6] = ["a", "é+%", "1", "true", "192.0.2.1", "*"];

/// Whether the document admits `who`, if that can be told.
fn answer(document: &Document, who: &str, context: &Context) -> Option<bool> {
    let principal = Principal::parse(who).or(Principal::service(who)).unwrap();
    let trust = evaluate_trust(document, &principal, principal.action(), context);
    (!matches!(trust, Trust::CannotTell(_))).then_some(trust == Trust::Allow)
}

/// Writes a document again with other order, spacing, case, lists of one and account spellings.
fn rewrite(json: &Value, under: &str, rng: &mut Rng) -> String {
    let is_listable = ![
        "",
        "Version",
        "Id",
        "Sid",
        "Effect",
        "Principal",
        "NotPrincipal",
        "Condition",
        "operator",
    ]
    .contains(&under);
    let mut items = match json {
        Value::Array(items) => items.iter().map(|item| rewrite_one(item, under, rng)).collect(),
        one if is_listable => vec![rewrite_one(one, under, rng)],
        one => return rewrite_one(one, under, rng),
    };
    rng.shuffle(&mut items);
    if items.len() == 1 && rng.bool() {
        items.remove(0)
    } else {
        format!("[ {} ]", items.join(",\r\n"))
    }
}

fn rewrite_one(json: &Value, under: &str, rng: &mut Rng) -> String {
    match json {
        Value::Object(fields) => {
            let field = |(key, value): (&String, &Value)| {
                let name = if under == "operator" && rng.bool() {
                    key.to_uppercase()
                } else {
                    key.clone()
                };
                format!(
                    "{}:\t{}",
                    json!(name),
                    rewrite(value, if under == "Condition" { "operator" } else { key }, rng)
                )
            };
            let mut fields: Vec<String> = fields.iter().map(field).collect();
            rng.shuffle(&mut fields);
            format!("{{{}}}", fields.join(" , "))
        }
        Value::String(action) if ["Action", "NotAction"].contains(&under) && rng.bool() => {
            json!(action.to_uppercase()).to_string()
        }
        Value::String(account) if under == "AWS" && account.len() == 12 && rng.bool() => {
            format!("\"arn:aws:iam::{account}:root\"")
        }
        scalar => scalar.to_string(),
    }
}

fn document() -> impl Strategy<Value = Value> {
    let principals = vec![
        json!("*"),
        json!({"Service": ["lambda.amazonaws.com", "ec2.amazonaws.com"]}),
        json!({"AWS": "111122223333"}),
        json!({"AWS": [WHO[2], "444455556666", "arn:aws:iam::111122223333:role/team/deploy"]}),
    ];
    let operators = vec![
        "StringEquals",
        "StringNotLike",
        "StringLikeIfExists",
        "NumericLessThan",
        "NotIpAddress",
        "Null",
        "Bool",
        "ForAllValues:StringEquals",
        "ForAnyValue:StringNotEquals",
        "Unheard",
    ];
    let condition = (select(operators), select(&KEYS), subsequence(&VALUES, 1..3));
    let parts = (
        select(&["Allow", "Allow", "Deny"]),
        (select(&["Principal", "Principal", "NotPrincipal"]), select(principals)),
        (
            select(&["Action", "Action", "NotAction"]),
            subsequence(&["sts:AssumeRole", "sts:*", "sts:TagSession"], 1..3),
        ),
        prop::collection::vec(condition, 0..3),
    );
    let statement = parts.prop_map(|(effect, (who, principal), (what, actions), conditions)| {
        let mut statement =
            json!({"Effect": effect, who: principal, what: actions, "Condition": {}});
        for (operator, key, values) in conditions {
            statement["Condition"][operator][key] = json!(values);
        }
        statement
    });
    prop::collection::vec(statement, 1..4)
        .prop_map(|statements| json!({"Version": "2012-10-17", "Statement": statements}))
}

/// Values for each of `KEYS`.
fn facts() -> impl Strategy<Value = Vec<Vec<&'static str>>> {
    prop::collection::vec(subsequence(&VALUES, 0..3), KEYS.len())
}

fn context(facts: &[Vec<&str>], known: u8) -> Context {
    let keys = KEYS.iter().zip(facts).enumerate().filter(|(index, _)| known >> index & 1 == 1);
    keys.fold(Context::default(), |context, (_, (key, values))| {
        context.with(key, values.iter().copied())
    })
}

proptest! {
    #![proptest_config(Config { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn rewriting_changes_no_comparison_and_no_decision(json in document(), other in document(), seed: u64, facts in facts(), known in 0..8u8) {
        let [original, other] = [&json, &other].map(|json| Document::parse(&json.to_string()).unwrap());
        let rewritten = Document::parse(&rewrite(&json, "", &mut Rng::with_seed(seed))).unwrap();
        prop_assert_eq!(&original, &rewritten);
        prop_assert_eq!(original == other, rewritten == other);
        for who in WHO {
            prop_assert_eq!(answer(&original, who, &context(&facts, known)), answer(&rewritten, who, &context(&facts, known)));
        }
    }

    #[test]
    fn more_context_never_reverses_a_definite_answer(json in document(), facts in facts(), known in 0..8u8, learnt in 0..8u8) {
        let document = Document::parse(&json.to_string()).unwrap();
        for who in WHO {
            let (before, after) = (answer(&document, who, &context(&facts, known)), answer(&document, who, &context(&facts, known | learnt)));
            prop_assert!(before.is_none() || before == after, "{:?} became {:?}", before, after);
        }
    }
}

#[test]
fn every_aws_managed_policy_parses_and_equals_itself_reordered() {
    let script =
        "from moto.iam.aws_managed_policies import aws_managed_policies_data as d; print(d)";
    let printed = xtask::workspace::read(
        Command::new(xtask::tools::python().unwrap().join("python"))
            .env_clear()
            .args(["-c", script]),
    )
    .unwrap();
    let policies: serde_json::Map<String, Value> = serde_json::from_str(&printed).unwrap();
    println!("{} policies", policies.len());
    assert!(policies.len() > 1000);
    for (name, entry) in &policies {
        let parse =
            |text: &str| Document::parse_stored(text).unwrap_or_else(|why| panic!("{name}: {why}"));
        assert!(
            parse(&entry["Document"].to_string())
                == parse(&rewrite(&entry["Document"], "", &mut Rng::with_seed(1))),
            "{name}"
        );
    }
}
