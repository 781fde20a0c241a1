//! Who may assume a role, and what its sessions may do.

use iamready_sim::{ACCESS_KEY, ACCOUNT, Lag, World};
use serde_json::json;

use crate::*;

/// The error code, if any, that a user with `policy` in `account` gets from AssumeRole.
fn refusal(trust: &str, account: &str, policy: &str, request: &AssumeRequest) -> Option<String> {
    let mut world = World::new(1, Lag::None);
    world.add_user("ci", account, "AKIACI", "made-up", policy);
    world.create_role(START, "app", trust);
    let host = world.pick_host(REGION);
    world.assume_role(START, host, "AKIACI", request).err().map(|error| error.code)
}

#[test]
fn the_caller_needs_its_own_permission_unless_named_within_its_account() {
    let other = "444455556666";
    let user = |account| json!({ "AWS": format!("arn:aws:iam::{account}:user/ci") });
    let cases = [
        (user(ACCOUNT), ACCOUNT, "s3:*", true),
        (json!({ "AWS": ACCOUNT }), ACCOUNT, "s3:*", false),
        (json!({ "AWS": format!("arn:aws:iam::{ACCOUNT}:root") }), ACCOUNT, "sts:*", true),
        (user(other), other, "s3:*", false),
        (user(other), other, "sts:*", true),
        (json!({ "AWS": ACCOUNT }), other, "*", false),
        (json!({ "Service": "lambda.amazonaws.com" }), ACCOUNT, "*", false),
    ];
    for (principal, account, action, allowed) in cases {
        let trust = trusting(principal);
        let refusal = refusal(&trust, account, &allowing(action), &assume_app());
        assert_eq!(refusal.is_none(), allowed, "{trust} {account} {action}");
    }
}

#[test]
fn conditions_denials_and_parameters_all_bind_assume_role() {
    let trust = document(json!([
        { "Effect": "Allow", "Action": "sts:AssumeRole", "Principal": { "AWS": ACCOUNT },
          "Condition": { "StringEquals": { "sts:ExternalId": "right" } } },
        { "Effect": "Deny", "Action": "sts:*", "Principal": "*",
          "Condition": { "StringNotLike": { "sts:RoleSessionName": "te*" } } },
    ]));
    let check = |expected: Option<&str>, edit: fn(&mut AssumeRequest)| {
        let mut request = AssumeRequest { external_id: Some("right".to_owned()), ..assume_app() };
        edit(&mut request);
        assert_eq!(
            refusal(&trust, ACCOUNT, &allowing("*"), &request).as_deref(),
            expected,
            "{request:?}"
        );
    };
    let (denied, invalid) = (Some("AccessDenied"), Some("ValidationError"));
    check(None, |_| {});
    check(denied, |request| request.external_id = None);
    check(denied, |request| request.session_name = "other".to_owned());
    check(denied, |request| request.role_arn = APP.replace("app", "App"));
    check(denied, |request| request.role_arn = APP.replace("app", "team/app"));
    check(denied, |request| request.tags = vec![("a".to_owned(), "b".to_owned())]);
    check(denied, |request| request.source_identity = Some("me".to_owned()));
    check(invalid, |request| request.session_name = "te st".to_owned());
    check(invalid, |request| request.duration_seconds = Some(899));
    check(invalid, |request| request.duration_seconds = Some(3601));
    check(invalid, |request| request.policy = Some(allowing(&"a".repeat(2048))));
    check(Some("MalformedPolicyDocument"), |request| request.policy = Some("{".to_owned()));
}

#[test]
fn a_session_may_do_only_what_every_kind_of_policy_allows() {
    let mut world = World::new(1, Lag::None);
    world.create_role(START, "app", &trusting_the_deployer());
    world.put_inline_policy(START, "app", "own", &allowing("s3:*"));
    let boundary = world.put_managed_policy(START, "limit", &allowing("*:Get*"));
    world.set_boundary(START, "app", Some(&boundary));
    world.set_organization_denies(&["s3:GetBucketObject*"]);
    let host = world.pick_host(REGION);
    let request = AssumeRequest { policy: Some(allowing("*Object")), ..assume_app() };
    let key = world.assume_role(START, host, ACCESS_KEY, &request).unwrap().access_key;

    assert_eq!(world.authorize(START, host, &key, "S3:getobject", "*"), Ok(()));
    for (action, blamed) in [
        ("ecs:GetObject", "no identity-based policy"),
        ("s3:PutObject", "no permissions boundary"),
        ("s3:GetBucketAcl", "no session policy"),
        ("s3:GetBucketObject", "explicit deny in a service control policy"),
    ] {
        let error = world.authorize(START, host, &key, action, "*").unwrap_err();
        assert!(error.message.contains(blamed), "{error}");
    }
    let late = world.authorize(secs(3600), host, &key, "s3:GetObject", "*");
    assert_eq!(late.unwrap_err().code, "ExpiredToken");
}

#[test]
fn root_and_federated_users_can_assume_no_role() {
    let mut world = World::new(1, Lag::None);
    world.create_role(START, "app", &trusting(json!("*")));
    let root = world.add_root_user("AKIAROOT", "made-up", &allowing("*"));
    let federated = world.add_federated_user("ann", "AKIAANN", "made-up");
    let host = world.pick_host(REGION);
    for (key, arn, reads_iam) in [("AKIAROOT", root, true), ("AKIAANN", federated, false)] {
        assert_eq!(world.caller_identity(START, host, key).unwrap().arn, arn);
        let refusal = world.assume_role(START, host, key, &assume_app()).unwrap_err();
        assert_eq!(refusal.code, "AccessDenied");
        assert_eq!(world.get_role(START, key, "app").is_ok(), reads_iam);
    }
}
