//! Adopting `scan` in CI: several folders, a baseline, annotations, and ignores that have gone stale.

use serde_json::{Value, json};

use super::project::*;
use crate::support::{assert_fails, assert_says, words};

fn racing() -> String {
    [ROLE, POLICY, &cluster(ARN)].concat()
}

/// A Pulumi stack with one finding.
fn export(stack: &str) -> String {
    let urn = |name: &str| format!("urn:pulumi:{stack}::shop::{name}::app");
    let states = json!([
        {"urn": urn("aws:iam/role:Role"), "type": "aws:iam/role:Role", "custom": true},
        {"urn": urn("aws:rds/proxy:Proxy"), "type": "aws:rds/proxy:Proxy", "custom": true,
         "sourcePosition": "project:///index.ts#3", "propertyDependencies": {"roleArn": [urn("aws:iam/role:Role")]}},
    ]);
    json!({"version": 3, "deployment": {"resources": states}}).to_string()
}

fn roots(project: &Project, line: &str) -> Vec<String> {
    let report = project.run(&words(&format!("--json {line}"))).json().unwrap();
    let calls = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|it| it["calls"].as_array().unwrap());
    calls.map(|call| call["root"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn several_folders_give_one_report_and_excluded_ones_are_read_only_for_their_callers() {
    let project = Project::new(&[])
        .with("a/main.tf", &[&racing()])
        .with("a/examples/main.tf", &[&racing()])
        .with("b/main.tf", &[&call("it", "../vendor/it", "")])
        .with("vendor/it/main.tf", &[&racing()])
        .with("vendor/other/main.tf", &[&racing()]);
    assert_eq!(roots(&project, "a b a/examples ./a"), ["a/examples", "a", "b"]);
    assert_eq!(roots(&project, "--exclude examples --exclude vendor/"), ["a", "b"]);
    assert_eq!(roots(&project, "a --exclude a/ex*"), ["a"]);
    assert_eq!(roots(&project, "a --exclude /examples"), ["a"]);
    for pattern in ["a/examples/**", "**/examples/**", "a/examples/*"] {
        assert_eq!(roots(&project, &format!("a --exclude {pattern}")), ["a"], "{pattern}");
    }
    let absolute = project.path("a").canonicalize().unwrap().display().to_string();
    assert_eq!(roots(&project, &format!("{absolute} --exclude a/examples")), [absolute]);
    assert_eq!(roots(&project, "a a/examples --exclude examples"), ["a/examples", "a"]);
    assert_eq!(roots(&project, "b vendor"), ["b", "vendor/other"]);
    assert_fails(&project.run(&["a", "b/main.tf"]), 2, "only folders are scanned together");
    assert_fails(&project.run(&["a", "missing"]), 2, "missing: It cannot be scanned");
    assert_fails(&project.run(&["--exclude", "a/{b"]), 2, "a/{b");
    assert_fails(&project.run(&["--fix", "a", "b"]), 2, "take one folder");
}

#[test]
fn a_baseline_hides_what_it_has_wherever_that_moves_and_nothing_else() {
    let module = call("vpc", "acme/vpc/aws", "");
    let project = Project::new(&[]).with("infra/main.tf", &[&racing(), &module]);
    let saved =
        project.run(&words("infra --write-baseline b.json --fail-on warning")).ok().unwrap();
    assert_eq!(saved.stdout, "Saved 2 findings in `b.json`.\n");
    let text = r#"[
  {"root":"infra","role":"aws_iam_role.app","rule":"unordered","consumer":"aws_eks_cluster.app"},
  {"root":"infra","role":"module.vpc","rule":"not-installed"}
]
"#;
    assert_eq!(std::fs::read_to_string(project.path("b.json")).unwrap(), text);

    let check = words("--baseline b.json --fail-on warning");
    let project = project
        .with("b.json", &["\u{feff}", &text.replace('\n', "\r\n")])
        .with("infra/main.tf", &[&module])
        .with("infra/moved.tf", &["\n\n", &racing()]);
    assert_says(&project.run(&check).ok().unwrap(), "The baseline hides 2 findings.");
    let mut inside = project.command(&words("--baseline ../b.json --fail-on warning"));
    rig::engine::Output::of(inside.current_dir(project.path("infra"))).unwrap().ok().unwrap();

    let project = project
        .with("infra/main.tf", &[&resource("aws_codepipeline.new", &format!("role_arn = {ARN}"))]);
    let output = project.run(&check);
    assert_fails(&output, 1, "`aws_codepipeline.new` can start");
    assert_says(&output, "This scan did not find 1 of its entries");
    assert!(!output.stdout.contains("aws_eks_cluster"));
}

#[test]
fn a_baseline_is_not_replaced_after_an_error_and_a_broken_one_is_named() {
    let project = Project::new(&["{"]).with("b.json", &["[\n<<<<<<< ours\n]"]);
    assert_fails(&project.run(&["--write-baseline=b.json"]), 2, "cannot be parsed");
    assert_fails(
        &project.run(&["--baseline=b.json"]),
        2,
        "b.json: This baseline cannot be used: line 2",
    );
    let project = project.with("b.json", &[r#"[{"root":"a","role":"b","rule":"c"},]"#]);
    assert_fails(&project.run(&["--baseline=b.json"]), 2, "trailing comma");
    assert_fails(
        &project.run(&["--baseline=none.json"]),
        2,
        "none.json: This baseline cannot be used: it does not exist. Make it with",
    );
}

#[test]
fn a_module_that_is_not_installed_counts_as_a_warning() {
    for source in ["acme/vpc/aws", "./not-checked-out"] {
        let project = Project::new(&[&call("vpc", source, "")]);
        assert_eq!(project.run(&[]).code, Some(0));
        let output = project.run(&["--fail-on=warning", "--format=sarif"]);
        assert_eq!(output.code, Some(1));
        assert!(output.stderr.starts_with("warning: main.tf:2: `module.vpc` was not read"));
    }
}

#[test]
#[cfg(unix)]
fn a_baseline_serves_through_a_link() {
    let project = Project::new(&[&racing()]).with("ci/notes.txt", &[]);
    project.run(&["--write-baseline=b.json"]).ok().unwrap();
    std::os::unix::fs::symlink("../b.json", project.path("ci/b.json")).unwrap();
    project.run(&["--baseline=ci/b.json", "--fail-on=warning"]).ok().unwrap();
}

#[test]
fn a_saved_race_stays_hidden_when_it_is_ordered_and_is_not_called_gone_after_an_error() {
    let service = |more: &str| {
        let source = format!("source_configuration {{\naccess_role_arn = {ARN}\n}}\n{more}");
        [ROLE, POLICY, &resource("aws_apprunner_service.app", &source)].concat()
    };
    let project = Project::new(&[&service("")]);
    project.run(&["--write-baseline=b.json"]).ok().unwrap();
    let project = project.with("main.tf", &[&service("depends_on = [aws_iam_role_policy.app]")]);
    assert_eq!(project.finding()["rule"], "no-wait");
    let check = ["--baseline=b.json", "--fail-on=warning"];
    assert!(project.run(&check).ok().unwrap().stdout.ends_with("The baseline hides 1 finding.\n"));
    assert!(!project.with("main.tf", &["{"]).run(&check).stdout.contains("--write-baseline"));
}

#[test]
fn a_baseline_serves_every_stack_of_a_pulumi_project() {
    let project = Project::new(&[]).with("dev.json", &[&export("dev")]);
    let project = project.with("prod.json", &[&export("prod")]);
    project.run(&["dev.json", "--write-baseline=b.json"]).ok().unwrap();
    assert_says(&project.run(&["prod.json", "--baseline=b.json"]), "The baseline hides 1 finding.");
}

#[test]
fn a_fingerprint_outlives_the_move_of_one_consumer_to_another_file() {
    let other = resource("aws_eks_cluster.other", &format!("role_arn = {ARN}"));
    let fingerprint = |file: &str| {
        let project = Project::new(&[&racing()]).with(file, &[&other]);
        let sarif = project.run(&["--format=sarif"]).json().unwrap();
        sarif["runs"][0]["results"][0]["partialFingerprints"].as_object().unwrap().clone()
    };
    assert_eq!(fingerprint("a.tf"), fingerprint("z.tf"));
}

#[test]
fn an_ignore_that_matches_nothing_is_pointed_out() {
    let group = resource("aws_eks_node_group.app", &format!("node_role_arn = {ARN}"));
    let project =
        Project::new(&[ROLE, POLICY, "# iamready-ignore: unordered, no-wait, sleep", &group]);
    let report = project
        .run(&words("--json --ignore unordered --ignore no-wait:module.gone"))
        .json()
        .unwrap();
    let unmatched =
        report["unmatched"].as_array().unwrap().iter().map(|it| json!([it["line"], it["message"]]));
    let expected = json!([
        [null, "`--ignore no-wait:module.gone` matches no finding."],
        [8, "This comment ignores `sleep`, which has no finding here."],
    ]);
    assert_eq!(unmatched.collect::<Value>(), expected);

    let module = [
        "variable \"n\" {}\n",
        ROLE,
        POLICY,
        &cluster(&format!("{ARN} # iamready-ignore: unordered\ncount = var.n")),
    ];
    let project = Project::new(&[])
        .with("m/main.tf", &module)
        .with("off/main.tf", &[&call("it", "../m", "n = 0")])
        .with("on/main.tf", &[&call("it", "../m", "n = 1")]);
    assert!(!project.run(&[]).stdout.contains("Ignored for nothing"));
    assert_says(&project.run(&["off"]), "Ignored for nothing");
}

#[test]
fn paths_for_a_code_host_start_at_the_repositorys_root() {
    let project = Project::new(&[])
        .with(".git/HEAD", &[])
        .with("infra/app/main.tf", &[&racing()])
        .with("infra/broken/main.tf", &["{"])
        .with("shop/Pulumi.yaml", &[])
        .with("shop/it.json", &[&export("dev")]);
    let run = |folder: &str, line: &str| {
        rig::engine::Output::of(project.command(&words(line)).current_dir(project.path(folder)))
            .unwrap()
    };
    assert_says(
        &run("infra", "--format github"),
        "::warning file=infra/app/main.tf,line=10,title=iamready unordered::",
    );
    assert_says(&run("shop", "--format github it.json"), "::warning file=shop/index.ts,line=3,");

    let sarif = |folder| run(folder, "--format sarif").json().unwrap()["runs"][0].clone();
    let (inside, result) = (sarif("infra"), sarif("")["results"][0].clone());
    assert_eq!(inside["invocations"][0]["executionSuccessful"], true);
    assert_eq!(
        inside["results"][0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "infra/app/main.tf"
    );
    std::fs::write(project.path("infra/app/main.tf"), "\n\n".to_owned() + &racing()).unwrap();
    assert!(result["partialFingerprints"].is_object());
    assert_eq!(
        sarif("infra/app")["results"][0]["partialFingerprints"],
        result["partialFingerprints"]
    );
}

#[test]
#[cfg(unix)]
fn text_from_a_file_starts_no_workflow_command() {
    let name = "::stop-commands::a,b ##[error]%0A";
    let consumer = resource(
        &format!("aws_eks_cluster.{}", name.replace('%', "\\n::error::")),
        &format!("role_arn = {ARN} # {name}"),
    );
    let project = Project::new(&[]).with(
        &format!("{name}/main.tf"),
        &[ROLE, POLICY, &consumer, &call("it", "acme/it/aws", "")],
    );
    for format in ["text", "json", "sarif", "github"] {
        let output = project.run(&["--format", format]);
        let printed = output.stdout + &output.stderr;
        let commands = printed
            .lines()
            .map(str::trim_start)
            .filter(|it| it.starts_with("::") && !it.starts_with("::: "));
        let commands: Vec<&str> = commands.collect();
        assert_eq!(commands.len(), if format == "github" { 2 } else { 0 }, "{printed}");
        assert!(
            commands
                .iter()
                .all(|it| it.starts_with("::warning file=%3A%3Astop-commands%3A%3Aa%2Cb"))
        );
        assert!(!printed.contains("##["), "{printed}");
    }
}

#[test]
fn a_patch_switches_workflow_commands_off_around_text_that_could_start_one() {
    let patch = |comment: &str| {
        let consumer = cluster(&format!("{ARN}\n/*\n{comment}\n*/"));
        let patch = Project::new(&[ROLE, POLICY, &consumer]).run(&["--diff"]).stdout;
        assert!(patch.contains(comment), "{patch}");
        patch
    };
    for command in ["::error::made up", "see ##[error]"] {
        let patch = patch(command);
        let token = patch.lines().next().unwrap().strip_prefix("::stop-commands::").unwrap();
        assert!(patch.ends_with(&format!("\n::{token}::\n")), "{patch}");
        assert_eq!(patch.matches(token).count(), 2);
    }
    assert!(patch("arn:aws:iam::aws").starts_with("--- a/main.tf\n"));
}

#[test]
fn explain_prints_a_rules_page() {
    let explain = |name| {
        let mut command = std::process::Command::new(crate::support::executable());
        rig::engine::Output::of(command.env_clear().args(["explain", name])).unwrap()
    };
    let page = explain("no-wait").ok().unwrap().stdout;
    assert!(
        page.starts_with("# no-wait\n") && page.contains("Bad:") && page.contains("Good:"),
        "{page}"
    );
    assert_fails(&explain("races"), 2, "`races` is not a rule; the rules are");
}
