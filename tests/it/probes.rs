//! The evidence `exercised`: real calls as the role, signed and sent over HTTP.

use iamready::readiness::probe::{Probe, RECIPES};
use iamready_sim::{Fault, Server};
use rig::engine::{Output, REGION};
use serde_json::{Value, json};

use crate::mock::{Decoy, Mock};
use crate::support::*;

const KEY: &str = "arn:aws:kms:us-east-2:111122223333:key/1234";
const PARAMETER: &str = "ssm:GetParameter=arn:aws:ssm:eu-west-1:111122223333:parameter/app/db";

fn target(action: &str) -> String {
    let (service, operation) = action.split_once(':').unwrap();
    let regional = |resource| format!("arn:aws:{service}:{REGION}:111122223333:{resource}");
    match service {
        "dynamodb" => regional("table/orders"),
        "ec2" => "*".to_owned(),
        "ecr" => regional("repository/team/app"),
        "kms" => KEY.to_owned(),
        "logs" => regional("log-group:/ecs/app:*"),
        "s3" if operation == "GetObject" => "arn:aws:s3:::reports/2026/ä b+c%&=.csv".to_owned(),
        "s3" => "arn:aws:s3:::reports".to_owned(),
        "secretsmanager" => regional("secret:db-AbCdEf"),
        "sqs" => regional("jobs"),
        "ssm" => regional("parameter/app/db"),
        _ => "arn:aws:iam::111122223333:role/next".to_owned(),
    }
}

/// The role `app`, which the deployer may assume and which may do `action` on anything.
fn granting(action: &str) -> Server {
    let (server, _) = with_role(&trusting_deployer());
    server.world(|world, now| {
        world.put_inline_policy(now, "app", "app", &allowing(action, "*"));
        world.create_role(now, "next", &trusting(json!({"AWS": "111122223333"})));
    });
    server
}

fn exercise(server: &Server, command: &str, permissions: &[&str]) -> Output {
    let permissions = permissions.iter().flat_map(|permission| ["--permission", permission]);
    let arguments: Vec<&str> =
        command.split(' ').chain(["--min-evidence", "exercised"]).chain(permissions).collect();
    sandbox(server).iamready(&arguments).unwrap()
}

#[test]
fn every_probe_tells_authorised_from_denied() {
    let (allowed, denied) = (granting("*"), granting("none:Nothing"));
    for recipe in &RECIPES {
        let permission = format!("{}={}", recipe.action, target(recipe.action));
        assert_says(
            &exercise(&allowed, "check app --mode sts_only", &[&permission]).ok().unwrap(),
            "was authorised once",
        );
        assert_fails(
            &exercise(&denied, "check app --mode sts_only", &[&permission]),
            3,
            "A real call as the role is denied",
        );
    }
    assert!(allowed.events().is_empty());
    assert!(calls(&allowed, "Decrypt").iter().all(|call| call.region == "us-east-2"));
}

#[test]
fn many_probes_are_split_over_sessions_that_allow_only_their_own() {
    let server = granting("*");
    let permissions: Vec<String> = RECIPES
        .iter()
        .map(|recipe| format!("{}={}", recipe.action, target(recipe.action)))
        .collect();
    let mut permissions: Vec<&str> = permissions.iter().map(String::as_str).collect();
    permissions.push("s3:PutObject=arn:aws:s3:::reports/new");
    let report =
        exercise(&server, "wait app --settle 0 --json", &permissions).ok().unwrap().json().unwrap();
    assert_eq!(report["evidence"], "exercised");
    assert_eq!(
        report["verified"].to_string().matches("was authorised 40 times in a row").count(),
        RECIPES.len()
    );
    assert!(
        report["unverified"]
            .to_string()
            .contains("`s3:PutObject` on `arn:aws:s3:::reports/new` has no safe probe")
    );
    let policies: std::collections::BTreeSet<String> =
        calls(&server, "AssumeRole").iter().map(|call| call.params["Policy"].clone()).collect();
    let statements = policies.iter().flat_map(|policy| {
        serde_json::from_str::<Value>(policy).unwrap()["Statement"].as_array().unwrap().clone()
    });
    let mut allowed: Vec<String> = statements
        .filter(|s| s["Effect"] == "Allow")
        .map(|s| s["Action"].as_str().unwrap().to_owned())
        .collect();
    allowed.sort();
    assert_eq!(allowed, RECIPES.iter().map(|recipe| recipe.action).collect::<Vec<_>>());
}

#[test]
fn nothing_is_probed_unless_exercised_is_asked_for() {
    let server = granting("*");
    sandbox(&server)
        .iamready(&["wait", "app", "--settle", "0", "--permission", PARAMETER])
        .unwrap()
        .ok()
        .unwrap();
    assert!(server.calls().iter().all(|call| call.service == "iam" || call.service == "sts"));
}

#[test]
fn a_probe_is_believed_only_once_its_control_is_denied() {
    let server = granting("*");
    exercise(&server, "wait app --settle 0", &[PARAMETER]).ok().unwrap();
    assert_eq!(
        calls(&server, "GetParameter")
            .iter()
            .filter(|call| call.error.as_deref() == Some("AccessDeniedException"))
            .count(),
        1
    );
    server.authorize_after_lookup(true);
    assert_fails(
        &exercise(&server, "wait app --settle 0", &[PARAMETER]),
        1,
        "to be denied to a session that allows nothing",
    );
}

#[test]
fn only_the_listed_answer_counts_and_no_body_is_shown() {
    let server = granting("*");
    server.ignore_dry_run(true);
    let decrypt = format!("kms:Decrypt={KEY}");
    let ignored = exercise(&server, "check app", &[&decrypt]);
    assert_fails(&ignored, 3, "shows nothing either way");
    assert!(
        !ignored.text().contains("SIMSECRET")
            && !calls(&server, "Decrypt")[0].params.contains_key("CiphertextBlob")
    );
    let invalid = Fault::Error(iamready_sim::Error::new(400, "ValidationException", "bad request"));
    for fault in [Fault::CaptivePortal, Fault::Empty, invalid] {
        server.inject(move |call| {
            (!["iam", "sts"].contains(&call.service.as_str())).then(|| fault.clone())
        });
        for recipe in RECIPES.iter().filter(|recipe| !recipe.action.starts_with("sts:")) {
            let permission = format!("{}={}", recipe.action, target(recipe.action));
            assert_fails(
                &exercise(&server, "check app --mode sts_only", &[&permission]),
                3,
                "shows nothing either way",
            );
        }
    }
}

#[test]
fn a_bucket_is_probed_in_its_own_region() {
    let server = granting("*");
    server.set_bucket_region("reports", "ap-south-1");
    exercise(&server, "check app", &["s3:ListBucket=arn:aws:s3:::reports"]).ok().unwrap();
    assert_eq!(calls(&server, "HeadBucket").pop().unwrap().region, "ap-south-1");
    // For an object, S3 may refuse without naming the region.
    server.inject(|call| {
        (call.action == "HeadObject" && call.region == REGION)
            .then(|| Fault::Raw { status: 400, body: String::new() })
    });
    exercise(&server, "check app", &["s3:GetObject=arn:aws:s3:::reports/today"]).ok().unwrap();
}

#[test]
fn probes_obey_endpoints_and_proxies() {
    let server = granting("*");
    let (decoy, proxy) = (Decoy::new(), Mock::start(|_| (403, String::new())));
    let mut sandbox = sandbox(&server);
    sandbox
        .set("AWS_ENDPOINT_URL", decoy.url())
        .set("AWS_ENDPOINT_URL_SSM", server.url())
        .set("HTTPS_PROXY", &proxy.url);
    let check = |sandbox: &_, permission| {
        crate::mock::through(
            &server,
            sandbox,
            &["check", "app", "--min-evidence", "exercised", "--permission", permission],
        )
    };
    check(&sandbox, PARAMETER).ok().unwrap();
    assert_fails(
        &check(sandbox.unset(&["AWS_ENDPOINT_URL"]), "s3:ListBucket=arn:aws:s3:::reports"),
        4,
        "the proxy would not open a tunnel",
    );
    assert!(proxy.heads()[0].starts_with("connect reports.s3.eu-west-1.amazonaws.com:443"));
}

#[test]
fn a_resource_that_gives_no_safe_target_has_no_probe() {
    #[rustfmt::skip]
    let cases = [
        ("s3:GetObject",        "arn:aws:s3:::reports/a/../b"),
        ("s3:GetObject",        "arn:aws:s3:::reports"),
        ("s3:ListBucket",       "arn:aws:s3:::reports@host.example"),
        ("kms:Decrypt",         "arn:aws:kms:host.example/:111122223333:key/1"),
        ("kms:Decrypt",         "arn:aws:kms:eu-west-1:111122223333:alias/app"),
        ("kms:GenerateDataKey", KEY),
        ("ssm:GetParameter",    "arn:aws:ssm:eu-west-1:111122223333:parameter/db:1"),
        ("ssm:GetParameter",    "arn:aws:ssm:eu-west-1:111122223333:parameter/${aws:username}"),
        ("sqs:GetQueueAttributes", "*"),
        // Escaped, it would not fit a session policy.
        ("logs:DescribeLogStreams", &format!("arn:aws:logs:eu-west-1:111122223333:log-group:{}", "é".repeat(200))),
    ];
    for (action, resource) in cases {
        assert!(Probe::find(action, resource, "iamready").is_none(), "{action} on {resource}");
    }
}

#[test]
fn an_asymmetric_key_is_probed_with_an_algorithm_that_it_takes() {
    for (granted, code, text) in
        [("kms:*", 0, "was authorised once"), ("none:Nothing", 3, "is denied")]
    {
        let server = granting(granted);
        server.world(|world, _| world.set_key_spec(KEY, "RSA_2048"));
        for action in ["kms:Encrypt", "kms:Decrypt"] {
            let output =
                exercise(&server, "check app --mode sts_only", &[&format!("{action}={KEY}")]);
            assert_fails(&output, code, text);
        }
    }
    let server = granting("kms:*");
    server.world(|world, _| world.set_key_spec(KEY, "ECC_NIST_P256"));
    let output = exercise(&server, "check app --mode sts_only", &[&format!("kms:Encrypt={KEY}")]);
    assert_fails(&output, 3, "InvalidKeyUsageException");
    assert_eq!(calls(&server, "Encrypt").len(), 2);
}
