//! State that a release wrote opens, whole, in every later one.
//!
//! `tests/fixtures/state/` holds a folder for each release; `1` is 0.1.0's. Never edit one.

use std::path::{Path, PathBuf};

use iamready_sim::Server;
use serde_json::{Value, json};
use xtask::names::{VERSION, provider_addresses};
use xtask::workspace::{root, write};

use crate::stack::{Engine, Program, Stack};
use crate::support::*;

under_every_engine!(every_releases_state_opens_with_nothing_to_change);
under_terraform_first!(state_from_a_newer_format_is_refused);

fn fixtures() -> PathBuf {
    root().join("tests/fixtures/state")
}

fn read(folder: &Path, name: &str) -> String {
    std::fs::read_to_string(folder.join(name)).unwrap()
}

/// The address by which this engine knows iamready now.
fn address(engine: Engine) -> String {
    let mut addresses = provider_addresses();
    addresses.remove(if engine == Engine::Tofu { addresses.len() - 1 } else { 0 })
}

/// A release's Terraform state, with today's source address in place of that release's.
fn readdressed(saved: &str, address: &str) -> String {
    let state: Value = serde_json::from_str(saved).unwrap();
    let gate = state["resources"].as_array().unwrap().iter().find(|each| each["name"] == "gate");
    let provider = gate.unwrap()["provider"].as_str().unwrap();
    saved.replace(provider.split('"').nth(1).unwrap(), address)
}

/// A stack whose program is the fixture's, and whose state is the fixture after `edit`.
fn opened(folder: &Path, engine: Engine, server: &Server, edit: fn(String) -> String) -> Stack {
    let mut stack = Stack::new(engine, server);
    stack.write(&Program::of(serde_json::from_str(&read(folder, "inputs.json")).unwrap()));
    if stack.is_pulumi() {
        let text = read(folder, "pulumi.json");
        let saved: Value = serde_json::from_str(&text).unwrap();
        let salt = &saved["deployment"]["secrets_providers"]["state"]["salt"];
        stack
            .sandbox()
            .write("work/Pulumi.test.yaml", json!({"encryptionsalt": salt}).to_string())
            .unwrap();
        stack.sandbox().write("work/saved.json", edit(text)).unwrap();
        stack.run(&[], &["stack", "import", "--file", "saved.json"]).ok().unwrap();
    } else {
        let saved = readdressed(&read(folder, "terraform.json"), &address(engine));
        stack.sandbox().write("work/terraform.tfstate", edit(saved)).unwrap();
    }
    stack
}

fn assert_opens_with_nothing_to_change(folder: &Path, engine: Engine) {
    let server = simulator(0);
    let stack = opened(folder, engine, &server, |saved| saved);
    let outputs = || {
        ["role_name", "evidence", "verified", "unverified", "waited_seconds", "arrived_in"]
            .map(|name| stack.gate(name))
    };
    let before = outputs();
    assert_eq!(before[1], "exercised");
    // 0.1.0 had no such output.
    assert!(!folder.ends_with("1") || before[5].is_null());
    stack.assert_plans(&[]);
    stack.run(&["apply", "-auto-approve"], &["up", "--yes", "--refresh"]).ok().unwrap();
    assert_eq!(outputs(), before);
    assert_eq!(server.connections(), 0);
}

fn every_releases_state_opens_with_nothing_to_change(engine: Engine) {
    for folder in std::fs::read_dir(fixtures()).unwrap() {
        assert_opens_with_nothing_to_change(&folder.unwrap().path(), engine);
    }
}

/// With `IAMREADY_SAVE_STATE` set, the state becomes this version's fixture.
#[test]
#[ignore = "slow: runs with --full"]
fn the_state_that_this_version_writes_opens_again() {
    let mut inputs: Value = serde_json::from_str(&read(&fixtures(), "1/inputs.json")).unwrap();
    let (server, role) = with_role(inputs["trust_policy"].as_str().unwrap());
    server.world(|world, now| {
        world.put_inline_policy(
            now,
            "app",
            "read",
            inputs["policy_documents"][0].as_str().unwrap(),
        );
        let objects = world.put_managed_policy(now, "objects", &allowing("s3:PutObject", "*"));
        world.attach_policy(now, "app", &objects);
        world.put_instance_profile(now, "web", Some("app"));
    });
    inputs["role_unique_id"] = role.id.into();
    let scratch = tempfile::tempdir().unwrap();
    write(&scratch.path().join("inputs.json"), format!("{inputs:#}\n")).unwrap();
    let engines = [(Engine::Terraform, "terraform.json"), (Engine::OldestPulumi, "pulumi.json")];
    for (engine, file) in engines {
        let stack = Stack::new(engine, &server);
        stack.write(&Program::of(inputs.clone())).up();
        let state = match engine {
            Engine::Terraform => stack.state(),
            _ => stack.run(&[], &["stack", "export"]).ok().unwrap().json().unwrap(),
        };
        write(&scratch.path().join(file), format!("{state:#}\n")).unwrap();
    }
    for engine in [Engine::Terraform, Engine::Tofu, Engine::OldestPulumi, Engine::CurrentPulumi] {
        assert_opens_with_nothing_to_change(scratch.path(), engine);
    }
    if std::env::var_os("IAMREADY_SAVE_STATE").is_some() {
        let folder = fixtures().join(VERSION);
        assert!(!folder.exists(), "{VERSION} has its fixture; raise the version first");
        xtask::workspace::copy(scratch.path(), &folder).unwrap();
    }
}

#[test]
fn state_under_an_earlier_source_address_opens_after_replace_provider() {
    const OLD: &str = "old.invalid/iamready/iamready";
    for engine in [Engine::Terraform, Engine::Tofu] {
        let server = simulator(0);
        let mut stack =
            opened(&fixtures().join("1"), engine, &server, |saved| readdressed(&saved, OLD));
        let replace = ["state", "replace-provider", "-auto-approve", OLD, &address(engine)];
        // `Stack::run` would put a flag between the subcommand's two words.
        let program = stack.command(&[], &[]).get_program().to_owned();
        let replaced = rig::engine::Output::of(stack.sandbox().command(program).args(replace));
        assert_says(&replaced.unwrap().ok().unwrap(), "replaced provider for 1 resources");
        stack.assert_plans(&[]);
    }
}

fn state_from_a_newer_format_is_refused(engine: Engine) {
    let newer = |saved: String| {
        saved
            .replace("\"__schemaVersion\": 1", "\"__schemaVersion\": 2")
            .replace("\"schema_version\": 1", "\"schema_version\": 2")
    };
    let refused = opened(&fixtures().join("1"), engine, &simulator(0), newer).preview();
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
