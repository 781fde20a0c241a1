//! awsx's ECS components, whose resources are made in a plugin. A stand-in serves as that plugin.

use super::*;

under!([;
    python: super::CURRENT_PYTHON,
    inline_python: super::INLINE_PYTHON,
    typescript: super::CURRENT_TYPESCRIPT
] services_wait_for_their_own_roles_and_for_the_users);

under!([; python: super::OLDEST_PYTHON, typescript: super::OLDEST_TYPESCRIPT]
    the_oldest_engine_gates_the_users_roles_and_refuses_the_others);

const LOGS: &str = "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole";

fn service(name: &str, props: Value) -> Value {
    resource(name, "awsx:ecs:FargateService", props)
}

/// The services `given` and `apart`, which have a role of the user's.
fn with_the_users_role() -> Vec<Value> {
    let roles = json!({"executionRole": {"roleArn": "<app.arn>"}, "taskRole": {"skip": true}});
    vec![
        role("app", "ecs-tasks"),
        attachment("pull", "<app.name>", PULL),
        service("given", json!({"taskDefinitionArgs": roles})),
        resource("definition", "awsx:ecs:FargateTaskDefinition", roles),
        service("apart", json!({"taskDefinition": "<definition.taskDefinitionArn>"})),
    ]
}

fn slow_to_attach() -> Server {
    let server = simulator(2);
    server.delay("AttachRolePolicy", seconds(4));
    server
}

fn services_wait_for_their_own_roles_and_for_the_users(setup: Setup) {
    let server = slow_to_attach();
    let program = program(setup, &server);
    let roles = json!({"taskRole": {"args": {"policyArns": [PULL, LOGS]}}});
    let mut resources = with_the_users_role();
    resources.extend([
        service("own", json!({"taskDefinitionArgs": roles})),
        resource("alone", "awsx:ecs:FargateTaskDefinition", json!({"taskRole": {"skip": true}})),
        ecs_service("plain", "<alone.taskDefinitionArn>"),
    ]);
    program.declare(&past_a_short_lag(), &resources.into()).unwrap();
    if setup != INLINE_PYTHON {
        let preview = Preview::of(&program);
        let gates: Vec<_> = preview.gates().into_keys().collect();
        let expected =
            ["alone-execution-ready", "app-ready", "own-execution-ready", "own-task-ready"];
        assert_eq!(gates, expected);
        assert_eq!(preview.findings().first().map(|found| &found.explanation.message), None);
    }
    program.run(&["up"]).unwrap().ok().unwrap();
    assert_all_ready(&server, "given apart own plain");
    if setup != INLINE_PYTHON {
        assert_eq!(Preview::of(&program).changes(), [].into());
    }
}

fn the_oldest_engine_gates_the_users_roles_and_refuses_the_others(setup: Setup) {
    let server = slow_to_attach();
    let program = program(setup, &server);
    program
        .declare(&at_once(), &json!([service("own", json!({"taskDefinitionArgs": {}}))]))
        .unwrap();
    let refused = program.run(&["up"]).unwrap();
    assert_ne!(refused.code, Some(0));
    assert_says(&refused, r#"needs Pulumi 3.182 or later for the roles that awsx makes in "own""#);
    assert_eq!(server.connections(), 0);

    program.declare(&past_a_short_lag(), &with_the_users_role().into()).unwrap();
    program.run(&["up"]).unwrap().ok().unwrap();
    assert_all_ready(&server, "given apart");
}
