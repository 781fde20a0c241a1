//! The arrival check: KMS is asked about a role that the caller cannot assume.

use iamready::readiness::{ArrivalCheck, Effort, Evidence, FailureKind, Network, Spec};
use iamready::wording::Report;
use iamready_sim::{ACCOUNT, Kms, Lag, World};
use rig::engine::REGION;
use rig::seeded::{CONTROL, LOOKUP, Mishap, Scene, Seen, gate, trust};
use serde_json::{Value, json};

use super::{ZERO, assert_ends, failing, refused, starts, unreachable, wait, warns};
use crate::support::*;

const OPEN: Result<Evidence, FailureKind> = Ok(Evidence::Configured);
const BAD_KINDS: [(Kms, &str); 4] = [
    (Kms::DeniesTheCaller, "Allow the caller `kms:ListRetirableGrants`"),
    (Kms::AcceptsAnyPrincipal, "it accepted a made-up role"),
    (Kms::RefusesEveryPrincipal, "it refused the caller's own ARN"),
    (Kms::Silent, "nothing came within"),
];

fn service_only(lag: u64) -> Scene {
    scene(lag, &trust(false))
}

fn with_kms(kms: Kms) -> Scene {
    let mut scene = service_only(0);
    scene.world.set_kms(kms);
    scene
}

fn required(mut inputs: Value) -> Value {
    inputs["arrival_check"] = "required".into();
    inputs
}

#[track_caller]
fn assert_unverified(report: &Report, text: &str) {
    assert!(report.unverified().any(|sentence| sentence.contains(text)), "{report:#?}");
}

/// Gates on this many service-only roles, made at time zero.
fn many(world: &mut World, count: usize) -> Vec<Spec> {
    let role = |index| gate(&world.create_role(ZERO, &format!("app{index}"), &trust(false)).name);
    (0..count).map(role).collect()
}

#[test]
fn a_slow_role_holds_the_gate_for_a_share_of_the_lag_after_the_last_refusal() {
    let (report, mut scene) = wait(service_only(40), json!({}));
    let refused = scene.calls.iter().rfind(|call| call.is_live_denial()).unwrap().began;
    let held = refused.as_secs_f64() * 1.25;
    assert_ends(&report, OPEN, held..held + 0.5);
    assert_eq!(scene.world.share_behind(report.waited, REGION, "app"), 0.0);
    assert_eq!(
        (scene.count(&["AssumeRole"]), &report.arrived_in[..]),
        (0, &[REGION.to_owned()][..])
    );
    assert_eq!(report.unverified().next(), None, "it lists what holds for every such role");
}

#[test]
fn the_controls_come_first_and_once_for_each_region_of_a_provider() {
    let mut world = World::new(1, Lag::None);
    let regions = ["eu-west-1", "us-east-2"].map(str::to_owned);
    let in_both = |spec| Spec { regions: regions.clone().into(), ..spec };
    let specs: Vec<Spec> = many(&mut world, 3).into_iter().map(in_both).collect();
    let (reports, scene) = Scene::new(world).wait_all(&specs, 1);
    assert!(reports.iter().all(|report| report.arrived_in == regions));
    assert!(matches!(starts(&scene, CONTROL)[..], [_, _, _, last] if last < 1.0));
}

#[test]
fn a_bad_kms_delays_an_auto_gate_by_five_seconds_at_most_and_fails_a_required_one() {
    for (kms, why) in BAD_KINDS {
        for settle in ["15s", "0s"] {
            let off = wait(with_kms(kms), json!({"settle": settle, "arrival_check": "off"}));
            let (report, scene) = wait(with_kms(kms), json!({"settle": settle}));
            let released = off.0.waited.as_secs_f64();
            let slack = if settle == "0s" { 5.01 } else { 0.01 };
            assert_ends(&report, OPEN, released..released + slack);
            assert_unverified(&report, why);
            assert_eq!((&report.warnings, &report.arrived_in), (&off.0.warnings, &Vec::new()));
            assert_eq!([off.1.count(&[CONTROL, LOOKUP]), scene.count(&[LOOKUP])], [0, 0]);
        }
        let failure = wait(with_kms(kms), required(json!({}))).0.result.unwrap_err();
        assert!(
            failure.kind == FailureKind::CannotCheck && failure.detail.contains(why),
            "{failure}"
        );
    }
}

#[test]
fn fifty_gates_draw_one_denial_between_them() {
    let mut world = World::new(1, Lag::None);
    let specs = many(&mut world, 50);
    world.add_user("limited", ACCOUNT, "AKIALIMITED", "made-up", &allowing("iam:*", "*"));
    let (reports, scene) = Scene { key: "AKIALIMITED", ..Scene::new(world) }.wait_all(&specs, 1);
    reports.iter().for_each(|report| assert_unverified(report, BAD_KINDS[0].1));
    assert_eq!(scene.count(&[CONTROL, LOOKUP]), 1);
}

#[test]
fn a_denial_after_the_controls_is_not_repeated_either() {
    let mut world = World::new(1, Lag::None);
    let mut specs = many(&mut world, 2);
    specs[1].settle = seconds(30);
    let scene =
        failing(Scene::new(world), LOOKUP, 0..999, || refused(400, "AccessDeniedException"));
    let (reports, scene) = scene.wait_all(&specs, 1);
    assert!(reports.iter().all(|report| report.result.is_ok()));
    assert_eq!(scene.count(&[LOOKUP]), 1);
}

#[test]
fn a_role_that_kms_still_refuses_opens_with_a_warning_unless_the_check_is_required() {
    let (report, _) = wait(service_only(600), json!({"timeout": "1m"}));
    assert_ends(&report, OPEN, 60.0..60.01);
    assert!(report.warnings[1].sentence.starts_with("The role has not reached KMS in `eu-west-1`"));
    assert_unverified(&report, "The role has not reached KMS");
    let (report, _) = wait(service_only(600), required(json!({"timeout": "1m"})));
    assert_ends(&report, Err(FailureKind::TimedOut), 60.0..60.01);
}

#[test]
fn nothing_but_a_wrong_role_fails_a_gate_that_only_kms_holds() {
    let inputs = || json!({"timeout": "1m", "trusted_services": ["ecs-tasks"]});
    let faults: [fn() -> Mishap; 3] = [
        || refused(403, "AccessDenied"),
        || refused(403, "SignatureDoesNotMatch"),
        || unreachable(Network::Timeout),
    ];
    for mishap in faults {
        let scene = failing(service_only(600), "GetRole", 20..999, mishap);
        let (report, _) = wait(scene, inputs());
        assert_ends(&report, OPEN, 60.0..60.01);
        assert!(warns(&report, "IAM was last read"), "{report:#?}");
    }
    let mut edited = service_only(600);
    edited.world.put_inline_policy(seconds(30), "app", "late", &allowing("s3:*", "*"));
    assert_ends(&wait(edited, inputs()).0, OPEN, 60.0..60.01);
    let mut deleted = service_only(600);
    deleted.world.delete_role(seconds(30), "app");
    assert_ends(&wait(deleted, inputs()).0, Err(FailureKind::TimedOut), 60.0..60.01);
}

#[test]
fn a_kms_that_stays_busy_is_given_twenty_seconds_unless_it_is_required() {
    let busy = || failing(service_only(0), LOOKUP, 0..60, || refused(400, "ThrottlingException"));
    assert_ends(&wait(busy(), json!({})).0, OPEN, 32.0..34.0);
    assert_ends(&wait(busy(), required(json!({}))).0, OPEN, 60.0..75.0);
}

#[test]
fn a_role_over_an_hour_old_is_asked_about_only_if_that_is_required() {
    let aged = |minutes: u64| {
        let mut scene = service_only(0);
        scene.world.backdate_role(ZERO, "app", seconds(minutes * 60));
        scene
    };
    let (report, scene) = wait(aged(61), json!({}));
    assert_eq!(scene.count(&[CONTROL, LOOKUP]), 0);
    assert_unverified(&report, "the role is over an hour old");
    assert_eq!(wait(aged(59), json!({})).0.arrived_in, [REGION]);
    assert_eq!(wait(aged(61), required(json!({}))).0.arrived_in, [REGION]);
}

#[test]
fn a_trial_takes_the_place_of_kms_and_iam_only_asks_kms_only_if_told_to() {
    let cases = [
        (required(json!({})), (true, false)),
        (json!({"mode": "iam_only"}), (false, false)),
        (json!({"mode": "iam_only", "arrival_check": "auto"}), (false, true)),
    ];
    for (inputs, expected) in cases {
        let (report, scene) = wait(scene(0, &trust(true)), inputs.clone());
        let asked = (scene.count(&["AssumeRole"]) > 0, scene.count(&[CONTROL]) > 0);
        assert_eq!(
            (asked, report.arrived_in.is_empty()),
            (expected, expected == (false, false)),
            "{inputs}"
        );
    }
}

#[test]
fn gates_share_a_rate_under_the_quota_which_drops_when_kms_throttles() {
    for (quota, most_throttled) in [(100.0, 0), (10.0, 200)] {
        let mut world = World::new(1, Lag::None);
        world.set_kms_rate(quota);
        let specs = many(&mut world, 50);
        let (reports, scene) = Scene::new(world).wait_all(&specs, 1);
        assert!(reports.iter().all(|report| report.arrived_in == [REGION]), "at {quota}");
        let starts = starts(&scene, LOOKUP);
        assert!(starts.windows(81).all(|window| window[80] - window[0] >= 1.0));
        let throttled =
            scene.calls.iter().filter(|call| matches!(call.ended, Some((_, Seen::Error))));
        assert!(throttled.clone().count() <= most_throttled, "{}", throttled.count());
    }
}

#[test]
fn a_single_look_waits_for_every_region_and_blames_only_those_at_fault() {
    let look = |admits_deployer, arrival_check| {
        let mut scene = scene(0, &trust(admits_deployer));
        scene.world.set_region_lag("us-east-2", Lag::Fixed(seconds(60)));
        let inputs = json!({"settle": "0s", "regions": ["eu-west-1", "us-east-2", "us-west-2"]});
        scene.wait(&Spec { effort: Effort::LOOK, arrival_check, ..spec(inputs) }, 1)
    };
    for (admits_deployer, action) in [(true, "AssumeRole"), (false, LOOKUP)] {
        let (report, scene) = look(admits_deployer, ArrivalCheck::Required);
        assert_eq!(
            (scene.count(&[action]), report.arrived_in.join(" ")),
            (3, "eu-west-1 us-west-2".into())
        );
        let failure = report.result.unwrap_err();
        assert!(failure.kind == FailureKind::TimedOut && failure.summary.contains("us-east-2"));
        assert!(!failure.detail.contains("Also"), "{failure}");
    }
    let (report, _) = look(false, ArrivalCheck::Auto);
    assert!(report.result.is_ok() && report.warnings[1].sentence.contains("KMS in `us-east-2`"));
}

#[test]
fn a_single_look_names_the_region_that_gave_no_answer() {
    let (mut scene, mut trials) = (scene(0, &trust(true)), 0);
    scene.mishap = Box::new(move |action, _| {
        trials += u32::from(action == "AssumeRole");
        (action == "AssumeRole" && trials == 2).then(|| refused(403, "RegionDisabledException"))
    });
    let inputs = json!({"settle": "0s", "regions": ["eu-west-1", "us-east-2"]});
    let (report, _) = scene.wait(&Spec { effort: Effort::LOOK, ..spec(inputs) }, 1);
    assert_eq!(report.arrived_in, [REGION]);
    assert_eq!(
        report.result.unwrap_err().summary,
        "No usable answer to `sts:AssumeRole` in `us-east-2`"
    );
}
