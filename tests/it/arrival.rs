//! The arrival check through the real SDK, on the command line and under every engine.

use iamready_sim::{ACCESS_KEY, ACCOUNT, DEPLOYER_ARN, Error, Fault, Kms, Lag, SECRET_KEY};
use rig::engine::Running;
use serde_json::json;

use crate::mock::{Decoy, Mock, through};
use crate::stack::{Engine, Program, Stack};
use crate::support::*;

const LOOKUP: &str = "ListRetirableGrants";

under_terraform_first!(a_provider_sets_defaults_that_a_gate_can_override);

fn a_provider_sets_defaults_that_a_gate_can_override(engine: Engine) {
    let (server, _) = with_role(&trusting_service("lambda"));
    let stack = Stack::new(engine, &server);
    let provider = json!({"default_arrival_check": "off", "default_settle": "0s"});
    let program = |gate| Program { provider: provider.clone(), ..Program::of(gate) };
    stack.write(&program(json!({"role_arn": ROLE_ARN}))).up();
    assert_eq!((stack.gate("arrived_in"), calls(&server, LOOKUP).len()), (json!([]), 0));

    stack.write(&program(json!({"role_arn": ROLE_ARN, "arrival_check": "required"}))).up();
    assert_eq!(stack.gate("arrived_in"), json!(["eu-west-1"]));

    let ruled_out = Program {
        provider: json!({"default_mode": "iam_only"}),
        ..Program::of(json!({"role_arn": ROLE_ARN, "min_evidence": "assumed"}))
    };
    let refusal = format!("the `{}` `iam_only` forbids", stack.spell("default_mode"));
    assert_says(&stack.write(&ruled_out).preview(), &refusal);
}

#[test]
fn a_role_under_a_path_arrives_in_two_regions_with_different_lags() {
    let server = simulator(2);
    server.world(|world, now| {
        world.set_region_lag("us-east-2", Lag::Fixed(seconds(6)));
        world.create_role(now, "/team/app", &trusting_service("lambda"))
    });
    let arguments = "wait app --settle 1s --region eu-west-1 --region us-east-2 --json";
    let output = sandbox(&server).iamready(&words(arguments)).unwrap().ok().unwrap();
    assert_eq!(output.json().unwrap()["arrived_in"], json!(["eu-west-1", "us-east-2"]));
    assert!(server.world(|world, now| now >= world.settled_at("us-east-2", "app")));
    assert_says(&output, "asking KMS in `us-east-2` whether the role has arrived");

    let asked = calls(&server, LOOKUP).into_iter().filter(|call| call.region == "us-east-2");
    let asked: Vec<String> = asked.map(|call| call.params["RetiringPrincipal"].clone()).collect();
    let sessions = format!("arn:aws:sts::{ACCOUNT}:assumed-role/");
    assert!(asked[0].starts_with(&format!("{sessions}iamready-control-")));
    assert_eq!(asked[1], DEPLOYER_ARN);
    assert!(asked[2..].iter().all(|arn| *arn == format!("{sessions}app/iamready")));
    assert_eq!(server.connections(), server.calls().len());
}

#[test]
fn the_status_line_says_what_the_gate_is_doing() {
    let (server, _) = with_role(&trusting_deployer());
    let output = sandbox(&server).iamready(&words("wait app --settle 6s")).unwrap().ok().unwrap();
    let lines = output.stderr.lines().filter_map(|line| Some(line.split_once("s] ")?.1));
    let expected = [
        "looking up the caller",
        "reading the role from IAM",
        "settling for 6s",
        "confirming with live calls in `eu-west-1`",
    ];
    assert_eq!(lines.take(4).collect::<Vec<_>>(), expected);
}

#[test]
fn the_status_line_names_no_hold_that_ends_within_settle() {
    let (server, _) = with_role(&trusting_deployer());
    let mut denial = Some(Fault::Error(Error::new(403, "AccessDenied", "It is not allowed.")));
    server.inject(move |call| denial.take_if(|_| call.action == "AssumeRole"));
    let output = sandbox(&server).iamready(&words("wait app --mode sts_only --settle 6s")).unwrap();
    let lines = output.ok().unwrap().stderr;
    assert!(lines.contains("settling for 6s") && !lines.contains("holding"), "{lines}");
}

#[test]
fn each_bad_kind_of_kms_is_named_and_fails_only_a_required_check() {
    let kinds = [
        (Kms::DeniesTheCaller, "AccessDeniedException"),
        (Kms::AcceptsAnyPrincipal, "it accepted a made-up role"),
        (Kms::RefusesEveryPrincipal, "it refused the caller's own ARN"),
        (Kms::Silent, "nothing came within"),
    ];
    for (kms, why) in kinds {
        let (server, _) = with_role(&trusting_service("lambda"));
        server.world(|world, _| world.set_kms(kms));
        let sandbox = sandbox(&server);
        let start = |line| Running::start(sandbox.command("iamready").args(words(line))).unwrap();
        let mut required = start("check app --arrival-check required");
        let opened = start("wait app --settle 0 --json").finish().unwrap().ok().unwrap();
        assert!(opened.json().unwrap()["unverified"].to_string().contains(why), "{opened:?}");
        assert_fails(&required.finish().unwrap(), 4, why);
    }
}

#[test]
fn a_role_that_has_not_arrived_fails_only_a_required_look() {
    let server = simulator(600);
    server.world(|world, now| world.create_role(now, "app", &trusting_service("lambda")));
    let sandbox = sandbox(&server);
    let headline = "The role has not reached KMS in `eu-west-1`";
    assert_fails(&sandbox.iamready(&["check", "app"]).unwrap(), 0, &format!("warning: {headline}"));
    let required = sandbox.iamready(&words("check app --arrival-check required")).unwrap();
    assert_fails(&required, 3, &format!("error: {headline}"));
}

#[test]
fn an_old_role_is_not_asked_about() {
    let (server, _) = with_role(&trusting_service("lambda"));
    server.world(|world, now| world.backdate_role(now, "app", seconds(3700)));
    assert_says(&sandbox(&server).iamready(&["check", "app"]).unwrap(), "over an hour old");
    assert_eq!(calls(&server, LOOKUP), []);
}

#[test]
fn with_private_endpoints_and_none_for_kms_nothing_goes_anywhere_else() {
    let (server, _) = with_role(&trusting_service("lambda"));
    let decoy = Decoy::new();
    let mut sandbox = decoy.sandbox(&server);
    sandbox.unset(&["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_KMS"]);
    sandbox.set("AWS_ACCESS_KEY_ID", ACCESS_KEY).set("AWS_SECRET_ACCESS_KEY", SECRET_KEY);
    let output = through(&server, &sandbox, &words("wait app --settle 0")).ok().unwrap();
    assert_says(&output, "none for KMS. To allow it, set `AWS_ENDPOINT_URL_KMS`");
    assert_eq!(calls(&server, LOOKUP), []);

    sandbox.set("AWS_ENDPOINT_URL_KMS", server.url());
    let output = through(&server, &sandbox, &["check", "app"]).ok().unwrap();
    assert_says(&output, "KMS in `eu-west-1` accepted the role's name once");
}

#[test]
fn kms_is_reached_by_the_proxy_fips_and_partition_rules() {
    let server = simulator(0);
    server.world(|world, now| {
        world.set_partition("aws-us-gov");
        world.create_role(now, "app", &trusting_service("lambda"))
    });
    // The default host is seen at a proxy that lets nothing through.
    let proxy = Mock::start(|_| (403, String::new()));
    let mut sandbox = sandbox(&server);
    sandbox.set("AWS_REGION", "us-gov-east-1").iamready(&["check", "app"]).unwrap().ok().unwrap();
    let asked = &calls(&server, LOOKUP)[2].params["RetiringPrincipal"];
    assert!(asked.starts_with("arn:aws-us-gov:sts::"), "{asked}");

    sandbox.unset(&["AWS_ENDPOINT_URL"]).set("HTTPS_PROXY", &proxy.url);
    sandbox.set("AWS_USE_FIPS_ENDPOINT", "true");
    let required = through(&server, &sandbox, &words("check app --arrival-check required"));
    assert_fails(&required, 4, "the proxy would not open a tunnel");
    assert!(proxy.heads()[0].starts_with("connect kms-fips.us-gov-east-1.amazonaws.com:443"));
}
