//! State that a release wrote opens, whole, in every later one.
//!
//! `tests/fixtures/state/` holds one folder per format. Never edit one: add the next.

use serde_json::{Value, json};
use xtask::workspace::root;

use crate::stack::{Engine, Program, Stack};
use crate::support::*;

crate::under_every_engine!(
    format_1_opens_with_nothing_to_change,
    state_from_a_newer_format_is_refused
);

fn fixture(name: &str) -> String {
    std::fs::read_to_string(root().join("tests/fixtures/state/1").join(name)).unwrap()
}

/// A stack whose program is the fixture's, and whose state is the fixture after `edit`.
fn opened(engine: Engine, server: &iamready_sim::Server, edit: fn(String) -> String) -> Stack {
    let mut stack = Stack::new(engine, server);
    stack.write(&Program::of(serde_json::from_str(&fixture("inputs.json")).unwrap()));
    if stack.is_pulumi() {
        let saved: Value = serde_json::from_str(&fixture("pulumi.json")).unwrap();
        let salt = &saved["deployment"]["secrets_providers"]["state"]["salt"];
        stack
            .sandbox()
            .write("work/Pulumi.test.yaml", json!({"encryptionsalt": salt}).to_string())
            .unwrap();
        stack.sandbox().write("work/saved.json", edit(fixture("pulumi.json"))).unwrap();
        stack.run(&[], &["stack", "import", "--file", "saved.json"]).ok().unwrap();
    } else {
        stack.sandbox().write("work/terraform.tfstate", edit(fixture("terraform.json"))).unwrap();
    }
    stack
}

fn format_1_opens_with_nothing_to_change(engine: Engine) {
    let server = simulator(0);
    let stack = opened(engine, &server, |saved| saved);
    let outputs = || {
        ["role_name", "evidence", "verified", "unverified", "waited_seconds"]
            .map(|name| stack.gate(name))
    };
    let before = outputs();
    assert_eq!(before[1], "exercised");
    stack.assert_plans(&[]);
    stack.run(&["apply", "-auto-approve"], &["up", "--yes", "--refresh"]).ok().unwrap();
    assert_eq!((outputs(), stack.gate("arrived_in")), (before, Value::Null));
    assert_eq!(server.connections(), 0);
}

fn state_from_a_newer_format_is_refused(engine: Engine) {
    let newer = |saved: String| {
        saved
            .replace("\"__schemaVersion\": 1", "\"__schemaVersion\": 2")
            .replace("\"schema_version\": 1", "\"schema_version\": 2")
    };
    let refused = opened(engine, &simulator(0), newer).preview();
    assert_ne!(refused.code, Some(0));
    assert_says(&refused, "newer");
}

#[test]
fn attributes_added_since_the_state_was_written_read_as_null() {
    let iamready::resource::Value::Map(saved) =
        json!({"role_arn": ROLE_ARN, "permissions": [{"actions": ["s3:GetObject"]}]}).into()
    else {
        unreachable!()
    };
    let state = Value::from(&iamready::resource::Value::Map(
        iamready::resource::upgrade(1, &saved).unwrap(),
    ));
    assert_eq!(state.as_object().unwrap().len(), iamready::resource::GATE.len());
    let mut entry = state["permissions"][0].as_object().unwrap().clone();
    assert_eq!(entry.remove("actions"), Some(json!(["s3:GetObject"])));
    assert!(entry.contains_key("context") && entry.values().all(Value::is_null), "{entry:?}");
}
