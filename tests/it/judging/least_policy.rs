//! The least policy in the guide covers every read, and the one that 0.1.0 gave still opens a gate.

use super::*;
use crate::packaging::pages::least_policy;

const PROVIDER: &str = "arn:aws:iam::111122223333:oidc-provider/issuer.example";

fn as_released() -> String {
    let on = |resources: &[&str], actions: &str| {
        let resources: Vec<_> =
            resources.iter().map(|rest| format!("arn:aws:iam::{rest}")).collect();
        json!({"Effect": "Allow", "Action": words(actions), "Resource": resources})
    };
    let of_roles = "iam:GetRole iam:ListAttachedRolePolicies iam:ListRolePolicies iam:GetRolePolicy \
        iam:SimulatePrincipalPolicy sts:AssumeRole";
    policy(json!([
        on(&["111122223333:role/app*"], of_roles),
        on(&["111122223333:policy/app*", "aws:policy/*"], "iam:GetPolicy iam:GetPolicyVersion"),
        on(&["111122223333:instance-profile/app*"], "iam:GetInstanceProfile"),
    ]))
}

/// Opens a gate that makes every optional read, and gives the calls that were refused.
fn refused_under(least: &str) -> Vec<&'static str> {
    let from_ci = json!({"ArnLike": {"aws:PrincipalArn": "arn:aws:iam::*:role/pipelines/*"}});
    let scene = trusted_by(json!([
        {"Principal": {"Federated": PROVIDER}, "Action": "sts:AssumeRoleWithWebIdentity"},
        {"Principal": {"AWS": ACCOUNT}, "Condition": from_ci},
    ]));
    let mut scene = from_role(scene, "/pipelines/deployer", false, None);
    scene.world.put_inline_policy(ZERO, "deployer", "own", least);
    scene.world.put_oidc_provider(ZERO, "issuer.example", &["sts.amazonaws.com"]);
    let boundary = scene.world.put_managed_policy(ZERO, "boundary", &allowing("sqs:*", "*"));
    scene.world.set_boundary(ZERO, "app", Some(&boundary));
    let permissions = json!([{"actions": ["sqs:SendMessage"], "resources": [QUEUE]}]);
    let inputs = json!({"trusted_principals": [PROVIDER], "permissions": permissions, "min_evidence": "assumed"});
    let (report, scene) = opens(scene, inputs);
    assert_verified(&report, "sqs:SendMessage");
    let refused = scene
        .calls
        .iter()
        .filter(|call| matches!(call.ended, Some((_, rig::seeded::Seen::Refused(_)))));
    let refused: std::collections::BTreeSet<_> = refused.map(|call| call.action).collect();
    refused.into_iter().collect()
}

#[test]
fn nothing_is_refused_under_the_least_policy() {
    assert_eq!(refused_under(&least_policy().to_string()), [""; 0]);
}

#[test]
fn a_gate_opens_under_the_released_least_policy_without_the_optional_reads() {
    assert_eq!(refused_under(&as_released()), ["GetOpenIDConnectProvider", "GetPolicy", "GetRole"]);
}
