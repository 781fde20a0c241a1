//! Answers that are not answers, over real sockets: each ends a look with its cause named. How long
//! a wait goes on trying is tested in virtual time, in `waiting::lossy`.

use iamready_sim::{ACCESS_KEY, Error, Fault, SECRET_KEY};
use rig::engine::Running;

use crate::support::*;

/// Spoils each of `actions` in its own simulator, with all the waits running at once.
#[track_caller]
fn check(fault: Fault, actions: &[&'static str], cause: &str) {
    // One full wait stays on real sockets, as only there is a call's own deadline enforced.
    let command =
        if fault == Fault::Hang { "wait app --settle 0 --timeout 25s" } else { "check app" };
    let runs = actions.iter().map(|action| {
        let (server, _) = with_role(&trusting_deployer());
        server.world(|world, now| {
            world.put_inline_policy(now, "app", "app", &allowing("s3:GetObject", "*"))
        });
        let (action, fault) = (*action, fault.clone());
        server.inject(move |call| (call.action == action).then(|| fault.clone()));
        let sandbox = sandbox(&server);
        let arguments =
            format!("{command} --inline-policy-name app --permission s3:GetObject --json");
        (
            Running::start(sandbox.command("iamready").args(arguments.split(' '))).unwrap(),
            server,
            sandbox,
        )
    });
    for (mut wait, server, _sandbox) in runs.collect::<Vec<_>>() {
        let output = wait.finish().unwrap();
        assert_fails(&output, 4, cause);
        assert!(fault == Fault::ClockSkew || output.text().contains(&server.url()));
        assert!(!output.text().contains("SIMSECRET"));
    }
}

const EACH_KIND: &[&str] =
    &["GetCallerIdentity", "GetRole", "ListRolePolicies", "SimulatePrincipalPolicy", "AssumeRole"];

#[test]
fn a_truncated_answer_is_never_ready() {
    check(Fault::Truncated, EACH_KIND, "it was cut short");
}

#[test]
fn an_oversized_answer_is_never_ready() {
    check(Fault::Oversized, &["GetRole", "AssumeRole"], "it is larger than 8 MiB");
}

#[test]
fn an_empty_answer_is_never_ready() {
    check(Fault::Empty, EACH_KIND, "HTTP 200 with a body that is not an AWS answer");
}

#[test]
fn a_captive_portal_is_never_ready() {
    check(Fault::CaptivePortal, EACH_KIND, "HTTP 200 with a body that is not an AWS answer");
}

#[test]
fn a_success_with_nothing_in_it_is_never_ready() {
    check(
        Fault::NoCredentials,
        &["GetCallerIdentity", "GetRole", "SimulatePrincipalPolicy", "AssumeRole"],
        "unusable answer from",
    );
}

#[test]
fn a_server_that_never_answers_is_never_ready() {
    check(Fault::Hang, EACH_KIND, "nothing came within 8 s");
}

#[test]
fn a_reset_connection_is_never_ready() {
    check(Fault::Reset, EACH_KIND, "connection failed to");
}

#[test]
fn endless_pages_are_never_ready() {
    check(
        Fault::EndlessPages,
        &["ListAttachedRolePolicies", "ListRolePolicies", "SimulatePrincipalPolicy"],
        "its pages never end",
    );
}

#[test]
fn a_skewed_clock_is_named() {
    check(Fault::ClockSkew, EACH_KIND, "This machine's clock is wrong");
}

#[test]
fn the_timeout_bounds_loading_credentials() {
    let server = simulator(0);
    let mut sandbox = sandbox(&server);
    sandbox
        .without_keys()
        .write("home/.aws/config", "[default]\ncredential_process = sleep 3000")
        .unwrap();
    assert_fails(
        &sandbox.iamready(&["wait", "app", "--settle", "0", "--timeout", "2s"]).unwrap(),
        4,
        "or from the source of credentials",
    );
}

#[test]
fn one_passing_fault_in_any_call_is_outlasted() {
    let faults = [
        Fault::Raw { status: 502, body: "<html><h1>Bad Gateway</h1></html>".to_owned() },
        Fault::Error(Error::new(400, "RequestTimeout", "It was too slow.")),
        Fault::Error(Error::new(400, "PriorRequestNotComplete", "Another is under way.")),
    ];
    for fault in faults {
        let (server, _) = with_role(&trusting_deployer());
        server.world(|world, now| {
            world.put_inline_policy(now, "app", "app", &allowing("s3:GetObject", "*"))
        });
        let mut spoilt = std::collections::BTreeSet::new();
        server.inject(move |call| spoilt.insert(call.action.clone()).then(|| fault.clone()));
        let output =
            sandbox(&server).iamready(&words("check app --permission s3:GetObject")).unwrap();
        assert_says(&output, "Ready: the role is assumed");
    }
}

#[test]
fn a_caller_that_can_neither_read_nor_assume_fails_at_once() {
    for is_root in [true, false] {
        let (server, _) = with_role(&trusting_deployer());
        server.world(|world, _| match is_root {
            true => world.add_root_user(ACCESS_KEY, SECRET_KEY, &allowing("sts:*", "*")),
            false => world.add_federated_user("ci", ACCESS_KEY, SECRET_KEY),
        });
        let denial = Fault::Error(Error::new(403, "AccessDenied", "It is not allowed."));
        server.inject(move |call| (call.service == "iam").then(|| denial.clone()));
        let output = sandbox(&server).iamready(&["wait", "app"]).unwrap();
        assert_fails(&output, 4, "The caller can neither read the role nor assume it");
        assert_eq!([calls(&server, "GetRole").len(), calls(&server, "AssumeRole").len()], [1, 0]);
    }
}
