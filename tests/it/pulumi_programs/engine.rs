//! The current Pulumi: a YAML program, and how the plugin starts and ends.

use std::os::unix::fs::PermissionsExt;

use rig::engine::PulumiVersion::Current;
use rig::engine::REGION;
use serde_json::json;

use super::*;

#[test]
#[ignore = "slow: runs with --full"]
fn the_yaml_example_runs_after_package_add_of_the_schema_or_the_plugin() {
    for source in [root().join("schema.json"), "../bin/pulumi-resource-iamready".into()] {
        let server = simulator(0);
        let pulumi = pulumi(Current, &server);
        copy_example("yaml", &pulumi);
        succeed(pulumi.command(&["package", "add"]).arg(&source));
        let added = workspace::files(&pulumi.sandbox.path("work/sdks")).unwrap();
        assert!(added.iter().any(|file| file.to_string_lossy().contains("sdks/iamready")));
        assert_gates_a_role_made_elsewhere(&pulumi, &server);
    }
}

/// The engine logs that it asks a plugin to end, but not the kill that follows 5 s later. That
/// kill takes the whole process group, so this parent records only a plugin that ended by itself.
const RECORD_EXIT: &str = r#"#!/bin/sh
trap : INT
"$HOME/pulumi-resource-iamready" "$@"
echo $? >> "$HOME/exits"
"#;

#[test]
#[ignore = "slow: runs with --full"]
fn the_handshake_is_answered_and_the_plugin_ends_without_being_killed() {
    let (server, _) = with_role(&trusting_service("lambda"));
    let pulumi = pulumi(Current, &server);
    let sandbox = &pulumi.sandbox;
    sandbox.link(executable(), "home/pulumi-resource-iamready").unwrap();
    std::fs::remove_file(sandbox.path("bin/pulumi-resource-iamready")).unwrap();
    let plugin = sandbox.write("bin/pulumi-resource-iamready", RECORD_EXIT).unwrap();
    std::fs::set_permissions(&plugin, PermissionsExt::from_mode(0o755)).unwrap();
    let gate = json!({"roleArn": ROLE_ARN, "settle": "0s"});
    let program = json!({"gate": {"type": "iamready:RoleReadiness", "properties": gate}});
    pulumi.write_program(&program).unwrap();
    pulumi.init().unwrap();

    let log = succeed(&mut pulumi.command(&["up", "--yes", "--logtostderr", "-v=9"])).text();
    let plugin = plugin.display();
    let handshakes = log.matches(&format!("Handshake: success [{plugin}]")).count();
    assert!(handshakes >= 2, "one for the preview and one for the update:\n{log}");
    assert_eq!(log.matches(&format!("killing plugin {plugin}")).count(), handshakes);
    let exits = std::fs::read_to_string(sandbox.path("home/exits")).unwrap();
    assert_eq!(exits, "0\n".repeat(handshakes));
    assert!(!log.contains("exited prematurely"));
}

#[test]
#[ignore = "slow: runs with --full"]
fn an_unknown_provider_setting_hides_the_arn_in_a_preview_but_replaces_nothing() {
    let (server, _) = with_role(&trusting_service("lambda"));
    let pulumi = pulumi(Current, &server);
    let program = |trigger: &str| {
        json!({
            "region": {"type": "standin:Value", "properties": {"input": REGION, "trigger": trigger}},
            "checker": {"type": "pulumi:providers:iamready", "properties": {"region": "${region.output}"}},
            "gate": {
                "type": "iamready:RoleReadiness",
                "properties": {"roleArn": ROLE_ARN, "settle": "0s", "triggers": {"run": trigger}},
                "options": {"provider": "${checker}"},
            },
            "consumer": {"type": "standin:Value", "properties": {"input": "${gate.roleArn}"}},
        })
    };
    pulumi.write_program(&program("1")).unwrap();
    pulumi.init().unwrap();
    pulumi.up().unwrap().ok().unwrap();
    let consumer = pulumi.resource("consumer").unwrap()["id"].clone();

    pulumi.write_program(&program("2")).unwrap();
    let changes = pulumi.changes().unwrap();
    assert_eq!(changes.get("consumer").map(String::as_str), Some("replace"), "{changes:?}");
    pulumi.up().unwrap().ok().unwrap();
    assert_eq!(pulumi.resource("consumer").unwrap()["id"], consumer);
}
