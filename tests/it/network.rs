//! Through what the gate asks: endpoints, proxies, private CAs and partitions.

use std::net::{TcpListener, TcpStream};

use iamready_sim::{ACCESS_KEY, ACCOUNT, Fault, Lag, SECRET_KEY, Server, World};
use rig::engine::{Running, Sandbox};
use serde_json::{Value, json};
use xtask::tools;

use crate::mock::{Decoy, Mock, through};
use crate::socks::Socks;
use crate::stack::{Engine, Program, Stack};
use crate::support::*;

/// An HTTPS simulator with the role `app`, and a sandbox that holds its CA as `ca.pem`.
fn private() -> (Server, Sandbox) {
    let server = Server::start_tls(World::new(1, Lag::None)).unwrap();
    server.world(|world, now| world.create_role(now, "app", &trusting_deployer()));
    let sandbox = sandbox(&server);
    sandbox.write("work/ca.pem", server.ca_pem().unwrap()).unwrap();
    (server, sandbox)
}

/// An address on which nothing listens. Its port is reserved, so no other test can take it.
const CLOSED: &str = "http://127.0.0.1:1";

/// A real forward proxy that wants a password, and its URL.
fn forward_proxy(sandbox: &Sandbox) -> (Running, String) {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    let mut python = sandbox.command(tools::python().unwrap().join("python"));
    python.env("PYTHONPATH", tools::forward_proxy().unwrap());
    python.args(["-m", "proxy", "--hostname", "127.0.0.1", "--port", &port.to_string()]);
    python.args(["--threaded", "--num-acceptors", "1", "--timeout", "60", "--log-level", "debug"]);
    let mut proxy = Running::start(python.args(["--basic-auth", "ci:MARKERpassword"])).unwrap();
    proxy.until(|_| TcpStream::connect(("127.0.0.1", port)).is_ok()).unwrap();
    (proxy, format!("http://ci:MARKERpassword@127.0.0.1:{port}"))
}

fn tunnels(proxy: &Running) -> usize {
    proxy.stderr().matches("Connecting to upstream 127.0.0.1:").count()
}

#[test]
fn a_wait_goes_through_a_real_proxy_to_a_private_ca_unless_no_proxy_exempts_it() {
    let (server, mut sandbox) = private();
    let (proxy, url) = forward_proxy(&sandbox);
    sandbox.set("https_proxy", &url).set("AWS_CA_BUNDLE", "ca.pem").set("no_proxy", "example.com");
    sandbox.iamready(&["wait", "app", "--settle", "0"]).unwrap().ok().unwrap();
    assert_eq!(tunnels(&proxy), server.connections());

    let refused = sandbox
        .set("https_proxy", url.replace("password", "wrong"))
        .iamready(&["check", "app"])
        .unwrap();
    assert_fails(&refused, 4, &format!("proxy failed on the way to `{}`", server.url()));
    assert!(!refused.text().contains("MARKER"));

    let decoy = Decoy::new();
    sandbox.set("https_proxy", decoy.url());
    for exempt in ["example.com, 127.0.0.1", "127.0.0.0/8", "*"] {
        sandbox
            .set("no_proxy", exempt)
            .iamready(&["wait", "app", "--settle", "0"])
            .unwrap()
            .ok()
            .unwrap();
    }
    sandbox
        .set("no_proxy", "*.localhost")
        .set("AWS_ENDPOINT_URL", server.url().replace("127.0.0.1", "localhost"));
    sandbox.iamready(&["check", "app"]).unwrap().ok().unwrap();
}

#[test]
fn a_socks_proxy_carries_every_call_and_is_left_to_resolve_the_name() {
    let (server, _) = with_role(&trusting_deployer());
    let (proxy, mut sandbox) = (Socks::to(&server), sandbox(&server));
    sandbox.set("AWS_ENDPOINT_URL", server.url().replace("127.0.0.1", "localhost"));
    for scheme in ["socks5", "socks5h"] {
        sandbox.set("HTTP_PROXY", format!("{scheme}://{}", proxy.address)).set("no_proxy", "");
        sandbox.iamready(&["check", "app"]).unwrap().ok().unwrap();
        assert_eq!(proxy.hosts(), vec!["localhost"; server.connections()]);
    }
}

under_terraform_first!(network_settings_beat_the_environment);

fn network_settings_beat_the_environment(engine: Engine) {
    let (server, files) = private();
    let (proxy, url) = forward_proxy(&files);
    let decoy = Decoy::new();
    let mut stack = Stack::inside(engine, decoy.sandbox(&server));
    stack
        .sandbox()
        .set("AWS_ACCESS_KEY_ID", ACCESS_KEY)
        .set("AWS_SECRET_ACCESS_KEY", SECRET_KEY)
        .set("AWS_CA_BUNDLE", "missing.pem");
    let provider = json!({
        "endpoints": [{"sts": server.url(), "iam": server.url()}], "https_proxy": url, "no_proxy": "example.com",
        "custom_ca_bundle": files.path("work/ca.pem"), "use_fips_endpoint": true, "region": "us-east-2",
    });
    stack
        .write(&Program { provider, ..Program::of(json!({"role_arn": ROLE_ARN, "settle": "0s"})) })
        .up();
    assert_eq!(tunnels(&proxy), server.connections());
    assert_eq!(calls(&server, "AssumeRole")[0].region, "us-east-2");
}

#[test]
fn http_proxy_serves_https_too_unless_that_is_set_to_none() {
    let (server, files) = private();
    let (proxy, url) = forward_proxy(&files);
    let mut stack = Stack::new(Engine::Terraform, &server);
    stack.sandbox().unset(&["HTTPS_PROXY", "https_proxy"]);
    let up = |https_proxy: Value| {
        let provider = json!({
            "http_proxy": url, "https_proxy": https_proxy, "no_proxy": "example.com",
            "custom_ca_bundle": files.path("work/ca.pem"),
        });
        let triggers = json!({"proxy": https_proxy.to_string()});
        let gate =
            json!({"role_arn": ROLE_ARN, "settle": "0s", "mode": "iam_only", "triggers": triggers});
        stack.write(&Program { provider, ..Program::of(gate) }).up();
    };
    up(json!(""));
    let direct = server.connections();
    assert_eq!(tunnels(&proxy), 0);
    up(Value::Null);
    assert_eq!(tunnels(&proxy), server.connections() - direct);
}

#[test]
fn each_network_failure_is_reported_as_what_it_is_with_the_url() {
    let (server, mut sandbox) = private();
    // No resolver is asked about a label this long.
    let nameless = format!("http://{}.invalid", "a".repeat(64));
    let cases = [
        (server.url(), "TLS handshake failed with"),
        (CLOSED.to_owned(), "connection failed to"),
        (nameless, "DNS lookup failed for"),
    ];
    for (url, lead) in cases {
        assert_fails(
            &sandbox.iamready(&["check", "app", "--sts-endpoint", &url]).unwrap(),
            4,
            &format!("{lead} `{url}`"),
        );
    }
    let output = sandbox
        .set("HTTPS_PROXY", CLOSED)
        .iamready(&["wait", "app", "--timeout", "3s", "--settle", "0"])
        .unwrap();
    assert_fails(&output, 4, &format!("(through the proxy {CLOSED})"));
    assert_fails(
        &sandbox.set("HTTPS_PROXY", "socks5://127.0.0.1:1").iamready(&["check", "app"]).unwrap(),
        4,
        "(through the proxy socks5h://127.0.0.1:1)",
    );
    assert_fails(
        &sandbox.set("HTTPS_PROXY", "ftp://127.0.0.1:1").iamready(&["check", "app"]).unwrap(),
        4,
        "not a usable proxy URL",
    );
    sandbox.write("work/bad.pem", "not a certificate").unwrap();
    assert_fails(
        &sandbox.set("AWS_CA_BUNDLE", "bad.pem").iamready(&["check", "app"]).unwrap(),
        4,
        "`bad.pem` cannot be used",
    );
    assert!(server.calls().is_empty());
}

#[test]
fn with_iam_silent_sts_alone_opens_the_gate_unless_a_policy_is_named() {
    let (server, role) = with_role(&trusting_deployer());
    server.inject(|call| (call.service == "iam").then_some(Fault::Hang));
    let sandbox = sandbox(&server);
    let start = |more: &[&str]| {
        Running::start(
            sandbox
                .command("iamready")
                .args(["wait", ROLE_ARN, "--settle", "2s", "--json"])
                .args(more),
        )
        .unwrap()
    };
    let (mut alone, mut named) =
        (start(&["--role-unique-id", &role.id]), start(&["--inline-policy-name", "app"]));
    let opened = alone.finish().unwrap().ok().unwrap().json().unwrap();
    println!("opened after {} s", opened["waited_seconds"]);
    assert_eq!(opened["evidence"], "assumed");
    assert!(opened["unverified"][0].as_str().unwrap().contains("not read from IAM"));
    let failed = named.finish().unwrap();
    assert_fails(&failed, 4, "since only IAM can verify `--inline-policy-name`");
    assert_says(&failed, &format!("no answer from `{}`", server.url()));
}

#[test]
fn each_partition_resolves_and_signs_correctly() {
    #[rustfmt::skip]
    let cases = [
        ("aws",        "us-west-2",      "true",  "sts-fips.us-west-2.amazonaws.com",    "iam-fips.amazonaws.com",          "us-east-1"),
        ("aws-cn",     "cn-northwest-1", "false", "sts.cn-northwest-1.amazonaws.com.cn", "iam.cn-north-1.amazonaws.com.cn", "cn-north-1"),
        ("aws-us-gov", "us-gov-east-1",  "true",  "sts.us-gov-east-1.amazonaws.com",     "iam.us-gov.amazonaws.com",        "us-gov-west-1"),
        ("aws-eusc",   "eusc-de-east-1", "false", "sts.eusc-de-east-1.amazonaws.eu",     "iam.eusc-de-east-1.amazonaws.eu", "eusc-de-east-1"),
    ];
    for (partition, region, fips, sts, iam, iam_region) in cases {
        let server = simulator(0);
        let role = server.world(|world, now| {
            world.set_partition(partition);
            world.create_role(
                now,
                "app",
                &trusting(json!({"AWS": format!("arn:{partition}:iam::{ACCOUNT}:user/deployer")})),
            )
        });
        // The default hosts are seen at a proxy that lets nothing through.
        let proxy = Mock::start(|_| (403, String::new()));
        let mut sandbox = sandbox(&server);
        sandbox
            .unset(&["AWS_ENDPOINT_URL"])
            .set("HTTPS_PROXY", &proxy.url)
            .set("AWS_USE_FIPS_ENDPOINT", fips)
            .set("AWS_REGION", region);
        through(&server, &sandbox, &["check", &role.arn]).ok().unwrap();
        assert_eq!(
            [&calls(&server, "AssumeRole")[0].region, &calls(&server, "GetRole")[0].region],
            [region, iam_region]
        );
        sandbox.iamready(&["check", &role.arn]).unwrap();
        let only_iam = format!("check {} --timeout 3s --sts-endpoint {}", role.arn, server.url());
        sandbox.iamready(&words(&only_iam)).unwrap();
        let mut hosts: Vec<String> = proxy
            .heads()
            .iter()
            .map(|head| head.split([' ', ':']).nth(1).unwrap().to_owned())
            .collect();
        hosts.dedup();
        assert_eq!(hosts, [sts, iam]);

        let regionless =
            through(&server, sandbox.unset(&["AWS_REGION"]), &["check", &role.arn]).ok().unwrap();
        assert_says(&regionless, &format!("No region is set, so `{iam_region}` is used"));
    }
}

#[test]
fn a_role_of_another_partition_is_refused_before_any_call() {
    let server = simulator(0);
    assert_fails(
        &sandbox(&server).iamready(&["wait", "arn:aws-cn:iam::111122223333:role/app"]).unwrap(),
        2,
        "different partitions",
    );
    assert_eq!(server.connections(), 0);
}

#[test]
fn an_endpoint_for_sts_alone_does_not_limit_the_regions_of_a_role_that_is_not_tried() {
    let (server, _) = with_role(&trusting_service("lambda"));
    let mut sandbox = sandbox(&server);
    sandbox.set("AWS_ENDPOINT_URL_STS", server.url());
    sandbox.iamready(IN_TWO_REGIONS).unwrap().ok().unwrap();
    assert!(calls(&server, "ListRetirableGrants").iter().any(|call| call.region == "us-east-2"));
}

#[test]
fn an_endpoint_for_sts_alone_cannot_try_a_role_in_another_region() {
    let (server, _) = with_role(&trusting_deployer());
    let mut sandbox = sandbox(&server);
    let refusal = "Several regions with one STS endpoint";
    assert_fails(&through(&server, &sandbox, IN_TWO_REGIONS), 2, refusal);
    sandbox.set("AWS_ENDPOINT_URL_STS", server.url());
    assert_fails(&sandbox.iamready(IN_TWO_REGIONS).unwrap(), 2, refusal);
    let config = format!(
        "[default]\nservices = own\n[services own]\nsts =\n  endpoint_url = {}",
        server.url()
    );
    sandbox.set("AWS_ENDPOINT_URL_IAM", server.url());
    sandbox
        .unset(&["AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_STS"])
        .write("home/.aws/config", config)
        .unwrap();
    assert_fails(&sandbox.iamready(IN_TWO_REGIONS).unwrap(), 2, refusal);
    let elsewhere = Program {
        provider: json!({"endpoints": [{"sts": server.url()}]}),
        ..Program::of(json!({"role_arn": ROLE_ARN, "regions": ["us-east-2"]}))
    };
    assert_says(&Stack::new(Engine::Terraform, &server).write(&elsewhere).try_up(), refusal);
    assert!(calls(&server, "AssumeRole").is_empty());
}

const IN_TWO_REGIONS: &[&str] = &["check", "app", "--region", "eu-west-1", "--region", "us-east-2"];

#[test]
fn one_endpoint_for_every_service_is_asked_about_each_region() {
    let (server, _) = with_role(&trusting_deployer());
    let mut sandbox = sandbox(&server);
    for from_profile in [false, true] {
        if from_profile {
            let config = format!("[default]\nendpoint_url = {}", server.url());
            sandbox.unset(&["AWS_ENDPOINT_URL"]).write("home/.aws/config", config).unwrap();
        }
        server.clear_calls();
        sandbox.iamready(IN_TWO_REGIONS).unwrap().ok().unwrap();
        let mut regions: Vec<_> =
            calls(&server, "AssumeRole").into_iter().map(|call| call.region).collect();
        regions.sort();
        assert_eq!(regions, ["eu-west-1", "us-east-2"]);
    }
}

#[test]
fn the_documented_policy_is_enough_and_none_of_it_is_spare() {
    let least = &crate::packaging::pages::least_policy().to_string();
    let run = |policy: &str, evidence: &str| {
        let (server, _) = with_role(&trusting(json!({"AWS": ACCOUNT})));
        let documents = [allowing("s3:GetObject", "*"), allowing("logs:*", "*")];
        let arn = server.world(|world, now| {
            world.add_user("least", ACCOUNT, "AKIALEAST", "made-up", policy);
            world.put_inline_policy(now, "app", "read", &documents[0]);
            world.put_instance_profile(now, "app", Some("app"));
            let arn = world.put_managed_policy(now, "app-logs", &documents[1]);
            world.attach_policy(now, "app", &arn);
            arn
        });
        let mut sandbox = sandbox(&server);
        sandbox.set("AWS_ACCESS_KEY_ID", "AKIALEAST").set("AWS_SECRET_ACCESS_KEY", "made-up");
        sandbox
            .write("work/a.json", &documents[0])
            .and_then(|_| sandbox.write("work/b.json", &documents[1]))
            .unwrap();
        let everything = format!(
            "--policy-arn {arn} --inline-policy-name read --policy-document a.json --policy-document b.json --permission s3:GetObject --instance-profile app {evidence}"
        );
        let command = if policy == least { "wait app --settle 1s" } else { "check app" };
        sandbox
            .iamready(&command.split(' ').chain(everything.split(' ')).collect::<Vec<_>>())
            .unwrap()
    };
    let [by_sts, by_kms] = ["--min-evidence assumed", "--arrival-check required"];
    assert_says(&run(least, by_sts).ok().unwrap(), "is assumed");
    assert_says(&run(least, by_kms).ok().unwrap(), "accepted the role's name");
    // The policy of 0.1.0 is this one without KMS.
    let released = least.replace("kms:ListRetirableGrants", "none:Nothing");
    assert_says(&run(&released, "--arrival-check auto").ok().unwrap(), "Allow the caller `kms:");
    let statements =
        serde_json::from_str::<Value>(least).unwrap()["Statement"].as_array().unwrap().clone();
    let actions = statements.iter().flat_map(|statement| statement["Action"].as_array().unwrap());
    // No gate fails without this one. `judging` shows what it adds.
    for action in actions.filter(|action| *action != "iam:GetOpenIDConnectProvider") {
        let evidence = if action == "kms:ListRetirableGrants" { by_kms } else { by_sts };
        let output = run(&least.replace(&action.to_string(), "\"none:Nothing\""), evidence);
        assert_ne!(output.code, Some(0), "{action} is not needed");
        assert_says(&output, action.as_str().unwrap());
    }
}

#[test]
fn a_proxy_that_opens_no_tunnel_is_taken_for_a_failing_gateway() {
    let (_server, mut sandbox) = private();
    let proxy = Mock::start(|_| (503, "<html>Service Unavailable</html>".to_owned()));
    let wait = words("wait app --timeout 2s --settle 0");
    let output = sandbox.set("HTTPS_PROXY", &proxy.url).iamready(&wait).unwrap();
    assert_fails(&output, 4, "the proxy would not open a tunnel");
    assert_says(&output, "or raise `--timeout`");
}
