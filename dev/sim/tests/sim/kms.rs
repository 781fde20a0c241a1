//! KMS's view of a role, and hosts that remember a refusal.

use std::time::Duration;

use iamready_sim::{ACCESS_KEY, ACCOUNT, AssumeRequest, DEPLOYER_ARN, Kms, Lag, World};

const REGION: &str = "eu-west-1";
const SESSION: &str = "arn:aws:sts::111122223333:assumed-role/app/never-issued";
const TRUST: &str = r#"{"Statement":{"Effect":"Allow","Action":"sts:AssumeRole","Principal":{"AWS":"111122223333"}}}"#;

fn at(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

/// The role's id comes with it.
fn world(lag: u64) -> (World, String) {
    let mut world = World::new(1, Lag::Fixed(at(lag)));
    let id = world.create_role(at(0), "/team/app", TRUST).id;
    (world, id)
}

fn answer(world: &mut World, now: u64, principal: &str) -> String {
    let answer = world.list_retirable_grants(at(now), REGION, ACCESS_KEY, principal);
    answer.map_or_else(|error| format!("{}: {}", error.code, error.message), |()| "ok".to_owned())
}

/// Of enough calls to reach every host.
fn refusals(world: &mut World, now: u64, region: &str) -> usize {
    let mut ask = || world.list_retirable_grants(at(now), region, ACCESS_KEY, SESSION);
    (0..80).filter(|_| ask().is_err()).count()
}

#[test]
fn a_role_is_refused_until_it_arrives_and_again_once_it_is_gone() {
    let (mut world, id) = world(10);
    let by_id = format!("{id}:never-issued");
    world.delete_role(at(20), "app");
    for now in [1, 30] {
        let refusal =
            format!("InvalidArnException: ARN does not refer to a valid principal: {SESSION}");
        assert_eq!(answer(&mut world, now, SESSION), refusal);
        let refusal = format!("NotFoundException: Retiring principal {by_id} could not be found");
        assert_eq!(answer(&mut world, now, &by_id), refusal);
    }
    for principal in [SESSION, &by_id, DEPLOYER_ARN] {
        assert_eq!(answer(&mut world, 10, principal), "ok");
    }
    assert_ne!(answer(&mut world, 10, &SESSION.replace("/app/", "/team/app/")), "ok");
    assert_ne!(answer(&mut world, 10, &SESSION.replace(ACCOUNT, "444455556666")), "ok");
}

#[test]
fn each_bad_kind_of_kms_ignores_the_truth() {
    let cases = [
        (Kms::DeniesTheCaller, DEPLOYER_ARN, "AccessDenied"),
        (Kms::AcceptsAnyPrincipal, SESSION, "ok"),
        (Kms::RefusesEveryPrincipal, DEPLOYER_ARN, "InvalidArnException"),
    ];
    for (kms, principal, expected) in cases {
        let (mut world, _) = world(10);
        world.set_kms(kms);
        assert!(answer(&mut world, 0, principal).starts_with(expected), "{kms:?}");
    }
}

#[test]
fn kms_throttles_over_its_quota() {
    let (mut world, _) = world(0);
    let answers: Vec<_> = (0..101).map(|_| answer(&mut world, 0, DEPLOYER_ARN)).collect();
    assert_eq!([&answers[99], &answers[100]], ["ok", "Throttling: Rate exceeded"]);
}

#[test]
fn kms_or_a_region_can_have_a_lag_of_its_own() {
    let (mut world, _) = world(10);
    world.set_region_lag("us-east-2", Lag::Fixed(at(30)));
    assert_eq!([REGION, "us-east-2"].map(|region| refusals(&mut world, 10, region)), [0, 80]);
    world.set_kms_lag(Lag::Fixed(at(100)));
    assert_eq!((refusals(&mut world, 50, REGION), world.settled_at(REGION, "app")), (80, at(10)));
}

#[test]
fn a_host_that_remembers_refuses_for_its_span_and_counts_as_behind() {
    let (mut world, _) = world(10);
    world.set_memory(at(30));
    let [asked, other, ..] = world.hosts(REGION);
    let request = AssumeRequest {
        role_arn: format!("arn:aws:iam::{ACCOUNT}:role/team/app"),
        session_name: "test".to_owned(),
        ..AssumeRequest::default()
    };
    let mut assumes = |now, host| world.assume_role(at(now), host, ACCESS_KEY, &request).is_ok();
    assert_eq!([assumes(1, asked), assumes(30, asked), assumes(30, other)], [false, false, true]);
    assert!(assumes(31, asked));
    assert_eq!([30, 31].map(|now| world.share_behind(at(now), REGION, "app")), [0.125, 0.0]);
    assert_eq!([1, 30, 32].map(|now| refusals(&mut world, now, REGION)), [80, 80, 0]);
}
