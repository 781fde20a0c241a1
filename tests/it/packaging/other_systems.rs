//! The product on systems that the tests do not run on: type-checked, or built and emulated.

use std::path::PathBuf;
use std::process::Command;

use rig::engine::Output;
use xtask::tools::{cache, conda};
use xtask::workspace::{cargo, root, run};

use crate::support::*;

const ARM: &str = "aarch64-unknown-linux-gnu";

/// This is the newest Rust for which conda-forge has all three standard libraries.
fn toolchain() -> PathBuf {
    let packages = [
        "rust=1.94.0",
        "rust-std-x86_64-apple-darwin=1.94.0",
        "rust-std-x86_64-pc-windows-msvc=1.94.0",
        "rust-std-aarch64-unknown-linux-gnu=1.94.0",
        "gcc_impl_linux-aarch64=14.3.0",
        "qemu-execve-aarch64=10.2.2",
    ];
    conda("cross", &packages).unwrap()
}

fn target_folder() -> PathBuf {
    cache().unwrap().join("cross")
}

fn cross(subcommand: &str) -> Command {
    let mut cargo = cargo();
    cargo.env("RUSTC", toolchain().join("bin/rustc")).env("RUSTFLAGS", "--deny=warnings");
    cargo.args([subcommand, "--quiet", "--locked", "--ignore-rust-version", "--package=iamready"]);
    cargo.arg("--target-dir").arg(target_folder());
    cargo
}

/// The name by which Cargo's configuration can stand in for aws-lc's build script.
fn aws_lc_links() -> String {
    let lock = std::fs::read_to_string(root().join("Cargo.lock")).unwrap();
    let (_, rest) = lock.split_once("name = \"aws-lc-sys\"\nversion = \"").unwrap();
    format!("aws_lc_{}", rest.split('"').next().unwrap().replace('.', "_"))
}

#[test]
#[ignore = "slow: runs with --full"]
fn the_product_type_checks_for_macos_and_windows() {
    let mut check = cross("check");
    for target in ["x86_64-apple-darwin", "x86_64-pc-windows-msvc"] {
        // A type check links nothing, so aws-lc's C is left out. It would need each system's SDK.
        let bindings = "rustc-cfg=['universal', 'aws_lc_has_native_private_seed']";
        for setting in [bindings, "include=''"] {
            check.arg(format!("--config=target.{target}.{}.{setting}", aws_lc_links()));
        }
        check.args(["--target", target]);
    }
    run(&mut check).unwrap();
}

#[test]
#[ignore = "slow: runs with --full"]
fn on_an_emulated_arm64_it_waits_and_scans() {
    let tool = |name: &str| toolchain().join("bin").join(name);
    let mut build = cross("build");
    for variable in
        ["CC_aarch64_unknown_linux_gnu", "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER"]
    {
        build.env(variable, tool("aarch64-conda-linux-gnu-gcc"));
    }
    build.env("AR_aarch64_unknown_linux_gnu", tool("aarch64-conda-linux-gnu-ar"));
    run(build.args(["--target", ARM])).unwrap();

    let (server, _) = with_role(&trusting_deployer());
    let sandbox = sandbox(&server);
    let emulated = |line: &str| {
        let mut qemu = sandbox.command(tool("qemu-execve-aarch64"));
        qemu.arg("-L").arg(toolchain().join("aarch64-conda-linux-gnu/sysroot"));
        let libgcc = toolchain().join("lib/gcc/aarch64-conda-linux-gnu/14.3.0");
        qemu.arg("-E").arg(format!("LD_LIBRARY_PATH={}", libgcc.display()));
        qemu.arg(target_folder().join(ARM).join("debug/iamready")).args(words(line));
        Output::of(&mut qemu).unwrap().ok().unwrap().json().unwrap()
    };
    assert_eq!(emulated("wait app --settle 0 --json")["evidence"], "assumed");

    let race = r#"
        resource "aws_iam_role" "task" {}
        resource "aws_iam_role_policy" "app" { role = aws_iam_role.task.id }
        resource "aws_ecs_task_definition" "web" { task_role_arn = aws_iam_role.task.arn }
        resource "aws_ecs_service" "web" { task_definition = aws_ecs_task_definition.web.arn }
    "#;
    sandbox.write("work/main.tf", race).unwrap();
    assert_eq!(emulated("scan --json")["findings"][0]["rule"], "unordered");
}
