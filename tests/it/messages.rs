//! What users read when a role is wrong rather than late, and what passes with a caveat.

use std::time::Duration;

use iamready::readiness::FailureKind::{self, CannotCheck, Contradicted, TimedOut};
use iamready::readiness::{Input, Spec};
use iamready::wording::{Report, Spelling};
use iamready_sim::{ACCOUNT, DEPLOYER_ARN, Lag, World};
use rig::seeded::Scene;
use serde_json::{Value, json};

use crate::support::*;

const ZERO: Duration = Duration::ZERO;
const OBJECTS: &str = "arn:aws:s3:::reports/*";

/// Snapshots the failure under the test's name. A contradiction must not wait for the timeout.
#[track_caller]
fn check_spec(scene: Scene, spec: &Spec, kind: FailureKind) {
    let (report, _) = scene.wait(spec, 1);
    let failure = report.result.unwrap_err();
    assert_eq!(failure.kind, kind, "{failure}");
    assert!(kind != Contradicted || report.waited < seconds(25));
    let name = std::thread::current().name().unwrap().rsplit("::").next().unwrap().to_owned();
    // How long it took varies with the jitter.
    let text = failure.to_string().replace(
        &format!(" for {}", iamready::readiness::show_duration(report.waited)),
        " for TIME",
    );
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, { insta::assert_snapshot!(name, text) });
}

#[track_caller]
fn check(scene: Scene, inputs: Value, kind: FailureKind) {
    check_spec(scene, &spec(inputs), kind);
}

fn service_role() -> Scene {
    scene(0, &trusting_service("ecs-tasks"))
}

fn with_policy(document: &str) -> Scene {
    let mut scene = service_role();
    scene.world.put_inline_policy(ZERO, "app", "app", document);
    scene
}

fn as_user(mut scene: Scene, policy: &str) -> Scene {
    scene.key = "AKIALIMITED";
    scene.world.add_user("limited", ACCOUNT, scene.key, "made-up", policy);
    scene
}

fn reading() -> Value {
    json!({"permissions": [{"actions": ["s3:GetObject"], "resources": [OBJECTS]}]})
}

fn opens(scene: Scene, inputs: Value) -> Report {
    let (report, _) = scene.wait(&spec(inputs), 1);
    assert!(report.result.is_ok(), "{report:#?}");
    report
}

#[test]
fn the_role_trusts_another_service() {
    check(
        scene(0, &trusting_service("ec2")),
        json!({"trusted_services": ["lambda"]}),
        Contradicted,
    );
}

#[test]
fn the_role_trusts_a_near_miss() {
    check(
        scene(0, &trusting_service("ecs")),
        json!({"trusted_services": ["ecs-tasks"]}),
        Contradicted,
    );
}

#[test]
fn the_role_trusts_another_principal() {
    check(
        scene(0, &trusting(json!({"AWS": "444455556666"}))),
        json!({"trusted_principals": ["777788889999"]}),
        Contradicted,
    );
}

#[test]
fn the_trust_policy_denies_the_service() {
    let statement = |effect| json!({"Effect": effect, "Action": "sts:AssumeRole", "Principal": {"Service": "lambda.amazonaws.com"}});
    check(
        scene(0, &policy(json!([statement("Allow"), statement("Deny")]))),
        json!({"trusted_services": ["lambda"]}),
        Contradicted,
    );
}

#[test]
fn the_trust_policy_names_a_deleted_principal() {
    let inputs = json!({"trusted_principals": ["arn:aws:iam::111122223333:role/ci"]});
    check(scene(0, &trusting(json!({"AWS": "AROAEXAMPLEDELETED001"}))), inputs, Contradicted);
}

#[test]
fn the_trust_policy_has_the_wrong_action_for_a_provider() {
    let provider = "arn:aws:iam::111122223333:oidc-provider/token.actions.githubusercontent.com";
    check(
        scene(0, &trusting(json!({"Federated": provider}))),
        json!({"trusted_principals": [provider]}),
        Contradicted,
    );
}

#[test]
fn pod_identity_needs_tag_session() {
    check(
        scene(0, &trusting_service("pods.eks")),
        json!({"trusted_services": ["pods.eks"]}),
        Contradicted,
    );
}

#[test]
fn the_path_differs() {
    check(
        service_role(),
        json!({"role_arn": "arn:aws:iam::111122223333:role/service-role/app"}),
        Contradicted,
    );
}

#[test]
fn the_letter_case_differs() {
    check(service_role(), json!({"role_arn": "arn:aws:iam::111122223333:role/App"}), Contradicted);
}

#[test]
fn the_id_is_a_deleted_roles() {
    check(service_role(), json!({"role_unique_id": "AROAEXAMPLEDELETED001"}), TimedOut);
}

#[test]
fn the_role_never_came() {
    check(Scene::new(World::new(1, Lag::None)), json!({}), TimedOut);
}

#[track_caller]
fn never_attached(mut scene: Scene, spelling: Spelling) {
    scene.audience.spelling = spelling;
    let inputs = json!({"policy_arns": ["arn:aws:iam::111122223333:policy/logs"], "inline_policy_names": ["app"]});
    check(scene, inputs, TimedOut);
}

#[test]
fn a_policy_never_came_in_terraform() {
    never_attached(service_role(), Spelling::Terraform);
}

#[test]
fn a_policy_never_came_in_pulumi() {
    never_attached(with_policy(&allowing("s3:*", "*")), Spelling::Pulumi);
}

#[test]
fn a_policy_never_came_on_the_command_line() {
    never_attached(with_policy(&allowing("s3:*", "*")), Spelling::Cli);
}

fn older_content() -> (Scene, Spec) {
    let kept = json!({"Effect": "Allow", "Action": "logs:PutLogEvents", "Resource": "*"});
    let document =
        |action| policy(json!([kept, {"Effect": "Allow", "Action": action, "Resource": OBJECTS}]));
    (
        with_policy(&document("s3:GetObject")),
        spec(json!({"policy_documents": [document("s3:PutObject")]})),
    )
}

#[test]
fn a_policy_has_older_content() {
    let (scene, spec) = older_content();
    check_spec(scene, &spec, TimedOut);
}

#[test]
fn a_secret_policy_has_older_content() {
    let (mut scene, spec) = older_content();
    scene.audience.secrets.insert(Input::PolicyDocuments);
    check_spec(scene, &spec, TimedOut);
}

fn with_external_id(id: &str) -> String {
    policy(
        json!([{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"AWS": DEPLOYER_ARN}, "Condition": {"StringEquals": {"sts:ExternalId": id}}}]),
    )
}

#[test]
fn the_trust_policy_has_an_older_external_id() {
    check(
        scene(0, &with_external_id("old-secret")),
        json!({"trust_policy": with_external_id("new-secret")}),
        TimedOut,
    );
}

#[test]
fn the_evidence_is_out_of_reach() {
    check(service_role(), json!({"min_evidence": "assumed"}), Contradicted);
}

#[test]
fn a_permission_is_missing() {
    check(with_policy(&allowing("sqs:*", "*")), reading(), TimedOut);
}

#[test]
fn a_permission_is_granted_on_another_resource() {
    check(with_policy(&allowing("s3:Get*", "arn:aws:s3:::reports")), reading(), TimedOut);
}

fn denying() -> Scene {
    with_policy(&policy(
        json!([{"Effect": "Allow", "Action": "s3:*", "Resource": "*"}, {"Effect": "Deny", "Action": "s3:GetObject", "Resource": "*"}]),
    ))
}

#[test]
fn a_permission_is_denied_by_a_policy_that_was_not_named() {
    check(denying(), reading(), Contradicted);
}

#[test]
fn a_permission_is_denied_by_a_named_policy() {
    check(
        denying(),
        json!({"permissions": reading()["permissions"], "inline_policy_names": ["app"]}),
        Contradicted,
    );
}

#[test]
fn a_permission_is_outside_the_boundary() {
    let mut scene = with_policy(&allowing("s3:*", "*"));
    let boundary = scene.world.put_managed_policy(ZERO, "boundary", &allowing("sqs:*", "*"));
    scene.world.set_boundary(ZERO, "app", Some(&boundary));
    check(scene, reading(), Contradicted);
}

fn with_profile(role: Option<&str>) -> Scene {
    let mut scene = service_role();
    scene.world.create_role(ZERO, "other", &trusting_service("ec2"));
    scene.world.put_instance_profile(ZERO, "web", role);
    scene
}

#[test]
fn the_instance_profile_is_missing() {
    check(service_role(), json!({"instance_profile": "web"}), TimedOut);
}

#[test]
fn the_instance_profile_is_empty() {
    check(with_profile(None), json!({"instance_profile": "web"}), TimedOut);
}

#[test]
fn the_instance_profile_holds_another_role() {
    check(
        with_profile(Some("other")),
        json!({"instance_profile": "arn:aws:iam::111122223333:instance-profile/web"}),
        Contradicted,
    );
}

#[test]
fn the_caller_may_not_read_iam() {
    check(
        as_user(service_role(), &allowing("iam:GetRole", "*")),
        json!({"inline_policy_names": ["app"]}),
        CannotCheck,
    );
}

#[test]
fn the_role_is_in_another_account() {
    check(
        service_role(),
        json!({"role_arn": "arn:aws:iam::444455556666:role/app", "trusted_services": ["ecs-tasks"]}),
        CannotCheck,
    );
}

#[test]
fn the_callers_own_policy_keeps_it_out() {
    check(
        as_user(scene(0, &trusting(json!({"AWS": ACCOUNT}))), &allowing("iam:*", "*")),
        json!({}),
        TimedOut,
    );
}

#[test]
fn the_role_keeps_changing() {
    let mut scene = service_role();
    scene.world.put_inline_policy(seconds(10), "app", "late", &allowing("s3:*", "*"));
    check(scene, json!({"timeout": "20s"}), TimedOut);
}

#[test]
fn a_role_with_no_policy_passes_with_a_warning() {
    assert!(
        opens(service_role(), json!({})).warnings[0]
            .to_string()
            .starts_with("The role has no policy at all")
    );
    assert_eq!(opens(with_policy(&allowing("s3:*", "*")), json!({})).warnings, []);
}

#[test]
fn a_condition_that_cannot_be_decided_is_unverified() {
    let condition = json!({"StringEquals": {"aws:SourceAccount": ACCOUNT}});
    let trust = policy(
        json!([{"Effect": "Allow", "Action": "sts:AssumeRole", "Principal": {"Service": "states.amazonaws.com"}, "Condition": condition}]),
    );
    let report = opens(
        scene(0, &trust),
        json!({"trusted_services": ["states"], "regions": ["us-east-2"], "arrival_check": "off"}),
    );
    let unverified: Vec<String> = report.unverified().collect();
    assert!(
        unverified[0].contains("aws:SourceAccount")
            && unverified[1].contains("`regions` was not used"),
        "{unverified:?}"
    );
}

#[test]
fn a_denial_that_rests_only_on_context_or_the_organisation_passes_with_a_warning() {
    let conditional = |action| {
        policy(
            json!([{"Effect": "Allow", "Action": action, "Resource": "*", "Condition": {"StringEquals": {"aws:SourceVpc": "vpc-1"}}}]),
        )
    };
    let restricted = |mut scene: Scene| {
        scene.world.set_organization_denies(&["s3:GetObject"]);
        scene
    };
    for (scene, reason) in [
        (with_policy(&conditional("s3:*")), "aws:SourceVpc"),
        (restricted(with_policy(&allowing("s3:*", "*"))), "organisation"),
    ] {
        let report = opens(scene, reading());
        assert!(
            report.warnings[0].to_string().contains(reason)
                && report.unverified().any(|text| text.contains(reason)),
            "{report:#?}"
        );
    }
    let in_vpc = |vpc| json!({"permissions": [{"actions": ["s3:GetObject"], "context": {"aws:SourceVpc": [vpc]}}]});
    assert!(
        opens(with_policy(&conditional("s3:*")), in_vpc("vpc-1"))
            .verified()
            .any(|text| text.contains("s3:GetObject"))
    );
    // Neither excuses a role whose own policies do not grant the action.
    for (scene, inputs) in [
        (with_policy(&conditional("s3:*")), in_vpc("vpc-2")),
        (restricted(with_policy(&conditional("sqs:*"))), reading()),
    ] {
        assert_eq!(scene.wait(&spec(inputs), 1).0.result.unwrap_err().kind, TimedOut);
    }
}

#[test]
fn all_that_was_named_is_listed_as_verified() {
    let mut scene = with_profile(Some("app"));
    let document = allowing("s3:GetObject", OBJECTS);
    let arn = scene.world.put_managed_policy(ZERO, "read", &allowing("s3:ListBucket", "*"));
    scene.world.put_managed_policy(ZERO, "read", &document);
    scene.world.attach_policy(ZERO, "app", &arn);
    scene.world.put_inline_policy(ZERO, "app", "logs", &allowing("logs:*", "*"));
    let inputs = json!({
        "trusted_services": ["ecs-tasks"], "trust_policy": trusting_service("ecs-tasks"), "policy_arns": [arn], "inline_policy_names": ["logs"],
        "policy_documents": [document], "permissions": reading()["permissions"], "instance_profile": "web",
    });
    let report = opens(scene, inputs);
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(report.verified().chain(report.unverified()).collect::<Vec<_>>().join("\n"));
    });
}

/// IAM lists the missing keys of every statement, whichever action it is about.
#[test]
fn missing_context_excuses_only_a_denial_that_rests_on_it() {
    let stray = json!({"Effect": "Allow", "Action": "sqs:*", "Resource": "*", "Condition": {"StringEquals": {"aws:ResourceTag/team": "a"}}});
    let granting = |resource| {
        with_policy(&policy(
            json!([stray, {"Effect": "Allow", "Action": "s3:GetObject", "Resource": resource}]),
        ))
    };
    let bounded = |boundary: Value| {
        let mut scene = granting("*");
        let arn = scene.world.put_managed_policy(ZERO, "boundary", &policy(boundary));
        scene.world.set_boundary(ZERO, "app", Some(&arn));
        scene
    };
    let blind =
        policy(json!([{"Effect": "Allow", "NotAction": "iam:GetRolePolicy", "Resource": "*"}]));
    let cases = [
        (bounded(json!([stray])), Contradicted),
        (granting("arn:aws:s3:::home/${aws:username}/*"), TimedOut),
        (as_user(granting("arn:aws:s3:::other/*"), &blind), TimedOut),
    ];
    for (scene, kind) in cases {
        assert_eq!(
            scene.wait(&spec(reading()), 1).0.result.map_err(|failure| failure.kind),
            Err(kind)
        );
    }
    assert!(opens(granting("*"), reading()).verified().any(|text| text.contains("s3:GetObject")));
    let in_vpc = json!([{"Effect": "Allow", "Action": "*", "Resource": "*", "Condition": {"StringEquals": {"aws:SourceVpc": "vpc-1"}}}]);
    for (scene, key) in [
        (bounded(in_vpc), "aws:SourceVpc"),
        (granting("arn:aws:s3:::${aws:username}/*"), "aws:username"),
    ] {
        assert!(opens(scene, reading()).warnings[0].to_string().contains(key));
    }
}

#[test]
fn each_resource_is_simulated_in_its_own_region() {
    let elsewhere = json!({"Effect": "Deny", "Action": "*", "Resource": "*", "Condition": {"StringNotEquals": {"aws:RequestedRegion": "eu-west-1"}}});
    let scene = with_policy(&policy(
        json!([{"Effect": "Allow", "Action": "sqs:*", "Resource": "*"}, elsewhere]),
    ));
    let queues =
        ["eu-west-1", "us-east-1"].map(|region| format!("arn:aws:sqs:{region}:{ACCOUNT}:jobs"));
    let (report, _) = scene.wait(
        &spec(json!({"permissions": [{"actions": ["sqs:SendMessage"], "resources": queues}]})),
        1,
    );
    assert!(report.verified().any(|text| text.contains(&queues[0])));
    assert!(report.result.unwrap_err().detail.contains(&queues[1]));
}

#[test]
fn a_role_under_a_path_is_waited_for_though_reading_it_is_denied_until_it_exists() {
    let mut world = World::new(1, Lag::None);
    let role = world.create_role(seconds(60), "/team/app", &trusting_service("lambda"));
    let scene = as_user(Scene::new(world), &allowing("iam:*", "arn:aws:iam::*:role/team/*"));
    opens(scene, json!({"role_arn": role.arn, "trusted_services": ["lambda"]}));
}
