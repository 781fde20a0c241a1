//! The testing guide's recipe: `terraform test` with both providers mocked.

use rig::engine::Flavour;
use xtask::workspace::root;

use super::example::Example;
use crate::support::{assert_fails, assert_says};

const RECIPE: &str = "tests/mocked.tftest.hcl";

fn recipe() -> String {
    std::fs::read_to_string(root().join("examples/terraform/lambda").join(RECIPE)).unwrap()
}

#[test]
fn the_guide_shows_the_mocks_that_are_run() {
    let guide = std::fs::read_to_string(root().join("docs/guides/terraform.md")).unwrap();
    let recipe = recipe();
    assert!(guide.contains(
        &recipe[recipe.find("mock_provider").unwrap()..recipe.find("\nvariables").unwrap()]
    ));
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_recipe_passes_with_no_aws_and_fails_without_its_defaults() {
    for flavour in [Flavour::Terraform, Flavour::Tofu] {
        let mut example = Example::new("lambda", flavour, 0);
        example.engine.sandbox.without_keys();
        // The mocked ARN has another name than the role, which this attachment then shows.
        example.write(&example.edited("aws_iam_role.function.id", "aws_iam_role.function.name"));
        assert_says(&example.engine.run(&["test"]).unwrap().ok().unwrap(), "1 passed, 0 failed");
        assert_eq!(example.server.connections(), 0);

        example.add(RECIPE, &recipe().replace("\"aws_iam_role\"", "\"aws_iam_user\""));
        assert_fails(&example.engine.run(&["test"]).unwrap(), 1, "is not a role ARN");
    }
}
