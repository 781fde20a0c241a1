//! Which faults a gate outlasts, and which end it.

use iamready::readiness::{Evidence, FailureKind, Network};
use iamready_sim::{ACCESS_KEY, Lag, SECRET_KEY, World};
use rig::seeded::{Mishap, Scene};
use serde_json::json;

use super::{assert_ends, failing, gaps, refused, starts, unreachable, wait};
use crate::support::*;

#[test]
fn faults_count_neither_way_and_are_retried_with_backoff() {
    let mut scene = scene(0, &trusting_deployer());
    let mut turn = 0;
    scene.mishap = Box::new(move |action, _| {
        turn += u32::from(action == "AssumeRole");
        (action == "AssumeRole" && turn % 5 == 0).then(|| refused(503, "ServiceUnavailable"))
    });
    let (report, scene) = wait(scene, json!({"settle": "0s"}));
    assert_eq!((report.result, scene.count(&["Use"])), (Ok(Evidence::Assumed), 24));

    let (report, scene) = wait(
        failing(crate::support::scene(0, &trusting_deployer()), "AssumeRole", 0..60, || {
            refused(500, "InternalFailure")
        }),
        json!({}),
    );
    assert_ends(&report, Ok(Evidence::Assumed), 60.0..70.0);
    let gaps = gaps(&starts(&scene, "AssumeRole"));
    for (gap, delay) in gaps.iter().zip([0.25, 0.5, 1.0, 2.0, 4.0, 4.0]) {
        assert!((0.08 + delay * 0.8..0.09 + delay * 1.2).contains(gap), "{gaps:?}");
    }
}

#[test]
fn without_iam_an_assumable_role_opens_within_twenty_seconds_plus_settle() {
    let closed: [fn() -> Mishap; 4] = [
        || unreachable(Network::Timeout),
        || unreachable(Network::Dns),
        || refused(403, "AccessDenied"),
        || refused(403, "InvalidClientTokenId"),
    ];
    for mishap in closed {
        let without_iam = || failing(scene(0, &trusting_deployer()), "GetRole", 0..999, mishap);
        let (report, scene) = wait(without_iam(), json!({}));
        assert_ends(&report, Ok(Evidence::Assumed), 24.0..35.0);
        assert!(
            report.warnings[0].to_string().contains("STS alone")
                && report.unverified().any(|text| text.contains("not read from IAM"))
        );
        assert!(
            starts(&scene, "GetRole").iter().filter(|at| **at > 17.0).count() <= 2,
            "IAM is still asked often"
        );
        assert_ends(
            &wait(without_iam(), json!({"inline_policy_names": ["app"]})).0,
            Err(FailureKind::CannotCheck),
            10.0..26.0,
        );
    }
}

#[test]
fn a_short_timeout_still_leaves_time_for_sts_alone() {
    let scene =
        failing(scene(0, &trusting_deployer()), "GetRole", 0..999, || refused(403, "AccessDenied"));
    assert_ends(
        &wait(scene, json!({"timeout": "8s", "settle": "2s"})).0,
        Ok(Evidence::Assumed),
        4.0..4.7,
    );
}

#[test]
fn a_transient_error_of_iam_is_retried() {
    let service = || scene(0, &trusting_service("lambda"));
    let cases: [(_, _, fn() -> Mishap); 5] = [
        ("GetRole", 0..60, || refused(400, "Throttling")),
        ("GetRole", 5..60, || unreachable(Network::Connection)),
        ("ListRolePolicies", 0..60, || unreachable(Network::Malformed)),
        ("GetRole", 0..15, || refused(403, "AccessDenied")),
        ("GetRole", 0..5, || refused(403, "ExpiredToken")),
    ];
    for (action, during, mishap) in cases {
        let (report, scene) = wait(
            failing(service(), action, during.clone(), mishap),
            json!({"trusted_services": ["lambda"]}),
        );
        assert_ends(&report, Ok(Evidence::Configured), during.end as f64..during.end as f64 + 23.0);
        assert_eq!(scene.count(&["AssumeRole"]), 0);
    }
    // With nothing named, only a closed IAM is given up, and it is taken back if it opens.
    let throttled =
        wait(failing(service(), "GetRole", 0..60, || refused(400, "Throttling")), json!({}));
    assert_eq!(
        (throttled.0.result, throttled.1.count(&["AssumeRole"])),
        (Ok(Evidence::Configured), 0)
    );
    let (report, _) =
        wait(failing(service(), "GetRole", 0..30, || refused(403, "AccessDenied")), json!({}));
    assert_ends(&report, Ok(Evidence::Configured), 45.0..58.0);
}

#[test]
fn what_waiting_cannot_mend_ends_early() {
    let cases: [(_, fn() -> Mishap, _); 7] = [
        ("GetCallerIdentity", || refused(403, "InvalidClientTokenId"), 0.0..0.1),
        ("GetCallerIdentity", || refused(403, "ExpiredToken"), 0.3..0.5),
        ("GetCallerIdentity", || refused(403, "SignatureDoesNotMatch"), 0.0..0.1),
        ("GetCallerIdentity", || unreachable(Network::Tls), 20.0..25.0),
        ("AssumeRole", || refused(403, "RegionDisabledException"), 0.0..0.5),
        ("AssumeRole", || refused(403, "InvalidClientTokenId"), 20.0..25.5),
        ("AssumeRole", || unreachable(Network::Dns), 20.0..25.5),
    ];
    for (action, mishap, between) in cases {
        let (report, _) = wait(
            failing(scene(0, &trusting_deployer()), action, 0..999, mishap),
            json!({"settle": "0s"}),
        );
        assert_ends(&report, Err(FailureKind::CannotCheck), between);
    }
}

#[test]
fn a_timeout_blames_the_network_only_when_it_is_why() {
    let deployer = || scene(0, &trusting_deployer());
    for action in ["GetCallerIdentity", "GetRole", "AssumeRole"] {
        let (report, _) =
            wait(failing(deployer(), action, 0..999, || Mishap::Hang), json!({"timeout": "20s"}));
        assert_ends(&report, Err(FailureKind::CannotCheck), 20.0..20.01);
        let (report, _) = wait(
            failing(deployer(), action, 0..999, || refused(400, "Throttling")),
            json!({"timeout": "40s"}),
        );
        assert_ends(&report, Err(FailureKind::CannotCheck), 40.0..40.01);
    }
    // One fault after many answers is not why the role never came.
    let absent = failing(Scene::new(World::new(1, Lag::None)), "GetRole", 12..999, || {
        unreachable(Network::Timeout)
    });
    assert_ends(
        &wait(absent, json!({"timeout": "25s"})).0,
        Err(FailureKind::TimedOut),
        25.0..25.01,
    );
}

#[test]
fn iam_gets_its_full_time_after_a_slow_caller_lookup() {
    let mut scene = scene(0, &trusting_deployer());
    scene.mishap = Box::new(|action, now| match action {
        "GetCallerIdentity" if now < seconds(10) => Some(refused(400, "Throttling")),
        "GetRole" => Some(refused(403, "AccessDenied")),
        _ => None,
    });
    let (_, scene) = wait(scene, json!({}));
    let given = starts(&scene, "AssumeRole")[0] - starts(&scene, "GetRole")[0];
    assert!((9.0..9.2).contains(&given), "IAM was given up after {given} s");
}

fn as_the_root_user() -> Scene {
    let mut scene = scene(0, &trusting_service("lambda"));
    scene.world.add_root_user(ACCESS_KEY, SECRET_KEY, &allowing("*", "*"));
    scene
}

#[test]
fn the_root_user_gets_a_role_configured_and_fails_at_once_on_stronger_evidence() {
    assert_ends(&wait(as_the_root_user(), json!({})).0, Ok(Evidence::Configured), 15.0..16.0);
    let (report, scene) = wait(as_the_root_user(), json!({"min_evidence": "assumed"}));
    assert_eq!(report.result.unwrap_err().summary, "The evidence `assumed` is out of reach");
    assert_eq!(scene.calls.len(), 1);
}

#[test]
fn a_caller_that_cannot_assume_outlasts_an_iam_that_is_out_of_reach_at_first() {
    let scene = failing(as_the_root_user(), "GetRole", 0..3, || unreachable(Network::Dns));
    assert_ends(&wait(scene, json!({})).0, Ok(Evidence::Configured), 18.0..22.0);
}
