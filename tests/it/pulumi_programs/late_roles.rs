//! The main job under both Pulumi versions, with stand-ins for the role and the service.

use serde_json::Value;

use super::*;

under_both_versions!(
    a_service_fails_on_a_late_role_without_the_gate,
    a_service_comes_up_on_the_first_try_with_the_gate,
);
slowly_under_both_versions!(a_recreated_role_waits_again_and_its_lost_policy_is_reported);

/// A role, its policy, and a service that takes the role through a gate.
fn gated() -> Value {
    json!({
        "role": {"type": "standin:Role", "properties": {
            "name": "app",
            "assumeRolePolicy": trusting_service("build.apprunner"),
        }},
        "policy": {"type": "standin:RolePolicy", "properties": {
            "role": "${role.name}",
            "name": "pull",
            "policy": allowing("ecr:*", "*"),
        }},
        "gate": {"type": "iamready:RoleReadiness", "properties": {
            "roleArn": "${role.arn}",
            "roleUniqueId": "${role.uniqueId}",
            "trustedServices": ["build.apprunner"],
            "inlinePolicyNames": ["${policy.name}"],
        }},
        "service": {"type": "standin:Service", "properties": {
            "name": "web-app",
            "roleArn": "${gate.roleArn}",
        }},
    })
}

fn a_service_fails_on_a_late_role_without_the_gate(version: PulumiVersion) {
    let (server, mut program) = (simulator(600), gated());
    program.as_object_mut().unwrap().remove("gate");
    program["service"]["properties"]["roleArn"] = "${role.arn}".into();
    let failed = stack(version, &server, &program).up().unwrap();
    assert_ne!(failed.code, Some(0));
    assert_says(&failed, "Error in assuming access role");
}

fn a_service_comes_up_on_the_first_try_with_the_gate(version: PulumiVersion) {
    let (server, mut program) = (simulator(2), gated());
    program["gate"]["properties"]["settle"] = "5s".into();
    stack(version, &server, &program).up().unwrap().ok().unwrap();
    assert_eq!(calls(&server, "CreateService").len(), 1);
    assert_eq!(services_ready(&server), [true]);
}

fn a_recreated_role_waits_again_and_its_lost_policy_is_reported(version: PulumiVersion) {
    let (server, mut program) = (simulator(0), gated());
    program["gate"]["properties"]["settle"] = "0s".into();
    let pulumi = stack(version, &server, &program);
    let up = |program: &Value| pulumi.write_program(program).and_then(|()| pulumi.up()).unwrap();
    let output = |name, key: &str| pulumi.resource(name).unwrap()["outputs"][key].clone();
    up(&program).ok().unwrap();
    let (old_id, service) = (output("role", "uniqueId"), output("service", "arn"));

    // A policy that spells out its role's name is not made again when the role is.
    program["policy"]["properties"]["role"] = "app".into();
    up(&program).ok().unwrap();
    program["role"]["properties"]["trigger"] = "again".into();
    program["gate"]["properties"]["timeout"] = "6s".into();
    for _first_try_and_retry in 0..2 {
        let failed = up(&program);
        assert_ne!(failed.code, Some(0));
        assert_says(&failed, "The inline policy `pull` does not exist");
        assert_says(&failed, "created again under its old name loses all its policies");
        assert_ne!(output("role", "uniqueId"), old_id);
        assert_eq!(output("gate", "roleUniqueId"), old_id);
    }

    server.world(|world, now| world.put_inline_policy(now, "app", "pull", &allowing("ecr:*", "*")));
    program["gate"]["properties"]["timeout"] = "5m".into();
    up(&program).ok().unwrap();
    assert_eq!(output("gate", "roleUniqueId"), output("role", "uniqueId"));
    assert_eq!(output("service", "arn"), service);
    assert_eq!(calls(&server, "CreateService").len(), 1);
}
