//! What `test` and `demo` need and cannot fetch. It is checked before any download or build.

use std::env::consts::{ARCH, OS};

use anyhow::{Result, bail};

use crate::tools::{conda_client, has_aws_provider};
use crate::workspace::{cargo, on_path};

const CONDA: &str = "a conda client (micromamba, mamba or conda), to fetch the pinned tools. \
    micromamba is one file and needs no root: \
    https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html";

/// Fails with one message that names all that is missing, and how to install each.
pub fn for_tests(full: bool) -> Result<()> {
    check_platform(OS, ARCH)?;
    let has = |program| on_path(program).is_some();
    let cargo_has =
        |command| cargo().args([command, "--version"]).output().is_ok_and(|it| it.status.success());
    let needs = [
        (conda_client().is_some(), CONDA),
        (cargo_has("fmt"), "rustfmt: `rustup component add rustfmt`"),
        (cargo_has("clippy"), "clippy: `rustup component add clippy`"),
        (!full || has("git"), "Git: the package `git` of your system or of conda-forge"),
        (
            !full || has("javac"),
            "a JDK: Debian's package `default-jdk-headless`, or conda-forge's `openjdk`",
        ),
        (!full || has("mvn"), "Maven: the package `maven` of your system or of conda-forge"),
    ];
    let missing: Vec<_> = needs.iter().filter(|(found, _)| !found).map(|(_, how)| *how).collect();
    if !missing.is_empty() {
        bail!(
            "the tests need these, and cannot fetch them. Install each, put it on PATH, and run \
             this again:\n  - {}",
            missing.join("\n  - ")
        );
    }
    Ok(())
}

fn check_platform(os: &str, arch: &str) -> Result<()> {
    let reason = if !has_aws_provider(arch) {
        format!("Terraform's AWS provider, of which conda-forge has no build for {arch}")
    } else if os != "linux" {
        format!("Linux, and this is {os}")
    } else {
        return Ok(());
    };
    bail!(
        "the whole suite needs {reason}. These run here:\n  \
         cargo test --workspace --lib --test sim   the unit tests and the simulator's\n  \
         cargo xtask faults                        the wait under seeded faults\n  \
         cargo xtask demo                          the demo"
    )
}

/// The demo needs nothing more, but it shows less without Terraform. This says so, if it will.
pub fn demo_notice() -> Option<String> {
    if !has_aws_provider(ARCH) {
        return Some(format!(
            "conda-forge has no build of Terraform's AWS provider for {ARCH}, so the demo uses \
             the iamready command line in place of Terraform."
        ));
    }
    conda_client().is_none().then(|| {
        format!(
            "Terraform cannot be fetched. Unless an earlier run fetched it, the demo uses the \
             iamready command line in its place. To see it under Terraform, install:\n  - {CONDA}"
        )
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_platform_that_cannot_run_the_suite_is_told_why_and_what_it_can_run() {
        check_platform("linux", "x86_64").unwrap();
        for (os, arch, reason) in
            [("linux", "aarch64", "no build for aarch64"), ("macos", "x86_64", "this is macos")]
        {
            let message = check_platform(os, arch).unwrap_err().to_string();
            assert!(message.contains(reason) && message.contains("cargo xtask demo"), "{message}");
        }
    }
}
