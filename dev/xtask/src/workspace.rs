//! The clone, and running programs in it.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::progress::step;

/// The top of the clone. Cargo says where at run time, since a target folder kept outside the
/// clone can hold a build made from another one.
pub fn root() -> PathBuf {
    let package = std::env::var_os("CARGO_MANIFEST_DIR")
        .map_or(env!("CARGO_MANIFEST_DIR").into(), PathBuf::from);
    package
        .ancestors()
        .find(|folder| folder.join("dev/xtask").is_dir())
        .unwrap_or(&package)
        .to_owned()
}

pub fn cargo() -> Command {
    let mut command = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
    command.current_dir(root());
    // Cargo sets these for this program, and a build script that sees them change runs again.
    for (name, _) in std::env::vars_os() {
        if name.to_str().is_some_and(|name| {
            name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_")
        }) {
            command.env_remove(name);
        }
    }
    command
}

/// Runs a program with its output shown, and fails if it does.
pub fn run(command: &mut Command) -> Result<()> {
    let name = describe(command);
    let status =
        command.stdin(Stdio::null()).status().with_context(|| format!("cannot start `{name}`"))?;
    ensure!(status.success(), "`{name}` failed with {status}");
    Ok(())
}

/// Runs a program and returns its stdout.
pub fn read(command: &mut Command) -> Result<String> {
    let name = describe(command);
    let output = command
        .stderr(Stdio::inherit())
        .output()
        .with_context(|| format!("cannot start `{name}`"))?;
    ensure!(output.status.success(), "`{name}` failed with {}", output.status);
    Ok(String::from_utf8(output.stdout)?)
}

/// Builds with these further arguments, and returns the executable called `name`.
pub fn build(name: &str, arguments: &[&str]) -> Result<PathBuf> {
    let messages = read(
        cargo()
            .args(["build", "--locked", "--message-format=json-render-diagnostics", "--bin", name])
            .args(arguments),
    )?;
    let artifacts =
        messages.lines().filter_map(|line| serde_json::from_str::<serde_json::Value>(line).ok());
    let mut executables =
        artifacts.filter_map(|artifact| artifact["executable"].as_str().map(PathBuf::from));
    executables.next_back().with_context(|| format!("cargo built no `{name}`"))
}

/// Builds `dev/rig`, with the features that the tests use, so that the AWS SDK is built once.
pub fn rig() -> Result<Command> {
    build_rig(&[])
}

/// For seeded runs, which it makes about four times as fast. The dependencies are those of [`rig`].
pub fn optimised_rig() -> Result<Command> {
    build_rig(&[
        "--config=profile.dev.package.iamready.opt-level=2",
        "--config=profile.dev.package.iamready-sim.opt-level=2",
        "--config=profile.dev.package.rig.opt-level=2",
    ])
}

fn build_rig(settings: &[&str]) -> Result<Command> {
    let usual = "about 4 minutes the first time";
    let arguments = [&["--workspace"], settings].concat();
    let rig = step("Building iamready and its test rig", usual, || build("rig", &arguments));
    Ok(Command::new(rig?))
}

/// The program called `name` on `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(&file))
        .find(|path| path.is_file())
}

/// Every file under `folder`, in order, apart from what tools and builds leave there.
pub fn files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut found = Vec::new();
    for entry in
        std::fs::read_dir(folder).with_context(|| format!("cannot list {}", folder.display()))?
    {
        let (kind, path) = entry.and_then(|entry| Ok((entry.file_type()?, entry.path())))?;
        if kind.is_file() {
            found.push(path);
        } else if kind.is_dir()
            && ![".git", ".terraform", "node_modules", "target"]
                .iter()
                .any(|name| path.ends_with(name))
        {
            found.extend(files(&path)?);
        }
    }
    found.sort();
    Ok(found)
}

/// Copies [`files`] of one folder into another.
pub fn copy(from: &Path, to: &Path) -> Result<()> {
    for file in files(from)? {
        write(&to.join(file.strip_prefix(from)?), std::fs::read(&file)?)?;
    }
    Ok(())
}

/// Writes a file, and any folders above it.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))?;
    std::fs::write(path, contents).with_context(|| format!("cannot write {}", path.display()))
}

fn describe(command: &Command) -> String {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
}
