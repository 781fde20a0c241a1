//! Following a role through expressions, other resources and modules.

use iamready::scan::Severity;

use super::project::*;

const OTHER: &str = r#"
resource "aws_iam_role" "other" {}
variable "on" {}
locals {
  roles = { app = aws_iam_role.app, other = aws_iam_role.other }
  arns  = [aws_iam_role.other.arn, aws_iam_role.app.arn]
}
"#;

const SERVICE: &str = r#"
variable "arn" {}
variable "create" { default = true }
resource "aws_eks_cluster" "app" {
  count    = var.create ? 1 : 0
  role_arn = var.arn
}
"#;

#[test]
fn a_role_is_followed_through_expressions() {
    let holding = [
        "\"${aws_iam_role.app.arn}\"",
        "trimspace(\" ${aws_iam_role.app.arn}\\n\")",
        "chomp(var.on ? \"${aws_iam_role.app.arn}\\r\\n\" : \"\")",
        "\"arn:aws:iam::111122223333:role/${trimspace(var.on ? var.on : \"${aws_iam_role.app.name}\\n\")}\"",
        "local.roles.app.arn",
        "local.roles[var.on].arn",
        "local.arns[1]",
        "var.on ? aws_iam_role.app.arn : null",
        "try(local.roles.none.arn, aws_iam_role.app.arn)",
        "coalesce(var.on, aws_iam_role.app.arn)",
        "lookup(local.roles, \"app\", null).arn",
        "lookup(local.roles, \"none\", aws_iam_role.app).arn",
        "element(concat(aws_iam_role.app.*.arn, [\"\"]), 0)",
        "one(aws_iam_role.app[*].arn)",
        "merge(local.roles, var.on).app.arn",
        "{ for name, role in local.roles : name => role.arn }[\"app\"]",
        "flatten([[for role in values(local.roles) : [role.arn]]])[0]",
        "format(\"%s\", aws_iam_role.app.arn)",
        "\"%{ if var.on }${aws_iam_role.app.arn}%{ endif }\"",
        "\"arn:aws:iam::${var.on}:role/${aws_iam_role.app.name}\"",
        "\"arn:aws:iam::${var.on}:role/app\"",
    ];
    for expression in holding {
        println!("{expression}");
        check(&[ROLE, POLICY, OTHER, &cluster(expression)], &[UNORDERED]);
    }
}

#[test]
fn a_role_that_is_only_mentioned_is_not_held() {
    let mentioning = [
        "local.roles.other.arn",
        "local.arns[0]",
        "aws_iam_role.app.arn == \"\" ? null : var.on",
        "false ? aws_iam_role.app.arn : var.on",
        "try(aws_iam_role.other.arn, aws_iam_role.app.arn)",
        "coalesce(aws_iam_role.other.arn, aws_iam_role.app.arn)",
        "[var.on, aws_iam_role.app][0]",
        "aws_iam_role.app.tags.other",
        "[for name, role in local.roles : role.arn if name != \"app\"][0]",
    ];
    for expression in mentioning {
        println!("{expression}");
        check(&[ROLE, POLICY, OTHER, &cluster(expression)], &[]);
    }
}

#[test]
fn a_role_is_followed_through_what_stores_it() {
    let profile = resource("aws_iam_instance_profile.app", "role = aws_iam_role.app.name");
    let template = resource(
        "aws_launch_template.app",
        "iam_instance_profile {\narn = aws_iam_instance_profile.app.arn\n}",
    );
    let definition = resource("aws_ecs_task_definition.app", &format!("task_role_arn = {ARN}"));
    let function = resource("aws_lambda_function.app", &format!("role = {ARN}"));
    let echo = resource("terraform_data.app", &format!("input = {{ arn = {ARN} }}"));
    let lookups = "data \"aws_iam_role\" \"app\" {\nname = aws_iam_role.app.name\n}\n\
        data \"aws_ecs_task_definition\" \"app\" {\ntask_definition = aws_ecs_task_definition.app.family\n}\n";
    let consumers = [
        ("aws_instance.app", "iam_instance_profile = aws_iam_instance_profile.app.name"),
        ("aws_autoscaling_group.app", "launch_template {\nid = aws_launch_template.app.id\n}"),
        ("aws_ecs_service.app", "task_definition = \"${aws_ecs_task_definition.app.family}:1\""),
        ("aws_ecs_service.app", "task_definition = data.aws_ecs_task_definition.app.arn"),
        ("aws_lambda_invocation.app", "function_name = aws_lambda_function.app.function_name"),
        ("aws_eks_cluster.app", "role_arn = terraform_data.app.output.arn"),
        ("aws_eks_cluster.app", "role_arn = data.aws_iam_role.app.arn"),
    ];
    for (address, line) in consumers {
        let parts = [
            ROLE,
            POLICY,
            &profile,
            &template,
            &definition,
            &function,
            &echo,
            lookups,
            &resource(address, line),
        ];
        let found = summaries(&Project::new(&parts).report());
        assert_eq!(
            found.first(),
            Some(&UNORDERED.replace("aws_eks_cluster.app", address)),
            "{line}"
        );
    }
}

#[test]
fn a_policy_may_name_its_role_by_the_same_text_or_variable() {
    let context = r#"
variable "name" {}
resource "random_pet" "it" {}
locals {
  name  = lower(var.name)
  other = upper(var.name)
  names = jsondecode(var.name)
  given = coalesce(var.name, "${md5(var.name)}-task")
}
"#;
    let names = [
        "\"app\"",
        "var.name",
        "\"${var.name}-task\"",
        "local.name",
        "local.names.task",
        "local.given",
        "\"${random_pet.it.id}-task\"",
    ];
    for name in names {
        let role = resource("aws_iam_role.app", &format!("name = {name}"));
        let policy = resource("aws_iam_role_policy.app", &format!("role = {name}"));
        check(&[context, &role, &policy, &cluster(ARN)], &[UNORDERED]);
        for other in ["local.other", "local.names.other", "random_pet.it.id"] {
            let policy = resource("aws_iam_role_policy.app", &format!("role = {other}"));
            check(&[context, &role, &policy, &cluster(ARN)], &[]);
        }
    }
}

#[test]
fn an_instance_may_name_its_profile_by_text() {
    let profile =
        resource("aws_iam_instance_profile.app", "name = \"web\"\nrole = aws_iam_role.app.name");
    let instance =
        |name| resource("aws_instance.app", &format!("iam_instance_profile = \"{name}\""));
    let found = UNORDERED.replace("aws_eks_cluster", "aws_instance");
    check(&[&instance("web"), ROLE, POLICY, &profile], &[&found]);
    check(&[ROLE, POLICY, &profile, &instance("web")], &[&found]);
    check(&[ROLE, POLICY, &profile, &instance("app")], &[]);
}

#[test]
fn a_gate_on_a_module_is_on_the_role_in_its_arn_only() {
    let outputs = block("output \"arn\"", &format!("value = {ARN}"))
        + &block("output \"other\"", "value = aws_iam_role.other.arn");
    let gate =
        call("iam", "./iam", "") + &resource("iamready_role_readiness.app", "role = module.iam");
    let with =
        |role| Project::new(&[&gate, &cluster(role)]).with("iam/main.tf", &[ROLE, OTHER, &outputs]);
    with("module.iam.other").finds(&[]);
    with("module.iam.arn")
        .finds(&["gate-bypassed module.iam.aws_iam_role.app: aws_eks_cluster.app"]);
}

#[test]
fn a_gate_on_a_role_made_elsewhere_can_be_bypassed() {
    let variables = "variable \"arn\" {}\nvariable \"other\" {}";
    let gate = resource("iamready_role_readiness.app", "role_arn = var.arn");
    check(
        &[variables, &gate, &cluster("var.arn")],
        &["gate-bypassed iamready_role_readiness.app: aws_eks_cluster.app"],
    );
    check(&[variables, &gate, &cluster("var.other")], &[]);
    check(&[variables, &gate, &cluster(GATED_ARN)], &[]);
}

#[test]
fn instances_of_one_role_block_are_told_apart_by_literal_keys() {
    for over in ["toset([\"a\", \"b\"])", "var.names"] {
        let role = resource("aws_iam_role.app", &format!("for_each = {over}"));
        let policy = resource("aws_iam_role_policy.app", "role = aws_iam_role.app[\"a\"].id");
        check(&[&role, &policy, &cluster("aws_iam_role.app[\"a\"].arn")], &[UNORDERED]);
        check(&[&role, &policy, &cluster("aws_iam_role.app[\"b\"].arn")], &[]);
        check(
            &[&role, &policy, &cluster("each.value.arn\nfor_each = aws_iam_role.app")],
            &[UNORDERED],
        );
    }
}

#[test]
fn only_a_block_that_is_certainly_empty_is_no_finding() {
    let context = "variable \"on\" { default = false }\nlocals { none = [] }\n";
    let lines = [
        ("count = 0", true),
        ("for_each = {}", true),
        ("count = length(local.none) > 0 && var.on ? 1 : 0", true),
        ("for_each = toset([for name in local.none : name])", true),
        ("lifecycle { enabled = length(local.none) > 0 }", true),
        ("lifecycle { enabled = var.on }", false),
        // The user may set a root module's variable.
        ("count = var.on ? 1 : 0", false),
    ];
    for (line, is_empty) in lines {
        let expected = &[UNORDERED][..usize::from(!is_empty)];
        check(&[context, ROLE, POLICY, &cluster(&format!("{ARN}\n{line}"))], expected);
        let policy = POLICY.replace("  role", &format!("  {line}\n  role"));
        check(&[context, ROLE, &policy, &cluster(ARN)], expected);
    }
}

#[test]
fn blocks_that_never_exist_together_are_not_paired() {
    let context = "variable \"a\" {}\nvariable \"b\" {}\nlocals { both = var.a && var.b }\n";
    let cases = [
        ("count = var.a ? 1 : 0", "count = var.a ? 0 : 1", false),
        ("count = local.both ? 1 : 0", "for_each = !var.b ? var.a : {}", false),
        ("count = var.a == null ? 1 : 0", "count = null != var.a ? 1 : 0", false),
        ("count = var.a.is == \"x\" ? 1 : 0", "count = var.a.is == \"y\" ? 1 : 0", false),
        ("count = var.a || var.b ? 0 : 1", "lifecycle { enabled = var.b }", false),
        ("count = var.a ? 1 : 0", "count = var.a ? 1 : 0", true),
        ("count = var.a ? 1 : 0", "count = var.b ? 0 : 1", true),
        ("count = var.a ? 1 : 2", "count = var.a ? 0 : 1", true),
        ("count = var.a != \"x\" ? 1 : 0", "count = var.a == \"y\" ? 1 : 0", true),
        ("count = local.both ? 0 : 1", "count = var.a ? 1 : 0", true),
    ];
    for (of_policy, of_consumer, is_found) in cases {
        println!("{of_policy}, {of_consumer}");
        let policy = POLICY.replace("  role", &format!("  {of_policy}\n  role"));
        let consumer = cluster(&format!("{ARN}\n{of_consumer}"));
        check(&[context, ROLE, &policy, &consumer], &[UNORDERED][..usize::from(is_found)]);
        let call = call("service", "./service", &format!("arn = {ARN}\n{of_consumer}"));
        let project = Project::new(&[context, ROLE, &policy, &call]);
        let findings = project.with("service/main.tf", &[SERVICE]).report().findings;
        assert_eq!(findings.len(), usize::from(is_found));
    }
}

#[test]
fn the_keys_of_a_set_of_roles_are_those_roles() {
    let roles = resource("aws_iam_role.app", "for_each = var.names");
    let each = "for_each = toset([for role in aws_iam_role.app : role.name])\nrole = each.key";
    let policy = resource("aws_iam_role_policy.app", each);
    check(&[&roles, &policy, &cluster("aws_iam_role.app[\"a\"].arn")], &[UNORDERED]);
}

#[test]
fn an_unread_module_between_a_role_and_its_consumer_may_be_the_wait() {
    let proxy =
        resource("aws_db_proxy.app", &format!("role_arn = {ARN}\ndepends_on = [module.it]"));
    check(&[ROLE, &call("it", "acme/wait/aws", &format!("arn = {ARN}")), &proxy], &[]);
    check(
        &[ROLE, &call("it", "acme/vpc/aws", ""), &proxy],
        &["no-wait aws_iam_role.app: aws_db_proxy.app"],
    );
}

#[test]
fn a_module_is_judged_with_what_its_caller_gives() {
    let found = UNORDERED.replace("aws_eks", "module.service.aws_eks");
    let cases = [
        ("", true),
        ("create = false", false),
        ("count = 0", false),
        ("for_each = var.names", true),
        ("depends_on = [aws_iam_role_policy.app]", false),
    ];
    for (line, is_found) in cases {
        let call = call("service", "./service", &format!("arn = {ARN}\n{line}"));
        let project = Project::new(&[ROLE, POLICY, &call]).with("service/main.tf", &[SERVICE]);
        project.finds(&[found.as_str()][..usize::from(is_found)]);
    }
}

#[test]
fn an_optional_attribute_has_its_default() {
    let module = |default| {
        let kind = format!("type = object({{ on = optional(bool, {default}) }})");
        block("variable \"it\"", &kind)
            + &cluster(&format!("{ARN}\ncount = try(var.it.on, {}) ? 1 : 0", default != "true"))
    };
    for (default, count) in [("true", 1), ("false", 0)] {
        let project = Project::new(&[&call("app", "./app", "it = {}")]);
        let project = project.with("app/main.tf", &[ROLE, POLICY, &module(default)]);
        assert_eq!(project.report().findings.len(), count);
    }
}

#[test]
fn an_output_carries_its_role_and_its_own_order() {
    let root = call("iam", "./iam", "") + &cluster("module.iam.arn");
    let with = |line: &str| {
        let output = block("output \"arn\"", &format!("value = {ARN}\n{line}"));
        Project::new(&[&root]).with("iam/main.tf", &[ROLE, POLICY, &output])
    };
    with("").finds(&[&UNORDERED.replace("aws_iam", "module.iam.aws_iam")]);
    with("depends_on = [aws_iam_role_policy.app]").finds(&[]);
}

#[test]
fn a_module_called_twice_is_judged_twice_and_reported_once() {
    let module = [ROLE, POLICY, &SERVICE.replace("var.arn", ARN)].concat();
    let calls =
        [call("a", "./app", "create = false"), call("b", "./app", ""), call("c", "./app", "")];
    let project = Project::new(&[&calls.concat()]).with("app/main.tf", &[&module]);
    project.finds(&[&UNORDERED.replace("aws_", "module.b.aws_")]);
    assert_eq!(project.report().roles, 3);
}

#[test]
fn a_finding_in_an_installed_module_is_a_note_at_the_call_unless_a_gate_is_involved() {
    let output = block("output \"role\"", "value = aws_iam_role.app");
    let gate = resource("iamready_role_readiness.app", "role = module.app.role\nmin_policies = 1");
    for (root, severity) in [("", Severity::Note), (gate.as_str(), Severity::Error)] {
        let project = Project::new(&[&call("app", "acme/app/aws", ""), root]);
        let project = project.with_installed("app", &[ROLE, POLICY, &cluster(ARN), &output]);
        let [finding] = &project.report().findings[..] else { panic!() };
        let place = finding.place.as_ref().unwrap();
        assert_eq!((finding.severity, place.line()), (severity, Some(2)));
        assert!(!place.file().contains(".terraform"));
    }
}

#[test]
fn installed_modules_are_found_under_tf_data_dir() {
    let list = r#"{"Modules": [{"Key": "app", "Dir": ".data/modules/app"}]}"#;
    let project = Project::new(&[&call("app", "acme/app/aws", "")])
        .with(".data/modules/app/main.tf", &[ROLE])
        .with(".data/modules/modules.json", &[list]);
    let output = rig::engine::Output::of(project.command(&[]).env("TF_DATA_DIR", ".data")).unwrap();
    assert_eq!(output.stdout, "1 role, 0 findings, 0 unread.\n");
}

#[test]
fn an_unread_module_makes_no_finding_and_no_cycle_and_is_listed() {
    let between = call(
        "other",
        "acme/other/aws",
        "a = aws_iam_role_policy.app.id\nb = aws_eks_cluster.app.id",
    );
    let project = Project::new(&[
        ROLE,
        POLICY,
        &between,
        &cluster(&format!("{ARN}\nname = module.other.name")),
    ]);
    project.finds(&[]);
    assert!(
        project.unread()[0]
            .starts_with("main.tf:9: `module.other` was not read: it is not installed.")
    );
    let untraced =
        Project::new(&[&call("iam", "acme/iam/aws", ""), &cluster("module.iam.arn")]).unread();
    assert_eq!(
        untraced[1],
        "main.tf:8: The role of `aws_eks_cluster.app` cannot be traced past `module.iam`."
    );
}

#[test]
fn a_sentence_shortens_a_deep_address_and_json_keeps_it_whole() {
    let next = call("m", "./m", "");
    let nested =
        (0..8).fold(Project::new(&[]), |it, n| it.with(&("m/".repeat(n) + "main.tf"), &[&next]));
    let project = nested.with(&("m/".repeat(8) + "main.tf"), &[ROLE, POLICY, &cluster(ARN)]);
    let found = &project.run(&["--json"]).json().unwrap()["findings"][0];
    assert_eq!(found["role"], "module.m.".repeat(8) + "aws_iam_role.app");
    let start = format!("`…{}aws_eks_cluster.app` can start", "module.m.".repeat(6));
    assert!(found["message"].as_str().unwrap().starts_with(&start), "{found}");
}
