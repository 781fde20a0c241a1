//! Which inputs are taken, and what is said of the rest.

use std::collections::BTreeSet;

use iamready::readiness::{FailureKind, Input, Setting};
use iamready::resource::{self, SETTINGS, validate_settings};
use iamready::wording::PERMISSION_CONTEXT;
use iamready::wording::Spelling;
use serde_json::{Value, json};

use crate::support::*;

#[track_caller]
fn check(inputs: Value, attribute: &str, reason: &str) -> FailureKind {
    let failures = spec_in(Spelling::Terraform, inputs).unwrap_err();
    assert!(
        failures.len() == 1
            && failures[0].attribute.map(|name| name.key()) == Some(attribute)
            && failures[0].detail.contains(reason),
        "{failures:#?}"
    );
    failures[0].kind
}

#[test]
fn a_malformed_input_is_refused_with_its_cause() {
    #[rustfmt::skip]
    let cases = [
        ("role_arn",            json!("app"),                                               "must look like"),
        ("role_arn",            json!("arn:aws:iam::111122223333:user/app"),                "must look like"),
        ("role_arn",            json!("arn:aws:iam::111122223333:role/app\n"),              "white space"),
        ("role_arn",            json!("arn:aws:sts::111122223333:assumed-role/app/s"),      "names a session"),
        ("role_arn",            json!("arn:gcp:iam::111122223333:role/app"),                "not a partition"),
        ("role_arn",            json!("arn:aws:iam::111122223333:role/*"),                  "its name must be"),
        ("role_unique_id",      json!("app"),                                               "AROA"),
        ("trusted_services",    json!([ROLE_ARN]),                                          "trusted_principals"),
        ("trusted_services",    json!([null]),                                              "must not be null"),
        ("trusted_services",    json!("lambda"),                                            "must be a list"),
        ("trusted_principals",  json!(["lambda.amazonaws.com"]),                            "trusted_services"),
        ("trust_policy",        json!(allowing("s3:*", "*")),                               "no Principal"),
        ("policy_documents",    json!([trusting_deployer()]),                               "has a Principal"),
        ("policy_documents",    json!(["{\"Statement\": [}"]),                              "line 1 column 16"),
        ("policy_documents",    json!([allowing("s3:*", "*").replace("Action", "Actions")]), "`Actions` is not a policy element"),
        ("inline_policy_names", json!(["app:logs"]),                                        "letters, digits"),
        ("permissions",         json!([{"actions": ["s3:Get*"]}]),                          "without wildcards"),
        ("permissions",         json!([{"actions": []}]),                                   "at least one"),
        ("permissions",         json!([{"actions": ["s3:GetObject"], "resources": ["b"]}]), "an ARN or *"),
        ("regions",             json!(["eu-west-1.example.com/"]),                          "like eu-west-1"),
        ("regions",             json!(["cn-north-1"]),                                      "partition"),
        ("external_id",         json!("two words"),                                         "The value is not"),
        ("session_name",        json!("x"),                                                 "2 to 64"),
        ("mode",                json!("iam"),                                               "auto, iam_only, sts_only"),
        ("timeout",             json!("15s"),                                               "must be above `settle` (15s)"),
        ("settle",              json!("5m"),                                                "`timeout` (5m) must be above"),
    ];
    for (attribute, value, reason) in cases {
        assert_eq!(check(json!({attribute: value}), attribute, reason), FailureKind::Invalid);
    }
}

#[test]
fn inputs_that_cannot_all_hold_are_refused_before_any_wait() {
    let exercising = |action, resource| json!({"min_evidence": "exercised", "permissions": [{"actions": [action], "resources": [resource]}]});
    for inputs in [
        json!({"min_evidence": "exercised"}),
        exercising("s3:PutObject", "arn:aws:s3:::b/k"),
        exercising("s3:GetObject", "arn:aws:s3:::bucket/*"),
    ] {
        assert_eq!(
            check(inputs, "min_evidence", "Nothing in `permissions` can be probed"),
            FailureKind::Contradicted
        );
    }
    assert_eq!(
        check(json!({"mode": "iam_only", "min_evidence": "assumed"}), "min_evidence", "forbids"),
        FailureKind::Contradicted
    );
    check(
        json!({"mode": "sts_only", "trusted_services": ["lambda"]}),
        "trusted_services",
        "Only IAM can verify it",
    );
}

#[test]
fn malformed_settings_are_refused_without_showing_secrets() {
    #[rustfmt::skip]
    let cases = [
        (json!({"access_key": "MARKER"}),                                               "Invalid `secret_key`"),
        (json!({"region": "Ireland"}),                                                  "Invalid `region`"),
        (json!({"endpoints": [{"sts": "sts.internal"}]}),                               "Invalid `endpoints[0].sts`"),
        (json!({"endpoints": [{"iam": "https://me:MARKER@iam.internal"}]}),             "Invalid `endpoints[0].iam`"),
        (json!({"https_proxy": "gopher://me:MARKER@proxy"}),                            "Invalid `https_proxy`"),
        (json!({"assume_role": [{"role_arn": ROLE_ARN}, {"role_arn": "release"}]}),     "Invalid `assume_role[1].role_arn`"),
        (json!({"assume_role": [{"role_arn": ROLE_ARN, "duration": "5m"}]}),            "Invalid `assume_role[0].duration`"),
        (json!({"assume_role": [{"role_arn": ROLE_ARN, "external_id": "MARKER !"}]}),   "Invalid `assume_role[0].external_id`"),
        (json!({"sts_region": "Ireland"}),                                              "Invalid `sts_region`"),
    ];
    for (settings, summary) in cases {
        let resource::Value::Map(values) = settings.into() else { unreachable!() };
        let failures = validate_settings(&values.into(), Spelling::Terraform);
        assert!(
            failures.len() == 1
                && failures[0].summary == summary
                && !failures[0].detail.contains("MARKER"),
            "{failures:#?}"
        );
    }
}

#[test]
fn messages_name_flags_that_exist() {
    let command = iamready::cli::command();
    let flags: Vec<String> = command
        .find_subcommand("wait")
        .unwrap()
        .get_arguments()
        .filter_map(|flag| Some(format!("--{}", flag.get_long()?)))
        .collect();
    let inputs = Input::ALL.iter().map(|input| Spelling::Cli.of(*input));
    let settings = Setting::ALL.iter().map(|setting| Spelling::Cli.of(*setting));
    let endpoints = ["sts", "iam"].map(|service| Spelling::Cli.endpoint(service));
    let named: Vec<String> =
        inputs.chain(settings).chain(endpoints).chain([PERMISSION_CONTEXT.to_owned()]).collect();
    let named =
        named.iter().map(|name| name.trim_matches('`')).filter(|name| name.starts_with("--"));
    assert_eq!(
        named.collect::<BTreeSet<_>>(),
        flags.iter().map(String::as_str).filter(|flag| *flag != "--json").collect()
    );
}

#[test]
fn every_probed_service_has_an_endpoint_setting() {
    let endpoints = SETTINGS.iter().find(|setting| setting.name == "endpoints").unwrap().fields();
    for service in iamready::readiness::probe::SERVICES {
        assert!(endpoints.iter().any(|endpoint| endpoint.name == service.name), "{}", service.name);
    }
}

#[test]
fn a_long_number_keeps_its_digits() {
    assert_eq!(
        spec(json!({"external_id": 1234567890123456789u64})).external_id.unwrap().expose(),
        "1234567890123456789"
    );
}

#[test]
fn the_defaults_that_are_told_are_those_in_force() {
    let (gate, root) = (spec(json!({})), xtask::workspace::root());
    let help = sandbox(&simulator(0)).iamready(&["wait", "--help"]).unwrap().stdout;
    let page = |path| std::fs::read_to_string(root.join(path)).unwrap();
    for (name, value) in [("settle", gate.settle), ("timeout", gate.timeout)] {
        let value = iamready::readiness::show_duration(value);
        assert!(help.contains(&format!("[default: {value}]")), "{name}");
        assert!(
            page("docs/index.md")
                .contains(&format!("`{name}` of gates that set none. Defaults to `{value}`"))
        );
        assert!(
            page("docs/resources/role_readiness.md")
                .contains(&format!("`default_{name}`, or `{value}`"))
        );
    }
}
