//! What the arrival check outlasts, short of a KMS that cannot be believed.

use std::ops::Range;
use std::time::Duration;

use iamready::readiness::{CallError, Evidence, FailureKind, Network};
use iamready::wording::Report;
use iamready_sim::ACCOUNT;
use rig::bench::waiting::KmsFault;
use rig::engine::REGION;
use rig::faults::mishaps::{TRANSIENT, fault};
use rig::seeded::{CALL_TIME, CONTROL, LOOKUP, Mishap, Scene, trust};
use serde_json::json;

use super::{assert_ends, failing, refused, starts, unreachable, wait};
use crate::support::*;

const OPEN: Result<Evidence, FailureKind> = Ok(Evidence::Configured);

#[test]
fn one_lost_call_does_not_end_the_check() {
    for lost in 1..=12 {
        let (mut scene, mut calls) = (scene(40, &trust(false)), 0);
        scene.mishap = Box::new(move |action, _| {
            let is_kms = [CONTROL, LOOKUP].contains(&action);
            calls += u32::from(is_kms);
            (is_kms && calls == lost).then_some(Mishap::Hang)
        });
        assert_eq!(wait(scene, json!({})).0.arrived_in, [REGION], "call {lost}");
    }
}

#[test]
fn a_kms_that_is_merely_slow_is_heard() {
    let slow = failing(scene(0, &trust(false)), LOOKUP, 0..999, || Mishap::Slow(seconds(4)));
    assert_eq!(wait(slow, json!({})).0.arrived_in, [REGION]);
}

#[test]
fn a_refusal_is_still_warned_of_when_kms_then_falls_silent() {
    let (report, _) = wait(
        failing(scene(600, &trust(false)), LOOKUP, 30..999, || unreachable(Network::Timeout)),
        json!({}),
    );
    assert_ends(&report, OPEN, 58.0..68.0);
    assert!(format!("{:?}", report.warnings).contains("has not reached KMS"), "{report:#?}");
}

/// The caller's own role takes this long to reach KMS. Asking about a session is a `LOOKUP`.
fn with_new_caller(lag: u64) -> Scene {
    let mut scene = from_role(scene(0, &trust(false)), "ci", true, None);
    scene.mishap = Box::new(move |action, now| {
        let arn = format!("arn:aws:sts::{ACCOUNT}:assumed-role/ci/run");
        let message = format!("ARN does not refer to a valid principal: {arn}");
        let refusal =
            CallError::Refused { status: 400, code: "InvalidArnException".into(), message };
        let is_refused = action == LOOKUP && now < seconds(lag);
        is_refused.then_some(Mishap::Fail(CALL_TIME, refusal))
    });
    scene
}

#[test]
fn a_caller_that_is_new_to_kms_gets_twenty_seconds_or_as_much_as_costs_no_time() {
    let required = || json!({"arrival_check": "required"});
    assert_eq!(wait(with_new_caller(19), required()).0.arrived_in, [REGION]);
    assert_eq!(wait(with_new_caller(10), json!({})).0.arrived_in, [REGION]);
    let never = || with_new_caller(999);
    assert_ends(&wait(never(), required()).0, Err(FailureKind::CannotCheck), 20.0..23.0);
    assert_ends(&wait(never(), json!({})).0, OPEN, 15.0..16.0);
    assert_ends(&wait(never(), json!({"settle": "0s"})).0, OPEN, 0.0..1.0);
}

#[test]
fn a_gate_that_cannot_wait_for_a_new_caller_does_not_spoil_the_check_for_others() {
    let specs = [json!({"settle": "0s"}), json!({})].map(spec);
    let (reports, _) = with_new_caller(5).wait_all(&specs, 1);
    assert_eq!([reports[0].arrived_in.len(), reports[1].arrived_in.len()], [0, 1]);
}

#[test]
fn a_required_check_outlasts_a_failing_gateway() {
    let gateway = || Mishap::Fail(CALL_TIME, CallError::not_from_aws("https://aws.invalid", 503));
    let scene = failing(scene(0, &trust(false)), CONTROL, 0..60, gateway);
    assert_ends(&wait(scene, json!({"arrival_check": "required"})).0, OPEN, 60.0..80.0);
}

/// Every call to KMS goes wrong during these seconds.
fn kms_failing(
    mut scene: Scene,
    during: Range<u64>,
    mishap: impl Fn() -> Mishap + Send + 'static,
) -> Scene {
    scene.mishap = Box::new(move |action, now| {
        ([CONTROL, LOOKUP].contains(&action) && during.contains(&now.as_secs())).then(&mishap)
    });
    scene
}

#[track_caller]
fn assert_confirmed_after_the_last_host((report, mut scene): (Report, Scene), case: &str) {
    let behind = scene.world.share_behind(report.waited, REGION, "app");
    assert_eq!((report.result.is_ok(), report.arrived_in.len(), behind), (true, 1, 0.0), "{case}");
}

#[test]
fn an_outage_of_eight_seconds_at_any_time_does_not_end_the_check() {
    for (kind, from) in TRANSIENT.flat_map(|kind| (0..45).step_by(3).map(move |at| (kind, at))) {
        let scene = kms_failing(scene(40, &trust(false)), from..from + 8, move || fault(kind));
        assert_confirmed_after_the_last_host(wait(scene, json!({})), &format!("{kind} at {from}"));
    }
}

#[test]
fn an_outage_that_hides_the_last_refusals_does_not_open_the_gate_early() {
    let outage = || unreachable(Network::Connection);
    let (report, _) = wait(kms_failing(scene(14, &trust(false)), 7..15, outage), json!({}));
    assert_ends(&report, OPEN, 17.0..19.0);
}

#[test]
fn kms_is_asked_for_as_long_as_the_gate_settles() {
    let scene = kms_failing(scene(90, &trust(false)), 0..55, || unreachable(Network::Dns));
    assert_confirmed_after_the_last_host(wait(scene, json!({"settle": "1m"})), "DNS");
}

#[test]
fn throttling_half_of_the_calls_does_not_end_the_check() {
    for seed in 0..100 {
        let mishap = KmsFault::HalfThrottled.mishaps(seed);
        let scene = Scene { mishap, ..scene(40, &trust(false)) };
        assert_confirmed_after_the_last_host(wait(scene, json!({})), &format!("seed {seed}"));
    }
}

#[test]
fn a_slow_renewal_of_credentials_does_not_end_the_check() {
    for from in [0, 12, 20] {
        let slow = || Mishap::Slow(seconds(6));
        let scene = kms_failing(scene(40, &trust(false)), from..from + 6, slow);
        assert_confirmed_after_the_last_host(wait(scene, json!({})), &format!("at {from}"));
    }
}

#[test]
fn a_check_that_could_have_worked_and_did_not_is_warned_of_with_its_cause() {
    let renewal = || {
        let cause = Box::new(CallError::Renewal("the process failed".to_owned()));
        Mishap::Fail(CALL_TIME, CallError::Credentials { step: "loading".to_owned(), cause })
    };
    let cases: [(fn() -> Mishap, _); 3] = [
        (|| refused(400, "ThrottlingException"), "ThrottlingException"),
        (|| unreachable(Network::Connection), "connection failed"),
        (renewal, "credentials cannot be loaded"),
    ];
    for (mishap, cause) in cases {
        let (report, _) = wait(failing(scene(0, &trust(false)), LOOKUP, 0..999, mishap), json!({}));
        assert_ends(&report, OPEN, 32.0..34.0);
        assert!(format!("{:?}", report.warnings).contains(cause), "{report:#?}");
    }
}

#[test]
fn a_hold_that_was_earned_outlasts_the_end_of_the_check() {
    let denied = || refused(400, "AccessDeniedException");
    let (report, scene) =
        wait(failing(scene(600, &trust(false)), LOOKUP, 100..999, denied), json!({}));
    let last_refusal = starts(&scene, LOOKUP).into_iter().rfind(|at| *at < 100.0).unwrap();
    assert_ends(&report, OPEN, last_refusal * 1.25..last_refusal * 1.25 + 0.5);
}

#[test]
fn a_required_check_outlasts_a_permission_that_is_late() {
    let denied = || refused(400, "AccessDeniedException");
    for during in [0..3, 0..19, 12..20] {
        let scene = kms_failing(scene(0, &trust(false)), during, denied);
        assert_ends(&wait(scene, json!({"arrival_check": "required"})).0, OPEN, 15.0..25.0);
    }
    // A gate that does not need the check has drawn the denial first.
    let specs = [json!({}), json!({"arrival_check": "required"})].map(spec);
    let (reports, _) = kms_failing(scene(0, &trust(false)), 0..3, denied).wait_all(&specs, 1);
    assert_eq!(reports[1].arrived_in, [REGION]);
}

#[test]
fn a_kms_that_takes_over_five_seconds_for_each_call_is_heard() {
    for arrival_check in ["required", "auto"] {
        let slow = || Mishap::Slow(Duration::from_millis(5500));
        let scene = kms_failing(scene(0, &trust(false)), 0..999, slow);
        assert_eq!(wait(scene, json!({"arrival_check": arrival_check})).0.arrived_in, [REGION]);
    }
}

#[test]
fn a_hold_that_passes_the_timeout_does_not_fail_a_role_that_kms_has_confirmed() {
    let inputs = json!({"arrival_check": "required", "timeout": "115s"});
    let (report, _) = wait(scene(100, &trust(false)), inputs);
    assert_ends(&report, OPEN, 115.0..115.01);
    assert_eq!(report.arrived_in, [REGION]);
}
