//! The licence notices of everything that is linked into the executable.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::build::rustc;
use crate::tools;
use crate::workspace::{cargo, files, read, root, run};

const TOOL: &str = "cargo-bundle-licenses@5.0.0";

const CRATES: &str = "NOTICES-crates.txt";

/// The C libraries that a Linux build links statically, and where Debian and Ubuntu keep their
/// notices.
const C_LIBRARIES: [(&str, &str); 2] =
    [("musl", "/usr/share/doc/musl/copyright"), ("glibc", "/usr/share/doc/libc6/copyright")];

/// Each file's name in an archive, and its bytes.
pub type Notices = BTreeMap<String, Vec<u8>>;

/// The notices that `dist notices` wrote into a folder.
pub fn load(folder: &Path) -> Result<Notices> {
    let mut notices = Notices::new();
    for file in files(folder)? {
        let name = file.strip_prefix(folder)?.to_string_lossy();
        if name.starts_with("NOTICES-") {
            notices.insert(name.into_owned(), std::fs::read(&file)?);
        }
    }
    ensure!(
        notices.contains_key(CRATES),
        "{} has no {CRATES}; `cargo xtask dist notices` writes it",
        folder.display()
    );
    Ok(notices)
}

pub fn generate() -> Result<Notices> {
    let rust = Path::new(&rustc(&["--print", "sysroot"])?).join("share/doc/rust");
    let rust = std::fs::read(rust.join("COPYRIGHT-library.html"))
        .context("this Rust lacks its library's notices; use one from rustup")?;
    let mut notices =
        Notices::from([(CRATES.into(), crates()?.into()), ("NOTICES-rust.html".into(), rust)]);
    // musl is what a build links when it can.
    let notice = |(name, path): &(&str, &str)| Some((name.to_string(), std::fs::read(path).ok()?));
    match C_LIBRARIES.iter().find_map(notice) {
        Some((name, bytes)) => _ = notices.insert(format!("NOTICES-{name}.txt"), bytes),
        None => eprintln!(
            "This machine has no notice for Linux's C library. To hand on a Linux build, add it \
             to the output of `dist notices` as NOTICES-libc.txt, and package with --notices."
        ),
    }
    Ok(notices)
}

/// Each licence text once, under the crates that carry it.
fn crates() -> Result<String> {
    let tool = tools::cached("cargo-bundle-licenses", TOOL.as_bytes(), |folder| {
        run(cargo().args(["install", "--locked", "--debug", TOOL, "--root"]).arg(folder))
    })?;
    let mut tool = Command::new(tool.join("bin/cargo-bundle-licenses"));
    tool.current_dir(root()).env("RUST_LOG", "error").args(["--format", "json"]);
    let bundle: Value = serde_json::from_str(&read(&mut tool)?)?;
    let metadata = read(cargo().args(["metadata", "--locked", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;

    let mut carriers: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for library in list(&bundle["third_party_libraries"]) {
        let [name, version, terms] =
            ["package_name", "package_version", "license"].map(|key| text(&library[key]));
        let mut texts: BTreeSet<_> =
            list(&library["licenses"]).map(|licence| text(&licence["text"]).to_owned()).collect();
        if texts.remove("NOT FOUND") {
            let is_it = |each: &&Value| each["name"] == name && each["version"] == version;
            let package = list(&metadata["packages"]).find(is_it);
            texts.extend(unrecognised(package.with_context(|| format!("no crate is {name}"))?)?);
        }
        for licence in texts {
            carriers.entry(licence).or_default().push(format!("{name} {version} ({terms})"));
        }
    }
    let rule = "=".repeat(80);
    let section = |(licence, crates): (&String, &Vec<String>)| {
        format!("\n{rule}\n{}\n{rule}\n\n{licence}\n", crates.join("\n"))
    };
    let sections: String = carriers.iter().map(section).collect();
    Ok(format!("iamready is built from these crates. Some are for one platform only.\n{sections}"))
}

/// For a crate in which the tool missed a licence: all its licence files, or else who holds it.
fn unrecognised(package: &Value) -> Result<Vec<String>> {
    let mut texts = Vec::new();
    let folder = Path::new(text(&package["manifest_path"])).with_file_name("");
    for file in files(&folder)? {
        if file.strip_prefix(&folder)?.to_string_lossy().starts_with("LICENSE") {
            texts.push(std::fs::read_to_string(file)?.trim().to_owned());
        }
    }
    if texts.is_empty() {
        let authors: Vec<_> = list(&package["authors"]).map(text).collect();
        texts.push(format!(
            "This crate ships no licence file. Its licence's standard terms, which other sections \
             here give in full, apply.\nCopyright its authors. {}\n{}",
            authors.join(", "),
            text(&package["repository"])
        ));
    }
    Ok(texts)
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default().trim()
}
