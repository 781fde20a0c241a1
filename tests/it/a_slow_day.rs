//! A role that trusts only a service, when IAM is later than `settle`.

use iamready_sim::DEPLOYER_ARN;
use rig::engine::Flavour;
use serde_json::json;

use crate::support::{assert_fails, calls};
use crate::terraform_examples::example::{Example, changes};

const LAG: u64 = 40;

#[test]
fn app_runner_comes_up_behind_the_default_gate() {
    let example = Example::new("app-runner", Flavour::Terraform, LAG);
    example.apply(&[]);
    assert_eq!(calls(&example.server, "CreateService").len(), 1);
    assert_eq!(example.readiness("CreateService"), [true]);
    assert_eq!(example.gate("access", "arrived_in"), json!(["eu-west-1"]));
}

#[test]
#[ignore = "slow: runs with --full"]
fn app_runner_fails_without_the_arrival_check() {
    let example = Example::new("app-runner", Flavour::Terraform, LAG);
    example.write(&without_arrival_check(&example));
    assert_fails(&example.try_apply(&[]), 1, "Error in assuming access role");
    assert_eq!(example.gate("access", "evidence"), "configured");
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_ecs_task_starts_ready_only_with_the_arrival_check() {
    for is_checked in [true, false] {
        let example = Example::with_cluster(Flavour::Tofu, LAG);
        if !is_checked {
            example.write(&without_arrival_check(&example));
        }
        example.apply(&[]);
        assert_eq!(example.readiness("StartTask"), [is_checked]);
    }
}

#[test]
#[ignore = "slow: runs with --full"]
fn trusting_the_deployer_holds_the_gate_for_a_new_role_but_not_for_a_new_policy() {
    let mut example = Example::new("probe-trust", Flavour::Terraform, LAG);
    example.apply(&[]);
    assert_eq!(example.readiness("CreateService"), [true]);
    assert_eq!(example.gate("access", "evidence"), "assumed");

    example.set_lag(600);
    example.write(
        &example.edited("service-role/AWSAppRunnerServicePolicyForECRAccess", "ReadOnlyAccess"),
    );
    example.release(2);
    example.apply(&[]);
    assert_eq!(example.readiness("UpdateService"), [false]);
}

#[test]
#[ignore = "slow: runs with --full"]
fn witness_holds_the_gate_and_holds_it_again_after_a_policy_edit() {
    let mut example = Example::new("witness", Flavour::Terraform, LAG);
    // KMS must not be what holds the gate.
    example.configure(json!({"default_arrival_check": "off"}));
    example.apply(&[]);
    assert_eq!(example.readiness("CreateService"), [true]);
    assert_eq!(example.gate("witness", "evidence"), "assumed");
    example.assert_order("PutRolePolicy", "CreateRole");

    example.write(&with_another_action(&example));
    example.release(2);
    example.apply(&[]);
    assert_eq!(example.readiness("UpdateService"), [true]);
    example.assert_order("PutRolePolicy", "UpdateAssumeRolePolicy");
    let attempts = calls(&example.server, "AssumeRole");
    assert!(attempts.iter().all(|call| call.params["RoleArn"].contains("/web-app-witness-")));
}

#[test]
#[ignore = "slow: runs with --full"]
fn witness_changes_nothing_downstream_under_tofu() {
    let example = Example::new("witness", Flavour::Tofu, 0);
    let deployer = json!({"module": {"access": {"deployer_arn": DEPLOYER_ARN}}});
    example.add("override.tf.json", &deployer.to_string());
    example.skip_settling();
    example.apply(&[]);
    let witness = example.engine.attributes("aws_iam_role.witness").unwrap();
    assert!(witness["assume_role_policy"].as_str().unwrap().contains(DEPLOYER_ARN));
    assert_eq!(example.engine.changes().unwrap(), changes(&[]));

    example.write(&with_another_action(&example));
    let expected = [
        ("aws_iam_role_policy.pull", "update"),
        ("module.access.aws_iam_role.witness", "update"),
        ("module.access.iamready_role_readiness.role", "update"),
        ("module.access.iamready_role_readiness.witness", "update"),
    ];
    assert_eq!(example.apply(&[]), changes(&expected));
}

fn with_another_action(example: &Example) -> String {
    example.edited(r#""ecr:DescribeImages","#, r#""ecr:DescribeImages", "ecr:ListImages","#)
}

fn without_arrival_check(example: &Example) -> String {
    example.edited("  policies = ", "  arrival_check = \"off\"\n  policies = ")
}
