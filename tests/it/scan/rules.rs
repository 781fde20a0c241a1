//! What each rule finds, and what it leaves alone.

use iamready::scan::Severity;

use super::project::*;

const BYPASSED: &str = "gate-bypassed aws_iam_role.app: aws_eks_cluster.app";
const MISSED: &str = "gate-misses-policy aws_iam_role.app: < aws_iam_role_policy.app";

fn cluster_after(other: &str) -> String {
    cluster(&format!("{ARN}\ndepends_on = [{other}]"))
}

fn sleep_after(other: &str) -> String {
    resource("time_sleep.iam", &format!("create_duration = \"9s\"\ndepends_on = [{other}]"))
}

#[test]
fn a_consumer_must_follow_every_kind_of_policy() {
    let kinds = [
        ("aws_iam_role_policy", "role = aws_iam_role.app.id"),
        ("aws_iam_role_policy_attachment", "role = aws_iam_role.app.name"),
        ("aws_iam_policy_attachment", "roles = [\"other\", aws_iam_role.app.name]"),
        (
            "aws_iam_role_policy_attachments_exclusive",
            "role_name = aws_iam_role.app.name\npolicy_arns = [var.arn]",
        ),
        ("awscc_iam_role_policy", "role_name = aws_iam_role.app.name"),
        ("awscc_iam_managed_policy", "roles = [aws_iam_role.app.name]"),
    ];
    for (kind, line) in kinds {
        let address = format!("{kind}.app");
        let policy = resource(&address, line);
        check(&[ROLE, &policy, &cluster(ARN)], &[&UNORDERED.replace("aws_iam_role_policy", kind)]);
        check(&[ROLE, &policy, &cluster_after(&address)], &[]);
    }
}

#[test]
fn a_policy_that_depends_on_the_consumer_is_never_demanded() {
    let later = resource(
        "aws_iam_role_policy.later",
        "role = aws_iam_role.app.id\npolicy = aws_eks_cluster.app.arn",
    );
    check(&[ROLE, POLICY, &later, &cluster(ARN)], &[UNORDERED]);
    check(&[ROLE, POLICY, &later, GATE, &cluster(GATED_ARN)], &[]);
    check(&[ROLE, POLICY, &later, GATE, &cluster(ARN)], &[BYPASSED]);
}

#[test]
fn a_consumer_behind_a_gate_must_still_follow_a_policy_that_comes_after_the_gate() {
    let later = resource(
        "aws_iam_role_policy.later",
        "role = aws_iam_role.app.id\npolicy = aws_eks_cluster.app.arn",
    );
    let second = resource("aws_codepipeline.app", &format!("role_arn = {GATED_ARN}"));
    let found = "unordered aws_iam_role.app: aws_codepipeline.app < aws_iam_role_policy.later";
    check(&[ROLE, POLICY, &later, GATE, &cluster(GATED_ARN), &second], &[found]);
}

#[test]
fn a_second_gate_must_follow_a_policy_that_needs_the_first_gates_consumer() {
    let later = resource(
        "aws_iam_role_policy.later",
        "role = aws_iam_role.app.id\npolicy = aws_eks_cluster.app.arn",
    );
    let first = [ROLE, POLICY, &later, GATE, &cluster(GATED_ARN)].concat();
    let second = GATE.replace("\"app\"", "\"second\"");
    check(&[&first, &second], &[&MISSED.replace("policy.app", "policy.later")]);
    check(&[&first, &second.replace(']', ", aws_iam_role_policy.later]")], &[]);
}

#[test]
fn a_function_needs_permissions_only_with_some_inputs() {
    let function = |more| resource("aws_lambda_function.app", &format!("role = {ARN}\n{more}"));
    let found = UNORDERED.replace("aws_eks_cluster", "aws_lambda_function");
    let dynamic = |over| {
        format!(
            "dynamic \"vpc_config\" {{\nfor_each = {over}\ncontent {{\nsubnet_ids = var.ids\n}}\n}}"
        )
    };
    check(&[ROLE, POLICY, &function(String::new())], &[]);
    check(&[ROLE, POLICY, &function(dynamic("[]"))], &[]);
    check(&[ROLE, POLICY, &function(dynamic("var.ids"))], &[&found]);
}

#[test]
fn what_only_stores_a_role_or_is_not_in_the_table_is_no_consumer() {
    let others = [
        ("aws_ecs_task_definition.app", "task_role_arn"),
        ("aws_ssm_parameter.app", "value"),
        ("terraform_data.app", "input"),
        ("local_file.app", "content"),
        ("github_actions_secret.app", "plaintext_value"),
        ("tfe_variable.app", "value"),
        ("kubernetes_service_account_v1.app", "metadata"),
    ];
    for (address, input) in others {
        check(&[ROLE, POLICY, GATE, &resource(address, &format!("{input} = {ARN}"))], &[]);
    }
}

#[test]
fn a_consumer_of_unknown_use_is_found_only_when_it_bypasses_a_gate() {
    let bot = resource("aws_lexv2models_bot.app", &format!("role_arn = {ARN}"));
    check(&[ROLE, POLICY, &bot], &[]);
    check(
        &[ROLE, POLICY, GATE, &bot],
        &["gate-bypassed aws_iam_role.app: aws_lexv2models_bot.app"],
    );
}

#[test]
fn another_providers_resource_needs_the_role_and_is_at_most_a_warning() {
    let foreign = resource("databricks_mws_credentials.app", &format!("role_arn = {ARN}"));
    check(&[ROLE, &foreign], &["no-wait aws_iam_role.app: databricks_mws_credentials.app"]);
    let report = Project::new(&[ROLE, POLICY, GATE, &foreign]).report();
    assert_eq!(
        summaries(&report),
        ["gate-bypassed aws_iam_role.app: databricks_mws_credentials.app"]
    );
    assert_eq!(report.findings[0].severity, Severity::Warning);
}

#[test]
fn another_providers_own_role_of_the_same_name_is_not_ours() {
    check(&[ROLE, &resource("postgresql_grant.app", "role = \"app\"")], &[]);
    check(&[ROLE, &resource("google_project_iam_member.app", "role = \"roles/app\"")], &[]);
    check(
        &[ROLE, &resource("datadog_integration_aws.app", "role_name = \"app\"")],
        &["no-wait aws_iam_role.app: datadog_integration_aws.app"],
    );
}

#[test]
fn what_a_role_depends_on_is_not_its_consumer() {
    let first =
        resource("databricks_storage_credential.app", "role_arn = \"arn:aws:iam::1:role/app\"")
            + &block("provider \"aws\"", "allowed_account_ids = [1]");
    let trust =
        "name = \"app\"\nassume_role_policy = databricks_storage_credential.app.external_id";
    check(&[&resource("aws_iam_role.app", trust), &first], &[]);
    check(&[ROLE, &first], &["no-wait aws_iam_role.app: databricks_storage_credential.app"]);
}

#[test]
fn naming_a_role_or_its_consumer_is_not_using_the_role() {
    let variables =
        format!("source_configuration {{\nruntime_environment_variables = {{ A = {ARN} }}\n}}");
    check(&[ROLE, POLICY, GATE, &resource("aws_apprunner_service.app", &variables)], &[]);
    let first = resource("aws_codepipeline.first", &format!("role_arn = {ARN}"));
    let second =
        resource("aws_codepipeline.second", "stage {\nname = aws_codepipeline.first.name\n}");
    let found = UNORDERED.replace("aws_eks_cluster.app", "aws_codepipeline.first");
    check(&[ROLE, POLICY, &first, &second], &[&found]);
}

#[test]
fn a_retry_excuses_only_the_input_that_has_it() {
    let service =
        |name| resource("aws_apprunner_service.app", &format!("{name} {{\nrole_arn = {ARN}\n}}"));
    check(&[ROLE, &service("instance_configuration")], &[]);
    check(
        &[ROLE, &service("source_configuration")],
        &["no-wait aws_iam_role.app: aws_apprunner_service.app"],
    );
}

#[test]
fn a_gate_must_precede_its_consumers_and_follow_its_policies() {
    check(&[ROLE, POLICY, GATE, &cluster(GATED_ARN)], &[]);
    check(&[ROLE, POLICY, GATE, &cluster_after("iamready_role_readiness.app")], &[]);
    check(&[ROLE, POLICY, GATE, &cluster_after("aws_iam_role_policy.app")], &[BYPASSED]);
    check(&[ROLE, POLICY, &gate_with(""), &cluster(GATED_ARN)], &[MISSED]);
}

#[test]
fn a_forgotten_policy_with_instances_is_not_offered_as_one_entry() {
    let remedy = |line: &str| {
        let policy =
            resource("aws_iam_role_policy.app", &format!("role = aws_iam_role.app.id\n{line}"));
        let found = Project::new(&[ROLE, &policy, &gate_with("")]).run(&["--json"]).json().unwrap();
        found["findings"][0]["remedy"].as_str().unwrap().to_owned()
    };
    assert!(remedy("").ends_with("[aws_iam_role_policy.app]"));
    for line in ["count = 2", "for_each = var.policies"] {
        assert!(remedy(line).starts_with("Add each instance of `aws_iam_role_policy.app`"));
    }
}

#[test]
fn a_gate_is_held_by_permissions_or_by_a_count_that_is_high_enough() {
    let second = resource("aws_iam_role_policy.second", "role = aws_iam_role.app.id");
    check(&[ROLE, POLICY, &gate_with("permissions = [{ actions = [\"s3:GetObject\"] }]")], &[]);
    check(&[ROLE, POLICY, &gate_with("permissions = []")], &[MISSED]);
    check(&[ROLE, POLICY, &gate_with("min_policies = 1")], &[]);
    check(&[ROLE, POLICY, &gate_with("min_policies = null")], &[MISSED]);
    check(&[ROLE, POLICY, &second, &gate_with("min_policies = var.n")], &[]);
    check(
        &[ROLE, POLICY, &second, &gate_with("min_policies = 1")],
        &[&format!("{MISSED} aws_iam_role_policy.second")],
    );
}

#[test]
fn a_sleep_is_a_note_after_the_policies_and_a_warning_before_them() {
    let consumer = cluster_after("time_sleep.iam, aws_iam_role_policy.app");
    let misplaced = UNORDERED.replace("unordered", "misplaced-sleep");
    check(&[ROLE, POLICY, &sleep_after("aws_iam_role.app"), &consumer], &[&misplaced]);
    check(
        &[ROLE, POLICY, &sleep_after("aws_iam_role_policy.app"), &consumer],
        &["sleep aws_iam_role.app: aws_eks_cluster.app"],
    );
    let pausing =
        resource("aws_iam_role.app", "provisioner \"local-exec\" {\ncommand = \"sleep 10\"\n}");
    check(&[&pausing, POLICY, &cluster_after("aws_iam_role_policy.app")], &[&misplaced]);
}

#[test]
fn a_sleep_that_is_there_for_something_else_is_left_alone() {
    let bucket = resource("aws_s3_bucket.app", "tags = { role = aws_iam_role.app.name }");
    let consumer = cluster_after("time_sleep.iam, aws_iam_role_policy.app");
    check(&[ROLE, POLICY, &bucket, &sleep_after("aws_s3_bucket.app"), &consumer], &[]);
}

#[test]
fn create_before_destroy_endangers_only_a_policy_that_an_edit_replaces_by_an_equal_one() {
    let lost = "policy-loss aws_iam_role.app: < aws_iam_role_policy_attachment.app";
    let data = "variable \"arns\" {}\ndata \"aws_iam_policy\" \"now\" {}\n\
        data \"aws_iam_policy\" \"late\" {\ndepends_on = [aws_iam_role.app]\n}\n";
    let after = "aws_iam_role_policy_attachment.app";
    let first = cluster(&format!(
        "{ARN}\ndepends_on = [{after}]\nlifecycle {{\ncreate_before_destroy = true\n}}"
    ));
    let cases = [
        ("count = 2\npolicy_arn = var.arns[count.index]", true),
        ("count = 2\npolicy_arn = element(var.arns, count.index)", true),
        ("policy_arn = data.aws_iam_policy.late.arn", true),
        ("policy_arn = data.aws_iam_policy.now.arn", false),
        ("count = 1\npolicy_arn = var.arns[0]", false),
        ("count = var.on ? 1 : 0\npolicy_arn = var.arns[count.index]", false),
        ("count = 2\npolicy_arn = format(\"%s-%d\", var.arns, count.index)", false),
        ("count = 2\npolicy_arn = format(\"arn:%s\", var.arns[count.index])", true),
        ("for_each = toset(var.arns)\npolicy_arn = each.value", false),
    ];
    for (lines, is_lost) in cases {
        let policy = resource(after, &format!("role = aws_iam_role.app.name\n{lines}"));
        check(&[ROLE, data, &policy, &first], &[lost][..usize::from(is_lost)]);
        check(&[ROLE, data, &policy, &cluster_after(after)], &[]);
    }
}

#[test]
fn a_gates_provider_is_reported_only_when_it_plainly_differs() {
    let assume = |name| format!("assume_role {{\nrole_arn = \"arn:aws:iam::1:role/{name}\"\n}}");
    let cases = [
        ("region = \"eu-west-1\"", "region = \"us-east-1\"", true),
        ("region = \"eu-west-1\"", "region = \"eu-west-1\"", false),
        ("region = \"eu-west-1\"", "region = var.region", false),
        ("region = \"eu-west-1\"", "", false),
        ("profile = \"a\"", "profile = \"b\"", true),
        (&assume("a"), &assume("b"), true),
        (&assume("a"), &assume("a"), false),
        (&assume("a"), "", true),
    ];
    for (aws, ours, differs) in cases {
        let providers = block("provider \"aws\"", aws) + &block("provider \"iamready\"", ours);
        let found = ["other-settings aws_iam_role.app: aws_eks_cluster.app"];
        check(
            &[&providers, ROLE, POLICY, GATE, &cluster(GATED_ARN)],
            &found[..usize::from(differs)],
        );
    }
}

#[test]
fn a_rule_reports_once_for_a_role() {
    let second = resource("aws_codepipeline.app", &format!("role_arn = {ARN}"));
    check(
        &[ROLE, POLICY, &cluster(ARN), &second],
        &[&UNORDERED.replace(" <", " aws_codepipeline.app <")],
    );
}

#[test]
fn a_comment_silences_its_rules_in_its_block_only() {
    let consumer = cluster(ARN);
    for comment in [
        "# iamready-ignore: no-wait, unordered # it retries",
        "// iamready-ignore: unordered",
        "/* iamready-ignore: unordered */",
    ] {
        check(&[ROLE, POLICY, comment, &consumer], &[]);
        check(&[ROLE, POLICY, &cluster(&format!("{ARN} {comment}"))], &[]);
        check(&[comment, "\n", ROLE, POLICY, &consumer], &[]);
        check(&[ROLE, comment, POLICY, &consumer], &[]);
        check(&[ROLE, POLICY, "locals {} ", comment, &consumer], &[UNORDERED]);
        check(&[ROLE, POLICY, &cluster(&format!("{ARN}\nname = \"{comment}\""))], &[UNORDERED]);
    }
    check(&[ROLE, POLICY, "# iamready-ignore: sleep", &consumer], &[UNORDERED]);
    for orphan in ["# resource \"a\" \"b\" {\n# }\n", "/*\nresource \"a\" \"b\" {}\n*/"] {
        check(&[ROLE, POLICY, "# iamready-ignore: unordered\n", orphan, &consumer], &[UNORDERED]);
    }
    check(&[ROLE, POLICY, "# iamready-ignore: unordered\n# It retries.\n", &consumer], &[]);
    let misspelt = Project::new(&["# iamready-ignore: unorderd\n", ROLE]).unread();
    assert!(
        misspelt[0]
            .starts_with("main.tf:1: In this `iamready-ignore` comment, `unorderd` is not a rule")
    );
}

#[test]
fn each_rules_page_has_an_example_that_it_finds_and_one_with_no_finding() {
    for rule in iamready::scan::rules::all() {
        let found = |example| Project::new(&[ROLE, POLICY, example]).report().findings;
        let names: Vec<&str> = found(rule.bad).iter().map(|it| it.rule.name).collect();
        assert_eq!(names, [rule.name]);
        assert!(found(rule.good).is_empty(), "{}", rule.name);
    }
}
