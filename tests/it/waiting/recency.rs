//! A gate opens only on a role that has settled, and on a recent round.

use iamready::readiness::{Evidence, FailureKind};
use iamready_sim::World;
use rig::seeded::{LOOKUP, Mishap, trust};
use serde_json::json;

use super::{ZERO, assert_ends, failing, refused, wait};
use crate::support::*;

#[test]
fn a_change_shortly_before_the_timeout_keeps_shut_a_gate_that_kms_holds() {
    let changes: [fn(&mut World); 3] = [
        |world| {
            world.delete_inline_policy(seconds(35), "app", "app");
            world.put_inline_policy(seconds(52), "app", "app", &allowing("s3:*", "*"));
        },
        |world| world.put_inline_policy(seconds(49), "app", "other", &allowing("s3:*", "*")),
        |world| {
            world.delete_role(seconds(49), "app");
            world.create_role(seconds(49), "app", &trust(false));
            world.put_inline_policy(seconds(49), "app", "app", &allowing("s3:*", "*"));
        },
    ];
    for change in changes {
        let mut scene = scene(600, &trust(false));
        scene.world.put_inline_policy(ZERO, "app", "app", &allowing("s3:*", "*"));
        change(&mut scene.world);
        let (report, _) = wait(scene, json!({"inline_policy_names": ["app"], "timeout": "1m"}));
        assert_ends(&report, Err(FailureKind::TimedOut), 60.0..60.01);
        assert_eq!(report.result.unwrap_err().summary, "The role has not settled");
    }
}

#[test]
fn a_policy_removed_while_slow_calls_hold_the_gate_is_noticed() {
    for (admits_deployer, action, arrival_check) in
        [(false, LOOKUP, "auto"), (false, LOOKUP, "required"), (true, "Use", "auto")]
    {
        let run = |removed_at| {
            let slow = || Mishap::Slow(seconds(4));
            let mut scene = failing(scene(0, &trust(admits_deployer)), action, 0..999, slow);
            scene.world.put_inline_policy(ZERO, "app", "app", &allowing("s3:*", "*"));
            scene.world.delete_inline_policy(removed_at, "app", "app");
            wait(scene, json!({"inline_policy_names": ["app"], "arrival_check": arrival_check})).0
        };
        let undisturbed = run(seconds(999));
        assert!(undisturbed.result.is_ok() && undisturbed.waited > seconds(30));
        let report = run(undisturbed.waited - seconds(13));
        assert_ends(&report, Err(FailureKind::TimedOut), 300.0..300.01);
    }
}

#[test]
fn a_gate_that_trials_have_confirmed_waits_for_iam_to_answer_again() {
    let busy_until = |end| {
        let busy = || refused(503, "ServiceUnavailable");
        wait(failing(scene(40, &trust(true)), "GetRole", 20..end, busy), json!({})).0
    };
    assert_ends(&busy_until(80), Ok(Evidence::Assumed), 80.0..86.0);
    assert_ends(&busy_until(999), Err(FailureKind::CannotCheck), 300.0..300.01);
}
