//! No secret leaves the process, and no control character reaches a terminal.

use iamready::resource::{self, Inputs, Provider};
use iamready::wording::Spelling;
use iamready_sim::{ACCOUNT, Error, Fault, Server};
use rig::engine::Output;
use rig::engine::PulumiVersion;
use serde_json::{Value, json};

use crate::mock::Mock;
use crate::stack::{Engine, Program, Stack};
use crate::support::*;

const KEY: &str = "AKIAMARKERKEY";
const SECRET: &str = "MARKERsecret";
const CI: &str = "arn:aws:iam::111122223333:role/ci";

#[track_caller]
fn assert_clean(text: &str) {
    let leaks: Vec<&str> =
        text.lines().filter(|line| line.contains("MARKER") || line.contains("SIMSECRET")).collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
}

#[track_caller]
fn assert_silent(output: &Output) {
    // From `-v=7` Pulumi itself logs every property that it plans for, or sends to, any provider.
    let is_the_engines = |line: &str| {
        line.contains("arshaling property for RPC[") || line.contains("] Planner decided ")
    };
    let lines = output.stdout.lines().chain(output.stderr.lines());
    assert_clean(&lines.filter(|line| !is_the_engines(line)).collect::<Vec<_>>().join("\n"));
}

fn requiring(external_id: &str) -> String {
    let condition = json!({"StringEquals": {"sts:ExternalId": external_id}});
    let web = json!({"Effect": "Allow", "Action": "sts:AssumeRoleWithWebIdentity", "Principal": {"Federated": "accounts.google.com"}});
    policy(
        json!([{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": ACCOUNT}, "Condition": condition}, web]),
    )
}

/// A user, the role `ci` that it assumes, and the gated role, each behind a marked secret.
fn marked() -> Server {
    let (server, _) = with_role(&requiring("MARKERgate"));
    server.world(|world, now| {
        world.add_user("marked", ACCOUNT, KEY, SECRET, &allowing("*", "*"));
        world.create_role(now, "ci", &requiring("MARKERhop"));
        world.put_inline_policy(now, "ci", "all", &allowing("*", "*"));
    });
    server.allow_web_identity("MARKERtoken");
    server
}

/// Makes AWS refuse the call and repeat all that it was sent.
fn echo(server: &Server, action: &'static str) {
    server.inject(move |call| {
        (call.action == action).then(|| {
            Fault::Error(Error::new(
                400,
                "ValidationError",
                format!("{} sent {:?}", call.access_key, call.params),
            ))
        })
    });
}

#[test]
fn the_command_line_shows_no_secret_at_any_log_level() {
    let server = marked();
    let mut sandbox = sandbox(&server);
    sandbox
        .without_keys()
        .set("IAMREADY_LOG", "trace")
        .set("RUST_LOG", "trace")
        .set("LOG_SENSITIVE_BODIES", "true");
    let token = sandbox.write("token", "MARKERtoken").unwrap();
    let config = format!(
        "[profile hop]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\nrole_arn = {CI}\nsource_profile = hop\nexternal_id = MARKERhop\n\
         [profile web]\nrole_arn = {CI}\nweb_identity_token_file = {}\n\
         [profile wrong]\naws_access_key_id = {KEY}\naws_secret_access_key = MARKERwrong\naws_session_token = MARKERsession\n\
         [profile spaced]\naws_access_key_id = {KEY}\naws_secret_access_key = {SECRET}\naws_session_token = MARKER\u{7}session\n\
         [profile noisy]\ncredential_process = echo MARKERout; echo MARKERerr >&2; exit 1\n\
         [profile garbled]\ncredential_process = echo '{{\"Version\": 1, \"SecretAccessKey\": MARKER}}'\n",
        token.display()
    );
    sandbox.write("home/.aws/config", config).unwrap();
    sandbox.write("work/trust.json", requiring("MARKERother")).unwrap();
    let run = |arguments: &str, code| {
        let output = sandbox.iamready(&arguments.split(' ').collect::<Vec<_>>()).unwrap();
        assert_eq!(output.code, Some(code), "{arguments}: {}", output.stderr);
        assert_silent(&output);
        output
    };
    for profile in ["hop", "web"] {
        assert_says(
            &run(&format!("wait app --settle 0 --external-id MARKERgate --profile {profile}"), 0),
            "[DEBUG]",
        );
    }
    run("check app --profile hop --trust-policy trust.json --json", 3);
    run("check app --profile hop --external-id MARKERwrong --min-evidence assumed", 1);
    run("check app --profile hop --external-id MARKER!", 2);
    for profile in ["wrong", "spaced", "noisy", "garbled"] {
        run(&format!("check app --profile {profile}"), 4);
    }
    for (action, profile) in
        [("AssumeRole", "hop"), ("AssumeRole", "web"), ("AssumeRoleWithWebIdentity", "web")]
    {
        echo(&server, action);
        assert_says(
            &run(&format!("check app --external-id MARKERgate --profile {profile}"), 4),
            "[redacted]",
        );
    }
    sandbox.write("home/.aws/config", "[default]\naws_secret_access_key MARKER\n").unwrap();
    run("check app", 4);

    let container = Mock::start(|_| {
        (200, json!({"AccessKeyId": KEY, "SecretAccessKey": ["MARKER"]}).to_string())
    });
    sandbox.write("home/.aws/config", "").unwrap();
    sandbox
        .set("AWS_CONTAINER_CREDENTIALS_FULL_URI", format!("{}/MARKERpath", container.url))
        .set("AWS_CONTAINER_AUTHORIZATION_TOKEN", "MARKERbearer");
    assert_silent(&sandbox.iamready(&["check", "app"]).unwrap());
}

#[test]
fn an_external_id_that_is_also_a_name_or_a_word_is_not_given_away_by_a_blank() {
    const LONG: &str = "0f8fad5b-d9cb-469f-a165-70867728950e";
    let server = simulator(0);
    let sandbox = sandbox(&server);
    let with_long = format!("vendor-{LONG}");
    for (id, name) in [
        ("prod", "production-app"),
        ("production", "production-web"),
        ("prod", "prod"),
        (ACCOUNT, "app"),
        ("assume", "jobs"),
        (LONG, &with_long),
    ] {
        let arn = server.world(|world, now| {
            let arn = world.create_role(now, name, &requiring("another")).arn;
            world.put_inline_policy(now, name, id, &allowing("sqs:*", "*"));
            arn
        });
        // The first is denied by STS, and the second is judged from IAM.
        for (flags, code) in [("--mode sts_only", 3), (&format!("--inline-policy-name {id}"), 0)] {
            let line = format!("check {name} --external-id {id} {flags}");
            let output = sandbox.iamready(&words(&line)).unwrap();
            assert_fails(&output, code, &arn);
            // Where the message speaks of the external id itself, it is withheld.
            let places =
                ["Id StringEquals [redacted]", "` = `[redacted]`", "` StringEquals `[redacted]`"];
            let text = places.iter().fold(output.text(), |text, place| text.replace(place, ""));
            assert!(!text.contains("[redacted]"), "{line}: {text}");
        }
    }
}

#[test]
fn a_secret_value_stays_in_the_advice_that_gives_it_as_an_example() {
    let provider = Provider::new(Spelling::Pulumi, iamready::aws::connect);
    let refusal = |secret: &'static str, value: Value, wrong: &str, with: Value| {
        let inputs = json!({"role_arn": ROLE_ARN, secret: value, wrong: with});
        let resource::Value::Map(values) = inputs.into() else { unreachable!() };
        let mut inputs = Inputs::from(values);
        inputs.secrets.insert(secret.into());
        provider.validate(&inputs, Default::default()).remove(0).detail
    };
    for (detail, advice) in [
        (refusal("mode", json!("auto"), "arrival_check", json!("on")), "auto, required, off"),
        (refusal("external_id", json!("off"), "arrival_check", json!("on")), "required, off"),
        (refusal("settle", json!("30s"), "timeout", json!("soon")), "like 30s, 2m"),
    ] {
        assert!(detail.contains(advice), "{detail}");
    }
}

#[test]
fn a_slip_beside_the_flag_does_not_repeat_the_external_id() {
    let sandbox = sandbox(&simulator(0));
    for slip in [
        &["--external-id=", "MARKER"][..],
        &["--external-id", "=", "MARKER"],
        &["--external-id", "two", "MARKER"],
        &["--external-id MARKER"],
        &["--external-idMARKER"],
        &["--external-id:MARKER"],
        &["--trust-context", "sts:ExternalId=", "MARKER"],
        &["AKIAMARKERMARKERMARKER"],
    ] {
        for json in [&[][..], &["--json"]] {
            let output = sandbox.iamready(&[&["check", "app"], slip, json].concat()).unwrap();
            assert_eq!(output.code, Some(2), "{slip:?}");
            assert_silent(&output);
        }
    }
    for (line, slip) in [("app --external-id id --timout", "'--timout'"), ("app web", "'web'")] {
        assert_fails(&sandbox.iamready(&words(&format!("check {line}"))).unwrap(), 2, slip);
    }
}

under_every_engine!(no_secret_reaches_an_engines_output_log_or_state);

fn no_secret_reaches_an_engines_output_log_or_state(engine: Engine) {
    let server = marked();
    let mut stack = Stack::new(engine, &server);
    stack.sandbox().without_keys().set("TF_LOG", "trace").set("IAMREADY_LOG", "trace");
    // Terraform prints the source lines around an error, so its users keep secrets in variables.
    let is_pulumi = stack.is_pulumi();
    let mut variables = serde_json::Map::new();
    let mut secret = |name: &str, value: &str| {
        stack.sandbox().set(&format!("TF_VAR_{name}"), value);
        variables.insert(name.to_owned(), json!({"sensitive": true}));
        if is_pulumi { json!({"fn::secret": value}) } else { json!(format!("${{var.{name}}}")) }
    };
    let provider = json!({"access_key": secret("key", KEY), "secret_key": secret("secret", SECRET), "assume_role": [{"role_arn": CI, "external_id": secret("hop", "MARKERhop")}]});
    let gate =
        json!({"role_arn": ROLE_ARN, "external_id": secret("gate", "MARKERgate"), "settle": "0s"});
    if !is_pulumi {
        stack
            .sandbox()
            .write("work/variables.tf.json", json!({"variable": variables}).to_string())
            .unwrap();
    }
    let mut program = Program { provider, ..Program::of(gate) };
    let up = |program: &Program| {
        stack.write(program).run(
            &["apply", "-auto-approve"],
            &["up", "--yes", "--debug", "--diff", "--logtostderr", "--logflow", "-v=9"],
        )
    };

    assert_silent(&up(&program).ok().unwrap());
    // Terraform saves every input of a resource, sensitive or not.
    assert_clean(&format!("{:#}", stack.state()).replacen(
        "\"external_id\": \"MARKERgate\"",
        "",
        usize::from(!is_pulumi),
    ));
    program.gate["triggers"] = json!({"again": "yes"});
    echo(&server, "AssumeRole");
    let failed = up(&program);
    assert_says(&failed, "[redacted]");
    assert_silent(&failed);
}

slowly_under_both_versions!(
    pulumi_saves_plain_secrets_encrypted_and_keeps_what_derives_from_a_secret_secret
);

fn pulumi_saves_plain_secrets_encrypted_and_keeps_what_derives_from_a_secret_secret(
    version: PulumiVersion,
) {
    let server = marked();
    let role =
        server.world(|world, now| world.create_role(now, "MARKERrole", &requiring("MARKERgate")));
    let stack = Stack::new(version.into(), &server);
    let provider = json!({"access_key": KEY, "secret_key": SECRET, "assume_role": [{"role_arn": CI, "external_id": "MARKERhop"}]});
    let mut program = Program {
        provider,
        ..Program::of(
            json!({"role_arn": {"fn::secret": role.arn}, "external_id": "MARKERgate", "settle": "0s", "timeout": "8s"}),
        )
    };
    assert_silent(&stack.write(&program).up());
    let Stack::Pulumi(pulumi) = &stack else { unreachable!() };
    for name in ["checker", "gate"] {
        assert_clean(&format!("{:#}", pulumi.resource(name).unwrap()));
    }
    assert!(
        ["role_name", "verified", "unverified"]
            .iter()
            .all(|output| stack.gate(output)["ciphertext"] != Value::Null)
    );
    stack.assert_plans(&[]);

    program.gate["policy_documents"] =
        json!([{"fn::secret": allowing("s3:GetObject", "arn:aws:s3:::MARKERbucket/*")}]);
    let failed = stack.write(&program).try_up();
    assert_says(&failed, "not shown, as the document is secret");
    // The secret role `ci` is not hidden inside other words.
    assert_says(&failed, "loses all its policies");
    assert_silent(&failed);
    program.gate["external_id"] = "MARKER !".into();
    assert_silent(&stack.write(&program).preview());
    program.provider["endpoints"] = json!([{"sts": "http://me:MARKER@sts.invalid"}]);
    program.provider["region"] = json!({"fn::secret": "MARKER"});
    let refused = stack.write(&program).preview();
    assert_says(&refused, "is not a region");
    assert_silent(&refused);
}

#[test]
fn control_characters_from_aws_or_the_user_are_spelled_out() {
    const NASTY: &str = "\u{1b}]0;title\u{7}\r\u{9b}2J\u{202e}";
    let (server, _) = with_role(&trusting(json!({"AWS": NASTY})));
    server.world(|world, now| {
        world.put_inline_policy(now, "app", "app", &allowing("s3:GetObject", NASTY))
    });
    let sandbox = sandbox(&server);
    sandbox.write("work/policy.json", allowing("s3:PutObject", NASTY)).unwrap();
    let check = |arguments: &[&str]| {
        for json in [&[][..], &["--json"]] {
            let output = sandbox.iamready(&[&["check"], arguments, json].concat()).unwrap();
            let text = format!("{}{}", output.stdout, output.stderr);
            assert!(
                output.code != Some(0)
                    && !text.contains(|c: char| c.is_control() && c != '\n' || c == '\u{202e}'),
                "{text:?}"
            );
        }
    };
    check(&[NASTY]);
    check(&["app", &format!("--{NASTY}")]);
    check(&["app", "--profile", NASTY]);
    check(&["app", "--policy-document", NASTY]);
    check(&[
        "app",
        "--trusted-service",
        "lambda",
        "--policy-document",
        "policy.json",
        "--permission",
        "s3:GetObject",
    ]);
    server.inject(|_| Some(Fault::Raw { status: 400, body: "<ErrorResponse><Error><Code>Odd&#27;[2J</Code><Message>&#27;[31m&#13;</Message></Error></ErrorResponse>".to_owned() }));
    check(&["app"]);
}
