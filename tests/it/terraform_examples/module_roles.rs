//! Gates on the roles that a module both makes and uses.

use rig::engine::Flavour;
use serde_json::json;

use super::example::{Example, changes};
use crate::support::seconds;

const FLAVOURS: [Flavour; 2] = [Flavour::Terraform, Flavour::Tofu];

/// The cluster is made first, as the AWS provider's own wait for it would hide the slow writes.
fn with_slow_policy_writes(flavour: Flavour) -> Example {
    let example = Example::new("module-roles", flavour, 2);
    example.apply(&["-target=aws_ecs_cluster.app"]);
    example.server.delay("AttachRolePolicy", seconds(20));
    example.configure(json!({"default_settle": "5s"}));
    example
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_service_waits_for_slow_policy_writes_only_if_the_gates_count_them() {
    for (flavour, counts) in [(FLAVOURS[0], true), (FLAVOURS[1], true), (FLAVOURS[0], false)] {
        let example = with_slow_policy_writes(flavour);
        if !counts {
            example.write(&example.edited("  min_policies = 1\n", ""));
        }
        example.apply(&[]);
        assert_eq!(example.readiness("StartTask"), [counts], "{flavour:?}");
    }
}

#[test]
#[ignore = "slow: runs with --full"]
fn on_a_live_stack_only_the_gates_are_added() {
    for flavour in FLAVOURS {
        let example = Example::new("module-roles", flavour, 0);
        let (ungated, _) = example.text.split_once("  # The value is the first item").unwrap();
        example.write(&format!("{ungated}}}\n"));
        example.apply(&[]);
        let writes = example.server.events();

        example.skip_settling();
        example.write(&example.text);
        let added = [
            ("iamready_role_readiness.execution", "create"),
            ("iamready_role_readiness.task", "create"),
        ];
        assert_eq!(example.apply(&[]), changes(&added));
        assert_eq!(example.server.events(), writes);
        assert_eq!(example.engine.changes().unwrap(), changes(&[]));
    }
}
