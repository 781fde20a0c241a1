//! The policy simulator answers as AWS's was recorded to, by the stackd project in 2026.

use std::collections::BTreeSet;

use iamready_sim::Decision::{Allowed, ExplicitDeny, ImplicitDeny};
use iamready_sim::{ACCESS_KEY, Decision, Lag, Simulated, World};
use serde_json::{Value, json};

use crate::*;

const QUEUE: &str = "arn:aws:sqs:eu-west-1:111122223333:jobs";

fn statement(effect: &str, action: &str, condition: Value) -> Value {
    json!({"Effect": effect, "Action": action, "Resource": "*", "Condition": condition})
}

fn in_vpc(operator: &str) -> Value {
    json!({operator: {"aws:SourceVpc": "vpc-1"}})
}

fn role(statements: Value) -> World {
    let mut world = World::new(1, Lag::Fixed(secs(10)));
    world.create_role(START, "app", &trusting_the_deployer());
    world.put_inline_policy(START, "app", "own", &document(statements));
    world
}

fn almighty() -> World {
    role(statement("Allow", "*", json!({})))
}

fn ask(world: &mut World, action: &str, resource: &str) -> Simulated {
    world.simulate(START, ACCESS_KEY, APP, action, &[resource.to_owned()], &[]).unwrap().remove(0)
}

fn send(world: &mut World) -> (Decision, String) {
    let mut answer = ask(world, "sqs:SendMessage", QUEUE);
    answer.missing_context.sort();
    (answer.decision, answer.missing_context.join(" "))
}

#[test]
fn missing_keys_are_listed_only_beside_an_implicit_denial() {
    let plain = statement("Allow", "sqs:*", json!({}));
    let with = |effect, operator| statement(effect, "sqs:*", in_vpc(operator));
    let cases = [
        (json!([with("Allow", "StringEquals")]), ImplicitDeny, "aws:SourceVpc"),
        (json!([with("Deny", "StringEquals")]), ImplicitDeny, "aws:SourceVpc"),
        (json!([plain, with("Deny", "StringEquals")]), Allowed, ""),
        (json!([plain, with("Deny", "StringNotEquals")]), ExplicitDeny, ""),
        (json!([with("Allow", "StringNotEquals")]), Allowed, ""),
        (json!([with("Allow", "StringEqualsIfExists")]), Allowed, ""),
        (json!([with("Allow", "ForAllValues:StringEquals")]), Allowed, ""),
        (json!([with("Allow", "ForAnyValue:StringEquals")]), ImplicitDeny, "aws:SourceVpc"),
    ];
    for (statements, decision, missing) in cases {
        let answer = send(&mut role(statements.clone()));
        assert_eq!(answer, (decision, missing.to_owned()), "{statements}");
    }
}

#[test]
fn the_list_holds_the_keys_of_other_statements_of_variables_and_of_the_boundary() {
    let mut world = role(json!([
        statement("Allow", "ec2:*", json!({"StringEquals": {"a:Tag": "${b:Value, 'x'}"}})),
        statement("Allow", "ec2:*", json!({"Null": {"A:TAG": "true"}})),
        {"Effect": "Allow", "Action": "s3:*", "Resource": "arn:aws:s3:::${c:Name}/${*}"},
    ]));
    let limit = document(statement("Allow", "*", in_vpc("StringEquals")));
    let limit = world.put_managed_policy(START, "limit", &limit);
    world.set_boundary(START, "app", Some(&limit));
    assert_eq!(send(&mut world).1, "A:TAG a:Tag aws:SourceVpc b:Value c:Name");
    let answers: Vec<_> = (0..10).map(|_| ask(&mut world, "sqs:SendMessage", QUEUE)).collect();
    assert_eq!(answers[0].allowed_by_boundary, Some(false));
    let orders: BTreeSet<_> = answers.into_iter().map(|answer| answer.missing_context).collect();
    assert!(orders.len() > 1);
}

#[test]
fn supplied_context_decides_a_condition_and_the_deciding_policy_is_named() {
    let mut world = role(statement("Allow", "sqs:*", in_vpc("StringEquals")));
    for (vpc, decision, named) in [("vpc-1", Allowed, "role_app_own"), ("vpc-2", ImplicitDeny, "")]
    {
        let context = [("AWS:sourcevpc".to_owned(), vec![vpc.to_owned()])];
        let answers = world.simulate(START, ACCESS_KEY, APP, "SQS:sendmessage", &[], &context);
        let answer = answers.unwrap().remove(0);
        assert_eq!((answer.decision, answer.matched_policies.concat()), (decision, named.into()));
        assert_eq!(answer.missing_context, [""; 0]);
    }
}

#[test]
fn an_organisations_denial_hides_the_other_layers() {
    let mut world = role(statement("Allow", "sqs:*", in_vpc("StringEquals")));
    let outside = statement("Allow", "sqs:*", in_vpc("StringEquals"));
    world.set_organization_policy(&document(json!([
        outside,
        statement("Allow", "iam:*", json!({}))
    ])));
    assert_eq!(send(&mut world), (ImplicitDeny, String::new()));

    let mut world = role(statement("Deny", "*", json!({})));
    world.set_organization_denies(&["sqs:*"]);
    let answer = ask(&mut world, "sqs:SendMessage", QUEUE);
    assert_eq!((answer.decision, answer.allowed_by_organizations), (ExplicitDeny, Some(false)));
    assert_eq!(answer.matched_policies, [""; 0]);
}

#[test]
fn a_resource_of_the_wrong_type_is_denied_and_an_unknown_action_is_not() {
    let cases = [
        ("sqs:ListQueues", QUEUE, ImplicitDeny),
        ("sqs:ListQueues", "*", Allowed),
        ("s3:GetObject", QUEUE, ImplicitDeny),
        ("iam:PassRole", DEPLOYER_ARN, ImplicitDeny),
        ("iam:PassRole", APP, Allowed),
        ("sqs:SendMesage", QUEUE, Allowed),
        ("nothing:*", "*", Allowed),
    ];
    for (action, resource, decision) in cases {
        assert_eq!(ask(&mut almighty(), action, resource).decision, decision, "{action}");
    }
}

#[test]
fn malformed_questions_and_some_mixtures_of_actions_are_invalid_input() {
    let code = |actions: &[&str], resource: &str, context: &[(&str, &[&str])]| {
        let owned = |texts: &[&str]| texts.iter().map(|&text| text.to_owned()).collect::<Vec<_>>();
        let context: Vec<_> =
            context.iter().map(|&(key, values)| (key.to_owned(), owned(values))).collect();
        let resources = owned(&[resource]);
        let answer =
            almighty().simulate_each(START, ACCESS_KEY, APP, actions, &resources, &context);
        answer.err().map(|error| error.code)
    };
    let (get, mixed) = (&["iam:GetRole"], &["iam:PassRole", "sts:AssumeRole"]);
    let refused = [
        code(&["GetRole"], "*", &[]),
        code(get, "app", &[]),
        code(get, "arn:aws:iam", &[]),
        code(get, "*", &[("aws:SourceVpc", &["a"]), ("aws:sourcevpc", &["b"])]),
        code(get, "*", &[("aws:SourceVpc", &[])]),
        code(mixed, APP, &[]),
    ];
    assert_eq!(refused.each_ref().map(Option::as_deref), [Some("InvalidInput"); 6]);
    assert_eq!(
        [code(mixed, "*", &[]), code(&["iam:GetRole", "iam:PassRole"], APP, &[])],
        [None, None]
    );
}
