//! Builds the release executable for this machine, with its C library linked in where it can be.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use crate::workspace::{build, on_path, read, root};

/// The executable that users get. It is built in the ordinary target folder.
pub fn release_binary() -> Result<PathBuf> {
    let arguments = release_arguments()?;
    let arguments = arguments.iter().map(String::as_str).chain(["--release"]);
    build("iamready", &arguments.collect::<Vec<_>>())
}

/// What to give Cargo to choose the target and the linking. `RUSTFLAGS` overrides the linking.
pub fn release_arguments() -> Result<Vec<String>> {
    let host = rustc(&["--print", "host-tuple"])?;
    let musl = host.replace("-linux-gnu", "-linux-musl");
    let (target, is_static) = if host == musl {
        // macOS has no static C library.
        (host, !cfg!(target_os = "macos"))
    } else if can_build_for(&musl)? {
        (musl, true)
    } else {
        (host, has_static_glibc())
    };
    // Naming the target, even the host's own, keeps the flag away from procedural macros.
    let mut arguments = vec![format!("--target={target}")];
    arguments.extend(is_static.then(|| {
        format!(r#"--config=target.{target}.rustflags=["-Ctarget-feature=+crt-static"]"#)
    }));
    Ok(arguments)
}

/// aws-lc is written in C, so Rust's library for musl is not enough.
fn can_build_for(musl: &str) -> Result<bool> {
    let library = rustc(&["--print", "target-libdir", "--target", musl])?;
    Ok(Path::new(&library).is_dir() && on_path("musl-gcc").is_some())
}

/// Fedora and its kin ship it apart. The compiler echoes the name of a file that it lacks.
fn has_static_glibc() -> bool {
    read(Command::new("cc").arg("-print-file-name=libc.a"))
        .is_ok_and(|path| Path::new(path.trim()).is_absolute())
}

pub fn rustc(arguments: &[&str]) -> Result<String> {
    let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
    let answer = read(rustc.current_dir(root()).args(arguments));
    Ok(answer.context("cannot tell which target to build for")?.trim().to_owned())
}
