//! A permission is verified, excused or failed by the statement that its ruling rests on.

use iamready::readiness::FailureKind::{Contradicted, Invalid, TimedOut};
use iamready::readiness::{CallError, Input};
use iamready::wording::Spelling;
use rig::seeded::Mishap;

use super::*;

const SIMULATE: &str = "SimulatePrincipalPolicy";

fn with(statements: Value) -> Scene {
    role(&trusting_service("ecs-tasks"), statements)
}

fn when(effect: &str, action: &str, condition: Value) -> Value {
    json!({"Effect": effect, "Action": action, "Resource": "*", "Condition": condition})
}

fn allow(action: &str) -> Value {
    json!({"Effect": "Allow", "Action": action, "Resource": "*"})
}

fn vpc(operator: &str) -> Value {
    json!({operator: {"aws:SourceVpc": "vpc-1"}})
}

fn tagged() -> Value {
    json!({"StringEquals": {"aws:ResourceTag/Stage": "frozen"}})
}

fn asking(action: &str, resource: &str) -> Value {
    json!({"permissions": [{"actions": [action], "resources": [resource]}]})
}

fn sending() -> Value {
    asking("sqs:SendMessage", QUEUE)
}

fn bounded(boundary: Value) -> Scene {
    let mut scene = with(allow("sqs:*"));
    let arn = scene.world.put_managed_policy(ZERO, "boundary", &policy(boundary));
    scene.world.set_boundary(ZERO, "app", Some(&arn));
    scene
}

fn kind_of(scene: Scene, inputs: Value) -> FailureKind {
    scene.wait(&spec(inputs), 1).0.result.unwrap_err().kind
}

fn denied_outside_a_vpc() -> Scene {
    with(json!([allow("sqs:*"), when("Deny", "sqs:*", vpc("StringNotEquals"))]))
}

#[test]
fn a_deny_outside_a_vpc_leaves_the_permission_unverified() {
    opens_saying(denied_outside_a_vpc(), sending());
}

#[test]
fn the_context_decides_a_deny_outside_a_vpc() {
    let from = |vpc: &str| {
        let mut inputs = sending();
        inputs["permissions"][0]["context"] = json!({"aws:sourcevpc": [vpc]});
        inputs
    };
    assert_verified(&opens(denied_outside_a_vpc(), from("vpc-1")).0, "sqs:SendMessage");
    fails(denied_outside_a_vpc(), from("vpc-2"), Contradicted);
}

#[test]
fn a_deny_on_a_tag_leaves_the_permission_unverified() {
    opens_saying(with(json!([allow("sqs:*"), when("Deny", "sqs:*", tagged())])), sending());
}

#[test]
fn a_conditional_deny_does_not_excuse_a_grant_for_another_region() {
    let elsewhere =
        when("Allow", "sqs:*", json!({"StringEquals": {"aws:RequestedRegion": "us-east-2"}}));
    fails(with(json!([elsewhere, when("Deny", "sqs:*", tagged())])), sending(), TimedOut);
}

#[test]
fn a_conditional_deny_does_not_excuse_a_boundary_that_lacks_the_action() {
    for operator in ["StringEquals", "StringNotEquals"] {
        let scene = bounded(json!([allow("s3:*"), when("Deny", "*", vpc(operator))]));
        assert_eq!(kind_of(scene, sending()), Contradicted);
    }
    fails(bounded(json!([allow("s3:*"), when("Deny", "*", tagged())])), sending(), Contradicted);
}

#[test]
fn a_deny_in_the_boundary_is_shown() {
    let deny = json!({"Effect": "Deny", "Action": "sqs:Send*", "Resource": "*"});
    fails(bounded(json!([allow("*"), deny])), sending(), Contradicted);
}

#[test]
fn a_variable_in_another_resource_does_not_excuse_a_deny() {
    let resources = [QUEUE, "arn:aws:sqs:eu-west-1:111122223333:queue-${aws:userid}"];
    let deny = json!({"Effect": "Deny", "Action": "sqs:*", "Resource": resources});
    fails(with(json!([allow("sqs:*"), deny])), sending(), Contradicted);
}

#[test]
fn a_grant_that_has_expired_fails() {
    let until =
        |day: &str| with(when("Allow", "sqs:*", json!({"DateLessThan": {"aws:CurrentTime": day}})));
    assert_verified(&opens(until("2099-01-01T00:00:00Z"), sending()).0, "sqs:SendMessage");
    fails(until("2020-01-01T00:00:00Z"), sending(), TimedOut);
}

#[test]
fn a_grant_for_another_account_fails() {
    let of = |account| {
        with(when("Allow", "sqs:*", json!({"StringEquals": {"aws:PrincipalAccount": account}})))
    };
    assert_verified(&opens(of(ACCOUNT), sending()).0, "sqs:SendMessage");
    fails(of("444455556666"), sending(), TimedOut);
}

#[test]
fn an_organisations_denial_is_not_blamed_on_the_role() {
    let mut scene = with(json!([allow("sqs:*"), when("Deny", "sqs:*", tagged())]));
    let outside = when("Deny", "sqs:*", vpc("StringNotEquals"));
    scene.world.set_organization_policy(&policy(json!([allow("*"), outside])));
    opens_saying(scene, sending());
}

fn unreadably_bounded(boundary: Value) -> Scene {
    without(bounded(boundary), &["iam:GetPolicy"])
}

#[test]
fn a_conditional_boundary_that_cannot_be_read_leaves_the_permission_unverified() {
    opens_saying(unreadably_bounded(when("Allow", "*", vpc("StringEquals"))), sending());
    // IAM lists no key beside these two decisions, unless it is asked about another action.
    for operator in ["StringNotEquals", "StringEquals"] {
        let boundary = json!([allow("*"), when("Deny", "sqs:*", vpc(operator))]);
        let (report, _) = opens(unreadably_bounded(boundary), sending());
        assert!(report.unverified().any(|text| text.contains("aws:SourceVpc")), "{report:#?}");
    }
}

#[test]
fn documents_that_cannot_be_read_and_test_no_key_leave_no_doubt() {
    let deny = json!({"Effect": "Deny", "Action": "sqs:*", "Resource": "*"});
    for boundary in [allow("s3:*"), json!([allow("*"), deny])] {
        assert_eq!(kind_of(unreadably_bounded(boundary), sending()), Contradicted);
    }
    let blind = |scene| without(scene, &["iam:GetRolePolicy", "iam:GetPolicy"]);
    assert_verified(&opens(blind(bounded(allow("*"))), sending()).0, "sqs:SendMessage");
    fails(blind(with(json!([allow("sqs:*"), deny]))), sending(), Contradicted);
}

#[test]
fn missing_keys_in_another_order_are_no_change() {
    let keys = json!({"StringEquals": {"aws:SourceVpc": "a", "aws:SourceVpce": "b", "aws:ResourceTag/Team": "c"}});
    opens_saying(with(when("Allow", "sqs:*", keys)), sending());
}

#[test]
fn an_action_that_is_granted_on_any_resource_opens_with_a_warning_on_one_that_it_does_not_take() {
    let report = opens_quietly(with(allow("*")), asking("sqs:ListQueues", "*"));
    assert_verified(&report, "sqs:ListQueues");
    let mut bounded = with(allow("*"));
    let boundary = bounded.world.put_managed_policy(ZERO, "limit", &allowing("sqs:*", "*"));
    bounded.world.set_boundary(ZERO, "app", Some(&boundary));
    assert_eq!(opens(bounded, asking("sqs:ListQueues", QUEUE)).0.warnings.len(), 1);
    opens_saying(with(allow("*")), asking("sqs:ListQueues", QUEUE));
}

#[test]
fn what_the_simulator_always_denies_is_judged_by_the_documents() {
    for (action, resource) in [
        ("logs:PutLogEvents", "arn:aws:logs:eu-west-1:111122223333:log-group:app:log-stream:web"),
        (
            "cloudformation:ExecuteChangeSet",
            "arn:aws:cloudformation:eu-west-1:111122223333:changeSet/a/1",
        ),
        ("sns:GetSubscriptionAttributes", "arn:aws:sns:eu-west-1:111122223333:news:1"),
    ] {
        let on =
            |effect, resource| json!({"Effect": effect, "Action": action, "Resource": resource});
        let inputs = || asking(action, resource);
        let report = opens_quietly(with(on("Allow", resource)), inputs());
        assert!(report.unverified().any(|text| text.contains(resource)), "{report:#?}");
        opens_quietly(without(with(on("Allow", resource)), &["iam:GetRolePolicy"]), inputs());
        assert_eq!(opens(with(allow("*")), inputs()).0.warnings.len(), 1);
        for (statements, kind) in [
            (on("Allow", QUEUE), TimedOut),
            (json!([allow("*"), on("Deny", resource)]), Contradicted),
        ] {
            assert_eq!(with(statements).wait(&spec(inputs()), 1).0.result.unwrap_err().kind, kind);
        }
    }
}

#[test]
fn a_plain_operator_on_tag_keys_neither_grants_nor_denies() {
    let testing = |operator: &str| json!({operator: {"aws:TagKeys": "team"}});
    let inputs = || json!({"permissions": [{"actions": ["sqs:TagQueue"], "context": {"aws:TagKeys": ["team"]}}]});
    let right = with(when("Allow", "sqs:*", testing("ForAnyValue:StringEquals")));
    assert_verified(&opens_quietly(right, inputs()), "sqs:TagQueue");
    let denying = with(json!([allow("*"), when("Deny", "sqs:*", testing("StringEquals"))]));
    assert!(opens(denying, inputs()).0.warnings[0].more.contains("ForAnyValue:"));
    fails(with(when("Allow", "sqs:*", testing("StringEquals"))), inputs(), TimedOut);
}

#[test]
fn a_grant_that_the_simulator_may_not_have_seen_yet_is_waited_for() {
    let scene = with(json!({"Effect": "Allow", "Action": "sqs:*", "Resource": QUEUE}));
    fails(scene, asking("sqs:ListQueues", QUEUE), TimedOut);
}

#[test]
fn a_global_service_is_asked_in_its_own_region() {
    for (action, region) in [
        ("iam:CreateRole", "us-east-1"),
        ("route53:ListHostedZones", "us-east-1"),
        ("networkmanager:ListPeerings", "us-west-2"),
        ("ecr-public:GetAuthorizationToken", "us-east-1"),
        ("support:DescribeCases", "us-east-1"),
        ("route53-recovery-control-config:ListClusters", "us-west-2"),
        ("iam:PassRole", "eu-west-1"),
    ] {
        let scene =
            with(when("Allow", "*", json!({"StringEquals": {"aws:RequestedRegion": region}})));
        assert_verified(&opens(scene, asking(action, "*")).0, action);
    }
}

#[test]
fn a_secret_as_ecs_writes_it_is_checked_as_the_secret() {
    const SECRET: &str = "arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-AbCdEf";
    const ACTION: &str = "secretsmanager:GetSecretValue";
    for selectors in ["", ":password::", ":password", "::AWSPREVIOUS:"] {
        let scene = with(json!({"Effect": "Allow", "Action": ACTION, "Resource": SECRET}));
        let (report, _) = opens(scene, asking(ACTION, &format!("{SECRET}{selectors}")));
        assert_verified(&report, &format!("on `{SECRET}`"));
    }
}

fn aws_policy(name: &str) -> Value {
    json!({"policy_arns": [format!("arn:aws:iam::aws:policy/{name}")]})
}

#[test]
fn an_aws_policy_without_its_path_is_contradicted() {
    let inputs = aws_policy("AWSLambdaBasicExecutionRole");
    let mut attached = without(with(allow("sqs:*")), &["iam:GetPolicy"]);
    attached.world.attach_policy(
        ZERO,
        "app",
        "arn:aws:iam::aws:policy/service-role/AWSLambdaBasicExecutionRole",
    );
    assert_eq!(kind_of(attached, inputs.clone()), Contradicted);
    fails(with(allow("sqs:*")), inputs, Contradicted);
}

#[test]
fn an_aws_policy_that_does_not_exist_is_contradicted() {
    assert_eq!(kind_of(with(allow("sqs:*")), aws_policy("ReadOnlyAccess")), TimedOut);
    let blind = without(with(allow("sqs:*")), &["iam:GetPolicy"]);
    assert_eq!(kind_of(blind, aws_policy("ReadOnlyAcess")), TimedOut);
    fails(with(allow("sqs:*")), aws_policy("ReadOnlyAcess"), Contradicted);
}

#[test]
fn a_missing_boundary_is_not_a_missing_role() {
    let mut scene = bounded(allow("s3:*"));
    scene.mishap = Box::new(|action, _| {
        let missing =
            CallError::Refused { status: 404, code: "NoSuchEntity".into(), message: "".into() };
        (action == "GetPolicy").then_some(Mishap::Fail(ZERO, missing))
    });
    fails(scene, sending(), TimedOut);
}

#[test]
fn what_iam_would_call_invalid_input_is_refused_in_the_plan() {
    let entries = [
        json!({"actions": ["GetObject"]}),
        json!({"actions": ["s3:GetObject"], "resources": ["reports"]}),
        json!({"actions": ["s3:GetObject"], "resources": ["arn:aws:s3"]}),
        json!({"actions": ["s3:GetObject"], "context": {"aws:SourceVpc": []}}),
        json!({"actions": ["s3:GetObject"], "context": {"aws:SourceVpc": ["a"], "aws:sourcevpc": ["b"]}}),
    ];
    let refusals = entries.map(|entry| {
        let refusal =
            spec_in(Spelling::Terraform, json!({"permissions": [entry]})).unwrap_err().remove(0);
        assert_eq!(refusal.kind, Invalid);
        refusal.detail
    });
    snapshot(&refusals.join("\n"));
}

#[test]
fn many_actions_share_a_simulation_and_a_refused_mixture_is_split() {
    let many: Vec<String> = (0..88).map(|index| format!("s3:Action{index}")).collect();
    let odd = ["s3:PutBucketReplication", "s3:PutObjectLockConfiguration"].map(String::from);
    for (actions, calls) in [(many.clone(), 1), ([&many[..], &odd].concat(), 3)] {
        let inputs = json!({"permissions": [{"actions": actions, "resources": ["arn:aws:s3:::a", "arn:aws:s3:::b"]}]});
        let (report, scene) = opens(with(allow("s3:*")), inputs);
        assert_eq!(scene.count(&[SIMULATE]), calls * scene.count(&["GetRole"]));
        assert_eq!(
            report.verified().filter(|text| text.contains("`s3:")).count(),
            2 * actions.len()
        );
    }
}

#[test]
fn each_action_of_a_shared_simulation_gets_its_own_ruling() {
    let (server, _) = with_role(&trusting_service("lambda"));
    server.world(|world, now| world.put_inline_policy(now, "app", "own", &allowing("iam:*", "*")));
    let flags = ["iam:PassRole", "sts:AssumeRole", "iam:GetRole"]
        .map(|action| format!("--permission={action}={ROLE_ARN}"));
    let output =
        sandbox(&server).iamready(&words(&format!("check app {}", flags.join(" ")))).unwrap();
    assert_fails(&output, 3, "`sts:AssumeRole` is not granted");
    assert_says(&output, "policies allow `iam:PassRole`");
    assert_says(&output, "policies allow `iam:GetRole`");
    // The first two are refused together, and the third is asked in IAM's own region.
    assert_eq!(calls(&server, SIMULATE).len(), 4);
}

#[test]
fn a_secret_document_keeps_its_keys_and_values_out_of_every_sentence() {
    let hidden = |operator: &str, key: &str| json!({operator: {key: "hidden"}});
    for statements in [
        json!([when("Allow", "sqs:*", hidden("StringEquals", "aws:ResourceTag/hidden"))]),
        json!([when("Allow", "sqs:*", hidden("StringEquals", "aws:PrincipalAccount"))]),
        json!([
            allow("sqs:*"),
            when("Deny", "sqs:*", hidden("StringNotEquals", "aws:RequestedRegion"))
        ]),
    ] {
        let mut scene = with(statements);
        scene.audience.secrets.insert(Input::PolicyDocuments);
        let report = format!("{:?}", scene.wait(&spec(sending()), 1).0);
        assert!(!report.contains("hidden") && !report.contains("aws:Princ"), "{report}");
    }
}

#[test]
fn a_gate_on_the_deployers_role_finds_that_it_cannot_pass_a_role() {
    let to_lambda = json!({"StringEquals": {"iam:PassedToService": "lambda.amazonaws.com"}});
    let mut inputs = asking("iam:PassRole", "arn:aws:iam::111122223333:role/task");
    inputs["permissions"][0]["context"] =
        json!({"iam:PassedToService": ["ecs-tasks.amazonaws.com"]});
    fails(with(when("Allow", "iam:PassRole", to_lambda)), inputs, TimedOut);
}
