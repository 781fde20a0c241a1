//! What the suites of `terraform test` rule out.

use super::super::project::{ARN, POLICY, Project, ROLE, block, call, cluster};
use super::{AWS, race};

const MOCKED_AWS: &str = r#"mock_provider "aws" {
  mock_resource "aws_iam_role" {
    defaults = { unique_id = "AROAMOCKMOCKMOCKMOCK0" }
  }
}
"#;

const MOCKED_GATES: &str = "mock_provider \"iamready\" {\n  mock_resource \"a\" {}\n}\n";

#[test]
fn a_suite_that_is_not_ready_for_a_gate_means_order_alone() {
    let of_a_role = "override_resource {\n  target = module.app.aws_iam_role.app\n}\n";
    let suites = [
        MOCKED_AWS.to_owned(),
        format!("{MOCKED_AWS}mock_provider \"iamready\" {{}}\n"),
        format!("mock_provider \"aws\" {{}}\n{MOCKED_GATES}"),
        format!("{of_a_role}{MOCKED_AWS}{MOCKED_GATES}"),
        "provider \"aws\" {\n  profile = \"test\"\n}\n".to_owned(),
        "run \"app\" {\n  override_resource {}\n}\n".to_owned(),
    ];
    for (suite, folder) in suites.iter().zip(["tests/", "", "tests/unit/", "spec/"].iter().cycle())
    {
        let file = format!("{folder}app.tftest.hcl");
        Project::new(&[AWS, &call("app", "./app", "")])
            .with("app/main.tf", &[&race()])
            .with(&file, &[suite])
            .ordered("tests", &format!("{file}:{}", &suite[..8]));
    }
}

#[test]
fn a_suite_that_needs_nothing_or_is_another_modules_changes_nothing() {
    Project::new(&[&race()])
        .with("app.tftest.hcl", &["run \"app\" {}\n"])
        .with("other/main.tf", &[ROLE])
        .with("other/tests/it.tftest.hcl", &[MOCKED_AWS])
        .fixed()
        .has("main.tf", "role_arn = iamready_role_readiness.app.role_arn");
}

#[test]
fn under_a_mocked_gate_a_consumer_keeps_the_roles_own_arn() {
    Project::new(&[&race()])
        .with("app.tftest.hcl", &[MOCKED_AWS, MOCKED_GATES])
        .fixed()
        .has("main.tf", &format!("role_arn = {ARN}"))
        .has("main.tf", "depends_on = [iamready_role_readiness.app]");
}

#[test]
fn a_module_that_a_suite_runs_gains_no_output_that_may_be_sensitive() {
    let policy = POLICY.replace("aws_iam_role.app.id", "var.role");
    Project::new(&[ROLE, &call("grant", "./grant", "role = aws_iam_role.app.id"), &cluster(ARN)])
        .with("grant/main.tf", &[&block("variable \"role\"", "type = string"), &policy])
        .with("grant/it.tftest.hcl", &["run \"it\" {}\n"])
        .ordered("unclear-policies", "grant/main.tf:resource");
}
