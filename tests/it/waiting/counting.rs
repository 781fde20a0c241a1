//! `min_policies` waits for policies that nothing names.

use std::time::Duration;

use iamready::readiness::FailureKind;
use iamready::wording::Spelling;
use serde_json::json;

use crate::support::*;

#[test]
fn the_gate_settles_after_the_last_policy_that_is_counted() {
    let mut scene = scene(0, &trusting_service("lambda"));
    let document = allowing("s3:GetObject", "*");
    scene.world.put_inline_policy(Duration::ZERO, "app", "first", &document);
    scene.world.put_inline_policy(seconds(40), "app", "second", &document);
    let (report, _) = scene.wait(&spec(json!({"min_policies": 2})), 1);
    assert!(report.result.is_ok() && report.waited >= seconds(55), "{report:#?}");
    assert!(report.verified().any(|line| line == "The role has at least 2 policies."));
}

#[test]
fn too_few_policies_time_out_and_are_listed() {
    let mut scene = scene(0, &trusting_service("lambda"));
    scene.world.put_inline_policy(Duration::ZERO, "app", "only", &allowing("s3:GetObject", "*"));
    let failure = scene.wait(&spec(json!({"min_policies": 2})), 1).0.result.unwrap_err();
    assert_eq!(failure.kind, FailureKind::TimedOut);
    assert!(failure.detail.contains("1, among them `only`"), "{failure}");
}

#[test]
fn a_count_is_a_whole_number_that_only_iam_can_verify() {
    for count in [json!(-1), json!(1.5), json!(101), json!("two")] {
        let failures = spec_in(Spelling::Terraform, json!({"min_policies": count})).unwrap_err();
        assert_eq!(failures[0].summary, "Invalid `min_policies`");
    }
    let failures =
        spec_in(Spelling::Cli, json!({"min_policies": 1, "mode": "sts_only"})).unwrap_err();
    assert_eq!(failures[0].summary, "`--min-policies` needs IAM");
}

#[test]
fn a_list_that_may_not_be_read_is_not_counted_as_empty() {
    for list in ["ListRolePolicies", "ListAttachedRolePolicies"] {
        let denied = || super::refused(403, "AccessDenied");
        let scene = super::failing(scene(0, &trusting_service("lambda")), list, 0..999, denied);
        let failure = scene.wait(&spec(json!({"min_policies": 1})), 1).0.result.unwrap_err();
        assert_eq!(failure.summary, format!("The caller may not call `iam:{list}`"));
    }
}
