//! The ECS example: when its task starts, and what a gate does to a stack that is already up.

use rig::engine::Flavour;
use serde_json::json;

use super::example::{Example, changes};

#[test]
#[ignore = "slow: runs with --full"]
fn with_gates_the_task_starts_after_its_policies_and_stops_before_them() {
    let example = Example::with_cluster(Flavour::Terraform, 3);
    example.configure(json!({"default_settle": "6s"}));
    example.apply(&[]);
    assert_eq!(example.readiness("StartTask"), [true]);
    example.destroy();
    example.assert_order("DeleteService", "DeleteRolePolicy");
    example.assert_order("DeleteService", "DetachRolePolicy");
}

#[test]
#[ignore = "slow: runs with --full"]
fn without_gates_the_task_starts_early_and_adding_them_replaces_nothing() {
    gates_are_added_to_a_deployed_stack(Flavour::Terraform);
}

#[test]
#[ignore = "slow: runs with --full"]
fn under_tofu_too_adding_gates_replaces_nothing() {
    gates_are_added_to_a_deployed_stack(Flavour::Tofu);
}

fn gates_are_added_to_a_deployed_stack(flavour: Flavour) {
    // Long enough that a busy machine cannot outlast it by being slow.
    let example = Example::with_cluster(flavour, 120);
    example.write(&example.without_gates());
    example.apply(&[]);
    assert_eq!(example.readiness("StartTask"), [false]);
    let deployed = example.server.events().len();

    example.skip_settling();
    example.write(&example.text);
    let added = [
        ("iamready_role_readiness.execution", "create"),
        ("iamready_role_readiness.task", "create"),
    ];
    assert_eq!(example.apply(&[]), changes(&added));

    example.write(&example.edited("ssm:GetParameter", "ssm:GetParametersByPath"));
    example.server.clear_calls();
    let edited =
        [("aws_iam_role_policy.settings", "update"), ("iamready_role_readiness.task", "update")];
    assert_eq!(example.apply(&[]), changes(&edited));
    let asked = example.server.calls();
    assert!(asked.iter().any(|call| call.user_agent.contains("aws-sdk-rust")), "{asked:#?}");
    let writes = example.server.events().split_off(deployed);
    assert_eq!(writes.iter().map(|write| &write.action).collect::<Vec<_>>(), ["PutRolePolicy"]);
}
