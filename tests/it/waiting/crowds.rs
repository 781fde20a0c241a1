//! Many gates share one provider's rate.

use iamready::readiness::{FailureKind, Spec};
use iamready_sim::{Lag, World};
use rig::seeded::Scene;
use serde_json::{Value, json};

use super::{ZERO, gaps, starts, wait};
use crate::support::*;

fn throttling() -> Scene {
    let mut world = World::new(1, Lag::None);
    world.set_iam_rate(Some(20.0));
    Scene::new(world)
}

fn gate(scene: &mut Scene, name: &str, mut inputs: Value) -> Spec {
    inputs["role_arn"] =
        scene.world.create_role(ZERO, name, &trusting_service("lambda")).arn.into();
    spec(inputs)
}

/// Each on its own resource, so that no two can share a simulation.
fn actions(count: usize) -> Value {
    let entry = |n| json!({"actions": [format!("s3:Action{n}")], "resources": [format!("arn:aws:s3:::b{n}")]});
    json!({"permissions": (0..count).map(entry).collect::<Value>()})
}

#[test]
fn wrong_and_costly_gates_do_not_starve_a_right_one() {
    let time_beside = |wrong: usize| {
        let mut scene = throttling();
        let mut specs: Vec<Spec> =
            (0..wrong).map(|n| gate(&mut scene, &format!("wrong{n}"), actions(90))).collect();
        specs.push(gate(&mut scene, "right", actions(12)));
        scene.world.put_inline_policy(ZERO, "right", "app", &allowing("s3:*", "*"));
        let report = scene.wait_all(&specs, 1).0.pop().unwrap();
        assert!(report.result.is_ok(), "{report:#?}");
        report.waited
    };
    let (alone, beside) = (time_beside(0), time_beside(20));
    println!("alone {alone:?}, beside twenty {beside:?}");
    assert!(beside < alone * 3, "alone {alone:?}, beside twenty {beside:?}");
}

#[test]
fn gates_that_name_the_same_documents_read_each_version_once() {
    let mut scene = throttling();
    let documents: Vec<String> =
        (0..10).map(|n| allowing("s3:GetObject", &format!("arn:aws:s3:::b{n}/*"))).collect();
    let put = |(n, document): (usize, &String)| {
        scene.world.put_managed_policy(ZERO, &format!("p{n}"), document)
    };
    let arns: Vec<String> = documents.iter().enumerate().map(put).collect();
    let mut specs = Vec::new();
    for name in (0..200).map(|n| format!("app{n}")) {
        specs.push(gate(&mut scene, &name, json!({"policy_documents": documents})));
        arns.iter().for_each(|arn| scene.world.attach_policy(ZERO, &name, arn));
    }
    let (reports, scene) = scene.wait_all(&specs, 1);
    assert_eq!(reports.iter().filter(|report| report.result.is_ok()).count(), 200);
    assert_eq!(scene.count(&["GetPolicyVersion"]), 10);
}

#[test]
fn a_policy_made_anew_under_its_old_arn_is_read_again() {
    let (old, new) = (allowing("s3:GetObject", "*"), allowing("s3:PutObject", "*"));
    for (named, opens) in [(&old, false), (&new, true)] {
        let mut scene = scene(0, &trusting_service("lambda"));
        let arn = scene.world.put_managed_policy(ZERO, "app", &old);
        scene.world.attach_policy(ZERO, "app", &arn);
        scene.world.detach_policy(seconds(4), "app", &arn);
        scene.world.delete_managed_policy(seconds(4), &arn);
        scene.world.put_managed_policy(seconds(4), "app", &new);
        scene.world.attach_policy(seconds(4), "app", &arn);
        let (report, _) = wait(scene, json!({"policy_documents": [named], "timeout": "25s"}));
        assert_eq!(report.result.is_ok(), opens, "{report:#?}");
    }
}

#[test]
fn of_a_thousand_gates_most_open_and_the_rest_name_the_queue() {
    let mut scene = throttling();
    let specs: Vec<Spec> =
        (0..1000).map(|n| gate(&mut scene, &format!("app{n}"), json!({}))).collect();
    let (reports, _) = scene.wait_all(&specs, 1);
    let failures: Vec<_> =
        reports.iter().filter_map(|report| report.result.as_ref().err()).collect();
    // Two rounds of three calls each, at 16 a second, leave room for 800.
    assert!((200..260).contains(&failures.len()), "{} failed", failures.len());
    for failure in failures {
        assert_eq!(failure.kind, FailureKind::TimedOut);
        assert!(
            failure.summary.contains("own queue for IAM")
                && failure.detail.contains("Raise `timeout`"),
            "{failure}"
        );
    }
}

#[test]
fn a_costly_gate_that_is_not_met_leaves_most_of_the_rate_to_others() {
    let (report, scene) = wait(scene(0, &trusting_service("lambda")), actions(90));
    assert!(report.result.is_err());
    let gaps = gaps(&starts(&scene, "GetRole"));
    assert!(gaps[..10].iter().all(|gap| *gap > 14.0), "{gaps:?}");
}

#[test]
fn probes_keep_below_their_services_quota() {
    let mut scene = throttling();
    let mut specs = Vec::new();
    for name in (0..10).map(|n| format!("app{n}")) {
        let role = scene.world.create_role(ZERO, &name, &trusting_deployer());
        scene.world.put_inline_policy(ZERO, &name, "app", &allowing("ec2:*", "*"));
        let permissions = json!([{"actions": ["ec2:DescribeVpcs"]}]);
        specs.push(spec(
            json!({"role_arn": role.arn, "permissions": permissions, "min_evidence": "exercised"}),
        ));
    }
    let (reports, scene) = scene.wait_all(&specs, 1);
    assert!(reports.iter().all(|report| report.result.is_ok()));
    // EC2's smallest bucket holds 50 calls, and gains 10 a second.
    let probes = starts(&scene, "Use");
    assert!(probes.iter().enumerate().all(|(n, at)| n as f64 <= 26.0 + 5.1 * (at - probes[0])));
}
