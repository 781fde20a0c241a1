//! The dependencies and the workflows.

use std::collections::BTreeSet;
use std::process::Command;

use rig::engine::Output;
use xtask::tools::conda;
use xtask::workspace::{cargo, files, read, root};

use crate::support::assert_says;

#[test]
fn cargo_deny_passes_on_licences_bans_and_sources() {
    let deny = conda("cargo-deny", &["cargo-deny=0.19.0"]).unwrap().join("bin/cargo-deny");
    let mut command = Command::new(deny);
    command.current_dir(root()).args(["--color=never", "--locked", "--workspace"]);
    let output = Output::of(command.args(["check", "licenses", "bans", "sources"])).unwrap();
    assert_says(&output.ok().unwrap(), "bans ok, licenses ok, sources ok");
}

#[test]
fn the_executable_has_one_tls_stack_on_every_platform() {
    let arguments = "tree --locked --package iamready --target all --edges normal --prefix none";
    let tree = read(cargo().args(arguments.split(' '))).unwrap();
    let stacks =
        ["aws-lc-sys", "boring-sys", "native-tls", "openssl-sys", "ring", "rustls", "s2n-tls"];
    let crates: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let names = crates.iter().filter_map(|line| line.split(' ').next());
    assert_eq!(
        names.filter(|name| stacks.contains(name)).collect::<Vec<_>>(),
        ["aws-lc-sys", "rustls"]
    );
}

#[test]
fn the_workflows_and_the_hook_pass_their_linters() {
    let bin = conda("actionlint", &["actionlint=1.7.12", "shellcheck=0.11.0"]).unwrap().join("bin");
    let workflows = files(&root().join(".github/workflows")).unwrap();
    assert!(workflows.iter().any(|file| file.ends_with("release.yml")));
    let mut actionlint = Command::new(bin.join("actionlint"));
    actionlint.arg("-shellcheck").arg(bin.join("shellcheck")).args(workflows);
    Output::of(&mut actionlint).unwrap().ok().unwrap();
    let mut shellcheck = Command::new(bin.join("shellcheck"));
    Output::of(shellcheck.arg(root().join("modules/pre-commit/scan.sh"))).unwrap().ok().unwrap();
}

#[test]
fn the_workflows_pin_every_action_by_commit_and_one_rust() {
    let mut toolchains = BTreeSet::new();
    for file in files(&root().join(".github/workflows")).unwrap() {
        let text = std::fs::read_to_string(file).unwrap();
        let values = |key| text.lines().filter_map(move |line| Some(line.split_once(key)?.1));
        for action in values("uses: ").filter(|action| !action.starts_with("./")) {
            let commit = action.split(['@', ' ']).nth(1).unwrap_or_default();
            assert!(hex::decode(commit).is_ok_and(|bytes| bytes.len() == 20), "{action}");
        }
        toolchains.insert(values("RUSTUP_TOOLCHAIN: ").next().unwrap().to_owned());
    }
    assert!(toolchains.len() == 1 && toolchains.iter().all(|each| each.starts_with("1.")));
}
