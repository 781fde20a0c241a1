//! Each example comes up on its first apply while IAM is late.

use iamready_sim::ACCESS_KEY;
use rig::engine::Flavour::Terraform;

use super::example::{Example, changes};
use crate::support::{assert_fails, calls, simulator, trusting_deployer};

#[test]
fn app_runner_fails_without_the_gate() {
    let example = Example::new("app-runner", Terraform, 600);
    example.write(&example.without_gates());
    assert_fails(&example.try_apply(&[]), 1, "Error in assuming access role");
}

#[test]
#[ignore = "slow: runs with --full"]
fn app_runner_comes_up_on_the_first_apply_with_the_gate() {
    let example = Example::new("app-runner", Terraform, 8);
    example.apply(&[]);
    assert_ready_at_the_first_call(&example, "CreateService");
    assert_eq!(example.gate("access", "evidence"), "configured");
    assert_eq!(calls(&example.server, "AssumeRole"), []);
    let lookups = calls(&example.server, "ListRetirableGrants");
    let refused: Vec<_> = lookups.iter().filter(|call| call.error.is_some()).collect();
    assert!(
        matches!(refused[..], [only] if only.params["RetiringPrincipal"].contains("-control-"))
    );
    println!("it opened after {} s", example.gate("access", "waited_seconds"));
}

#[test]
#[ignore = "slow: runs with --full"]
fn lambda_is_created_with_its_policy_in_force() {
    let example = Example::new("lambda", Terraform, 12);
    example.apply(&[]);
    assert_ready_at_the_first_call(&example, "CreateFunction");
}

#[test]
#[ignore = "slow: runs with --full"]
fn ec2_instance_boots_with_its_profile_in_force() {
    let example = Example::new("ec2", Terraform, 12);
    example.apply(&[]);
    assert_ready_at_the_first_call(&example, "RunInstances");
}

#[test]
#[ignore = "slow: runs with --full"]
fn second_provider_cannot_assume_a_new_role_without_the_gate() {
    let example = Example::new("second-provider", Terraform, 600);
    example.write(&example.without_gates());
    assert_fails(&example.try_apply(&[]), 1, "Cannot assume IAM Role");
}

#[test]
#[ignore = "slow: runs with --full"]
fn second_provider_works_as_the_new_role_with_the_gate() {
    let example = Example::new("second-provider", Terraform, 20);
    example.apply(&[]);
    assert_eq!(example.gate("deploy", "evidence"), "assumed");
    let writes = calls(&example.server, "PutParameter");
    assert_eq!(writes.len(), 1, "{writes:#?}");
    assert_ne!(writes[0].access_key, ACCESS_KEY);
    example.destroy();
    example.assert_order("DeleteParameter", "DeleteRolePolicy");
}

#[test]
fn private_endpoint_gate_calls_only_sts_and_only_there() {
    let mut example = Example::new("private-endpoint", Terraform, 0);
    let private = simulator(3);
    let role = private.world(|world, now| world.create_role(now, "app", &trusting_deployer()));
    example
        .engine
        .sandbox
        .set("TF_VAR_sts_url", private.url())
        .set("TF_VAR_role_arn", &role.arn)
        .set("TF_VAR_role_unique_id", &role.id);
    assert_eq!(example.apply(&[]), changes(&[("iamready_role_readiness.app", "create")]));
    assert_eq!(example.gate("app", "evidence"), "assumed");
    assert!(private.calls().iter().all(|call| call.service == "sts"));
    assert_eq!(example.server.connections(), 0);
}

#[test]
#[ignore = "slow: runs with --full"]
fn no_example_warns_on_its_first_apply_or_after_an_edit_and_an_added_policy() {
    const ADDED: &str = r#"
        resource "aws_iam_role_policy_attachment" "added" {
          role       = aws_iam_role.ROLE.id
          policy_arn = "arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess"
        }"#;
    let examples = [
        ("app-runner", "access"),
        ("ec2", "instance"),
        ("ecs", "execution"),
        ("lambda", "function"),
        ("probe-trust", "access"),
        ("second-provider", "deploy"),
        ("witness", "access"),
    ];
    for (name, role) in examples {
        let example = Example::new(name, Terraform, 0);
        example.skip_settling();
        // The consumers take most of the time, and draw no warning from a gate.
        let gates =
            ["iamready_role_readiness.task", "module.access", "iamready_role_readiness.ROLE"];
        let targets = gates.map(|gate| format!("-target={}", gate.replace("ROLE", role)));
        let targets = targets.each_ref().map(String::as_str);
        example.apply_without_warning(&targets);

        let edited = example
            .edited(r#"= "sts:AssumeRole""#, r#"= ["sts:AssumeRole", "sts:TagSession"]"#)
            .replace(":parameter/", ":parameter/edited/")
            .replace("ecr:DescribeImages", "ecr:ListImages")
            .replacen(
                "= [aws_iam_role",
                "= [aws_iam_role_policy_attachment.added, aws_iam_role",
                1,
            );
        example.write(&(edited + &ADDED.replace("ROLE", role)));
        let planned = example.apply_without_warning(&targets);
        let of_gates: Vec<_> = planned.iter().filter(|(at, _)| at.contains("iamready_")).collect();
        assert!(of_gates.iter().any(|(_, action)| *action == "update"), "{name}: {planned:?}");
    }
}

/// The AWS provider retries some refusals by itself, which would hide a gate that opened early.
#[track_caller]
fn assert_ready_at_the_first_call(example: &Example, action: &str) {
    assert_eq!(example.readiness(action), [true]);
    assert_eq!(calls(&example.server, action).len(), 1);
}
