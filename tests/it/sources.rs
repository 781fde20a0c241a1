//! A source of credentials that fails: a transient error is retried, and no error shows a secret.

use std::sync::atomic::{AtomicUsize, Ordering};

use iamready_sim::{ACCESS_KEY, ACCOUNT, AssumeRequest, SECRET_KEY, Server};
use rig::engine::{Output, REGION, Sandbox};
use serde_json::json;

use crate::mock::Mock;
use crate::support::*;

const FULL_URI: &str = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
const INSTANCE: &str = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
/// More than the SDK's own attempts, so only the gate's retry gets past them.
const FAILURES: usize = 4;
/// The mock writes this as it is, which is not HTTP.
const GARBAGE: u16 = 1;

#[derive(Clone, Copy, Debug)]
enum Endpoint {
    Container,
    Instance,
    Sso,
    /// The SSO token has expired, and must be refreshed first.
    SsoRefresh,
}

/// The role `app`, and an answer that every endpoint can read a session of the role `ci` from.
fn account() -> (Server, String) {
    let (server, _) = with_role(&trusting_service("lambda"));
    let session = server.world(|world, now| {
        let role_arn = world.create_role(now, "ci", &trusting_deployer()).arn;
        world.put_inline_policy(now, "ci", "all", &allowing("*", "*"));
        let request = AssumeRequest { role_arn, session_name: "ci".into(), ..Default::default() };
        let host = world.pick_host(REGION);
        world.assume_role(now, host, ACCESS_KEY, &request).unwrap()
    });
    let (id, secret, token) = (session.access_key, session.secret_key, session.token);
    let answer = json!({
        "AccessKeyId": id, "SecretAccessKey": secret, "Token": token,
        "Expiration": "2099-01-01T00:00:00Z",
        "roleCredentials": {
            "accessKeyId": id, "secretAccessKey": secret, "sessionToken": token,
            "expiration": 4070908800000u64,
        },
        "accessToken": "fresh", "expiresIn": 3600,
    });
    (server, answer.to_string())
}

/// Answers the first `failures` requests for credentials with `status`.
fn flaky(answer: String, status: u16, failures: usize) -> Mock {
    let asked = AtomicUsize::new(0);
    Mock::start(move |head| match head.split(' ').nth(1) {
        Some("/latest/api/token" | "/latest/meta-data/iam/security-credentials/") => {
            (200, "ci".to_owned())
        }
        _ if head.contains("bearer_token: markerold") => (401, String::new()),
        _ if asked.fetch_add(1, Ordering::SeqCst) < failures => (status, "MARKERbody".to_owned()),
        _ => (200, answer.clone()),
    })
}

fn using(server: &Server, endpoint: Endpoint, url: &str) -> Sandbox {
    let mut sandbox = sandbox(server);
    sandbox.without_keys();
    match endpoint {
        Endpoint::Container => {
            sandbox.set(FULL_URI, format!("{url}/MARKERpath"));
        }
        Endpoint::Instance => {
            sandbox.set(INSTANCE, url).unset(&["AWS_EC2_METADATA_DISABLED"]);
        }
        Endpoint::Sso | Endpoint::SsoRefresh => {
            let config = format!(
                "[default]\nsso_session = corp\nsso_account_id = {ACCOUNT}\nsso_role_name = ci\n\
                 [sso-session corp]\nsso_start_url = https://sso.invalid\nsso_region = {REGION}"
            );
            let (token, year) = match endpoint {
                Endpoint::Sso => ("MARKERtoken", 2099),
                _ => ("MARKERold", 2020),
            };
            let token = json!({
                "accessToken": token, "expiresAt": format!("{year}-01-01T00:00:00Z"),
                "refreshToken": "MARKERrefresh", "clientId": "id", "clientSecret": "MARKERclient",
                "registrationExpiresAt": "2099-01-01T00:00:00Z",
            });
            let cache = "home/.aws/sso/cache/ee0bfd2552fbd840c02cc48b6e823320543c450f.json";
            sandbox.write(cache, token.to_string()).unwrap();
            sandbox.write("home/.aws/config", config).unwrap();
            sandbox.set("AWS_ENDPOINT_URL_SSO", url).set("AWS_ENDPOINT_URL_SSO_OIDC", url);
        }
    }
    sandbox
}

#[track_caller]
fn run(sandbox: &Sandbox, arguments: &str) -> Output {
    let output = sandbox.iamready(&arguments.split(' ').collect::<Vec<_>>()).unwrap();
    assert!(!output.text().contains("MARKER"), "{}", output.text());
    output
}

/// These tests spend their time in pauses between attempts.
fn for_each_endpoint(statuses: &[u16], check: impl Fn(Endpoint, u16) + Sync) {
    use Endpoint::*;
    std::thread::scope(|scope| {
        for endpoint in [Container, Instance, Sso, SsoRefresh] {
            for &status in statuses {
                let thread = std::thread::Builder::new().name(format!("{endpoint:?} {status}"));
                let check = &check;
                thread.spawn_scoped(scope, move || check(endpoint, status)).unwrap();
            }
        }
    });
}

#[test]
fn an_endpoint_that_is_busy_or_unreachable_for_a_while_does_not_end_the_wait() {
    for_each_endpoint(&[503, 429, GARBAGE], |endpoint, status| {
        let (server, answer) = account();
        let mock = flaky(answer, status, FAILURES);
        run(&using(&server, endpoint, &mock.url), "wait app --settle 0").ok().unwrap();
        assert!(mock.heads().len() > FAILURES);
    });
}

#[test]
fn an_endpoint_that_stays_busy_is_named_with_its_status() {
    for_each_endpoint(&[500], |endpoint, status| {
        let (server, answer) = account();
        let mock = flaky(answer, status, usize::MAX);
        let output = run(&using(&server, endpoint, &mock.url), "check app");
        assert_fails(&output, 4, &format!("HTTP 500: {} is busy or failing", mock.url));
    });
}

#[test]
fn an_endpoint_that_refuses_is_not_asked_again() {
    for_each_endpoint(&[403], |endpoint, status| {
        let (server, answer) = account();
        let mock = flaky(answer, status, 1);
        let output = run(&using(&server, endpoint, &mock.url), "wait app --settle 0");
        assert_fails(&output, 4, "The caller's credentials cannot be loaded");
    });
}

#[test]
fn a_silent_metadata_service_is_asked_again_only_if_a_profile_names_it() {
    for is_named in [false, true] {
        let (server, answer) = account();
        let asked = AtomicUsize::new(0);
        let mock = Mock::start(move |head| match asked.fetch_add(1, Ordering::SeqCst) {
            ..FAILURES => (GARBAGE, String::new()),
            _ if head.contains("/ci ") => (200, answer.clone()),
            _ => (200, "ci".to_owned()),
        });
        let sandbox = using(&server, Endpoint::Instance, &mock.url);
        if is_named {
            let config = "[default]\ncredential_source = Ec2InstanceMetadata";
            sandbox.write("home/.aws/config", config).unwrap();
        }
        let output = run(&sandbox, "wait app --settle 0");
        assert_eq!(output.code, Some(if is_named { 0 } else { 4 }), "{}", output.text());
    }
}

#[test]
fn an_instance_with_only_imds_version_1_is_told_so() {
    let (server, mock) = (simulator(0), Mock::start(|_| (403, String::new())));
    let output = run(&using(&server, Endpoint::Instance, &mock.url), "wait app");
    assert_fails(&output, 4, "HTTP 403; the instance needs a role and IMDSv2");
}

#[test]
fn a_credential_process_is_run_again_only_if_it_has_worked_before() {
    let (server, _) = with_role(&trusting_service("lambda"));
    // The first keys have already expired, so the next call needs new ones.
    let keys = |year: u32| {
        let expiry = format!("{year}-01-01T00:00:00Z");
        json!({"Version": 1, "AccessKeyId": ACCESS_KEY, "SecretAccessKey": SECRET_KEY, "Expiration": expiry})
    };
    for (first, code, runs) in [(format!("echo '{}'", keys(2020)), 0, 4), ("false".into(), 4, 1)] {
        let mut sandbox = sandbox(&server);
        let script = format!(
            "echo >> runs\ncase $(wc -l < runs) in\n1) {first};;\n2) echo MARKER; exit 1;;\n\
             3) echo MARKER;;\n*) echo '{}';;\nesac",
            keys(2099)
        );
        sandbox.write("work/keys.sh", script).unwrap();
        let config = "[default]\ncredential_process = sh keys.sh";
        sandbox.without_keys().write("home/.aws/config", config).unwrap();
        let output = run(&sandbox, "wait app --settle 0");
        assert_eq!(output.code, Some(code), "{}", output.text());
        assert_eq!(std::fs::read(sandbox.path("work/runs")).unwrap().len(), runs);
    }
}

#[test]
fn a_token_that_is_pasted_into_the_wrong_setting_is_not_repeated() {
    const TOKEN: &str = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJNQVJLRVIifQ/MARKER.MARKERsignature";
    let server = simulator(0);
    let check = |variables: &[(&str, &str)], config: &str| {
        let mut sandbox = sandbox(&server);
        sandbox.without_keys().unset(&["AWS_REGION"]);
        sandbox.write("home/.aws/config", config.replace("TOKEN", TOKEN)).unwrap();
        sandbox.write("home/.aws/credentials", "[keys]\ncredential_process = false").unwrap();
        for (name, value) in variables {
            sandbox.set(name, value);
        }
        assert_eq!(run(&sandbox, "check app").code, Some(4), "{variables:?} {config}");
    };
    let too_long = TOKEN.replace('/', "").repeat(20);
    for name in [
        "AWS_PROFILE",
        "AWS_REGION",
        "AWS_CA_BUNDLE",
        "AWS_USE_FIPS_ENDPOINT",
        "AWS_ENDPOINT_URL",
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
    ] {
        for token in [TOKEN, &too_long] {
            check(&[(name, token)], "[default]\ncredential_process = false");
        }
    }
    let mock = Mock::start(|_| (404, String::new()));
    check(&[("AWS_ROLE_ARN", ROLE_ARN), ("AWS_WEB_IDENTITY_TOKEN_FILE", TOKEN)], "");
    check(&[("AWS_ROLE_ARN", TOKEN), ("AWS_WEB_IDENTITY_TOKEN_FILE", "token")], "");
    check(&[(FULL_URI, &mock.url), ("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", TOKEN)], "");
    check(&[(FULL_URI, &format!("/{TOKEN}"))], "");
    for key in ["source_profile", "credential_source", "web_identity_token_file", "ca_bundle"] {
        check(&[], &format!("[default]\nrole_arn = {ROLE_ARN}\n{key} = TOKEN"));
    }
    let output = run(&sandbox(&server), &format!("check app --policy-document {TOKEN}"));
    assert_fails(&output, 2, "It takes the name of a file");
}
