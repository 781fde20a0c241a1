//! STS and KMS are first asked shortly before `settle` ends, and last asked after it.

use std::time::Duration;

use iamready::readiness::{Evidence, Network};
use rig::seeded::{LOOKUP, Mishap, Scene, trust};
use serde_json::json;

use super::{assert_ends, gaps, starts, unreachable, wait};
use crate::support::*;

/// Whether the role admits the caller, the call that asks about it, and the evidence that follows.
const BOTH: [(bool, &str, Evidence); 2] =
    [(true, "AssumeRole", Evidence::Assumed), (false, LOOKUP, Evidence::Configured)];

#[test]
fn a_run_begins_three_seconds_before_settle_ends_and_ends_after_it() {
    for (admits_deployer, action, evidence) in BOTH {
        let (report, scene) = wait(scene(8, &trust(admits_deployer)), json!({}));
        assert_ends(&report, Ok(evidence), 15.0..15.6);
        let starts = starts(&scene, action);
        assert!((12.2..12.3).contains(&starts[0]), "{starts:?}");
        assert_eq!(starts.iter().filter(|at| **at > 15.2).count(), 1, "{starts:?}");
        assert!(!scene.calls.iter().any(|call| call.is_live_denial()));
    }
}

#[test]
fn the_lag_seen_counts_from_when_iam_showed_everything() {
    for (admits_deployer, action, _) in BOTH {
        let (_, scene) = wait(scene(200, &trust(admits_deployer)), json!({"settle": "100s"}));
        let first_gap = gaps(&starts(&scene, action))[0];
        assert!((4.6..7.2).contains(&first_gap), "it backed off for {first_gap} s");
    }
}

#[test]
fn a_change_in_iam_puts_the_first_ask_off_again() {
    let mut scene = scene(0, &trust(true));
    scene.world.put_inline_policy(seconds(5), "app", "late", &allowing("s3:*", "*"));
    let (report, scene) = wait(scene, json!({"settle": "1m"}));
    let asked_for = report.waited.as_secs_f64() - starts(&scene, "AssumeRole")[0];
    assert!(report.waited > seconds(70) && asked_for < 7.5, "{asked_for} s");
}

#[test]
fn a_timeout_just_above_settle_on_a_slow_network_still_opens() {
    for call_time in [80, 500, 1000, 1500].map(Duration::from_millis) {
        // The caller's lookup and two rounds of two calls each, which no gate can do without.
        let timeout = seconds(15) + call_time * 5 + Duration::from_millis(100);
        for (admits_deployer, _, evidence) in BOTH {
            let scene = Scene { call_time, ..scene(0, &trust(admits_deployer)) };
            let inputs = json!({"timeout": format!("{}", timeout.as_secs_f64())});
            let (report, _) = wait(scene, inputs);
            assert_eq!(
                (report.result, report.arrived_in.len()),
                (Ok(evidence), 1),
                "{call_time:?}"
            );
        }
    }
}

#[test]
fn a_long_settle_leaves_time_for_a_run_that_is_spread_over_it() {
    for timeout in ["601s", "1h"] {
        for (admits_deployer, _, evidence) in BOTH {
            let inputs = json!({"settle": "10m", "timeout": timeout});
            let (report, _) = wait(scene(0, &trust(admits_deployer)), inputs);
            assert_ends(&report, Ok(evidence), 600.0..600.6);
            assert_eq!(report.arrived_in.len(), 1);
        }
    }
}

#[test]
fn a_tight_timeout_leaves_room_for_trials_that_are_slower_than_iam() {
    for (timeout, call_time) in [("17s", 1000), ("30s", 1700)] {
        let mut scene = scene(0, &trust(true));
        scene.mishap = Box::new(move |action, _| {
            let is_live = ["AssumeRole", "Use"].contains(&action);
            is_live.then_some(Mishap::Slow(Duration::from_millis(call_time)))
        });
        let (report, _) = wait(scene, json!({"timeout": timeout}));
        assert_eq!(report.result, Ok(Evidence::Assumed), "{timeout}");
    }
}

#[test]
fn a_tight_timeout_leaves_room_for_any_one_trial_to_go_unanswered() {
    for (timeout, lost) in ["17s", "22s"].into_iter().flat_map(|at| (1..=24).map(move |n| (at, n)))
    {
        let (mut scene, mut trials) = (scene(0, &trust(true)), 0);
        scene.mishap = Box::new(move |action, _| {
            trials += u32::from(action == "AssumeRole");
            (action == "AssumeRole" && trials == lost).then(|| unreachable(Network::Timeout))
        });
        let (report, _) = wait(scene, json!({"timeout": timeout}));
        assert_eq!(report.result, Ok(Evidence::Assumed), "{timeout}, trial {lost}");
    }
}
