//! What a gated program does when it is deployed, and deployed again.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use iamready_sim::{ACCESS_KEY, Fault, SECRET_KEY};
use xtask::workspace::root;

use super::*;

slowly_in_both_languages!(
    the_app_runner_example_needs_its_one_line_on_a_slow_day,
    the_line_adds_and_removes_only_gates_and_an_edit_waits_again,
    a_failed_gate_holds_the_second_up,
    nothing_deadlocks_or_waits_for_a_stranger,
);

under!([; python: super::CURRENT_PYTHON, typescript: super::CURRENT_TYPESCRIPT]
    a_provider_with_mapped_variables_is_refused);

fn up(program: &Program) -> Output {
    program.run(&["up"]).unwrap()
}

fn the_app_runner_example_needs_its_one_line_on_a_slow_day(setup: Setup) {
    let (folder, line) = match setup.1 {
        Language::TypeScript => ("gate-roles-ts", "iamready.gateRoles();"),
        _ => ("gate-roles-python", "iamready.gate_roles()"),
    };
    let deploy = |kept: &str| {
        let server = simulator(40);
        let program = program(setup, &server);
        let file = root().join("examples/pulumi").join(folder).join(program.main_file());
        let source = std::fs::read_to_string(file).unwrap().replace(line, kept);
        program.write(program.main_file(), &source).unwrap();
        let image = "111122223333.dkr.ecr.eu-west-1.amazonaws.com/app:1";
        program.pulumi.run(&["config", "set", "image", image]).unwrap().ok().unwrap();
        (up(&program), server)
    };
    assert_says(&deploy("").0, "Error in assuming access role");
    let (output, server) = deploy(line);
    output.ok().unwrap();
    assert_all_ready(&server, "web-app");
}

fn the_line_adds_and_removes_only_gates_and_an_edit_waits_again(setup: Setup) {
    let server = simulator(0);
    let program = program(setup, &server);
    let declare = |options: &Value, action: &str| {
        let document = json!({"name": "own", "policy": allowing(action, "*")});
        let resources = json!([
            with(role("app", "build.apprunner"), "opts", json!({"protect": true})),
            resource("own", "aws.iam.Policy", document),
            attachment("attached", "<app.name>", "<own.arn>"),
            app_runner("site", "<app.arn>"),
        ]);
        program.declare(options, &resources).unwrap();
    };
    let gates = |operation: &str| {
        ["ReadyRole", "RoleReadiness"].map(|kind| format!("{operation} {kind}::app-ready")).into()
    };
    declare(&Value::Null, "ecr:*");
    up(&program).ok().unwrap();
    declare(&at_once(), "ecr:*");
    assert_eq!(Preview::of(&program).changes(), gates("create"));
    up(&program).ok().unwrap();
    assert_eq!(Preview::of(&program).changes(), [].into());

    let writes = server.events().len();
    server.clear_calls();
    declare(&at_once(), "ecr:Get*");
    up(&program).ok().unwrap();
    let actions: Vec<_> = server.events().drain(writes..).map(|event| event.action).collect();
    assert_eq!(actions, ["CreatePolicyVersion"]);
    assert_ne!(calls(&server, "GetPolicyVersion"), []);

    declare(&Value::Null, "ecr:Get*");
    assert_eq!(Preview::of(&program).changes(), gates("delete"));
}

fn a_failed_gate_holds_the_second_up(setup: Setup) {
    let server = simulator(0);
    let is_down = Arc::new(AtomicBool::new(true));
    let seen = is_down.clone();
    server.inject(move |call| {
        (call.action == "GetRole" && seen.load(Ordering::SeqCst)).then_some(Fault::ServerError)
    });
    let program = program(setup, &server);
    let resources = json!([
        role("app", "ecs-tasks"),
        attachment("pull", "<app.name>", PULL),
        task_definition("definition", "<app.arn>"),
        ecs_service("site", "<definition.arn>"),
    ]);
    program.declare(&json!({"settle": "0s", "timeout": "3s"}), &resources).unwrap();
    for _ in 0..2 {
        server.clear_calls();
        assert_ne!(up(&program).code, Some(0));
        assert_ne!(calls(&server, "GetRole"), []);
        assert_eq!(started(&server), [].into());
    }
    // With one slot, a gate that ran before its policy would wait in vain.
    is_down.store(false, Ordering::SeqCst);
    let mut more = resources.as_array().unwrap().clone();
    more.insert(2, inline_policy("read", "<app.name>", "*"));
    program.declare(&at_once(), &more.into()).unwrap();
    program.run(&["up", "--parallel", "1"]).unwrap().ok().unwrap();
    assert_all_ready(&server, "site");
}

fn nothing_deadlocks_or_waits_for_a_stranger(setup: Setup) {
    let server = simulator(2);
    server.delay("AttachRolePolicy", seconds(4));
    let mut program = program(setup, &server);
    let runner = |name| role(name, "build.apprunner");
    let mut stranger = role("stranger", "lambda");
    stranger["props"]["description"] = "<latch.arn>".into();
    // Only this provider has keys, so the gates must take them from it.
    program.pulumi.sandbox.without_keys();
    let keys = json!({"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY, "region": "eu-north-1"});
    let resources = [
        role("task", "ecs-tasks"),
        resource("latch", "aws:test/latch:Latch", json!({"until": "slow"})),
        stranger,
        inline_policy("strangers", "<stranger.name>", "*"),
        attachment("pull", "<task.name>", PULL),
        task_definition("definition", "<task.arn>"),
        ecs_service("slow", "<definition.arn>"),
        // A policy that names its consumer: directly, in an `apply`, and with the consumer in one.
        runner("first"),
        app_runner("direct", "<first.arn>"),
        inline_policy("of-direct", "<first.name>", "<direct.arn>"),
        runner("second"),
        app_runner("applied", "<second.arn>"),
        with(
            inline_policy("of-applied", "<second.name>", "*"),
            "inApplyOf",
            "<applied.arn>".into(),
        ),
        runner("third"),
        with(app_runner("inside", "<third.arn>"), "inApplyOf", "<third.arn>".into()),
        inline_policy("of-inside", "<third.name>", "<inside.arn>"),
    ];
    let scoped = resources.map(|each| with(each, "opts", json!({"provider": "<scoped>"})));
    let all = [&[resource("scoped", "aws.Provider", keys)], &scoped[..]].concat();
    program.declare(&past_a_short_lag(), &all.into()).unwrap();
    up(&program).ok().unwrap();
    assert_all_ready(&server, "slow direct applied inside");
    assert_eq!(calls(&server, "PutRolePolicy").len(), 4);
    let gate = program.pulumi.resource("task-ready").unwrap();
    assert_eq!(gate["outputs"]["arrivedIn"], json!(["eu-north-1"]));
}

fn a_provider_with_mapped_variables_is_refused(setup: Setup) {
    let server = simulator(0);
    let program = program(setup, &server);
    let mapped = json!({"envVarMappings": {"OTHER_PROFILE": "AWS_PROFILE"}});
    let resources = json!([
        with(resource("other", "aws.Provider", json!({})), "opts", mapped),
        with(role("app", "build.apprunner"), "opts", json!({"provider": "<other>"})),
        app_runner("site", "<app.arn>"),
    ]);
    program.declare(&at_once(), &resources).unwrap();
    let refused = up(&program);
    assert_ne!(refused.code, Some(0));
    assert_says(&refused, r#"cannot gate the role "app": its provider "other" has `env"#);
    assert_eq!((calls(&server, "GetRole"), started(&server)), (vec![], [].into()));
}
