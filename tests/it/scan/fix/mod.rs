//! `iamready scan --fix` and `--diff`: what they write and refuse, and what the engines make of it.

mod cases;
mod commands;
mod deploys;
mod files;
mod gates;
mod generated;
mod generator;
mod layout;
mod modules;
mod output;
mod programs;
mod providers;
mod refusals;
mod regions;
mod stack;
mod suites;
mod terragrunt;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use iamready::scan::rules;
use rig::engine::{Flavour, Output};
use serde_json::{Value, json};

use super::project::{ARN, POLICY, Project, ROLE, cluster};
use crate::support::executable;

/// It makes a folder a root module.
const AWS: &str = "provider \"aws\" {\n  region = \"eu-west-1\"\n}\n";

/// Most programs here are too small to show that they are roots.
const ALWAYS: &[&str] = &["--gates", "always"];

/// A role, its policy, and a consumer that waits for neither.
fn race() -> String {
    [ROLE, POLICY, &cluster(ARN)].concat()
}

impl Project {
    fn read(&self, file: &str) -> String {
        std::fs::read_to_string(self.path(file)).unwrap()
    }

    /// Runs `--fix`, which must fix all that it finds, with gates.
    #[track_caller]
    fn fixed(self) -> Self {
        self.fixed_with(ALWAYS)
    }

    #[track_caller]
    fn fixed_with(self, flags: &[&str]) -> Self {
        let result = fix_with(&self.path(""), flags);
        assert_eq!(result["refused"], json!([]));
        assert_eq!(edits(&result), ["gate"], "{result:#}");
        self
    }

    /// Runs `--fix`, which must fix all that it finds by order alone, for this reason at
    /// `FILE:TEXT`, where the line starts with the text.
    #[track_caller]
    fn ordered(self, reason: &str, place: &str) -> Self {
        self.ordered_with(ALWAYS, reason, place)
    }

    #[track_caller]
    fn ordered_with(self, flags: &[&str], reason: &str, place: &str) -> Self {
        let result = fix_with(&self.path(""), flags);
        assert_eq!(edits(&result), ["order"], "{result:#}");
        assert!(result["findings"].as_array().unwrap().iter().all(|it| it["rule"] != "unordered"));
        let why = &result["mended"][0]["no_gate"];
        assert_eq!(why["reason"], reason, "{result:#}");
        let (file, start) = place.split_once(':').unwrap();
        assert_eq!(why["file"], file);
        let line = why["line"].as_u64().map(|line| line as usize - 1);
        let line = line.map(|line| self.read(file).lines().nth(line).unwrap().trim().to_owned());
        assert!(line.as_deref().unwrap_or_default().starts_with(start), "{line:?}");
        self
    }

    /// Runs `--fix`, which must refuse all that it finds for this reason, and write nothing.
    #[track_caller]
    fn refuses(&self, reason: &str) {
        self.refuses_in("", reason);
    }

    #[track_caller]
    fn refuses_in(&self, folder: &str, reason: &str) {
        let before = contents(&self.path(""));
        let result =
            scan(&self.path(folder), &[&["--fix", "--json"], ALWAYS].concat()).json().unwrap();
        let refused = result["refused"].as_array().unwrap();
        assert!(!refused.is_empty(), "{result:#}");
        assert!(refused.iter().all(|it| it["refusal"]["reason"] == reason), "{result:#}");
        assert_eq!((&result["mended"], &result["changed"]), (&json!([]), &json!([])));
        assert_eq!(contents(&self.path("")), before);
    }

    #[track_caller]
    fn has(&self, file: &str, text: &str) -> &Self {
        assert!(self.read(file).contains(text), "no\n{text}\nin\n{}", self.read(file));
        self
    }
}

fn scan(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(executable());
    Output::of(command.env_clear().current_dir(folder).arg("scan").args(arguments)).unwrap()
}

#[track_caller]
fn fix(folder: &Path) -> Value {
    fix_with(folder, ALWAYS)
}

/// Runs `--fix` and gives its JSON, after checking what holds for every run: the result can be read,
/// each finding is fixed or refused, `terraform fmt` has no new complaint, and a second run is idle.
#[track_caller]
fn fix_with(folder: &Path, flags: &[&str]) -> Value {
    let run = |arguments: &[&str]| {
        let output = scan(folder, arguments);
        assert!(matches!(output.code, Some(0 | 1)), "{}", output.text());
        output.json().unwrap()
    };
    let count = |result: &Value, key: &str| {
        let is_fixable =
            |it: &&Value| rules::named(it["rule"].as_str().unwrap()).unwrap().is_fixable;
        result[key].as_array().unwrap().iter().filter(is_fixable).count()
    };
    let (found, untidy) = (count(&run(&["--json"]), "findings"), unformatted(folder));
    let fix = [&["--fix", "--json"], flags].concat();
    let result = run(&fix);
    assert_eq!(count(&result, "findings"), count(&result, "refused"), "{result:#}");
    // Order alone can leave a `no-wait` in place of an `unordered`.
    assert!(count(&result, "mended") + count(&result, "refused") >= found, "{result:#}");
    assert_eq!(unformatted(folder), untidy, "{:#?}", contents(folder));
    let written = contents(folder);
    assert_eq!(run(&fix)["findings"], result["findings"]);
    assert_eq!(contents(folder), written);
    result
}

/// The kinds of edit that fixed the findings.
fn edits(result: &Value) -> Vec<&str> {
    let all = result["mended"].as_array().unwrap().iter().map(|it| it["edit"].as_str().unwrap());
    BTreeSet::from_iter(all).into_iter().collect()
}

fn fmt(folder: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new(Flavour::Terraform.program().unwrap());
    command.env_clear().env("CHECKPOINT_DISABLE", "1").current_dir(folder);
    Output::of(command.args(["fmt", "-recursive"]).args(arguments)).unwrap()
}

/// The files that `terraform fmt` would change.
fn unformatted(folder: &Path) -> String {
    fmt(folder, &["-check"]).stdout
}

/// Every file under a folder, by its path from there.
fn contents(top: &Path) -> BTreeMap<PathBuf, String> {
    let (mut files, mut open) = (BTreeMap::new(), vec![top.to_owned()]);
    while let Some(path) = open.pop() {
        match std::fs::read_dir(&path) {
            Ok(entries) => open.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) => {
                let text = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
                files.insert(path.strip_prefix(top).unwrap().to_owned(), text);
            }
        }
    }
    files
}

fn snapshot(name: &str, text: &str) {
    insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
        insta::assert_snapshot!(name, text);
    });
}
