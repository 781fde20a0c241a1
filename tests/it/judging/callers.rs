//! A role that is not for the caller opens with no trial, by what can be known of the caller.

use iamready::readiness::Evidence;
use iamready::readiness::FailureKind::{Contradicted, TimedOut};

use super::*;
use crate::stack::{Engine, Program, Stack};

const SSO: &str =
    "arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/*/AWSReservedSSO_Admin_*";
const SSO_ROLE: &str = "/aws-reserved/sso.amazonaws.com/eu-west-1/AWSReservedSSO_Admin_01ab";

fn for_the_account(condition: Value) -> Value {
    json!({"Principal": {"AWS": ACCOUNT}, "Condition": condition})
}

fn under(pattern: &str) -> Value {
    for_the_account(json!({"ArnLike": {"aws:PrincipalArn": pattern}}))
}

fn with_mfa() -> Value {
    for_the_account(json!({"Bool": {"aws:MultiFactorAuthPresent": "true"}}))
}

#[track_caller]
fn assert_opens_as(scene: Scene, evidence: Evidence) {
    let (report, scene) = opens(scene, json!({}));
    assert_eq!(report.result, Ok(evidence));
    assert_eq!(scene.count(&["AssumeRole"]) == 0, evidence == Evidence::Configured);
}

#[test]
fn a_role_for_people_with_mfa_is_not_tried() {
    let recent = for_the_account(json!({"NumericLessThan": {"aws:MultiFactorAuthAge": 3600}}));
    let mut deny =
        for_the_account(json!({"BoolIfExists": {"aws:MultiFactorAuthPresent": "false"}}));
    deny["Effect"] = "Deny".into();
    for statements in
        [json!([with_mfa()]), json!([recent]), json!([for_the_account(json!({})), deny])]
    {
        assert_opens_as(trusted_by(statements.clone()), Evidence::Configured);
        assert_opens_as(from_role(trusted_by(statements), "ci", true, None), Evidence::Configured);
    }
    // These let long-term keys in, or anyone in the account.
    let unless_keys =
        for_the_account(json!({"BoolIfExists": {"aws:MultiFactorAuthPresent": "true"}}));
    assert_opens_as(trusted_by(json!([unless_keys])), Evidence::Assumed);
    assert_opens_as(trusted_by(json!([with_mfa(), for_the_account(json!({}))])), Evidence::Assumed);
    opens_saying(trusted_by(json!([with_mfa()])), json!({}));
}

#[test]
fn a_failed_trial_of_a_role_for_people_names_mfa() {
    let (_, scene) =
        fails(trusted_by(json!([with_mfa()])), json!({"min_evidence": "assumed"}), TimedOut);
    assert!(scene.count(&["AssumeRole"]) > 0);
}

#[test]
fn a_pattern_of_callers_is_matched_whether_or_not_the_callers_path_can_be_read() {
    use Evidence::{Assumed, Configured};
    let cases = [
        (SSO, "ci", Configured),
        (SSO, SSO_ROLE, Assumed),
        ("arn:aws:iam::111122223333:role/aws-reserved/sso.amazonaws.com/*", "ci", Configured),
        ("arn:aws:iam::*:role/*AWSReservedSSO_*", "/pipelines/ci", Configured),
        ("arn:aws:iam::111122223333:role/pipelines/*", "/pipelines/ci", Assumed),
        ("arn:aws:iam::111122223333:role/ci-*", "ci-shop", Assumed),
    ];
    for (pattern, caller, evidence) in cases {
        for reads_itself in [true, false] {
            let scene = from_role(trusted_by(json!([under(pattern)])), caller, reads_itself, None);
            assert_opens_as(scene, evidence);
        }
    }
    // Only the path itself tells these from the last two.
    for (pattern, caller, evidence) in
        [(cases[4].0, "/people/ci", Configured), (cases[5].0, "/ci-jobs/shop", Assumed)]
    {
        assert_opens_as(
            from_role(trusted_by(json!([under(pattern)])), caller, true, None),
            evidence,
        );
    }
    opens_saying(
        from_role(trusted_by(json!([under(SSO), with_mfa()])), "ci", false, None),
        json!({}),
    );
}

#[test]
fn a_guess_at_the_callers_path_never_puts_the_evidence_out_of_reach() {
    let scene = trusted_by(json!([under("arn:aws:iam::111122223333:role/ci-*")]));
    opens(from_role(scene, "/ci-jobs/shop", false, None), json!({"min_evidence": "assumed"}));
}

#[test]
fn a_caller_who_misses_the_pattern_is_shown_beside_it() {
    let scene = |caller| from_role(trusted_by(json!([under(SSO)])), caller, true, None);
    opens_quietly(scene(SSO_ROLE), json!({"min_evidence": "assumed"}));
    fails(scene("/pipelines/ci"), json!({"min_evidence": "assumed"}), Contradicted);
}

#[test]
fn a_failed_trial_shows_the_pattern_that_the_caller_misses() {
    let scene = from_role(trusted_by(json!([under(SSO)])), "/pipelines/ci", false, None);
    fails(scene, json!({"min_evidence": "assumed"}), TimedOut);
}

#[test]
fn a_role_for_a_vendor_and_itself_is_not_tried() {
    let scene = |reads_itself| {
        let itself = for_the_account(json!({"ArnEquals": {"aws:PrincipalArn": ROLE_ARN}}));
        from_role(
            trusted_by(json!([{"Principal": {"AWS": "444455556666"}}, itself])),
            "ci",
            reads_itself,
            None,
        )
    };
    assert_opens_as(scene(false), Evidence::Configured);
    assert_eq!(opens_saying(scene(true), json!({})).count(&["AssumeRole"]), 0);
}

#[test]
fn a_source_identity_that_the_role_does_not_take_rules_out_a_trial() {
    let trusting = |action: &str, condition: Value| {
        let scene = trusted_by(
            json!([{"Principal": {"AWS": ACCOUNT}, "Action": action, "Condition": condition}]),
        );
        from_role(scene, "ci", true, Some("ann"))
    };
    let only = |name: &str| json!({"StringEquals": {"aws:SourceIdentity": name}});
    assert_opens_as(trusting("sts:AssumeRole", json!({})), Evidence::Configured);
    assert_opens_as(trusting("sts:*", only("bob")), Evidence::Configured);
    assert_opens_as(trusting("sts:*", only("ann")), Evidence::Assumed);
    fails(trusting("sts:AssumeRole", json!({})), json!({"min_evidence": "assumed"}), Contradicted);
}

#[test]
fn a_role_for_users_or_for_another_time_is_not_tried() {
    use Evidence::{Assumed, Configured};
    let cases = [
        (json!({"StringLike": {"sts:RoleSessionName": "${aws:username}"}}), Configured, Configured),
        (json!({"StringEquals": {"aws:PrincipalType": "User"}}), Assumed, Configured),
        (json!({"StringEquals": {"aws:username": "ann"}}), Configured, Configured),
        (json!({"StringEquals": {"aws:username": "deployer"}}), Assumed, Configured),
        (json!({"DateLessThan": {"aws:CurrentTime": "2020-01-01"}}), Configured, Configured),
    ];
    for (condition, as_user, as_session) in cases {
        let scene = || trusted_by(json!([for_the_account(condition.clone())]));
        assert_opens_as(scene(), as_user);
        assert_opens_as(from_role(scene(), "ci", true, None), as_session);
    }
}

#[test]
fn what_the_providers_own_session_passes_on_is_known() {
    assert_no_trial_with(json!({"source_identity": "ann"}));
    assert_no_trial_with(json!({"tags": {"team": "shop"}, "transitive_tag_keys": ["team"]}));
}

fn assert_no_trial_with(mut assume_role: Value) {
    let (server, _) = with_role(&trusting(json!({"AWS": ACCOUNT})));
    let ci = server.world(|world, now| {
        let trust = json!({"Effect": "Allow", "Principal": {"AWS": ACCOUNT}, "Action": "sts:*"});
        let role = world.create_role(now, "ci", &policy(trust));
        world.put_inline_policy(now, "ci", "own", &allowing("*", "*"));
        role.arn
    });
    let mut program = Program::of(json!({"role_arn": ROLE_ARN, "settle": "0s", "timeout": "30s"}));
    assume_role["role_arn"] = ci.as_str().into();
    program.provider = json!({"assume_role": [assume_role]});
    Stack::new(Engine::Terraform, &server).write(&program).up();
    assert!(calls(&server, "AssumeRole").iter().all(|call| call.params["RoleArn"] == ci));
}
