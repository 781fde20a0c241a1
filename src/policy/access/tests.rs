//! Which statements a request rests on, and which unknown keys could change that.

use serde_json::{Value, json};

use super::*;

const QUEUE: &str = "arn:aws:sqs:eu-west-1:111122223333:jobs";

/// Statements are Allows of `sqs:*` on `*` unless they say otherwise.
fn document(version: &str, statements: Value) -> Document {
    let mut statements = statements.as_array().cloned().unwrap_or(vec![statements.clone()]);
    for statement in statements.iter_mut().map(|statement| statement.as_object_mut().unwrap()) {
        statement.entry("Effect").or_insert("Allow".into());
        statement.entry("Action").or_insert("sqs:*".into());
        if !statement.contains_key("NotResource") {
            statement.entry("Resource").or_insert("*".into());
        }
    }
    Document::parse(&json!({"Version": version, "Statement": statements}).to_string()).unwrap()
}

fn show(applies: &Applies) -> String {
    match applies {
        Applies::No => "no".to_owned(),
        Applies::Maybe(keys) => keys.iter().map(Key::as_ref).collect::<Vec<_>>().join(" "),
        Applies::Yes(_) => "yes".to_owned(),
    }
}

/// Whether sending is granted, denied and permitted.
fn access(policy: &Document, boundary: Option<&Document>) -> [String; 3] {
    let context = Context::default()
        .with("known:name", ["jobs"])
        .with("known:star", ["*"])
        .with("known:absent", None::<&str>)
        .at("2026-01-01T00:00:00Z".parse().unwrap());
    let request = Request { action: "sqs:SendMessage", resource: QUEUE, context: &context };
    let Access { denied, granted, permitted } = evaluate_access([policy], boundary, request);
    [show(&granted), show(&denied), permitted.as_ref().map(show).unwrap_or_default()]
}

#[test]
fn a_variable_is_filled_in_or_leaves_open_only_what_it_could_match() {
    #[rustfmt::skip]
    let cases = [
        ("Resource",    json!("arn:*:${known:name}"),                       "yes"),
        ("Resource",    json!("arn:*:${known:star}"),                       "no"),
        ("Resource",    json!("arn:*:${*}"),                                "no"),
        ("Resource",    json!("arn:*:jobs${known:absent}"),                 "no"),
        ("Resource",    json!("arn:*:${known:absent, 'jobs'}"),             "yes"),
        ("Resource",    json!("arn:*:${aws:UserId}"),                       "aws:UserId"),
        ("Resource",    json!("arn:*:${aws:UserId, 'jobs'}"),               "aws:UserId"),
        ("Resource",    json!("arn:*:mail-${aws:userid}"),                  "no"),
        ("Resource",    json!(["arn:*:${a:a}", "arn:*:mail-${b:b}"]),       "a:a"),
        ("Resource",    json!([QUEUE, "arn:*:${aws:userid}"]),              "yes"),
        ("NotResource", json!("arn:*:${aws:userid}"),                       "aws:userid"),
        ("NotResource", json!("arn:*:mail-${aws:userid}"),                  "yes"),
        ("NotResource", json!("arn:*:${known:name}"),                       "no"),
    ];
    for (element, entries, granted) in cases {
        let policy = document("2012-10-17", json!({element: entries}));
        assert_eq!(access(&policy, None)[0], granted, "{element} {entries}");
    }
    let older = document("2008-10-17", json!({"Resource": "arn:*:${known:name}"}));
    assert_eq!(access(&older, None)[0], "no");
}

#[test]
fn a_condition_is_open_only_while_nothing_known_decides_its_statement() {
    #[rustfmt::skip]
    let cases = [
        (json!({"StringEquals": {"aws:SourceVpc": "v"}}),                       "aws:SourceVpc"),
        (json!({"StringEquals": {"aws:SourceVpc": "v", "known:name": "jobs"}}), "aws:SourceVpc"),
        (json!({"StringEquals": {"aws:SourceVpc": "v", "known:name": "mail"}}), "no"),
        (json!({"StringEquals": {"known:name": "${a:Tag}"}}),                   "a:Tag"),
        (json!({"StringEquals": {"known:name": "${known:name}"}}),              "yes"),
        (json!({"StringEquals": {"known:name": "j*"}}),                         "no"),
        (json!({"StringLike": {"known:name": "mail-${a:Tag}"}}),                "no"),
        (json!({"StringResembles": {"known:name": "jobs"}}),                    ""),
        (json!({"DateLessThan": {"aws:CurrentTime": "2020-01-01T00:00:00Z"}}),  "no"),
        (json!({"NumericGreaterThan": {"aws:EpochTime": 1577836800}}),          "yes"),
    ];
    for (condition, granted) in cases {
        let policy = document("2012-10-17", json!({"Condition": condition}));
        assert_eq!(access(&policy, None)[0], granted, "{condition}");
    }
}

#[test]
fn each_layer_names_only_the_keys_that_could_change_it() {
    let when =
        |effect: &str, key: &str| json!({"Effect": effect, "Condition": {"Bool": {key: true}}});
    let (allow, deny) = (json!({}), json!({"Effect": "Deny"}));
    let elsewhere = json!({"Action": "s3:*", "Condition": {"Bool": {"z:z": true}}});
    #[rustfmt::skip]
    let cases = [
        (json!([allow, when("Allow", "a:a"), elsewhere]),       None, ["yes", "no", ""]),
        (json!([allow, when("Deny", "a:a")]),                   None, ["yes", "a:a", ""]),
        (json!([allow, when("Deny", "a:a"), deny]),             None, ["yes", "yes", ""]),
        (json!([when("Allow", "a:a"), when("Deny", "b:b")]),    None, ["a:a", "b:b", ""]),
        (json!([when("Allow", "a:a"), when("Deny", "A:a")]),    None, ["a:a", "yes", ""]),
        (json!([allow]), Some(json!([elsewhere, when("Deny", "a:a")])), ["yes", "a:a", "no"]),
        (json!([allow]), Some(json!([when("Allow", "a:a")])),           ["yes", "no", "a:a"]),
    ];
    for (policy, boundary, expected) in cases {
        let boundary = boundary.map(|statements| document("2012-10-17", statements));
        let seen = access(&document("2012-10-17", policy.clone()), boundary.as_ref());
        assert_eq!(seen, expected, "{policy}");
    }
}
