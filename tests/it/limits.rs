//! Each limit is refused clearly just past it, and met just below it, under a memory cap.

use rig::bench::limits::policy_of_size;
use rig::engine::{Output, Sandbox};
use serde_json::json;

use crate::support::*;

const KIB: usize = 1024;

/// Runs `iamready check app` with at most 256 MiB of data.
fn capped(sandbox: &Sandbox, arguments: impl IntoIterator<Item = String>) -> Output {
    Output::of(
        sandbox
            .command("sh")
            .args(["-c", "ulimit -d 262144 && exec iamready check app \"$@\"", "sh"])
            .args(arguments),
    )
    .unwrap()
}

fn repeated(flag: &str, count: usize, value: impl Fn(usize) -> String) -> Vec<String> {
    (0..count).flat_map(|index| [flag.to_owned(), value(index)]).collect()
}

#[test]
fn past_each_limit_comes_a_clear_refusal_and_no_call() {
    let server = simulator(0);
    let sandbox = sandbox(&server);
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    for (name, text) in
        [("large", policy_of_size(128 * KIB + 1)), ("deep", nested(65)), ("deeper", nested(50_000))]
    {
        sandbox.write(&format!("work/{name}"), text).unwrap();
    }
    let file = |name: &str| repeated("--policy-document", 1, |_| name.to_owned());
    let cases = [
        (file("large"), "larger than 128 KiB"),
        (file("/dev/zero"), "larger than 128 KiB"),
        (file("deep"), "more than 64 levels"),
        (file("deeper"), "more than 64 levels"),
        (
            repeated("--inline-policy-name", 101, |index| format!("p{index}")),
            "101 entries, and the limit is 100",
        ),
        (
            repeated("--policy-document", 5000, |_| "large".to_owned()),
            "5000 entries, and the limit is 100",
        ),
        (
            repeated("--region", 41, |index| format!("eu-west-{index}")),
            "41 entries, and the limit is 40",
        ),
        (repeated("--timeout", 1, |_| "24h1s".to_owned()), "the limit is 24 h"),
    ];
    for (arguments, reason) in cases {
        assert_fails(&capped(&sandbox, arguments), 2, reason);
    }
    assert_eq!(server.connections(), 0);
}

#[test]
fn shared_files_pass_up_to_their_limits_and_are_refused_past_them() {
    let (server, _) = with_role(&trusting_service("lambda"));
    let sandbox = sandbox(&server);
    let lines = |count: usize, line: fn(usize) -> String| (0..count).map(line).collect::<String>();
    let nested = |bytes, count| {
        format!("[default]\n{} =\n{}", "k".repeat(bytes), lines(count, |n| format!(" k{n}=1\n")))
    };
    let sections = |count| lines(count, |n| format!("[profile p{n}]\nk=1\n"));
    let chain = |count: usize| {
        let link = |n| format!("[profile p{n}]\nrole_arn={ROLE_ARN}\nsource_profile=p{}\n", n + 1);
        lines(count - 1, link) + &format!("[profile p{}]\ncredential_process=false", count - 1)
    };
    for (config, flags, code, text) in [
        (nested(128, 199_998), "--json", 0, "configured"),
        (nested(129, 1), "--json", 4, "limit of 128 bytes"),
        (nested(100 * KIB, 10_000), "--json", 4, "limit of 128 bytes"),
        (sections(100_000), "--json", 0, "configured"),
        (sections(100_001), "--json", 4, "limit of 200,000 headers and settings"),
        (chain(100), "--profile p0", 4, "the command failed"),
        (chain(101), "--profile p0", 4, "chain of more than 100 profiles"),
        (chain(10_000), "--profile p0", 4, "chain of more than 100 profiles"),
    ] {
        sandbox.write("home/.aws/config", config).unwrap();
        assert_fails(&capped(&sandbox, flags.split(' ').map(str::to_owned)), code, text);
    }
}

#[test]
fn two_hundred_pairs_pass_and_more_are_refused() {
    let entry = |actions: usize, resources: usize| {
        let resources: Vec<String> =
            (0..resources).map(|index| format!("arn:aws:s3:::b/{index}")).collect();
        json!({"actions": (0..actions).map(|index| format!("s3:Action{index}")).collect::<Vec<_>>(), "resources": resources})
    };
    let mut scene = scene(0, &trusting_service("lambda"));
    scene.world.put_inline_policy(std::time::Duration::ZERO, "app", "app", &allowing("s3:*", "*"));
    let (report, _) = scene.wait(&spec(json!({"permissions": [entry(100, 2)]})), 1);
    assert_eq!(report.verified().filter(|text| text.contains("s3:Action")).count(), 200);
    for (permissions, count) in [
        (json!([entry(100, 2), entry(1, 1)]), "201"),
        (json!(vec![entry(100, 100); 100]), "1000000"),
    ] {
        let refused =
            spec_in(iamready::wording::Spelling::Terraform, json!({"permissions": permissions}))
                .unwrap_err();
        assert_eq!(
            refused[0].detail,
            format!("It has {count} action and resource pairs, and the limit is 200.")
        );
    }
}

#[test]
fn forty_regions_pass() {
    let regions: Vec<String> = (0..40).map(|index| format!("eu-west-{index}")).collect();
    let (report, _) = scene(0, &trusting_deployer())
        .wait(&spec(json!({"regions": regions, "timeout": "24h"})), 1);
    assert_eq!(report.verified().filter(|text| text.starts_with("STS in")).count(), 40);
}

#[test]
#[ignore = "slow: runs with --full"]
fn a_hundred_documents_of_the_largest_size_pass_under_the_cap() {
    let (server, _) = with_role(&trusting_service("lambda"));
    let document = policy_of_size(128 * KIB);
    server.world(|world, now| world.put_inline_policy(now, "app", "app", document.trim()));
    let sandbox = sandbox(&server);
    sandbox.write("work/largest", document).unwrap();
    assert_says(
        &capped(&sandbox, repeated("--policy-document", 100, |_| "largest".to_owned()))
            .ok()
            .unwrap(),
        "Policy document 100 is in force",
    );
}

#[test]
fn an_oversized_answer_is_dropped_under_the_cap() {
    let server = simulator(0);
    server.inject(|_| Some(iamready_sim::Fault::Oversized));
    assert_fails(&capped(&sandbox(&server), []), 4, "larger than 8 MiB");
}
