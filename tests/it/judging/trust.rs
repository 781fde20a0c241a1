//! A trust policy is judged as the named consumer meets it.

use iamready::readiness::FailureKind::{Contradicted, TimedOut};
use iamready::readiness::Input;
use iamready::wording::Spelling;

use super::*;

const HOST: &str = "token.actions.githubusercontent.com";
const GITHUB: &str = "arn:aws:iam::111122223333:oidc-provider/token.actions.githubusercontent.com";
const VENDOR: &str = "444455556666";
const MAIN: &str = "repo:acme/shop:ref:refs/heads/main";

/// A role for the branches of one repository. With no client ids, the provider does not exist.
fn for_github(operator: &str, client_ids: &[&str]) -> Scene {
    let mut condition = json!({"StringEquals": {format!("{HOST}:aud"): "sts.amazonaws.com"}});
    condition[operator][format!("{HOST}:sub")] = "repo:acme/shop:ref:*".into();
    let mut scene = trusted_by(json!([{
        "Principal": {"Federated": GITHUB}, "Action": "sts:AssumeRoleWithWebIdentity", "Condition": condition,
    }]));
    if !client_ids.is_empty() {
        scene.world.put_oidc_provider(ZERO, HOST, client_ids);
    }
    scene
}

fn github() -> Scene {
    for_github("StringLike", &["sts.amazonaws.com"])
}

fn workflow(context: Value) -> Value {
    json!({"trusted_principals": [GITHUB], "trust_context": context})
}

fn service(name: &str, condition: Value) -> Scene {
    trusted_by(
        json!([{"Principal": {"Service": format!("{name}.amazonaws.com")}, "Condition": condition}]),
    )
}

#[test]
fn claims_that_meet_the_conditions_verify_the_provider() {
    for key in ["sub".to_owned(), format!("{HOST}:sub")] {
        let (report, _) = opens(github(), workflow(json!({key: [MAIN]})));
        assert_verified(&report, &format!("The trust policy admits `{GITHUB}`."));
        assert_verified(&report, "exists");
    }
}

#[test]
fn a_claim_that_was_not_given_is_named() {
    opens_saying(github(), json!({"trusted_principals": [GITHUB]}));
}

#[test]
fn a_claim_that_the_pattern_does_not_cover_is_contradicted() {
    fails(github(), workflow(json!({"sub": ["repo:acme/shop:environment:prod"]})), Contradicted);
}

#[test]
fn several_values_of_a_claim_decide_a_condition_when_they_agree() {
    let (report, _) = opens(github(), workflow(json!({"sub": [MAIN, "repo:acme/shop:ref:x"]})));
    assert_verified(&report, &format!("The trust policy admits `{GITHUB}`."));
    let (report, _) = opens(github(), workflow(json!({"sub": [MAIN, "other"]})));
    assert!(report.unverified().any(|text| text.contains(":sub")), "{report:#?}");
    let (report, _) = github().wait(&spec(workflow(json!({"sub": ["one", "other"]}))), 1);
    assert_eq!(report.result.unwrap_err().kind, Contradicted);
}

#[test]
fn an_identity_provider_that_does_not_exist_is_waited_for() {
    let mut late = for_github("StringLike", &[]);
    late.world.put_oidc_provider(seconds(60), HOST, &["sts.amazonaws.com"]);
    let (report, _) = late.wait(&spec(workflow(json!({}))), 1);
    assert!(report.result.is_ok() && report.waited > seconds(60));
    fails(for_github("StringLike", &[]), workflow(json!({})), TimedOut);
}

#[test]
fn an_identity_provider_that_cannot_be_read_is_unverified() {
    let scene = without(for_github("StringLike", &[]), &["iam:GetOpenIDConnectProvider"]);
    opens_saying(scene, workflow(json!({"sub": [MAIN], "aud": ["sts.amazonaws.com"]})));
}

#[test]
fn client_ids_that_lack_the_demanded_audience_are_contradicted() {
    opens(for_github("StringLike", &["other", "sts.amazonaws.com"]), workflow(json!({})));
    fails(
        for_github("StringLike", &["https://github.com/acme"]),
        workflow(json!({})),
        Contradicted,
    );
}

#[test]
fn client_ids_that_lack_the_given_audience_are_contradicted() {
    let inputs = workflow(json!({"aud": ["sts.amazonaws.com"]}));
    fails(for_github("StringLike", &["https://github.com/acme"]), inputs, Contradicted);
}

#[test]
fn an_asterisk_under_string_equals_is_warned_of() {
    opens_saying(for_github("StringEquals", &["sts.amazonaws.com"]), workflow(json!({})));
}

#[test]
fn another_source_account_is_warned_of_unless_it_is_given() {
    let from = |account| service("events", json!({"StringEquals": {"aws:SourceAccount": account}}));
    let mut inputs = json!({"trusted_services": ["events"]});
    assert!(opens(from(ACCOUNT), inputs.clone()).0.warnings.is_empty());
    opens_saying(from(VENDOR), inputs.clone());
    inputs["trust_context"] = json!({"aws:SourceAccount": [VENDOR]});
    let (report, _) = opens(from(VENDOR), inputs);
    assert!(report.warnings.is_empty());
    assert_verified(&report, "admits `events.amazonaws.com`.");
}

fn asking_for_id(account: &str, id: &str) -> Value {
    json!({"Principal": {"AWS": account}, "Condition": {"StringEquals": {"sts:ExternalId": id}}})
}

#[test]
fn a_vendors_older_external_id_is_contradicted_and_not_shown() {
    let inputs = json!({"trusted_principals": [VENDOR], "external_id": "new-password"});
    let (report, _) =
        opens(trusted_by(json!([asking_for_id(VENDOR, "new-password")])), inputs.clone());
    assert_verified(&report, "admits `444455556666`.");
    assert!(report.unverified().all(|text| !text.contains("external_id")));
    let (text, _) =
        fails(trusted_by(json!([asking_for_id(VENDOR, "old-password")])), inputs, Contradicted);
    assert!(!text.contains("password"));
}

#[test]
fn a_vendors_external_id_is_checked_beside_a_trial_that_needs_none() {
    let deployer = json!({"Principal": {"AWS": iamready_sim::DEPLOYER_ARN}});
    let scene = || trusted_by(json!([asking_for_id(VENDOR, "old-password"), deployer]));
    let inputs = json!({"trusted_principals": [VENDOR], "external_id": "new-password"});
    assert_eq!(scene().wait(&spec(inputs), 1).0.result.unwrap_err().kind, Contradicted);
    let report = format!("{:?}", opens(scene(), json!({"trusted_principals": [VENDOR]})).0);
    assert!(report.contains("An external id belongs in `external_id`"), "{report}");
}

#[test]
fn an_external_id_that_is_someone_elses_is_not_held_against_a_vendor() {
    for other in [iamready_sim::DEPLOYER_ARN, ACCOUNT, "777788889999"] {
        let scene =
            trusted_by(json!([asking_for_id(VENDOR, "theirs"), asking_for_id(other, "ours")]));
        let named = if other.starts_with('7') { vec![VENDOR, other] } else { vec![VENDOR] };
        let (report, _) = opens(scene, json!({"trusted_principals": named, "external_id": "ours"}));
        assert!(report.unverified().any(|text| text.contains("sts:ExternalId")), "{report:#?}");
    }
}

#[test]
fn a_service_trusted_in_another_region_is_contradicted() {
    let scene = || service("states.us-east-1", json!({}));
    for inputs in [
        json!({"trusted_services": ["states"], "regions": ["us-east-1"]}),
        json!({"trusted_services": ["states.us-east-1.amazonaws.com"]}),
    ] {
        assert_verified(&opens(scene(), inputs).0, "The trust policy admits");
    }
    let (report, _) = opens(
        scene(),
        json!({"trusted_services": ["states"], "regions": ["eu-west-1", "us-east-1"]}),
    );
    assert!(report.unverified().any(|text| text.contains("from `us-east-1` only")));
    fails(scene(), json!({"trusted_services": ["states"]}), Contradicted);
}

#[test]
fn a_region_that_the_policy_does_not_spell_is_never_verified() {
    let naming = |name: &str| json!({"trusted_services": [format!("{name}.eu-west-1")]});
    for name in ["dms", "states"] {
        let report = opens_quietly(service(&format!("{name}.eu-west-1"), json!({})), naming(name));
        assert_verified(&report, "The trust policy admits");
    }
    let report = opens_quietly(service("states", json!({})), naming("states"));
    assert!(report.unverified().any(|text| text.contains("only that service without a region")));
    assert!(report.verified().all(|text| !text.contains("admits")));
    fails(service("dms", json!({})), naming("dms"), Contradicted);
}

#[test]
fn a_services_other_external_id_is_contradicted() {
    let scene = || service("firehose", json!({"StringEquals": {"sts:ExternalId": "password"}}));
    let giving = |id| json!({"trusted_services": ["firehose"], "external_id": id});
    assert_verified(
        &opens_quietly(scene(), giving("password")),
        "admits `firehose.amazonaws.com`.",
    );
    opens_quietly(scene(), json!({}));
    assert_eq!(opens(scene(), json!({"external_id": "another"})).0.warnings.len(), 1);
    fails(scene(), giving("another"), Contradicted);
}

#[test]
fn a_service_under_federated_is_told_where_it_belongs() {
    let scene = trusted_by(json!([{"Principal": {"Federated": "ec2.amazonaws.com"}}]));
    fails(scene, json!({"trusted_services": ["ec2"]}), Contradicted);
}

#[test]
fn a_plain_operator_never_admits_by_tag_keys_and_leaves_other_sets_in_doubt() {
    let testing = |operator: &str, key: &str| service("ec2", json!({operator: {key: "team"}}));
    let giving = |key: &str| json!({"trusted_services": ["ec2"], "trust_context": {key: ["team"]}});
    let (tags, other) = ("aws:TagKeys", "sts:TransitiveTagKeys");
    let report = opens_quietly(testing("ForAnyValue:StringEquals", tags), giving(tags));
    assert_verified(&report, "admits `ec2.amazonaws.com`.");
    let report = opens_quietly(testing("StringEquals", other), giving(other));
    assert!(report.unverified().any(|text| text.contains(other)), "{report:#?}");
    fails(testing("StringEquals", tags), giving(tags), Contradicted);
}

#[test]
fn a_trust_policy_that_cannot_be_parsed_fails_nothing_and_is_not_tried() {
    let scene =
        || trusted_by(json!([{"Principal": {"Service": "ec2.amazonaws.com"}, "Note": "web"}]));
    assert_eq!(opens(scene(), json!({})).1.count(&["AssumeRole"]), 0);
    opens_saying(scene(), json!({"trusted_services": ["ec2"]}));
    let for_the_caller = trusted_by(json!([{"Principal": {"AWS": ACCOUNT}, "Note": "web"}]));
    opens(for_the_caller, json!({"min_evidence": "assumed"}));
}

#[test]
fn a_resources_document_that_cannot_be_parsed_is_unverified_and_not_refused() {
    let whole = |trust: &str, own: &str| {
        let role = json!({"arn": ROLE_ARN, "assume_role_policy": trust});
        json!({"role_arn": null, "role": role, "policies": [{"name": "own", "policy": own}]})
    };
    let (trust, own) = (trusting_service("ec2"), allowing("sqs:*", "*"));
    opens_quietly(service("ec2", json!({})), whole(&trust, &own));
    let [odd_trust, odd_own] = [&trust, &own].map(|text| text.replace("Allow", "allow"));
    opens_saying(service("ec2", json!({})), whole(&odd_trust, &odd_own));
    assert!(spec_in(Spelling::Terraform, whole("{}", &own)).is_err());
}

#[test]
fn roles_anywhere_needs_two_more_actions() {
    let inputs = json!({"trusted_services": ["rolesanywhere"]});
    let actions = ["sts:AssumeRole", "sts:TagSession", "sts:SetSourceIdentity"];
    opens(
        trusted_by(
            json!([{"Principal": {"Service": "rolesanywhere.amazonaws.com"}, "Action": actions}]),
        ),
        inputs.clone(),
    );
    fails(service("rolesanywhere", json!({})), inputs, Contradicted);
}

#[test]
fn an_action_of_trust_actions_must_be_allowed() {
    let inputs = json!({"trusted_principals": [VENDOR], "trust_actions": ["sts:TagSession"]});
    opens(trusted_by(json!([{"Principal": {"AWS": VENDOR}, "Action": "sts:*"}])), inputs.clone());
    fails(trusted_by(json!([{"Principal": {"AWS": VENDOR}}])), inputs, Contradicted);
}

#[test]
fn a_claim_with_no_identity_provider_is_listed_as_unused() {
    opens_saying(
        service("lambda", json!({})),
        json!({"trusted_services": ["lambda"], "trust_context": {"sub": [MAIN]}}),
    );
}

#[test]
fn a_secret_trust_policy_keeps_its_conditions_out_of_every_sentence() {
    let source = json!({"StringEquals": {"aws:SourceAccount": VENDOR}});
    for (mut scene, inputs) in [
        (github(), workflow(json!({"sub": ["other"]}))),
        (for_github("StringEquals", &["other"]), workflow(json!({}))),
        (service("events", source), json!({"trusted_services": ["events"]})),
        (service("states.us-east-1", json!({})), json!({"trusted_services": ["states"]})),
    ] {
        scene.audience.secrets.insert(Input::TrustPolicy);
        let report = format!("{:?}", scene.wait(&spec(inputs), 1).0);
        for content in ["acme", ":sub", "sts.amazonaws.com", VENDOR, "states.us-east-1"] {
            assert!(!report.contains(content), "{content} in {report}");
        }
    }
}

#[test]
fn only_a_witness_is_spared_the_warning_about_no_policy() {
    for (id, warnings) in [("vendor-password".to_owned(), 1), ("0f".repeat(32), 0)] {
        let mut statement = asking_for_id(ACCOUNT, &id);
        (statement["Effect"], statement["Action"]) = ("Allow".into(), "sts:AssumeRole".into());
        let trust = policy(statement);
        let inputs = json!({"external_id": id, "min_evidence": "assumed", "trust_policy": trust});
        assert_eq!(opens(scene(0, &trust), inputs).0.warnings.len(), warnings);
    }
}

#[test]
fn a_service_linked_role_that_was_never_created_is_named_as_one() {
    let arn =
        "arn:aws:iam::111122223333:role/aws-service-role/ecs.amazonaws.com/AWSServiceRoleForECS";
    fails(service("ecs", json!({})), json!({"role_arn": arn}), TimedOut);
}
