//! How often a gate asks.

use iamready::readiness::{Evidence, FailureKind, Spec};
use iamready_sim::{Lag, World};
use rig::seeded::{CALL_TIME, Scene, Seen, gate, trust};
use serde_json::json;

use super::{ZERO, assert_ends, failing, gaps, refused, starts, wait};
use crate::support::*;

#[test]
fn rounds_are_sparse_while_settling_and_back_off_while_something_is_absent() {
    let (report, settling) =
        wait(scene(0, &trusting_service("ecs-tasks")), json!({"settle": "2m"}));
    assert_ends(&report, Ok(Evidence::Configured), 120.0..120.6);
    assert!((4..=5).contains(&settling.count(&["GetRole"])));

    let (report, absent) = wait(Scene::new(World::new(1, Lag::None)), json!({"timeout": "1m"}));
    assert_ends(&report, Err(FailureKind::TimedOut), 60.0..60.01);
    let gaps = gaps(&starts(&absent, "GetRole"));
    assert!(
        (0.8..1.4).contains(&gaps[0])
            && gaps[gaps.len() - 4..].iter().all(|gap| (4.0..6.2).contains(gap)),
        "{gaps:?}"
    );
    assert!(gaps[0] != gaps[1], "there is no jitter");
}

#[test]
fn attempts_go_singly_while_denied_and_then_in_growing_bursts() {
    let bursts = |scene: &Scene| {
        starts(scene, "AssumeRole")
            .chunk_by(|a, b| b - a < 0.05)
            .map(<[f64]>::to_vec)
            .collect::<Vec<_>>()
    };
    let (report, prompt) = wait(scene(0, &trusting_deployer()), json!({"settle": "0s"}));
    assert_ends(&report, Ok(Evidence::Assumed), 1.0..1.2);
    assert_eq!(bursts(&prompt).iter().map(Vec::len).collect::<Vec<_>>(), [1, 2, 6, 8, 7]);

    let (_, slow) = wait(
        failing(scene(0, &trusting_deployer()), "AssumeRole", 0..200, || {
            refused(403, "AccessDenied")
        }),
        json!({"settle": "0s"}),
    );
    let gaps = gaps(&bursts(&slow).iter().map(|burst| burst[0]).collect::<Vec<_>>());
    // A slow day's streak takes eleven bursts.
    let (denied, run) = gaps.split_at(gaps.len() - 10);
    assert!(
        (0.8..1.3).contains(&denied[0]) && (8.0..12.1).contains(&denied[denied.len() - 1]),
        "{denied:?}"
    );
    assert!(
        run.iter().all(|gap| (1.0..1.2).contains(gap)),
        "the run is not spread over the lag seen: {run:?}"
    );
}

#[test]
fn only_a_refusal_on_a_slow_day_asks_sts_and_kms_for_the_longest_streak() {
    let cases = [
        (true, 0, 24),
        (true, 14, 24),
        (true, 20, 71),
        (false, 0, 24),
        (false, 14, 40),
        (false, 20, 71),
    ];
    for (admits_deployer, lag, needed) in cases {
        let (report, _) = wait(scene(lag, &trust(admits_deployer)), json!({"settle": "0s"}));
        let proof = format!("{needed} times in a row");
        assert!(report.verified().any(|line| line.contains(&proof)), "{lag} s: {report:#?}");
    }
}

#[test]
fn many_gates_share_one_caller_lookup_and_slow_down_when_throttled() {
    for rate in [20.0, 8.0] {
        let mut world = World::new(1, Lag::None);
        world.set_iam_rate(Some(rate));
        let specs: Vec<Spec> = (0..200)
            .map(|index| {
                gate(
                    &world
                        .create_role(ZERO, &format!("app{index}"), &trusting_service("lambda"))
                        .name,
                )
            })
            .collect();
        let (reports, scene) = Scene::new(world).wait_all(&specs, 1);
        assert!(reports.iter().all(|report| report.result.is_ok()));
        assert_eq!(scene.count(&["GetCallerIdentity"]), 1);
        let throttled =
            scene.calls.iter().filter(|call| matches!(call.ended, Some((_, Seen::Error)))).count();
        let calls = scene.calls.iter().filter(|call| call.is_iam()).count();
        assert!(
            throttled * 10 < calls && calls < 200 * 8,
            "{throttled} of {calls} at {rate} a second"
        );
    }
}

#[test]
fn attempts_that_wait_for_their_turn_are_not_sent_once_the_role_stops_admitting_the_caller() {
    let regions: Vec<String> = (1..=40).map(|number| format!("eu-west-{number}")).collect();
    let changes: [fn(&mut World); 2] = [
        |world| world.set_trust(seconds(2), "app", &trusting_service("lambda")),
        |world| world.delete_role(seconds(2), "app"),
    ];
    for change in changes {
        let mut scene = scene(0, &trusting_deployer());
        scene.world.set_lag(Lag::Fixed(seconds(60)));
        change(&mut scene.world);
        let (_, scene) = wait(scene, json!({"regions": regions, "settle": "2s", "timeout": "9s"}));
        let known = starts(&scene, "GetRole")[1] + 2.0 * CALL_TIME.as_secs_f64();
        let last = starts(&scene, "AssumeRole").pop().unwrap();
        assert!((1.5..=known).contains(&last), "known at {known} s, and tried at {last} s");
    }
}

#[test]
fn attempts_start_again_when_the_role_admits_the_caller_again() {
    let regions: Vec<String> = (1..=40).map(|number| format!("eu-west-{number}")).collect();
    let mut scene = scene(0, &trusting_deployer());
    scene.world.set_trust(seconds(2), "app", &trusting_service("lambda"));
    scene.world.set_trust(seconds(3), "app", &trusting_deployer());
    let (report, _) = wait(scene, json!({"regions": regions, "settle": "2s"}));
    assert_ends(&report, Ok(Evidence::Assumed), 14.0..16.0);
}

#[test]
fn a_role_that_comes_late_is_seen_soon_and_at_little_cost() {
    for comes_at in [3, 10, 30, 120] {
        let mut world = World::new(1, Lag::None);
        world.create_role(seconds(comes_at), "app", &trusting_service("lambda"));
        let (report, scene) =
            wait(Scene::new(world), json!({"settle": "0s", "arrival_check": "off"}));
        let comes_at = comes_at as f64;
        assert_ends(
            &report,
            Ok(Evidence::Configured),
            comes_at..comes_at + (comes_at / 2.0).min(7.0),
        );
        assert!(scene.count(&["GetRole"]) as f64 <= 15.0 + comes_at / 4.0, "at {comes_at} s");
    }
}

#[test]
fn slow_rounds_are_spaced_out_and_none_delays_the_last() {
    let rounds = |settle, seed| {
        let slow = Scene { call_time: seconds(3), ..scene(0, &trusting_service("lambda")) };
        starts(&slow.wait(&spec(json!({"settle": settle})), seed).1, "GetRole")
    };
    for seed in 0..20 {
        // A round takes 6 s, so the next is due 24 s after it, give or take a fifth.
        let gap = gaps(&rounds("1m", seed))[0] - 6.0;
        assert!((19.2..28.9).contains(&gap), "seed {seed}: {gap} s");
        assert_eq!(rounds("30s", seed).len(), 2, "seed {seed}");
    }
}

#[test]
fn a_throttled_probe_lowers_the_rate() {
    let mut scene = failing(scene(0, &trusting_deployer()), "Use", 0..999, || {
        refused(503, "RequestLimitExceeded")
    });
    scene.world.put_inline_policy(ZERO, "app", "app", &allowing("ec2:*", "*"));
    let permissions = json!([{"actions": ["ec2:DescribeSubnets"]}]);
    let gate = spec(
        json!({"permissions": permissions, "min_evidence": "exercised", "settle": "0s", "timeout": "1m"}),
    );
    let (_, scene) = scene.wait_all(&vec![gate; 20], 1);
    let late = starts(&scene, "Use").into_iter().filter(|at| *at > 40.0).count();
    // Backing off alone would leave them the whole five a second.
    assert!((30..45).contains(&late), "{late} probes in the last 20 s");
}
