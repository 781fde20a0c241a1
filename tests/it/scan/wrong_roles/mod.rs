//! A role that is wrong rather than late: its trust, and the permissions that its consumer needs.

mod documents;
mod hidden;
mod needs;
mod pulumi;

use super::project::*;

const VPC: &str = "vpc_config {\nsubnet_ids = [\"subnet-1\"]\n}";

/// The rules about wrong roles that have a finding.
#[track_caller]
fn wrong(project: &Project) -> Vec<&'static str> {
    let report = project.report();
    assert!(!report.has_errors(), "{:#?}", report.notices);
    report.findings.iter().filter(|it| it.is_wrong_role).map(|it| it.rule.name).collect()
}

/// A function on `ROLE`, with more lines.
fn function(more: &str) -> String {
    resource("aws_lambda_function.app", &format!("role = {ARN}\n{more}"))
}

fn role_trusting(document: &str) -> String {
    resource("aws_iam_role.app", &format!("assume_role_policy = {document}"))
}

fn inline(document: &str) -> String {
    resource("aws_iam_role_policy.app", &format!("role = aws_iam_role.app.id\npolicy = {document}"))
}

fn attachment(arn: &str) -> String {
    resource(
        "aws_iam_role_policy_attachment.app",
        &format!("role = aws_iam_role.app.name\npolicy_arn = {arn}"),
    )
}

/// A document of one statement, with these further elements.
fn allowing(elements: &str) -> String {
    format!("jsonencode({{ Statement = [{{ Effect = \"Allow\", {elements} }}] }})")
}

fn trusting(service: &str) -> String {
    allowing(&format!("Action = \"sts:AssumeRole\", Principal = {{ Service = \"{service}\" }}"))
}

#[test]
fn a_role_that_only_denies_is_a_placeholder_and_no_mistake() {
    let denial = trusting("ecs-tasks.amazonaws.com").replace("Allow", "Deny");
    let definition = resource("aws_ecs_task_definition.app", &format!("task_role_arn = {ARN}"));
    let found = |trust: &str| wrong(&Project::new(&[&role_trusting(trust), &definition]));
    assert_eq!(found(&trusting("ec2.amazonaws.com")), ["wrong-trust"]);
    assert!(found(&denial).is_empty());
}

#[test]
fn fix_says_that_no_wait_will_help_and_edits_no_policy() {
    let policy = inline(&allowing("Action = \"s3:*\""));
    let project = Project::new(&[ROLE, &policy, &function(VPC)]);
    let output = project.run(&["--fix", "--fail-on=warning"]);
    let said = "Left 1 finding for which no wait will help, as `--fix` never edits a policy: missing-permission";
    crate::support::assert_fails(&output, 1, said);
    assert!(std::fs::read_to_string(project.path("main.tf")).unwrap().contains(&policy));
}

#[test]
fn a_consumer_that_a_function_switches_off_is_not_judged() {
    let conditions = [
        "lower(var.kind) == \"lambda\"",
        "upper(var.kind) == \"LAMBDA\"",
        "startswith(var.kind, \"lam\")",
        "endswith(var.kind, \"bda\")",
        "strcontains(var.kind, \"amb\")",
        "anytrue([false, var.kind == \"lambda\"])",
        "alltrue([var.other, var.kind == \"lambda\"])",
    ];
    let role = role_trusting(&trusting("glue.amazonaws.com"));
    for condition in conditions {
        let function = function(&format!("count = {condition} ? 1 : 0"));
        let found = |kind: &str| {
            let project = Project::new(&[&call("it", "./it", &format!("kind = \"{kind}\""))]);
            wrong(&project.with("it/main.tf", &["variable \"kind\" {}\n", &role, &function]))
        };
        assert_eq!([found("glue"), found("lambda")], [vec![], vec!["wrong-trust"]], "{condition}");
    }
}

#[test]
fn a_consumer_under_a_test_of_constants_that_cannot_be_worked_out_is_not_judged() {
    let conditions = [
        "can(regex(\"^lam\", var.kind))",
        "length(local.matches) > 0",
        "!(substr(var.kind, 0, 3) != \"lam\") && var.other",
    ];
    let variables = "variable \"kind\" {}\nvariable \"other\" {}\nvariable \"role\" {}\n";
    let locals = "locals {\nmatches = regexall(\"^lam\", var.kind)\n}\n";
    let role = role_trusting(&trusting("glue.amazonaws.com"));
    let inner = resource("aws_lambda_function.app", "role = var.role");
    for condition in conditions {
        let count = format!("count = {condition} ? 1 : 0");
        for consumer in [function(&count), call("in", "./in", &format!("{count}\nrole = {ARN}"))] {
            let found = |kind: &str| {
                let arguments = format!("kind = {kind}\nother = var.other");
                let project = Project::new(&[variables, &call("it", "./it", &arguments)])
                    .with("it/main.tf", &[variables, locals, &role, &consumer])
                    .with("it/in/main.tf", &[variables, &inner]);
                wrong(&project)
            };
            // Whoever sets the root's variable can bring the consumer about.
            let expected = [vec![], vec!["wrong-trust"]];
            assert_eq!([found("\"glue\""), found("var.kind")], expected, "{consumer}");
        }
    }
}

#[test]
fn a_choice_between_roles_is_not_judged_however_the_other_is_written() {
    let found = |other: &str| {
        let pick = format!("role = {{ glue = {ARN}, other = {other} }}[var.kind]");
        wrong(&Project::new(&[
            "variable \"kind\" {}\ndata \"aws_iam_role\" \"other\" {}\n",
            &role_trusting(&trusting("glue.amazonaws.com")),
            &resource("aws_lambda_function.app", &pick),
        ]))
    };
    assert_eq!(found("null"), ["wrong-trust"]);
    for other in [
        "data.aws_iam_role.other.arn",
        "\"arn:aws:iam::111122223333:role/other\"",
        "\"arn:aws:iam::${var.kind}:role/other\"",
    ] {
        assert_eq!(found(other), [""; 0], "{other}");
    }
}
