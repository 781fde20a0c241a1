//! Service-only roles on a slow day: the arrival check, and the two recipes.

use iamready_sim::Lag;
use rig::engine::REGION;

use super::typescript::Program;
use super::*;

const SLOW_DAY: u64 = 40;

#[test]
#[ignore = "slow: runs with --full"]
fn the_default_gate_holds_on_a_slow_day() {
    let server = simulator(SLOW_DAY);
    Program::example("app-runner-ts", &server).up().ok().unwrap();
    assert_eq!(services_ready(&server), [true]);
}

#[test]
#[ignore = "slow: runs with --full"]
fn without_the_arrival_check_the_gate_opens_too_early_on_a_slow_day() {
    let server = simulator(SLOW_DAY);
    let program = Program::example("app-runner-ts", &server);
    let config = json!({"image": "example.invalid/app:1", "iamready:defaultArrivalCheck": "off"});
    assert_fails(&program.run("up", &config), 1, "Error in assuming access role");
    assert!(program.pulumi.state().unwrap().to_string().contains(r#""evidence":"configured""#));
}

#[test]
#[ignore = "slow: runs with --full"]
fn a_trust_statement_for_the_deployer_holds_on_a_slow_day() {
    let server = simulator(SLOW_DAY);
    Program::example("probe-trust-ts", &server).up().ok().unwrap();
    assert_eq!(services_ready(&server), [true]);
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_witness_holds_on_a_slow_day_and_only_it_is_assumed() {
    let server = simulator(SLOW_DAY);
    // KMS must not be what holds the gate.
    server.world(|world, _| world.set_kms_lag(Lag::None));
    Program::example("witness-ts", &server).up().ok().unwrap();
    assert_eq!(services_ready(&server), [true]);

    let events = server.events();
    let writes: Vec<_> = events.iter().map(|event| event.action.as_str()).collect();
    assert_eq!(writes, ["CreateRole", "AttachRolePolicy", "CreateRole", "CreateService"]);
    let witness = &events[2].name;
    assert!(witness.starts_with("access-witness"), "{witness}");
    let assumed = calls(&server, "AssumeRole");
    assert!(assumed.iter().any(|call| call.error.is_some()));
    assert!(assumed.iter().all(|call| call.params["RoleArn"].ends_with(witness)));
}

#[test]
#[ignore = "slow: runs with --full"]
fn adding_a_witness_and_editing_a_policy_spare_the_service() {
    let server = simulator(0);
    let program = Program::new("tests/it/pulumi_programs/nodejs/live-stack", &server);
    let run = |command, witness: bool, action| {
        let (trust, policy) = (trusting_service("build.apprunner"), allowing(action, "*"));
        let config = json!({"trust": trust, "policy": policy, "witness": witness.to_string()});
        program.run(command, &config).ok().unwrap().json().unwrap()
    };
    let deployed = run("up", false, "ecr:BatchGetImage");

    let added = [
        "create Role::access-witness",
        "create RoleReadiness::access",
        "create RoleReadiness::access-witness",
        "create Witness::access",
    ];
    assert_eq!(run("preview", true, "ecr:BatchGetImage"), json!(added));
    assert_eq!(run("up", true, "ecr:BatchGetImage"), deployed);

    let edited = [
        "update Role::access-witness",
        "update RolePolicy::pull",
        "update RoleReadiness::access",
        "update RoleReadiness::access-witness",
    ];
    assert_eq!(run("preview", true, "ecr:*"), json!(edited));
    server.world(|world, _| world.set_lag(Lag::Fixed(seconds(12))));
    assert_eq!(run("up", true, "ecr:*"), deployed);

    // The program has no `settle`, so only the witness's new external id can have held it.
    let events = server.events();
    let [.., policy, trust] = &events[..] else { panic!("{events:?}") };
    assert_eq!([&policy.action, &trust.action], ["PutRolePolicy", "UpdateAssumeRolePolicy"]);
    let arrived = server.world(|world, _| world.settled_at(REGION, &trust.name));
    assert!(calls(&server, "AssumeRole").last().unwrap().at >= arrived);
}
