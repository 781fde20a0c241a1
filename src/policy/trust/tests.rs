//! Trust evaluation over the whole policy grammar.

use serde_json::{Value, json};

use super::*;

const USER: &str = "arn:aws:iam::111122223333:user/ci";
const SESSION: &str = "arn:aws:sts::111122223333:assumed-role/deploy/run";
const OIDC: &str = "arn:aws:iam::111122223333:oidc-provider/issuer.example";

fn answer(document: &Document, who: &str, context: &Context) -> &'static str {
    let principal = Principal::parse(who).or(Principal::service(who)).unwrap();
    match evaluate_trust(document, &principal, principal.action(), context) {
        Trust::Allow => "allow",
        Trust::NoAllow | Trust::Deny(_) => "deny",
        Trust::CannotTell(_) => "cannot tell",
    }
}

/// Statements are Allows of `sts:AssumeRole` unless they say otherwise.
#[track_caller]
fn check(statements: Value, who: &str, context: &Context, expected: &str) {
    let mut statements = statements.as_array().cloned().unwrap_or(vec![statements.clone()]);
    for statement in statements.iter_mut().map(|statement| statement.as_object_mut().unwrap()) {
        statement.entry("Effect").or_insert("Allow".into());
        if !statement.contains_key("NotAction") {
            statement.entry("Action").or_insert("sts:AssumeRole".into());
        }
    }
    let text = json!({"Version": "2012-10-17", "Statement": statements}).to_string();
    assert_eq!(
        answer(&Document::parse(&text).unwrap(), who, context),
        expected,
        "{who} under {text}"
    );
}

#[test]
fn principals_match_in_all_their_spellings() {
    #[rustfmt::skip]
    let cases = [
        (json!({"Service": "ecs-tasks.amazonaws.com"}),                         "ecs-tasks", "allow"),
        (json!({"Service": "ecs.amazonaws.com"}),                               "ecs-tasks", "deny"),
        (json!({"Service": "ec2.amazonaws.com.cn"}),                            "ec2.amazonaws.com", "allow"),
        (json!({"Service": "ec2.amazonaws.com"}),                               "ec2.amazonaws.com.cn", "allow"),
        (json!({"Service": "states.eu-west-1.amazonaws.com"}),                  "states", "allow"),
        (json!({"Service": "states.eu-west-1.amazonaws.com"}),                  "states.us-east-2.amazonaws.com", "deny"),
        (json!({"Service": "config.c2s.ic.gov"}),                               "config", "allow"),
        (json!({"Service": "tasks.apprunner.amazonaws.com"}),                   "build.apprunner", "deny"),
        (json!({"Service": "lambda.amazonaws.com"}),                            USER, "deny"),
        (json!({"AWS": USER}),                                                  USER, "allow"),
        (json!({"AWS": "*"}),                                                   USER, "allow"),
        (json!("*"),                                                            SESSION, "allow"),
        (json!({"AWS": "arn:aws:iam::111122223333:user/*"}),                    USER, "deny"),
        (json!({"AWS": "111122223333"}),                                        USER, "cannot tell"),
        (json!({"AWS": "arn:aws:iam::111122223333:root"}),                      "111122223333", "allow"),
        (json!({"AWS": "444455556666"}),                                        USER, "deny"),
        (json!({"AWS": USER}),                                                  "111122223333", "deny"),
        (json!({"AWS": "arn:aws:iam::111122223333:role/sso/path/deploy"}),      SESSION, "allow"),
        (json!({"AWS": "arn:aws:iam::444455556666:role/deploy"}),               SESSION, "deny"),
        (json!({"AWS": SESSION}),                                               SESSION, "allow"),
        (json!({"CanonicalUser": "abc"}),                                       USER, "deny"),
    ];
    for (principal, who, expected) in cases {
        check(json!({"Principal": principal}), who, &Context::default(), expected);
    }
}

#[test]
fn actions_denies_and_negated_elements_follow_iam() {
    let anyone = json!({"Principal": "*"});
    let unknown = json!({"StringEquals": {"aws:SourceVpc": "vpc-1"}});
    #[rustfmt::skip]
    let cases = [
        (json!({"Principal": "*", "Action": "STS:assume*"}),                                        USER, "allow"),
        (json!({"Principal": "*", "Action": "sts:AssumeRol?"}),                                     USER, "allow"),
        (json!({"Principal": "*", "Action": "sts:TagSession"}),                                     USER, "deny"),
        (json!({"Principal": "*", "NotAction": "sts:TagSession"}),                                  USER, "allow"),
        (json!({"Principal": "*", "NotAction": "sts:*"}),                                           USER, "deny"),
        (json!({"Principal": {"Federated": OIDC}}),                                                 OIDC, "deny"),
        (json!({"Principal": {"Federated": OIDC}, "Action": "sts:AssumeRoleWithWebIdentity"}),      OIDC, "allow"),
        (json!([anyone, {"Effect": "Deny", "Principal": {"AWS": "111122223333"}}]),                 USER, "deny"),
        (json!([anyone, {"Effect": "Deny", "Principal": "*", "Condition": unknown}]),               USER, "cannot tell"),
        (json!([{"Effect": "Deny", "Principal": "*", "Condition": unknown}]),                       USER, "deny"),
        (json!([anyone, {"Principal": "*", "Condition": unknown}]),                                 USER, "allow"),
        (json!([anyone, {"Effect": "Deny", "NotPrincipal": {"AWS": [USER, "111122223333"]}}]),      USER, "allow"),
        (json!([anyone, {"Effect": "Deny", "NotPrincipal": {"AWS": USER}}]),                        USER, "cannot tell"),
        (json!([anyone, {"Effect": "Deny", "NotPrincipal": {"AWS": USER}}]),                        "lambda", "deny"),
        (json!({"NotPrincipal": {"Service": "ec2.amazonaws.com"}}),                                 "lambda", "allow"),
    ];
    for (statements, who, expected) in cases {
        check(statements, who, &Context::default(), expected);
    }
}

#[test]
fn condition_operators_decide_what_the_context_allows() {
    #[rustfmt::skip]
    let cases: &[(&str, Value, &[&str], &str)] = &[
        ("StringEquals",                 json!(["a", "b"]),              &["b"], "allow"),
        ("StringEquals",                 json!("a"),                     &["A"], "deny"),
        ("StringEquals",                 json!("a"),                     &[], "deny"),
        ("StringEquals",                 json!("${aws:username}"),       &["a"], "cannot tell"),
        ("StringEqualsIfExists",         json!("a"),                     &[], "allow"),
        ("StringEqualsIgnoreCase",       json!("a"),                     &["A"], "allow"),
        ("StringNotEquals",              json!(["a", "b"]),              &["b"], "deny"),
        ("StringNotEquals",              json!("a"),                     &[], "allow"),
        ("StringLike",                   json!("repo:*:ref:?"),          &["repo:é/x:ref:é"], "allow"),
        ("StringNotLike",                json!("a*b"),                   &["abc"], "allow"),
        ("ArnLike",                      json!("arn:aws:iam::*:user/*"), &[USER], "allow"),
        ("ArnNotEquals",                 json!("arn:*:user/ci"),         &[USER], "allow"),
        ("NumericLessThan",              json!(3600),                    &["900"], "allow"),
        ("NumericGreaterThanEquals",     json!("3600"),                  &["900"], "deny"),
        ("NumericNotEquals",             json!("x"),                     &["1"], "cannot tell"),
        ("DateLessThan",                 json!("2030-01-01"),            &["2029-12-31T23:59:59Z"], "allow"),
        ("DateGreaterThan",              json!(1893456000),              &["2029-12-31T23:59:59Z"], "deny"),
        ("Bool",                         json!(true),                    &["true"], "allow"),
        ("BinaryEquals",                 json!("AA=="),                  &["AQ=="], "deny"),
        ("IpAddress",                    json!("192.0.2.0/24"),          &["192.0.2.7"], "allow"),
        ("NotIpAddress",                 json!("2001:db8::/32"),         &["2001:db8::1"], "deny"),
        ("Null",                         json!("true"),                  &[], "allow"),
        ("Null",                         json!("true"),                  &["a"], "deny"),
        ("ForAllValues:StringEquals",    json!(["a", "b"]),              &["a", "c"], "deny"),
        ("ForAllValues:StringEquals",    json!("a"),                     &[], "allow"),
        ("ForAnyValue:StringEquals",     json!("a"),                     &["a", "c"], "allow"),
        ("ForAnyValue:StringNotEquals",  json!("a"),                     &[], "deny"),
        ("StringResembles",              json!("a"),                     &["a"], "cannot tell"),
    ];
    for (operator, values, given, expected) in cases {
        let statement = json!({"Principal": "*", "Condition": {*operator: {"Test:Key": values}}});
        check(
            statement.clone(),
            USER,
            &Context::default().with("test:KEY", given.iter().copied()),
            expected,
        );
        check(statement, USER, &Context::default(), "cannot tell");
    }
}
