//! What the arrival check outlasts, short of a KMS that cannot be believed.

use iamready::readiness::{CallError, Evidence, FailureKind, Network, Spec};
use iamready_sim::{ACCOUNT, Lag, World};
use rig::engine::REGION;
use rig::seeded::{CALL_TIME, CONTROL, LOOKUP, Mishap, Scene, gate, trust};
use serde_json::json;

use super::{ZERO, assert_ends, failing, unreachable, wait};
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
    assert_ends(&report, OPEN, 43.0..46.0);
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

#[test]
fn gates_that_queue_for_kms_finish_in_turn_and_the_rest_name_the_queue() {
    let mut world = World::new(1, Lag::None);
    let base = spec(json!({"arrival_check": "required", "settle": "0s", "timeout": "1m"}));
    let role = |index| gate(&world.create_role(ZERO, &format!("app{index}"), &trust(false)).name);
    let specs: Vec<_> =
        (0..120).map(role).map(|one| Spec { role: one.role, ..base.clone() }).collect();
    let (reports, _) = Scene::new(world).wait_all(&specs, 1);
    let failures: Vec<_> = reports.into_iter().filter_map(|report| report.result.err()).collect();
    assert!((20..70).contains(&failures.len()), "{} failed", failures.len());
    let naming = |queue| failures.iter().filter(|one| one.summary.contains(queue)).count();
    assert!(naming("own queue") == failures.len() && naming("own queue for KMS") > 0);
}
