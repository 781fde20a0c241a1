//! Both hooks, run by the real pre-commit.

use std::os::unix::fs::PermissionsExt;

use rig::engine::{Output, Sandbox};
use xtask::tools::conda;
use xtask::workspace::{cargo, on_path};

use super::fixtures::{commit_all, copy_clone, empty_machine, warm_build};
use crate::support::{assert_fails, assert_says, executable};

const RACE: &str = r#"
resource "aws_iam_role" "app" {}
resource "aws_iam_role_policy" "app" { role = aws_iam_role.app.id }
resource "aws_eks_cluster" "app" { role_arn = aws_iam_role.app.arn }
"#;

#[test]
#[ignore = "slow: runs with --full"]
fn the_system_hook_runs_the_iamready_on_the_path() {
    let (_server, sandbox) = empty_machine();
    sandbox.link(executable(), "bin/iamready").unwrap();
    assert_fails_only_on_a_race(&sandbox, "iamready-scan-system");
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_other_hook_builds_iamready_once_from_the_lock_file() {
    let (_server, mut sandbox) = empty_machine();
    for (name, usual) in [("CARGO_HOME", ".cargo"), ("RUSTUP_HOME", ".rustup")] {
        let usual = std::env::home_dir().unwrap().join(usual);
        sandbox.set(name, std::env::var_os(name).unwrap_or(usual.into()));
    }
    sandbox.add_to_path(on_path("rustc").unwrap().parent().unwrap());
    // This `cargo` notes each call, and hands it to the real one.
    let (real, log) = (cargo().get_program().to_owned(), sandbox.path("cargo.log"));
    let (real, warm) = (on_path(real.to_str().unwrap()).unwrap(), warm_build(&sandbox).join("' '"));
    let script =
        format!("#!/bin/sh\necho \"$@\" >> {log:?}\nexec {real:?} \"$@\" --offline '{warm}'\n");
    let wrapper = sandbox.write("bin/cargo", script).unwrap();
    std::fs::set_permissions(wrapper, PermissionsExt::from_mode(0o755)).unwrap();

    assert_fails_only_on_a_race(&sandbox, "iamready-scan");
    let calls = std::fs::read_to_string(log).unwrap();
    assert!(calls.lines().count() == 1 && calls.contains("--locked"), "{calls}");
}

fn assert_fails_only_on_a_race(sandbox: &Sandbox, hook: &str) {
    let (clone, pre_commit) = (sandbox.path("clone"), conda("pre-commit", &["pre-commit=4.7.0"]));
    let pre_commit = pre_commit.unwrap().join("bin/pre-commit");
    copy_clone(&clone);
    commit_all(sandbox, &clone);
    let hooks = format!("[{{id: {hook}, args: [--fail-on=warning, infra]}}]");
    let config = format!("repos: [{{repo: {clone:?}, rev: main, hooks: {hooks}}}]");
    sandbox.write("work/.pre-commit-config.yaml", config).unwrap();
    let run = |source: &str| {
        sandbox.write("work/infra/main.tf", source).unwrap();
        commit_all(sandbox, &sandbox.path("work"));
        Output::of(sandbox.command(&pre_commit).args(["run", "--all-files"])).unwrap()
    };
    assert_fails(&run(RACE), 1, "warning[unordered]");
    assert_says(&run(RACE.rsplit_once("resource").unwrap().0).ok().unwrap(), "Passed");
}
