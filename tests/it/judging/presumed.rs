//! Where no consumer is named, each one in the trust policy is judged, and a failure is a warning.

use iamready::readiness::FailureKind::Contradicted;
use iamready::readiness::{CallError, Input};
use rig::seeded::Mishap;

use super::*;

const WEB: &str = "sts:AssumeRoleWithWebIdentity";
const CI: &str = "arn:aws:iam::111122223333:role/ci";
const SAML: &str = "arn:aws:iam::111122223333:saml-provider/corp";

fn allow(kind: &str, names: &[&str], actions: &[&str]) -> Value {
    json!({"Principal": {kind: names}, "Action": actions})
}

/// A statement for these services, with `sts:AssumeRole` and these further actions.
fn services(names: &[&str], more: &[&str]) -> Value {
    let names: Vec<String> = names.iter().map(|name| format!("{name}.amazonaws.com")).collect();
    json!({"Principal": {"Service": names}, "Action": ([&["sts:AssumeRole"], more].concat())})
}

/// Each wrong statement, the right one beside it, and the consumer that fails when it is named.
fn cases() -> Vec<(Value, Value, Option<&'static str>)> {
    let (tag, source) = ("sts:TagSession", "sts:SetSourceIdentity");
    let aws = |name| allow("AWS", &[name], &["sts:AssumeRole"]);
    let federated = |name, action| allow("Federated", &[name], &[action]);
    #[rustfmt::skip]
    let cases = vec![
        (services(&["states.us-east-1"], &[]),  services(&["states.us-east-1", "states.eu-west-1"], &[]), Some("states")),
        (services(&["dms.us-east-1"], &[]),     services(&["dms.us-east-1", "dms"], &[]),                 Some("dms")),
        (services(&["pods.eks"], &[]),          services(&["pods.eks"], &[tag]),                          Some("pods.eks")),
        (services(&["rolesanywhere"], &[tag]),  services(&["rolesanywhere"], &[tag, source]),             Some("rolesanywhere")),
        (services(&["edgelambda"], &[]),        services(&["edgelambda", "lambda"], &[]),                 Some("edgelambda")),
        (federated(SAML, WEB),                  federated(SAML, "sts:AssumeRoleWithSAML"),                Some(SAML)),
        (federated("accounts.google.com", "sts:AssumeRole"), federated("accounts.google.com", WEB),       Some("accounts.google.com")),
        (allow("AWS", &[CI], &[WEB]),           aws(CI),                                                  Some(CI)),
        (allow("Service", &["ec2.amazonaws.com"], &[WEB]), services(&["ec2"], &[]),                       Some("ec2")),
        (federated("ec2.amazonaws.com", "sts:AssumeRole"), federated("cognito-identity-us-gov.amazonaws.com", WEB), Some("ec2")),
        (aws("AROADELETEDROLE000001"),          aws(CI),                                                  Some(CI)),
        (aws("AIDADELETEDUSER000001"),          aws("arn:aws:iam::111122223333:user/ann"),                None),
        (services(&["ecs-task"], &[]),          services(&["ecs-tasks", "ecs", "ops.apigateway"], &[]),   Some("ecs-tasks")),
    ];
    cases
}

fn naming(consumer: &str) -> Value {
    let is_service = !consumer.contains(':') && !consumer.ends_with(".com");
    json!({if is_service { "trusted_services" } else { "trusted_principals" }: [consumer]})
}

#[test]
fn what_would_fail_a_named_consumer_is_a_warning_and_costs_no_time() {
    let mut warnings = Vec::new();
    for (wrong, right, consumer) in cases() {
        let as_wrong = || trusted_by(json!([wrong]));
        let (warned, _) = opens(as_wrong(), json!({}));
        let quiet = opens_quietly(trusted_by(json!([right])), json!({}));
        assert_eq!((warned.warnings.len(), warned.waited), (1, quiet.waited), "{wrong}");
        assert_eq!(warned.verified().count(), quiet.verified().count());
        assert_eq!(as_wrong().wait(&look(json!({})), 1).0.warnings, warned.warnings);
        if let Some(consumer) = consumer {
            let (report, _) = as_wrong().wait(&spec(naming(consumer)), 1);
            assert_eq!(report.result.unwrap_err().kind, Contradicted, "{wrong}");
        }
        warnings.push(warned.warnings[0].to_string());
    }
    snapshot(&warnings.join("\n\n"));
}

#[test]
fn only_the_named_consumers_are_judged_once_one_is_named() {
    for (wrong, ..) in cases() {
        opens_quietly(trusted_by(json!([wrong, services(&["glue"], &[])])), naming("glue"));
    }
    let (report, _) = opens(trusted_by(json!([services(&["ecs-task"], &[])])), naming("ecs-task"));
    assert!(report.warnings[0].more.contains("`ecs-tasks.amazonaws.com`"));
}

#[test]
fn an_account_that_is_listed_for_the_sake_of_one_role_draws_no_warning() {
    let tagging = allow("AWS", &[ACCOUNT], &["sts:TagSession"]);
    opens_quietly(
        trusted_by(json!([allow("AWS", &[CI], &["sts:AssumeRole"]), tagging])),
        json!({}),
    );
    let all_but = json!({"Effect": "Deny", "NotPrincipal": {"AWS": CI}});
    opens_quietly(trusted_by(json!([{"Principal": {"AWS": ACCOUNT}}, all_but])), json!({}));
}

#[test]
fn a_secret_trust_policy_keeps_its_consumers_out_of_the_warnings() {
    for (wrong, ..) in cases() {
        let mut scene = trusted_by(json!([wrong]));
        scene.audience.secrets.insert(Input::TrustPolicy);
        let warning = opens(scene, json!({})).0.warnings[0].to_string();
        for content in [".com", "arn:", "DELETED"] {
            assert!(!warning.contains(content), "{warning}");
        }
    }
}

const READ: &str = "GetOpenIDConnectProvider";

/// A statement for the OpenID Connect provider `host` of this account, which demands an audience.
fn for_tokens(account: &str, host: &str) -> Value {
    let audience = json!({"StringEquals": {format!("{host}:aud"): "sts.amazonaws.com"}});
    let provider = format!("arn:aws:iam::{account}:oidc-provider/{host}");
    json!({"Effect": "Allow", "Principal": {"Federated": provider}, "Action": WEB, "Condition": audience})
}

/// A role for the provider `ci.example`, which gets this client id after so many seconds.
fn for_ci(provider: Option<(u64, &str)>) -> Scene {
    let mut scene = trusted_by(json!([for_tokens(ACCOUNT, "ci.example")]));
    if let Some((at, client_id)) = provider {
        scene.world.put_oidc_provider(seconds(at), "ci.example", &[client_id]);
    }
    scene
}

fn time_with_no_provider_to_read() -> Duration {
    let (report, scene) =
        opens(trusted_by(json!([for_tokens("444455556666", "ci.example")])), json!({}));
    assert_eq!((report.warnings.len(), scene.count(&[READ])), (0, 0));
    report.waited
}

#[test]
fn an_identity_provider_that_is_missing_or_lacks_the_audience_is_warned_of() {
    let (usual, mut warnings) = (time_with_no_provider_to_read(), Vec::new());
    for provider in [None, Some((0, "another"))] {
        let (report, _) = opens(for_ci(provider), json!({}));
        assert_eq!((report.warnings.len(), report.waited), (1, usual));
        warnings.push(report.warnings[0].to_string());
    }
    // One that comes while the gate settles neither restarts that nor leaves its warning behind.
    for at in [0, 12] {
        assert_eq!(opens_quietly(for_ci(Some((at, "sts.amazonaws.com"))), json!({})).waited, usual);
    }
    snapshot(&warnings.join("\n\n"));
}

#[test]
fn a_client_id_that_is_taken_off_and_put_back_leaves_no_warning() {
    let mut scene = for_ci(Some((0, "sts.amazonaws.com")));
    scene.world.put_oidc_provider(seconds(5), "ci.example", &["another"]);
    scene.world.put_oidc_provider(seconds(45), "ci.example", &["sts.amazonaws.com"]);
    let (report, scene) = scene.wait(&spec(json!({"settle": "90s"})), 1);
    let saw_the_gap =
        |call: &rig::seeded::Call| call.action == READ && (5..45).contains(&call.began.as_secs());
    assert!(report.result.is_ok() && scene.calls.iter().any(saw_the_gap));
    assert_eq!(report.warnings, []);
}

#[test]
fn a_provider_that_cannot_be_read_never_keeps_the_gate_shut() {
    let usual = time_with_no_provider_to_read();
    let refusal = |status, code: &str| {
        let error = CallError::Refused { status, code: code.to_owned(), message: String::new() };
        Mishap::Fail(ZERO, error)
    };
    let mishaps: [(Box<dyn Fn() -> Mishap + Send>, u64); 3] = [
        (Box::new(move || refusal(503, "ServiceUnavailable")), 0),
        (Box::new(move || refusal(400, "InvalidInput")), 0),
        (Box::new(|| Mishap::Hang), 2),
    ];
    for (mishap, cost) in mishaps {
        let mut scene = for_ci(None);
        scene.mishap = Box::new(move |action, _| (action == READ).then(&mishap));
        assert!(opens_quietly(scene, json!({})).waited <= usual + seconds(cost));
    }
}

#[test]
fn the_reads_of_providers_are_bounded_and_one_denial_ends_them_for_all_gates() {
    let reads = |lacking: &str, gates: usize| {
        let mut scene = without(for_ci(None), &[lacking]);
        let gate = |gate| {
            let hosts =
                (0..10).map(|index| for_tokens(ACCOUNT, &format!("{gate}-{index}.example")));
            scene.world.create_role(ZERO, &format!("role{gate}"), &policy(hosts.collect()));
            look(json!({"role_arn": ROLE_ARN.replace("app", &format!("role{gate}"))}))
        };
        let specs: Vec<_> = (0..gates).map(gate).collect();
        let (reports, scene) = scene.wait_all(&specs, 1);
        assert!(reports.iter().all(|report| report.result.is_ok()));
        scene.count(&[READ])
    };
    assert_eq!([reads("none:None", 1), reads("iam:GetOpenIDConnectProvider", 30)], [3, 1]);
}
