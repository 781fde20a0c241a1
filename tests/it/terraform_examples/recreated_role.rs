//! A role that is created again under its old name keeps its ARN, and loses its policies.

use rig::engine::{Flavour, Running};
use serde_json::json;

use super::example::Example;
use crate::support::{assert_fails, assert_says};

const ROLE: &str = "web-app-access";
const REPLACE: &str = "-replace=aws_iam_role.access";
/// Attached by another stack, so that this one cannot put it back.
const SHARED: &str = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess";

#[test]
#[ignore = "slow: runs with --full"]
fn lost_attachment_is_reported_and_the_retry_waits_again() {
    let mut example = Example::new("app-runner", Flavour::Terraform, 0);
    example.skip_settling();
    example.apply(&[]);
    let old_id = role_id(&example);

    make_the_next_apply_late(&mut example);
    let failed = example.try_apply(&[REPLACE]);
    assert_fails(&failed, 1, "`AWSAppRunnerServicePolicyForECRAccess` is not attached");
    assert_says(&failed, "created again under its old name loses all its policies");
    assert_says(&failed, "Something has detached it since, or the role was made again");

    assert_retry_waits(&example, &old_id);
}

#[test]
#[ignore = "slow: runs with --full"]
fn with_create_before_destroy_downstream_the_retry_still_waits() {
    let mut example = Example::new("app-runner", Flavour::Terraform, 0);
    example.write(&example.edited(".ecr]", &format!(".ecr, {{ policy_arn = {SHARED:?} }}]")));
    let lifecycle = json!({"web": {"lifecycle": {"create_before_destroy": true}}});
    example.add(
        "override.tf.json",
        &json!({"resource": {"aws_apprunner_service": lifecycle}}).to_string(),
    );
    example.skip_settling();
    let mut first =
        Running::start(&mut example.engine.command(&["apply", "-auto-approve"])).unwrap();
    first.until(|_| !example.events("CreateRole").is_empty()).unwrap();
    example.server.world(|world, now| world.attach_policy(now, ROLE, SHARED));
    first.finish().unwrap().ok().unwrap();
    let old_id = role_id(&example);

    // Terraform passes the setting up to the role, so `-replace` would clash with the old name.
    example.server.world(|world, now| world.delete_role(now, ROLE));
    make_the_next_apply_late(&mut example);
    assert_fails(&example.try_apply(&[]), 1, "`AmazonS3ReadOnlyAccess` is not attached");

    example.server.world(|world, now| world.attach_policy(now, ROLE, SHARED));
    assert_retry_waits(&example, &old_id);
}

#[test]
#[ignore = "slow: runs with --full"]
fn attachment_that_takes_the_role_by_id_comes_back_in_the_same_apply() {
    let mut example = Example::new("app-runner", Flavour::Terraform, 0);
    example.write(&example.edited("aws_iam_role.access.name", "aws_iam_role.access.id"));
    example.skip_settling();
    example.apply(&[]);

    example.configure(json!({}));
    example.set_lag(12);
    example.release(2);
    let planned = example.apply(&[REPLACE]);
    assert_eq!(planned["iamready_role_readiness.access"], "replace");
    assert_eq!(example.readiness("UpdateService"), [true]);
}

fn role_id(example: &Example) -> serde_json::Value {
    example.gate("access", "role")["unique_id"].clone()
}

fn make_the_next_apply_late(example: &mut Example) {
    example.configure(json!({"default_settle": "0s", "default_timeout": "10s"}));
    example.set_lag(12);
    example.release(2);
}

fn assert_retry_waits(example: &Example, old_id: &serde_json::Value) {
    assert_eq!(example.events("UpdateService"), []);
    example.configure(json!({}));
    example.apply(&[]);
    assert_eq!(example.readiness("UpdateService"), [true]);
    assert_ne!(role_id(example), *old_id);
    assert!(example.gate("access", "waited_seconds").as_f64().unwrap() >= 15.0);
}
