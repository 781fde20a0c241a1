//! `--gates`: where a gate is written, and where order alone. And completing a gate that is there.

use super::super::project::{
    ARN, GATED_ARN, POLICY, Project, ROLE, block, call, cluster, gate_with, resource,
};
use super::{AWS, race};
use crate::support::assert_fails;

const ORDER: &str = "  depends_on = [aws_iam_role_policy.app]\n";
const AT_THE_ROLE: &str = "main.tf:resource \"aws_iam_role\"";

#[test]
fn a_folder_that_shows_it_is_a_root_gets_a_gate() {
    let backend = block("terraform", "backend \"s3\" {\n  key = \"app\"\n}");
    for (file, text) in [
        ("aws.tf", AWS),
        ("state.tf", &backend),
        (".terraform.lock.hcl", ""),
        ("terragrunt.hcl", ""),
    ] {
        Project::new(&[&race()]).with(file, &[text]).fixed_with(&[]);
    }
}

#[test]
fn a_module_with_no_caller_in_sight_gets_order_alone() {
    let to_be_filled = block("terraform", "backend \"s3\" {}");
    for text in ["", &to_be_filled, &block("provider \"aws\"", "alias = \"east\"")] {
        let project = Project::new(&[&race(), text]).ordered_with(&[], "no-caller", AT_THE_ROLE);
        assert!(!project.has("main.tf", ORDER).read("main.tf").contains("iamready"));
    }
}

#[test]
fn its_own_examples_are_not_a_modules_callers() {
    Project::new(&[&race()])
        .with("examples/plain/main.tf", &[AWS, &call("app", "../..", "")])
        .ordered_with(&[], "no-caller", AT_THE_ROLE);
}

#[test]
fn every_caller_must_be_a_root() {
    let project = || {
        let project = Project::new(&[]).with("app/main.tf", &[&race()]);
        project.with("prod/main.tf", &[AWS, &call("app", "../app", "")])
    };
    project().fixed_with(&[]).has("prod/main.tf", "provider \"iamready\"");
    project().with("library/main.tf", &[&call("app", "../app", "")]).ordered_with(
        &[],
        "no-caller",
        &format!("app/{AT_THE_ROLE}"),
    );
}

#[test]
fn gates_never_writes_order_alone_and_a_later_run_adds_the_gate_if_a_wait_is_missed() {
    let proxy = resource("aws_db_proxy.app", &format!("role_arn = {ARN}"));
    let project = Project::new(&[AWS, &race(), &proxy]).ordered_with(
        &["--gates", "never"],
        "gates-never",
        AT_THE_ROLE,
    );
    assert!(!project.has("main.tf", ORDER).read("main.tf").contains("iamready"));
    project.fixed_with(&[]).has("main.tf", GATED_ARN);
}

#[test]
fn the_flags_of_fix_are_refused_without_it() {
    assert_fails(&Project::new(&[&race()]).run(&["--gates", "never"]), 2, "--fix");
}

#[test]
fn an_example_with_no_provider_does_not_hold_a_module_back() {
    Project::new(&[])
        .with("app/main.tf", &[&race()])
        .with("app/examples/plain/main.tf", &[&call("app", "../..", "")])
        .with("prod/main.tf", &[AWS, &call("app", "../app", "")])
        .fixed_with(&[]);
}

#[test]
fn a_stack_that_is_held_below_terraform_1_gets_order_alone() {
    let project = |constraint: &str| {
        let version = block("terraform", &format!("required_version = \"{constraint}\""));
        Project::new(&[AWS, &version, &race()])
    };
    for old in ["~> 0.12.31", "0.14.11", ">= 0.13, < 1.0.0", "<=0.15"] {
        project(old).ordered("old-engine", "main.tf:required_version");
    }
    for open in [">= 0.12", "~> 1.0", "< 1.10", "!= 0.13.1, < 2"] {
        project(open).fixed();
    }
}

#[test]
fn a_gate_gains_what_it_needs_to_see_an_edit() {
    let managed = resource("aws_iam_policy.app", "policy = var.document")
        + &resource(
            "aws_iam_role_policy_attachment.app",
            "role       = aws_iam_role.app.name\npolicy_arn = aws_iam_policy.app.arn",
        );
    let two = POLICY.replace("  role", "  count = 2\n\n  role");
    let inline = resource("aws_iam_role.app", "inline_policy {\n  policy = var.document\n}");
    let cases = [
        (
            [ROLE, POLICY],
            "depends_on = [aws_iam_role_policy.app]",
            "policies = [aws_iam_role_policy.app]",
        ),
        (
            [ROLE, &two],
            "policies = [aws_iam_role_policy.app[0]]",
            "app[0], aws_iam_role_policy.app])",
        ),
        (
            [ROLE, &managed],
            "policies = [aws_iam_role_policy_attachment.app]",
            ".app, aws_iam_policy.app]",
        ),
        ([&inline, ""], "", "policies = [for policy in aws_iam_role.app.inline_policy :"),
    ];
    for (blocks, lines, expected) in cases {
        let gate = gate_with(&format!("\n{lines}")).replace("  \n", "\n");
        let project = Project::new(&["variable \"document\" {}\n", &blocks.concat(), &gate]);
        assert_eq!(project.finding()["rule"], "gate-misses-edit");
        project.fixed().has("main.tf", expected).finds(&[]);
    }
}

#[test]
fn an_entry_that_is_commented_out_is_not_listed() {
    let gate = gate_with("policies = [\n  # aws_iam_role_policy.app,\n]");
    Project::new(&[ROLE, POLICY, &gate, &cluster(GATED_ARN)])
        .fixed()
        .has("main.tf", "# aws_iam_role_policy.app,\n    aws_iam_role_policy.app,\n");
}

#[test]
fn a_name_that_was_retired_here_or_by_a_caller_is_not_used_again() {
    let removed = block("removed", "from = iamready_role_readiness.app");
    let moved = block(
        "moved",
        "from = module.app.iamready_role_readiness.app_2[0]\nto   = iamready_role_readiness.old",
    );
    Project::new(&[&call("app", "./app", ""), &moved])
        .with("app/main.tf", &[&race(), &removed])
        .fixed()
        .has("app/main.tf", "iamready_role_readiness.app_3.role_arn");
}

#[test]
fn a_consumer_keeps_a_profiles_id_which_is_not_sensitive_as_its_name_may_be() {
    let profile = resource("aws_iam_instance_profile.app", "role = aws_iam_role.app.name");
    let given = "iam_instance_profile = aws_iam_instance_profile.app.id";
    Project::new(&[ROLE, POLICY, &profile, &resource("aws_instance.app", given)])
        .fixed()
        .has("main.tf", given)
        .has("main.tf", "depends_on = [iamready_role_readiness.app]");
}
