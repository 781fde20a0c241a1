//! Packages the Pulumi SDKs: Python's as a wheel, and the others as archives of their sources.

use std::path::Path;
use std::process::Command;

use anyhow::Result;

use super::archive::{Entry, TIMESTAMP, tar_gz};
use crate::names::VERSION;
use crate::workspace::{files, root, run, write};
use crate::{sdk, tools};

/// With no language chosen, packages them all.
pub fn package(chosen: &[String], out: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let is_chosen = |language: &&str| chosen.is_empty() || chosen.iter().any(|c| c == language);
    for language in sdk::LANGUAGES.into_iter().filter(is_chosen) {
        sdk::generate(language, scratch.path())?;
        let sources = scratch.path().join(language);
        std::fs::copy(root().join("LICENSE"), sources.join("LICENSE"))?;
        match language {
            "python" => wheel(&sources, out)?,
            _ => archive(&sources, &format!("pulumi-iamready-{language}-v{VERSION}"), out)?,
        }
    }
    println!("{}", out.display());
    Ok(())
}

/// Built by the pinned Python's own setuptools, so nothing is downloaded.
fn wheel(sources: &Path, out: &Path) -> Result<()> {
    run(Command::new(tools::python()?.join("python"))
        .env("SOURCE_DATE_EPOCH", TIMESTAMP.to_string())
        .args(["-m", "pip", "wheel", "--quiet", "--no-cache-dir", "--no-deps", "--no-index"])
        .args(["--no-build-isolation", "--wheel-dir"])
        .args([out, sources]))
}

fn archive(sources: &Path, name: &str, out: &Path) -> Result<()> {
    let mut contents = Vec::new();
    for file in files(sources)? {
        let path = file.strip_prefix(sources)?.to_string_lossy().replace('\\', "/");
        contents.push((format!("{name}/{path}"), std::fs::read(&file)?));
    }
    let entries =
        contents.iter().map(|(name, bytes)| Entry { name: name.clone(), mode: 0o644, bytes });
    write(&out.join(format!("{name}.tar.gz")), tar_gz(&entries.collect::<Vec<_>>(), 6)?)
}
