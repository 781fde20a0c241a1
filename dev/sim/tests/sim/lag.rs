//! When writes become visible.

use iamready_sim::{ACCESS_KEY, Lag, World};
use serde_json::json;

use crate::*;

#[test]
fn the_model_makes_fixed_sleeps_fail_as_often_as_documented() {
    const RUNS: u64 = 20_000;
    let trust = trusting_the_deployer();
    let (mut limit, mut behind) = (0.0, [0.0; 3]);
    for seed in 0..RUNS {
        let mut world = World::new(seed, Lag::Model);
        world.create_role(START, "app", &trust);
        limit += world.settled_at(REGION, "app").as_secs_f64() / RUNS as f64;
        for (share, sleep) in behind.iter_mut().zip([3, 10, 60]) {
            *share += world.share_behind(secs(sleep), REGION, "app") / RUNS as f64;
        }
    }
    assert!((limit - 10.6).abs() < 0.5, "{limit}");
    for (share, (expected, margin)) in
        behind.iter().zip([(0.989, 0.005), (0.134, 0.01), (0.0089, 0.003)])
    {
        assert!((share - expected).abs() < margin, "{behind:?}");
    }
}

#[test]
fn ground_truth_does_not_depend_on_earlier_calls() {
    let settled = |detour: bool| {
        let mut world = World::new(7, Lag::Model);
        if detour {
            world.pick_host("us-west-2");
        }
        world.create_role(START, "app", &trusting_the_deployer());
        world.settled_at(REGION, "app")
    };
    assert_eq!(settled(true), settled(false));
}

#[test]
fn a_recreated_role_is_issued_under_its_old_id_and_trust_until_the_lag_ends() {
    let mut world = World::new(1, Lag::None);
    let old = world.create_role(START, "app", &trusting_the_deployer());
    world.set_lag(Lag::Fixed(secs(10)));
    world.delete_role(secs(100), "app");
    let new =
        world.create_role(secs(100), "app", &trusting(json!({ "Service": "ec2.amazonaws.com" })));
    assert_ne!(old.id, new.id);
    assert_eq!(world.get_role(secs(100), ACCESS_KEY, "APP"), Ok(new));
    assert_eq!(world.settled_at(REGION, "app"), secs(110));

    let slowest = world.hosts(REGION)[0];
    let session = world.assume_role(secs(109), slowest, ACCESS_KEY, &assume_app()).unwrap();
    assert_eq!(session.assumed_role_id, format!("{}:test", old.id));
    assert!(world.assume_role(secs(110), slowest, ACCESS_KEY, &assume_app()).is_err());
    let refusal = world.caller_identity(secs(110), slowest, &session.access_key).unwrap_err();
    assert_eq!(refusal.code, "InvalidClientTokenId");
}

#[test]
fn a_future_policy_is_hidden_until_its_date_and_arrives_after_a_role_would() {
    let mut world = World::new(1, Lag::Fixed(secs(10)));
    world.create_role(START, "app", &trusting_the_deployer());
    world.put_inline_policy(secs(9), "app", "own", &allowing("s3:*"));
    assert_eq!(world.list_inline_policies(secs(8), ACCESS_KEY, "app"), Ok(vec![]));
    assert_eq!(world.list_inline_policies(secs(9), ACCESS_KEY, "app"), Ok(vec!["own".to_owned()]));

    let settled = world.settled_at(REGION, "app");
    assert!(secs(19) < settled && settled < secs(21), "{settled:?}");
    let hosts = world.hosts(REGION);
    let mut everywhere =
        |now| hosts.iter().all(|&host| world.role_allows(now, host, APP, "s3:GetObject", "*"));
    assert!(!everywhere(settled - Duration::from_nanos(1)));
    assert!(everywhere(settled));
}

#[test]
fn stale_reads_and_flapping_end_with_their_windows() {
    let mut world = World::new(1, Lag::Fixed(secs(10)));
    world.set_stale_reads(secs(3), 1.0);
    world.set_flapping(1.0, secs(5));
    world.create_role(START, "app", &trusting_the_deployer());
    let host = world.hosts(REGION)[0];
    assert_eq!([2, 3].map(|at| world.get_role(secs(at), ACCESS_KEY, "app").is_ok()), [false, true]);
    let assumed =
        [14, 15].map(|at| world.assume_role(secs(at), host, ACCESS_KEY, &assume_app()).is_ok());
    assert_eq!(assumed, [false, true]);
}

#[test]
fn iam_throttles_past_one_seconds_worth_of_calls() {
    let mut world = World::new(1, Lag::None);
    world.create_role(START, "app", &trusting_the_deployer());
    world.set_iam_rate(Some(2.0));
    let codes = [5, 5, 5, 6]
        .map(|at| world.get_role(secs(at), ACCESS_KEY, "app").err().map(|error| error.code));
    assert_eq!(codes, [None, None, Some("Throttling".to_owned()), None]);
}
