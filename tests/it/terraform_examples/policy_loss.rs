//! The edits that strip a role under `create_before_destroy`, and their safe forms, with the
//! official AWS provider.

use rig::engine::{Flavour, Output};

use super::example::{Example, json_lines};

const WARNING: &str = "This plan may leave the role without";
const GATE: &str = "iamready_role_readiness.app";

/// Every form at once, each on a role of its own, so that a few applies show them all.
fn stack(flavour: Flavour, is_gated: bool) -> Example {
    let example = Example::of(include_str!("policy_loss.tf").to_owned(), flavour, 0);
    if !is_gated {
        let (ungated, _) = example.text.split_once("resource \"iamready_").unwrap();
        example.write(&ungated.replace(GATE, "aws_iam_role.app"));
    }
    example.skip_settling();
    example.apply(&[]);
    example
}

/// The roles that have fewer policies than their resources gave them.
fn stripped(example: &Example) -> Vec<String> {
    let changes = example.engine.changes().unwrap();
    let lost = changes.iter().filter(|(at, action)| at.starts_with("aws_") && *action == "create");
    let mut forms: Vec<_> =
        lost.map(|(at, _)| at.split(['.', '[']).nth(1).unwrap().to_owned()).collect();
    forms.dedup();
    forms
}

/// The roles whose gates warn, from the output of `-json`.
fn warned(output: &Output) -> Vec<String> {
    let lines = json_lines(output).into_iter();
    let role = |line: serde_json::Value| {
        let diagnostic = &line["diagnostic"];
        diagnostic["summary"].as_str().filter(|summary| summary.starts_with(WARNING))?;
        Some(diagnostic["address"].as_str()?.split('"').nth(1)?.to_owned())
    };
    let mut roles: Vec<String> = lines.filter_map(role).collect();
    roles.sort();
    roles
}

fn edit(example: &mut Example) -> Output {
    example.engine.sandbox.set("TF_VAR_is_edited", "true");
    let replaced = ["-replace=aws_iam_role_policy.named", "-replace=aws_iam_role_policy.prefixed"];
    example.try_apply(&[&["-json"], &replaced[..]].concat()).ok().unwrap()
}

#[test]
#[ignore = "slow: runs with --full"]
fn each_edit_that_strips_a_role_is_warned_of_and_no_safe_form_is() {
    for flavour in [Flavour::Terraform, Flavour::Tofu] {
        let mut example = stack(flavour, true);
        let harmed = ["deferred", "named", "shifted", "swapped"];
        assert_eq!(warned(&edit(&mut example)), harmed, "{flavour:?}");
        let mut lost = stripped(&example);
        lost.sort();
        assert_eq!(lost, harmed, "{flavour:?}");

        example.engine.sandbox.set("TF_VAR_description", "new");
        let clash = example.try_apply(&["-json"]);
        assert!(clash.text().contains("EntityAlreadyExists"), "{}", clash.text());
        assert!(warned(&clash).contains(&"described".to_owned()));
    }
}

#[test]
#[ignore = "slow: runs with --full"]
fn without_a_gate_the_same_edits_lose_no_policy() {
    let mut example = stack(Flavour::Terraform, false);
    example.engine.sandbox.set("TF_VAR_description", "new");
    // Two instances of one resource are not ordered, so one's removal can follow the other's write.
    example.server.delay("AttachRolePolicy", crate::support::seconds(1));
    edit(&mut example);
    assert_eq!(stripped(&example), Vec::<String>::new());
}
