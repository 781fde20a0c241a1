//! The reasons for which `--fix` leaves a finding alone, or writes no gate.

use super::super::project::{ARN, GATE, POLICY, Project, ROLE, block, cluster, resource};
use super::{AWS, fix, race};

const CREATES_FIRST: &str = "aws_iam_role.app.arn\nlifecycle {\ncreate_before_destroy = true\n}";

fn call(name: &str, arguments: &str) -> String {
    block(&format!("module \"{name}\""), &format!("source = \"./{name}\"\n{arguments}"))
}

fn by_position() -> String {
    let body = "count = length(var.arns)\nrole = aws_iam_role.app.name\npolicy_arn = var.arns[count.index]";
    block("variable \"arns\"", "default = []")
        + &resource("aws_iam_role_policy_attachment.app", body)
}

#[test]
fn of_two_gates_that_make_a_cycle_together_one_leaves_its_policy_out() {
    // Each role's policy names the other role's proxy.
    let [a, b] = [("a", "b"), ("b", "a")].map(|(own, other)| {
        let policy = format!("role   = aws_iam_role.app.id\npolicy = aws_db_proxy.{other}.arn");
        let proxy = resource("aws_db_proxy.app", &format!("role_arn = {ARN}"));
        [ROLE, &resource("aws_iam_role_policy.app", &policy), &proxy].concat().replace("app", own)
    });
    Project::new(&[&a, &b])
        .fixed()
        .has("main.tf", "policies = [aws_iam_role_policy.a]")
        .has("main.tf", "\"b\" {\n  role = aws_iam_role.b\n}");
}

#[test]
fn an_edit_that_makes_a_cycle_in_another_call_of_its_module_is_refused() {
    let project = |late: &str| {
        let policy =
            resource("aws_iam_role_policy.late", "role = aws_iam_role.app.id\npolicy = var.late");
        let id = block("output \"id\"", "value = aws_eks_cluster.app.id");
        let other = block("module \"other\"", "source = \"./app\"\nlate = 1");
        let key = block("module \"key\"", "source = \"acme/key/aws\"\nuser = module.app.id");
        Project::new(&[&call("app", &format!("late = {late}")), &other, &key])
            .with("app/main.tf", &["variable \"late\" {}\n", ROLE, &cluster(ARN), &policy, &id])
    };
    project("module.app.id").refuses("cycle");
    project("module.key.arn").refuses("unread-module");
}

#[test]
fn an_edit_that_lets_a_policy_be_lost_is_refused() {
    Project::new(&[ROLE, &by_position(), &cluster(CREATES_FIRST)]).refuses("policy-loss");
}

#[test]
fn a_gate_that_does_so_only_for_other_inputs_of_its_module_gives_way_to_order() {
    Project::new(&[&call("app", "")])
        .with("app/main.tf", &[ROLE, POLICY, &by_position(), &cluster(CREATES_FIRST)])
        .ordered("policy-loss", "app/main.tf:resource \"aws_iam_role_policy_attachment\"");
}

#[test]
fn a_gate_that_would_put_off_a_data_source_gives_way_to_order() {
    let checked = "key_id = aws_eks_cluster.app.id\nlifecycle {\npostcondition {\ncondition = self.enabled\n}\n}";
    Project::new(&[&race(), &block("data \"aws_kms_key\" \"app\"", checked)])
        .ordered("deferred-data", "main.tf:data");
    Project::new(&[&call("app", ""), &call("later", "depends_on = [module.app]")])
        .with("app/main.tf", &[&race()])
        .with("later/main.tf", &["data \"aws_region\" \"this\" {}\n"])
        .ordered("deferred-data", "later/main.tf:data");
}

#[test]
fn order_is_refused_too_if_it_would_be_the_first_to_put_off_a_data_source() {
    let checked =
        "arn = var.role\nlifecycle {\npostcondition {\ncondition = self.account != \"\"\n}\n}";
    let inside = [
        "variable \"role\" {}\n",
        &block("data \"aws_arn\" \"role\"", checked),
        &cluster("\"arn:aws:iam::111122223333:role/${var.role}\""),
    ];
    let call = block("module \"app\"", "source = \"acme/app/aws\"\nrole   = \"app\"");
    Project::new(&[ROLE, POLICY, &call]).with_installed("app", &inside).refuses("deferred-data");
}

#[test]
fn a_literal_secret_is_neither_copied_nor_shown() {
    let settings = [
        "access_key = \"hunter2\"",
        "secret_key = var.a ? var.b : \"hunter2\"",
        "assume_role {\nexternal_id = \"hunter2\"\n}",
        "https_proxy = \"http://me:hunter2@127.0.0.1\"",
    ];
    for setting in settings {
        let project = Project::new(&[&block("provider \"aws\"", setting), &race()]);
        assert!(!project.run(&["--diff"]).stderr.contains("hunter2"));
        assert_eq!(
            project
                .ordered("literal-secret", "main.tf:")
                .read("main.tf")
                .matches("hunter2")
                .count(),
            1
        );
    }
}

#[test]
fn a_gate_whose_provider_is_unclear_gives_way_to_order() {
    let other = block("provider \"aws\"", "alias = \"other\"\nprofile = \"other\"");
    let elsewhere = cluster(&format!("{ARN}\nprovider = aws.other"));
    Project::new(&[AWS, &other, ROLE, POLICY, &elsewhere])
        .ordered("unclear-provider", "main.tf:resource \"aws_eks_cluster\"");

    let ours = block("provider \"iamready\"", "region = \"us-east-1\"");
    Project::new(&[AWS, &ours, &race()]).ordered("unclear-provider", "main.tf:");

    Project::new(&[&call("app", "providers = { iamready = iamready.other }")])
        .with("app/main.tf", &[&race()])
        .ordered("unclear-provider", "main.tf:module");
}

#[test]
fn a_consumer_that_no_argument_of_an_installed_module_leads_to_is_refused() {
    let call = block("module \"app\"", "source = \"acme/app/aws\"");
    let by_name = resource("aws_iam_instance_profile.app", "role = \"app\"")
        + &resource("aws_instance.app", "iam_instance_profile = aws_iam_instance_profile.app.name");
    Project::new(&[ROLE, POLICY, GATE, &call])
        .with_installed("app", &[&by_name])
        .refuses("unclear-path");
}

#[test]
fn an_installed_module_is_never_touched() {
    let call = block("module \"app\"", "source = \"acme/app/aws\"");
    Project::new(&[&call]).with_installed("app", &[&race()]).refuses("installed");
}

#[test]
fn a_module_outside_the_scanned_folder_is_refused() {
    Project::new(&[&race()])
        .with("prod/main.tf", &[&block("module \"app\"", "source = \"../\"")])
        .refuses_in("prod", "outside-folder");
}

#[test]
fn a_module_with_a_caller_that_cannot_be_parsed_is_refused() {
    Project::new(&[&call("app", ""), "resource \"broken\" {"])
        .with("app/main.tf", &[&call("inner", "")])
        .with("app/inner/main.tf", &[&race()])
        .refuses("broken-caller");
}

#[test]
fn a_file_that_is_not_plain_source_is_refused() {
    let json =
        r#"{"resource": {"aws_eks_cluster": {"app": {"role_arn": "${aws_iam_role.app.arn}"}}}}"#;
    let versions = "terraform {\n  required_providers {}\n}\n";
    let projects = [
        Project::new(&[ROLE, POLICY]).with("cluster.tf.json", &[json]),
        Project::new(&[&race()]).with("override.tf", &[&cluster(ARN)]),
        Project::new(&["# Code generated by a tool. DO NOT EDIT.\n\n", &race()]),
        Project::new(&["\n/*\n  Made by a tool.\n\n  DO NOT EDIT\n*/\n", &race()]),
        Project::new(&[ROLE, &cluster(ARN)]).with("more.tofu", &[POLICY]),
        Project::new(&[&race()])
            .with("versions.tf", &[versions])
            .with("versions.tofu", &[versions]),
    ];
    projects.iter().for_each(|project| project.refuses("uneditable-file"));
}

#[test]
fn a_requirement_that_cannot_be_added_means_order_alone() {
    let json = r#"{"terraform": {"required_providers": {"aws": {"source": "hashicorp/aws"}}}}"#;
    Project::new(&[&race()])
        .with("versions.tf.json", &[json])
        .ordered("uneditable-file", "versions.tf.json:");
    Project::new(&[&race()])
        .with("versions.tofu", &["terraform {\n  required_providers {}\n}\n"])
        .ordered("uneditable-file", "versions.tofu:required_providers");
}

#[test]
fn a_module_that_only_opentofu_reads_is_like_any_other() {
    Project::new(&[]).with("app/main.tofu", &[&race()]).fixed();
}

#[test]
fn a_refusal_does_not_stop_another_role_in_its_file_from_being_fixed() {
    let other = race().replace("app", "other");
    let project = Project::new(&[&other, ROLE, &by_position(), &cluster(CREATES_FIRST)]);
    let result = fix(&project.path(""));
    assert_eq!(result["mended"][0]["role"], "aws_iam_role.other");
    assert_eq!(result["refused"][0]["role"], "aws_iam_role.app");
    // Its place is a line of the file as it now is.
    let line = result["refused"][0]["refusal"]["line"].as_u64().unwrap() as usize;
    let text = project.read("main.tf");
    assert_eq!(
        text.lines().nth(line - 1),
        Some("resource \"aws_iam_role_policy_attachment\" \"app\" {")
    );
}

#[test]
fn an_action_gets_no_depends_on() {
    let trigger = "lifecycle {\naction_trigger {\nactions = [action.aws_lambda_invoke.app]\n}\n}";
    let action = "config {\nfunction_name = aws_lambda_function.app.function_name\n}";
    let parts = [
        resource("aws_lambda_function.app", &format!("role = {ARN}")),
        block("action \"aws_lambda_invoke\" \"app\"", action),
        resource("terraform_data.app", trigger),
    ];
    for gates in ["--gates=always", "--gates=never"] {
        let project = Project::new(&[ROLE, POLICY, &parts.concat()]);
        project.run(&["--fix", gates]).ok().unwrap();
        let source = std::fs::read_to_string(project.path("main.tf")).unwrap();
        assert!(source.contains(&parts[1]), "{source}");
    }
}
