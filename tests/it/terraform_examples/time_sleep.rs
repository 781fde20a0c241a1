//! What the Terraform guide says of plans.

use rig::engine::Flavour;
use xtask::names::TERRAFORM_SOURCE;

use super::example::{Example, changes};
use crate::support::{ROLE_ARN, seconds, trusting_service};

const SLEEP: &str = r#"
resource "time_sleep" "access" {
  create_duration = "1s"
  depends_on      = [aws_iam_role_policy_attachment.ecr]
}
"#;

/// Stands for any document that names the role, and for whatever is replaced when it changes.
const READER: &str = r#"
data "aws_iam_policy_document" "NAME" {
  statement {
    actions   = ["iam:PassRole"]
    resources = [ARN]
  }
}

resource "terraform_data" "NAME" {
  triggers_replace = data.aws_iam_policy_document.NAME.json
}
"#;

const MODULES: &str = r#"
locals {
  role_arn = iamready_role_readiness.app[0].role_arn
}

module "by_input" {
  source   = "./reader"
  role_arn = iamready_role_readiness.app[0].role_arn
}

module "by_depends_on" {
  source     = "./reader"
  role_arn   = local.role_arn
  depends_on = [iamready_role_readiness.app]
}
"#;

#[test]
#[ignore = "slow: runs with --full"]
fn swapping_a_sleep_for_a_gate_changes_nothing_else() {
    let example = Example::new("app-runner", Flavour::Terraform, 0);
    let service = "  service_name = var.name\n";
    let sleeping = format!("{service}  depends_on = [time_sleep.access]\n");
    example.write(&(example.without_gates().replace(service, &sleeping) + SLEEP));
    example.apply(&[]);
    example.write(&example.text);
    example.skip_settling();
    let expected = [("iamready_role_readiness.access", "create"), ("time_sleep.access", "delete")];
    assert_eq!(example.apply(&[]), changes(&expected));
}

#[test]
#[ignore = "slow: runs with --full"]
fn data_source_is_deferred_by_a_direct_reference_and_not_through_a_local() {
    let reader = |name, arn| READER.replace("NAME", name).replace("ARN", arn);
    for flavour in [Flavour::Terraform, Flavour::Tofu] {
        let example = with_gates(flavour, 1);
        let module = reader("inner", "var.role_arn") + "variable \"role_arn\" {}\n";
        example.add("reader/main.tf", &module);
        let direct = reader("direct", "iamready_role_readiness.app[0].role_arn");
        let text = example.text.clone() + MODULES + &direct + &reader("by_local", "local.role_arn");
        example.write(&text);
        example.skip_settling();
        example.apply(&[]);

        example.write(&text.replace("first", "second"));
        let expected = [
            ("iamready_role_readiness.app[0]", "update"),
            ("data.aws_iam_policy_document.direct", "read"),
            ("terraform_data.direct", "replace"),
            ("module.by_depends_on.data.aws_iam_policy_document.inner", "read"),
            ("module.by_depends_on.terraform_data.inner", "replace"),
        ];
        assert_eq!(example.engine.changes().unwrap(), changes(&expected), "{flavour:?}");
    }
}

#[test]
fn gates_beyond_the_parallelism_settle_one_after_another() {
    let example = with_gates(Flavour::Terraform, 3);
    example.configure(serde_json::json!({"default_settle": "2s"}));
    example.apply(&["-parallelism=1"]);
    let calls = example.server.calls();
    assert!(calls[calls.len() - 1].at - calls[0].at >= seconds(6), "{calls:#?}");
}

/// This many gates on a role that is already there.
fn with_gates(flavour: Flavour, count: usize) -> Example {
    let text = format!(
        r#"
terraform {{
  required_providers {{
    iamready = {{ source = "{TERRAFORM_SOURCE}" }}
  }}
}}

resource "iamready_role_readiness" "app" {{
  count    = {count}
  role_arn = "{ROLE_ARN}"
  triggers = {{ release = "first" }}
}}
"#
    );
    let example = Example::of(text, flavour, 0);
    example.server.world(|world, now| world.create_role(now, "app", &trusting_service("lambda")));
    example
}
