//! Many gates share one provider's rate.

use iamready::readiness::{ArrivalCheck, Evidence, FailureKind, Spec};
use rig::bench::waiting::crowds::{self, add_gate, confirmed};
use rig::seeded::Scene;
use serde_json::{Value, json};

use super::{ZERO, assert_ends, gaps, starts, wait, warns};
use crate::support::*;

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
fn wrong_gates_do_not_starve_a_right_one_whatever_each_costs() {
    // The actions of each wrong gate and of the right one, and the seconds that the right one may take.
    for (of_wrong, of_right, most) in [(90, 12, 20.0), (12, 12, 38.0), (1, 12, 29.0), (12, 1, 20.0)]
    {
        let mut scene = crowds::scene();
        let mut specs: Vec<Spec> =
            (0..20).map(|n| gate(&mut scene, &format!("wrong{n}"), actions(of_wrong))).collect();
        specs.push(gate(&mut scene, "right", actions(of_right)));
        scene.world.put_inline_policy(ZERO, "right", "app", &allowing("s3:*", "*"));
        let report = scene.wait_all(&specs, 1).0.pop().unwrap();
        println!("{of_right} beside twenty of {of_wrong}: {:?}", report.waited);
        assert_ends(&report, Ok(Evidence::Configured), 15.0..most);
    }
}

#[test]
fn gates_that_name_the_same_documents_read_each_version_once() {
    let mut scene = crowds::scene();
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
#[ignore = "slow: runs with --full"]
fn of_more_gates_than_fit_most_that_fit_are_confirmed_and_the_rest_name_the_queue() {
    for (gates, documents) in crowds::CROWDS {
        let reports = crowds::wait(gates, documents);
        let (confirmed, fit) = (confirmed(&reports), crowds::fit(documents));
        assert!(confirmed * 100 >= fit * 85, "{confirmed} of {fit}, with {documents} documents");
        for failure in reports.into_iter().filter_map(|report| report.result.err()) {
            assert_eq!(failure.kind, FailureKind::TimedOut);
            assert!(
                failure.summary.contains("own queue for IAM")
                    && failure.detail.contains("Raise `timeout`"),
                "{failure}"
            );
        }
    }
}

#[test]
fn gates_that_fit_are_all_confirmed() {
    assert_eq!(confirmed(&crowds::wait(400, 0)), 400);
}

#[test]
#[ignore = "slow: runs with --full"]
fn a_costly_gate_that_began_first_is_not_starved_by_later_ones() {
    for (of_first, of_later, comes_at) in [(10, 0, 0), (10, 4, 0), (40, 4, 0), (10, 4, 3)] {
        let mut scene = crowds::scene();
        let mut specs = vec![add_gate(&mut scene, "first", of_first)];
        scene.world.put_inline_policy(seconds(comes_at), "first", "z", &allowing("s3:*", "*"));
        specs[0].inline_policy_names.insert("z".to_owned());
        specs.extend((0..900).map(|n| add_gate(&mut scene, &format!("app{n}"), of_later)));
        let first = scene.wait_all(&specs, 1).0.remove(0);
        assert_ends(&first, Ok(Evidence::Configured), 15.0..150.0);
    }
}

#[test]
fn gates_that_kms_cannot_serve_in_time_warn_or_name_its_queue() {
    for arrival_check in [ArrivalCheck::Auto, ArrivalCheck::Required] {
        let mut scene = crowds::scene();
        scene.world.set_kms_rate(20.0);
        let add = |n| Spec { arrival_check, ..add_gate(&mut scene, &format!("app{n}"), 0) };
        let specs: Vec<Spec> = (0..400).map(add).collect();
        let (reports, _) = scene.wait_all(&specs, 1);
        // KMS allows 20 calls a second, and a gate needs 24.
        assert!((170..=250).contains(&confirmed(&reports)), "{}", confirmed(&reports));
        for report in reports.iter().filter(|report| report.arrived_in.is_empty()) {
            match (&report.result, arrival_check) {
                (Ok(_), ArrivalCheck::Auto) => assert!(warns(report, "KMS"), "{report:#?}"),
                (Err(failure), ArrivalCheck::Required) => {
                    assert!(failure.summary.contains("own queue for KMS"), "{failure}");
                }
                _ => panic!("{report:#?}"),
            }
        }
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
    let mut scene = crowds::scene();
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
