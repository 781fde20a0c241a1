//! A call that fails with a transient error is made again, and what was read before it is kept.

use fastrand::Rng;
use iamready::readiness::{CallError, Effort, Evidence, FailureKind, Network, Spec};
use rig::faults::mishaps::{TRANSIENT, fault};
use rig::seeded::{CALL_TIME, Mishap, Scene, for_seeds};
use serde_json::{Value, json};

use super::{ZERO, assert_ends, failing, refused, unreachable, wait};
use crate::support::*;

/// Runs a right gate and a wrong one on each seed, with a fifth of all calls failing.
fn check(seeds: u64, build: impl Fn(bool) -> (Scene, Value) + Sync) {
    let opens = |seed, is_right| {
        let (mut scene, inputs) = build(is_right);
        let mut rng = Rng::with_seed(seed);
        scene.mishap = Box::new(move |_, _| (rng.u8(..5) == 0).then(|| fault(rng.u8(TRANSIENT))));
        scene.wait(&spec(inputs), seed).0.result.is_ok()
    };
    let opened =
        for_seeds(0..seeds, |seed| opens(seed, true)).iter().filter(|opened| **opened).count();
    println!("{opened} of {seeds} opened");
    assert!(opened as u64 * 1000 >= seeds * 999, "{opened} of {seeds} opened");
    assert!(!for_seeds(0..seeds / 10, |seed| opens(seed, false)).contains(&true));
}

fn documents(is_right: bool) -> (Scene, Value) {
    let mut scene = scene(0, &trusting_deployer());
    let documents: Vec<String> =
        (0..10).map(|n| allowing("s3:GetObject", &format!("arn:aws:s3:::b{n}/*"))).collect();
    for (n, document) in documents.iter().enumerate().skip(usize::from(!is_right)) {
        let arn = scene.world.put_managed_policy(ZERO, &format!("p{n}"), document);
        scene.world.attach_policy(ZERO, "app", &arn);
    }
    (scene, json!({"policy_documents": documents}))
}

fn permissions(is_right: bool) -> (Scene, Value) {
    let mut scene = scene(0, &trusting_deployer());
    let buckets: Vec<String> = (0..30).map(|n| format!("arn:aws:s3:::b{n}")).collect();
    let granted =
        json!({"Effect": "Allow", "Action": "s3:*", "Resource": buckets[usize::from(!is_right)..]});
    scene.world.put_inline_policy(ZERO, "app", "app", &policy(granted));
    let entry = |bucket| json!({"actions": ["s3:ListBucket"], "resources": [bucket]});
    (scene, json!({"permissions": buckets.iter().map(entry).collect::<Value>()}))
}

/// Without IAM, so that only the probes can tell the wrong role from the right one.
fn probes(is_right: bool) -> (Scene, Value) {
    let mut scene = scene(0, &trusting_deployer());
    let parameters: Vec<String> =
        (0..10).map(|n| format!("arn:aws:ssm:us-east-2:111122223333:parameter/p{n}")).collect();
    let granted = json!({"Effect": "Allow", "Action": "ssm:*", "Resource": parameters[..9 + usize::from(is_right)]});
    scene.world.put_inline_policy(ZERO, "app", "app", &policy(granted));
    let permissions = json!([{"actions": ["ssm:GetParameter"], "resources": parameters}]);
    let mode = if is_right { "auto" } else { "sts_only" };
    (scene, json!({"permissions": permissions, "min_evidence": "exercised", "mode": mode}))
}

on_few_and_many_seeds!(
    ten_documents_open_though_a_fifth_of_calls_fail,
    thirty_permissions_open_though_a_fifth_of_calls_fail,
    ten_probes_open_though_a_fifth_of_calls_fail,
);

fn ten_documents_open_though_a_fifth_of_calls_fail(factor: u64) {
    check(100 * factor, documents);
}

fn thirty_permissions_open_though_a_fifth_of_calls_fail(factor: u64) {
    check(100 * factor, permissions);
}

fn ten_probes_open_though_a_fifth_of_calls_fail(factor: u64) {
    check(100 * factor, probes);
}

#[test]
fn a_role_made_anew_while_a_call_is_repeated_is_not_taken_for_the_old_one() {
    let mut scene = scene(0, &trusting_service("lambda"));
    scene.world.delete_role(seconds(1), "app");
    scene.world.create_role(seconds(1), "app", &trusting_service("ec2"));
    scene.world.put_inline_policy(seconds(1), "app", "app", &allowing("s3:*", "*"));
    let scene = failing(scene, "ListRolePolicies", 0..2, || refused(503, "ServiceUnavailable"));
    let inputs =
        json!({"trusted_services": ["lambda"], "inline_policy_names": ["app"], "settle": "0s"});
    assert_ends(&wait(scene, inputs).0, Err(FailureKind::Contradicted), 20.0..25.0);
}

#[test]
fn a_short_iam_outage_sends_no_trial() {
    let outages: [fn() -> Mishap; 3] = [
        || unreachable(Network::Connection),
        || unreachable(Network::Timeout),
        || refused(403, "InvalidClientTokenId"),
    ];
    for outage in outages {
        let (report, scene) = wait(
            failing(scene(0, &trusting_service("lambda")), "GetRole", 0..16, outage),
            json!({}),
        );
        assert_eq!((report.result, scene.count(&["AssumeRole"])), (Ok(Evidence::Configured), 0));
    }
}

#[test]
fn iam_is_not_given_up_in_the_middle_of_a_round_that_it_is_answering() {
    let mut scene = scene(0, &trusting_service("lambda"));
    scene.mishap = Box::new(|action, now| match action {
        "GetRole" if now < seconds(12) => Some(unreachable(Network::Connection)),
        "ListRolePolicies" if now < seconds(20) => Some(unreachable(Network::Timeout)),
        _ => None,
    });
    let (report, scene) = wait(scene, json!({}));
    assert_eq!((report.result, scene.count(&["AssumeRole"])), (Ok(Evidence::Configured), 0));
}

#[test]
fn a_single_look_outlasts_a_short_iam_outage_too() {
    let outages: [fn() -> Mishap; 2] = [
        || unreachable(Network::Connection),
        || Mishap::Fail(CALL_TIME, CallError::not_from_aws("https://aws.invalid", 503)),
    ];
    for outage in outages {
        let scene = failing(scene(0, &trusting_service("lambda")), "GetRole", 0..8, outage);
        let (report, scene) =
            scene.wait(&Spec { effort: Effort::LOOK, ..spec(json!({"settle": "0s"})) }, 1);
        assert_eq!((report.result, scene.count(&["AssumeRole"])), (Ok(Evidence::Configured), 0));
    }
}

#[test]
fn any_two_failed_calls_in_a_row_do_not_give_iam_up() {
    let pairs = TRANSIENT.flat_map(|first| TRANSIENT.map(move |second| [first, second]));
    for (kinds, effort) in pairs.flat_map(|kinds| [(kinds, Effort::LOOK), (kinds, Effort::WAIT)]) {
        let mut scene = scene(0, &trusting_service("lambda"));
        let mut left = kinds.into_iter();
        scene.mishap =
            Box::new(move |action, _| (action == "GetRole").then(|| left.next())?.map(fault));
        let (report, scene) = scene.wait(&Spec { effort, ..spec(json!({"settle": "0s"})) }, 1);
        assert_eq!(
            (report.result, scene.count(&["AssumeRole"])),
            (Ok(Evidence::Configured), 0),
            "faults {kinds:?}, {effort:?}"
        );
    }
}

#[test]
fn a_single_look_goes_on_without_a_silent_iam_within_twenty_seconds() {
    let silent = || unreachable(Network::Timeout);
    let scene = failing(scene(0, &trusting_deployer()), "GetRole", 0..99, silent);
    let (report, _) =
        scene.wait(&Spec { effort: Effort::LOOK, ..spec(json!({"settle": "0s"})) }, 1);
    assert_ends(&report, Ok(Evidence::Assumed), 18.0..20.0);
}

#[test]
fn a_fault_that_is_long_over_is_not_blamed() {
    let busy = || refused(503, "ServiceUnavailable");
    let mut deleted = failing(scene(0, &trusting_deployer()), "ListRolePolicies", 0..99, busy);
    deleted.world.delete_role(seconds(1), "app");
    let mut closed = failing(scene(0, &trusting_deployer()), "Use", 0..99, busy);
    closed.world.delete_role(seconds(1), "app");
    for (scene, mode) in [(deleted, "auto"), (closed, "sts_only")] {
        let (report, _) = wait(scene, json!({"timeout": "1m", "mode": mode}));
        assert_ends(&report, Err(FailureKind::TimedOut), 60.0..60.01);
    }
}

#[test]
fn a_failing_proxy_is_waited_for_and_one_that_never_reaches_iam_leaves_sts() {
    let gateway = || Mishap::Fail(CALL_TIME, CallError::not_from_aws("https://aws.invalid", 503));
    for action in ["GetCallerIdentity", "GetRole", "AssumeRole"] {
        let mut scene = failing(scene(0, &trusting_deployer()), action, 0..60, gateway);
        scene.world.put_inline_policy(ZERO, "app", "app", &allowing("s3:*", "*"));
        assert_ends(
            &wait(scene, json!({"inline_policy_names": ["app"]})).0,
            Ok(Evidence::Assumed),
            60.0..82.0,
        );
    }
    let without_iam = failing(scene(0, &trusting_deployer()), "GetRole", 0..999, gateway);
    assert_ends(&wait(without_iam, json!({})).0, Ok(Evidence::Assumed), 33.0..35.0);
}

#[test]
fn a_caller_that_is_new_gets_twenty_seconds() {
    fn refusal(code: &str) -> Box<CallError> {
        Box::new(CallError::Refused { status: 403, code: code.to_owned(), message: String::new() })
    }
    fn assuming(cause: Box<CallError>) -> Mishap {
        Mishap::Fail(CALL_TIME, CallError::Credentials { step: "assuming".to_owned(), cause })
    }
    let refusals: [fn() -> Mishap; 3] = [
        || assuming(refusal("AccessDenied")),
        || assuming(refusal("InvalidIdentityToken")),
        || Mishap::Fail(CALL_TIME, CallError::UnknownSession(refusal("InvalidClientTokenId"))),
    ];
    for mishap in refusals {
        let refused_for = |span| {
            wait(
                failing(scene(0, &trusting_deployer()), "GetCallerIdentity", 0..span, mishap),
                json!({}),
            )
            .0
        };
        assert_ends(&refused_for(19), Ok(Evidence::Assumed), 34.0..41.0);
        assert_ends(&refused_for(999), Err(FailureKind::CannotCheck), 20.0..25.0);
    }
}

#[test]
fn an_endpoint_that_never_gives_a_usable_answer_ends_the_wait_with_its_cause() {
    let kinds: [fn() -> Mishap; 3] = [
        || unreachable(Network::Malformed),
        || unreachable(Network::Connection),
        || unreachable(Network::Timeout),
    ];
    let inputs = json!({"settle": "0s", "timeout": "1m", "inline_policy_names": ["app"], "permissions": [{"actions": ["s3:GetObject"]}]});
    for action in [
        "GetCallerIdentity",
        "GetRole",
        "ListRolePolicies",
        "SimulatePrincipalPolicy",
        "AssumeRole",
        "Use",
    ] {
        for mishap in kinds {
            let mut scene = failing(scene(0, &trusting_deployer()), action, 0..999, mishap);
            scene.world.put_inline_policy(ZERO, "app", "app", &allowing("s3:GetObject", "*"));
            let (report, _) = wait(scene, inputs.clone());
            assert_ends(&report, Err(FailureKind::CannotCheck), 20.0..60.01);
            assert!(report.result.unwrap_err().detail.contains("https://aws.invalid"), "{action}");
        }
    }
}

#[test]
fn two_lost_trials_do_not_give_sts_up_however_far_apart_they_are() {
    let mut scene = scene(0, &trusting_deployer());
    // The change puts the second trial off until the role has nearly settled again.
    scene.world.put_inline_policy(seconds(13), "app", "app", &allowing("s3:*", "*"));
    let mut lost = 0..2;
    scene.mishap = Box::new(move |action, _| {
        (action == "AssumeRole").then(|| lost.next())?.map(|_| unreachable(Network::Timeout))
    });
    assert_ends(&wait(scene, json!({})).0, Ok(Evidence::Assumed), 35.0..45.0);
}
