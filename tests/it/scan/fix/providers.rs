//! Where the provider's requirement and its settings go.

use xtask::names::TERRAFORM_SOURCE;

use super::super::project::{ARN, POLICY, Project, ROLE, block, call, cluster};
use super::{AWS, race};
use crate::support::assert_fails;

const REQUIRED: &str = "    iamready = {\n      source = ";

fn with_settings(settings: &str) -> Project {
    Project::new(&[&block("provider \"aws\"", settings), &race()])
}

fn requiring(arguments: &str) -> String {
    block("terraform", block("required_providers", &format!("iamready = {{ {arguments} }}")).trim())
}

#[test]
fn every_setting_that_is_honoured_is_copied() {
    let settings = "sts_region            = \"us-east-1\"\nforbidden_account_ids = [\"444455556666\"]\n\n\
                    assume_role {\n  role_arn    = var.role\n  policy_arns = var.limits\n}\n\n\
                    endpoints {\n  s3api = var.url\n}";
    with_settings(settings)
        .fixed()
        .has("main.tf", &block("provider \"iamready\"", settings).replace("  \n", "\n"));
}

#[test]
fn a_setting_that_is_unsupported_means_order_alone_unless_it_is_off() {
    let cases = [
        ("insecure = true", "insecure"),
        ("of_a_later_version = 1", "of_a_later_version"),
        ("endpoints {\n  sso = var.url\n}", "sso"),
        (
            "dynamic \"assume_role\" {\n  content {\n    duration_seconds = 900\n  }\n}",
            "duration_seconds",
        ),
    ];
    for (settings, line) in cases {
        with_settings(settings).ordered("unclear-provider", &format!("main.tf:{line}"));
    }
    with_settings("insecure = false").fixed();
}

#[test]
fn the_source_and_version_are_those_that_the_folder_uses() {
    let private = "source = \"tools.example.com/iamready/iamready\", version = \"~> 0.3\"";
    let project = || Project::new(&[&race()]).with("other/main.tf", &[&requiring(private)]);
    let written = "source  = \"tools.example.com/iamready/iamready\"\n      version = \"~> 0.3\"\n";
    project().fixed().has("main.tf", written);
    project()
        .fixed_with(&["--gates", "always", "--provider-source", "acme/iamready"])
        .has("main.tf", "      source = \"acme/iamready\"\n    }");
    assert_fails(&project().run(&["--fix", "--provider-source", "a/b\"c"]), 2, "an address is");
}

#[test]
fn a_caller_with_another_source_would_not_configure_the_gate() {
    let call = block("module \"app\"", "source = \"./app\"");
    Project::new(&[AWS, &requiring("source = \"acme/iamready\""), &call])
        .with("app/main.tf", &[&race()])
        .ordered_with(
            &["--provider-source", "other/iamready"],
            "unclear-provider",
            "main.tf:iamready",
        );
}

#[test]
fn an_alias_that_role_and_consumer_share_is_passed_to_their_module() {
    let aliased = race().replace(" {\n", " {\n  provider = aws.own\n\n");
    let east = block("provider \"aws\"", "alias  = \"east\"\nregion = \"us-east-1\"");
    let call = block("module \"app\"", "source    = \"./app\"\nproviders = { aws.own = aws.east }");
    let source = format!("source = \"{TERRAFORM_SOURCE}\"");
    let entries = [
        (String::new(), "configuration_aliases = [iamready.own]\n"),
        (requiring(&source), ", configuration_aliases = [iamready.own] }"),
        (
            requiring(&format!("{source}, configuration_aliases = [iamready.a]")),
            "[iamready.a, iamready.own]",
        ),
    ];
    for (entry, expected) in entries {
        Project::new(&[&east, &call])
            .with("app/main.tf", &[&entry, &aliased])
            .fixed_with(&[])
            .has("main.tf", "{ aws.own = aws.east, iamready.own = iamready.east }")
            .has("app/main.tf", "provider = iamready.own")
            .has("app/main.tf", expected);
    }
    Project::new(&[&aliased]).ordered("unclear-provider", "main.tf:resource \"aws_iam_role\"");
}

#[test]
fn a_call_that_switches_the_role_off_is_given_the_provider_too() {
    let east = block("provider \"aws\"", "alias  = \"east\"\nregion = \"us-east-1\"");
    let on = block("module \"on\"", "source = \"./app\"\nroles  = 1");
    let off = block(
        "module \"off\"",
        "source    = \"./app\"\nroles     = 0\nproviders = { aws = aws.east }",
    );
    let role = ROLE.replace("name = \"app\"", "count = var.roles");
    let users = [POLICY, &cluster(ARN)].concat().replace("role.app.", "role.app[0].");
    Project::new(&[AWS, &east, &on, &off])
        .with("app/main.tf", &["variable \"roles\" {}\n", &role, &users])
        .fixed_with(&[])
        .has("main.tf", "{ aws = aws.east, iamready = iamready.east }");
}

#[test]
fn a_provider_with_nothing_to_copy_gets_no_block() {
    let aws = block("provider \"aws\"", "max_retries = 3");
    let project = Project::new(&[&aws, &race()]).fixed();
    assert!(!project.has("main.tf", REQUIRED).read("main.tf").contains("provider \"iamready\""));
}

#[test]
fn a_provider_that_is_there_already_is_kept() {
    let ours =
        block("provider \"iamready\"", "region         = var.region\ndefault_settle = \"30s\"");
    let project = Project::new(&[AWS, &ours, &race()]).fixed();
    assert_eq!(project.read("main.tf").matches("provider \"iamready\"").count(), 1);
}

#[test]
fn one_that_lacks_a_setting_means_order_alone() {
    let ours = block("provider \"iamready\"", "region = var.region");
    let project = with_settings("profile = \"deploy\"").with("gates.tf", &[&ours]);
    project.ordered("unclear-provider", "gates.tf:provider");
}

#[test]
fn the_requirement_goes_beside_the_required_version_and_never_in_an_override_file() {
    let backend = "terraform {\n  backend \"local\" {}\n}\n";
    let project = Project::new(&[&race()]).with("backend_override.tf", &[backend]).fixed();
    assert_eq!(project.has("main.tf", REQUIRED).read("backend_override.tf"), backend);

    Project::new(&[&race()])
        .with("backend.tf", &[backend])
        .with("versions.tf", &["terraform {\n  required_version = \">= 1.5\"\n}\n"])
        .fixed()
        .has("versions.tf", REQUIRED);
}

#[test]
fn a_module_that_is_passed_the_provider_requires_it_even_if_it_only_hands_it_down() {
    let east = block("provider \"aws\"", "alias  = \"east\"\nregion = \"us-east-1\"");
    let call = block("module \"outer\"", "source    = \"./outer\"\nproviders = { aws = aws.east }");
    Project::new(&[&east, &call])
        .with("outer/main.tf", &[&block("module \"inner\"", "source = \"./inner\"")])
        .with("outer/inner/main.tf", &[&race()])
        .fixed()
        .has("main.tf", "{ aws = aws.east, iamready = iamready.east }")
        .has("outer/main.tf", REQUIRED)
        .has("outer/inner/main.tf", REQUIRED);
}

#[test]
#[cfg(unix)]
fn a_linked_file_gains_the_requirement_but_not_the_settings() {
    let shared = format!("terraform {{\n  required_providers {{}}\n}}\n\n{AWS}");
    let project =
        Project::new(&[&race(), "\nlocals {\n  a = 1\n}\n"]).with("shared/common.tf", &[&shared]);
    std::os::unix::fs::symlink("shared/common.tf", project.path("common.tf")).unwrap();
    let project = project.fixed();
    project.has("shared/common.tf", REQUIRED).has("main.tf", "}\n\nprovider \"iamready\" {");
    assert!(project.read("main.tf").ends_with("\nlocals {\n  a = 1\n}\n"));
}

#[test]
#[cfg(unix)]
fn a_linked_file_gains_no_alias_that_another_modules_caller_would_have_to_pass() {
    let versions = "terraform {\n  required_providers {\n    aws = { configuration_aliases = [aws.to] }\n  }\n}\n";
    let passing = |name: &str| call(name, &format!("./{name}"), "providers = { aws.to = aws.to }");
    let race = race().replace("\" {\n", "\" {\n  provider = aws.to\n\n");
    let aws = block("provider \"aws\"", "alias  = \"to\"\nregion = \"eu-west-1\"");
    let project = Project::new(&[&aws, &passing("a"), &passing("b")])
        .with("a/main.tf", &[&race])
        .with("a/versions.tf", &[versions])
        .with("b/main.tf", &[]);
    std::os::unix::fs::symlink("../a/versions.tf", project.path("b/versions.tf")).unwrap();
    assert_eq!(
        project.ordered("uneditable-file", "a/versions.tf:").read("b/versions.tf"),
        versions
    );
}
