//! Finds the folders that hold modules, and the files that an engine reads in each.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use ignore::WalkBuilder;
use ignore::gitignore::{Gitignore, GitignoreBuilder};
use strum::{EnumString, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Engine {
    Terraform,
    /// It also reads `x.tofu`, which hides `x.tf`.
    OpenTofu,
}

/// The names of the file that makes a folder a Terragrunt unit.
const UNIT_FILES: [&str; 2] = ["terragrunt.hcl", "terragrunt.hcl.json"];

/// What is under a folder, by canonical paths.
#[derive(Default)]
pub struct Found {
    pub modules: BTreeSet<PathBuf>,
    pub unit_files: BTreeSet<PathBuf>,
    pub errors: Vec<ignore::Error>,
}

/// Patterns as `.gitignore` has them.
pub fn exclusions<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Result<Gitignore, String> {
    let mut builder = GitignoreBuilder::new("");
    for pattern in patterns {
        builder
            .add_line(None, pattern.trim_start_matches("./"))
            .map_err(|error| error.to_string())?;
    }
    builder.build().map_err(|error| error.to_string())
}

/// Hidden folders such as `.terraform` are left out, as are `node_modules` and what Git ignores.
/// A pattern of `exclude` may start from the current folder or from `top`, which is never left out.
pub fn search(top: &Path, exclude: Option<&Gitignore>) -> Found {
    let (start, patterns) = (top.to_owned(), exclude.cloned().unwrap_or_else(Gitignore::empty));
    let current = std::env::current_dir().unwrap_or_default();
    let matches = move |path: &Path, is_folder: bool| {
        let paths = [Path::new("."), &start, &current].map(|base| path.strip_prefix(base));
        let mut paths = paths.into_iter().flatten().chain(Some(path).filter(|it| it.is_relative()));
        paths.any(|path| patterns.matched(path, is_folder).is_ignore())
    };
    let is_excluded = matches.clone();
    // Links can lead to one folder by many paths.
    let seen = Mutex::new(HashSet::new());
    let mut walk = WalkBuilder::new(top);
    walk.follow_links(true).git_global(false).filter_entry(move |entry| {
        let is_new = || {
            let real = entry.path().canonicalize().ok();
            seen.lock().is_ok_and(|mut seen| seen.insert(real))
        };
        entry.file_type().is_some_and(|kind| kind.is_dir())
            && entry.file_name() != "node_modules"
            && !is_excluded(entry.path(), true)
            && is_new()
    });
    let mut found = Found::default();
    for entry in walk.build() {
        match entry {
            Ok(entry) => {
                let Ok(folder) = entry.path().canonicalize() else { continue };
                // A pattern such as `old/**` matches a folder's files, and not the folder.
                let is_kept =
                    |name: &str| entry.depth() == 0 || !matches(&entry.path().join(name), false);
                let mut files =
                    UNIT_FILES.iter().filter(|it| is_kept(it)).map(|it| folder.join(it));
                found.unit_files.extend(files.find(|file| file.is_file()));
                if list(&folder, None).is_ok_and(|names| names.iter().any(|it| is_kept(it))) {
                    found.modules.insert(folder);
                }
            }
            // A link to nothing hides no module.
            Err(error)
                if error.io_error().is_some_and(|it| it.kind() == io::ErrorKind::NotFound) => {}
            Err(error) => found.errors.push(error),
        }
    }
    found
}

/// The names of a module's files, in order. With no `engine`, OpenTofu's files are read if there are any.
pub fn list(folder: &Path, engine: Option<Engine>) -> io::Result<Vec<String>> {
    let mut names = BTreeSet::new();
    for entry in std::fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if is_configuration(&name) && !name.starts_with('.') && !entry.path().is_dir() {
            names.insert(name);
        }
    }
    let is_read = |name: &&String| match (engine, split(name)) {
        (Some(Engine::Terraform), Some((_, extension, _))) => extension == "tf",
        (_, Some((stem, "tf", json))) => !names.contains(&format!("{stem}.tofu{json}")),
        _ => true,
    };
    Ok(names.iter().filter(is_read).cloned().collect())
}

pub fn is_configuration(name: &str) -> bool {
    split(name).is_some()
}

/// The stem, `tf` or `tofu`, and `.json` or nothing.
fn split(name: &str) -> Option<(&str, &str, &str)> {
    let (rest, json) = name.strip_suffix(".json").map_or((name, ""), |rest| (rest, ".json"));
    let (stem, extension) = rest.rsplit_once('.')?;
    matches!(extension, "tf" | "tofu").then_some((stem, extension, json))
}
