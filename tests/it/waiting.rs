//! When a gate opens and what it asks on the way: the real loop, under virtual time.

use std::time::Duration;

use iamready::readiness::{Evidence, FailureKind, Fault, Network, Report, Spec};
use iamready_sim::{Lag, World};
use serde_json::{Value, json};
use xtask::bench::waiting::{self, Row};
use xtask::seeded::{CALL_TIME, Mishap, Scene, Seen, gate};

use crate::support::*;

const ZERO: Duration = Duration::ZERO;

fn wait(scene: Scene, inputs: Value) -> (Report, Scene) {
    scene.wait(&spec(inputs), 1)
}

#[track_caller]
fn assert_ends(
    report: &Report,
    expected: Result<Evidence, FailureKind>,
    between: std::ops::Range<f64>,
) {
    assert_eq!(report.result.clone().map_err(|failure| failure.kind), expected, "{report:#?}");
    assert!(between.contains(&report.waited.as_secs_f64()), "it ended after {:?}", report.waited);
}

fn refused(status: u16, code: &str) -> Mishap {
    Mishap::Fail(
        CALL_TIME,
        Fault::Refused { status, code: code.to_owned(), message: "no".to_owned() },
    )
}

fn unreachable(kind: Network) -> Mishap {
    let takes = if kind == Network::Timeout { seconds(8) } else { CALL_TIME };
    Mishap::Fail(
        takes,
        Fault::Network { kind, url: "https://aws.invalid".to_owned(), detail: "no".to_owned() },
    )
}

/// Makes `action` go wrong during these seconds.
fn failing(
    mut scene: Scene,
    action: &'static str,
    during: std::ops::Range<u64>,
    mishap: fn() -> Mishap,
) -> Scene {
    scene.mishap = Box::new(move |asked, now| {
        (asked == action && during.contains(&now.as_secs())).then(mishap)
    });
    scene
}

/// Seconds at which each call of `action` began.
fn starts(scene: &Scene, action: &str) -> Vec<f64> {
    scene
        .calls
        .iter()
        .filter(|call| call.action == action)
        .map(|call| call.began.as_secs_f64())
        .collect()
}

fn gaps(times: &[f64]) -> Vec<f64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}

#[test]
fn on_the_lag_model_under_a_thousandth_of_first_calls_fail() {
    let ways: [waiting::Way; 4] = [
        ("exercised", waiting::exercised),
        ("new", |seed| waiting::assumable(seed, false)),
        ("recreated", |seed| waiting::assumable(seed, true)),
        ("with a policy", waiting::with_policy),
    ];
    for way in &ways {
        let row = Row::measure(way, 0..1000);
        println!("{}: {:.3}% failed", row.name, row.failed_percent());
        assert!(row.failed_percent() < 0.1, "{}: {}%", row.name, row.failed_percent());
    }
}

#[test]
fn a_service_only_role_is_never_assumed() {
    let row = Row::measure(&("service-only", |seed| waiting::service_only(seed, None)), 0..1000);
    assert!(
        row.runs.iter().all(|run| run.assumes == 0.0 && run.iam_calls <= 12.0 && !run.timed_out)
    );
}

#[test]
fn ten_thousand_fault_runs_break_no_rule() {
    let endings = xtask::faults::check(0..10_000).unwrap();
    for ending in [
        "Open, configured",
        "Open, assumed",
        "Open, exercised",
        "Contradicted",
        "TimedOut",
        "CannotCheck",
    ] {
        assert!(
            endings.get(ending).is_some_and(|count| *count > 10),
            "too few runs end as {ending}: {endings:?}"
        );
    }
}

#[test]
fn a_policy_attached_late_holds_the_gate_until_settle_after_it() {
    let mut scene = scene(0, &trusting_service("ecs-tasks"));
    let arn = scene.world.put_managed_policy(ZERO, "logs", &allowing("logs:*", "*"));
    scene.world.attach_policy(seconds(9), "app", &arn);
    assert_ends(
        &wait(scene, json!({"policy_arns": [arn]})).0,
        Ok(Evidence::Configured),
        24.0..27.0,
    );
}

#[test]
fn a_change_that_was_not_named_restarts_settle() {
    let mut scene = scene(0, &trusting_service("ecs-tasks"));
    scene.world.put_inline_policy(seconds(14), "app", "other", &allowing("s3:*", "*"));
    assert_ends(&wait(scene, json!({})).0, Ok(Evidence::Configured), 30.0..32.0);
}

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
    let (denied, run) = gaps.split_at(gaps.len() - 4);
    assert!(
        (0.8..1.3).contains(&denied[0]) && (8.0..12.1).contains(&denied[denied.len() - 1]),
        "{denied:?}"
    );
    assert!(
        run.iter().all(|gap| (2.5..3.0).contains(gap)),
        "the run is not spread over the lag seen: {run:?}"
    );
}

#[test]
fn recreated_role_restarts_the_count() {
    for mode in ["auto", "sts_only"] {
        let mut scene = scene(0, &trusting_deployer());
        let at = Duration::from_millis(600);
        scene.world.delete_role(at, "app");
        let new = scene.world.create_role(at, "app", &trusting_deployer());
        let (report, scene) = wait(scene, json!({"mode": mode, "settle": "1s"}));
        let uses = scene.calls.iter().filter(|call| {
            call.action == "Use" && call.ended.as_ref().unwrap().1 == Seen::Session(new.id.clone())
        });
        assert!(report.result.is_ok() && uses.count() >= 24, "{mode}");
    }
}

#[test]
fn a_denial_holds_the_gate_for_settle_or_five_seconds() {
    for (settle, hold) in [("3s", 3.0), ("15s", 5.0)] {
        let (report, scene) = wait(scene(30, &trusting_deployer()), json!({"settle": settle}));
        let denied = scene
            .calls
            .iter()
            .rfind(|call| call.is_live_denial())
            .unwrap()
            .ended
            .as_ref()
            .unwrap()
            .0
            .as_secs_f64();
        assert_ends(&report, Ok(Evidence::Assumed), denied + hold..denied + hold + 1.0);
    }
}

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
fn when_it_cannot_tell_the_gate_tries_the_role_unless_another_consumer_is_named() {
    let trust = trusting(json!({"AWS": "111122223333", "Service": "lambda.amazonaws.com"}));
    let cases = [
        (json!({}), Evidence::Assumed),
        (json!({"trusted_services": ["lambda"]}), Evidence::Configured),
        (json!({"trusted_services": ["lambda"], "min_evidence": "assumed"}), Evidence::Assumed),
        (json!({"trusted_principals": ["111122223333"]}), Evidence::Assumed),
        (json!({"mode": "iam_only"}), Evidence::Configured),
    ];
    for (inputs, evidence) in cases {
        let (report, scene) = wait(scene(0, &trust), inputs.clone());
        assert_eq!(
            (report.result, scene.count(&["AssumeRole"]) > 0),
            (Ok(evidence), evidence == Evidence::Assumed),
            "{inputs}"
        );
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
            report.warnings[0].contains("STS alone")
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
fn a_passing_iam_fault_is_retried() {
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
        ("GetCallerIdentity", || refused(403, "ExpiredToken"), 0.1..0.2),
        ("GetCallerIdentity", || refused(403, "SignatureDoesNotMatch"), 0.0..0.1),
        ("GetCallerIdentity", || unreachable(Network::Tls), 20.0..25.0),
        ("AssumeRole", || refused(403, "RegionDisabledException"), 0.0..0.5),
        ("AssumeRole", || refused(403, "InvalidClientTokenId"), 10.0..15.5),
        ("AssumeRole", || unreachable(Network::Dns), 20.0..25.5),
    ];
    for (action, mishap, between) in cases {
        let (report, _) =
            wait(failing(scene(0, &trusting_deployer()), action, 0..999, mishap), json!({}));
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
fn a_contradiction_that_is_mended_within_its_grace_does_not_fail() {
    let mut scene = scene(0, &trusting_service("ecs"));
    scene.world.set_trust(seconds(19), "app", &trusting_service("ecs-tasks"));
    assert_ends(
        &wait(scene, json!({"trusted_services": ["ecs-tasks"]})).0,
        Ok(Evidence::Configured),
        34.0..37.0,
    );
}

#[test]
fn an_old_policy_contradicts_nothing_while_a_named_one_is_to_come() {
    let mut scene = scene(0, &trusting_service("ecs"));
    scene.world.set_trust(seconds(60), "app", &trusting_service("ecs-tasks"));
    let inputs =
        json!({"trusted_services": ["ecs-tasks"], "trust_policy": trusting_service("ecs-tasks")});
    assert_ends(&wait(scene, inputs).0, Ok(Evidence::Configured), 75.0..82.0);
}

#[test]
fn regions_are_confirmed_side_by_side() {
    let regions = ["eu-west-1", "us-east-2", "ap-south-1"];
    let (report, mut scene) =
        wait(scene(20, &trusting_deployer()), json!({"regions": regions, "settle": "0s"}));
    assert_ends(&report, Ok(Evidence::Assumed), 20.0..25.0);
    for region in regions {
        assert!(
            scene.calls.iter().filter(|call| call.action == "Use" && call.region == region).count()
                >= 24
        );
        assert_eq!(scene.world.share_behind(report.waited, region, "app"), 0.0);
    }
}

#[test]
fn a_single_look_never_waits_for_the_role() {
    let look =
        |scene: Scene| scene.wait(&Spec { once: true, ..spec(json!({"settle": "0s"})) }, 1).0;
    assert_ends(&look(scene(0, &trusting_deployer())), Ok(Evidence::Assumed), 0.0..0.5);
    assert_ends(&look(scene(30, &trusting_deployer())), Err(FailureKind::TimedOut), 0.0..0.5);
    assert_ends(&look(Scene::new(World::new(1, Lag::None))), Err(FailureKind::TimedOut), 0.0..0.5);
    let failing = |action, during, mishap| {
        look(failing(scene(0, &trusting_deployer()), action, during, mishap))
    };
    assert_ends(
        &failing("GetRole", 0..999, || refused(403, "AccessDenied")),
        Ok(Evidence::Assumed),
        0.0..0.5,
    );
    assert_ends(
        &failing("GetRole", 0..2, || refused(400, "Throttling")),
        Ok(Evidence::Assumed),
        2.0..6.0,
    );
    assert_ends(
        &failing("GetRole", 0..999, || refused(400, "Throttling")),
        Err(FailureKind::CannotCheck),
        10.0..15.0,
    );
    assert_ends(
        &failing("AssumeRole", 0..999, || unreachable(Network::Dns)),
        Err(FailureKind::CannotCheck),
        0.0..0.5,
    );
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
            scene.calls.iter().filter(|call| matches!(call.ended, Some((_, Seen::Fault)))).count();
        assert!(
            throttled * 10 < scene.calls.len() && scene.calls.len() < 200 * 8,
            "{throttled} of {} at {rate} a second",
            scene.calls.len()
        );
    }
}
