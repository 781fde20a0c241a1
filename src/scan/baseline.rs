//! The findings that a team has accepted for now. One is known by its rule, root, role and consumer,
//! so that no edit elsewhere in a file brings it back.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::source::read_text;
use super::staging::stage;

const MAX_FILE_MIB: u64 = 64;

/// Stands for the rule of a module that is not installed.
pub const NOT_INSTALLED: &str = "not-installed";

pub struct Baseline {
    /// That of the file, canonical. Roots are named from there, so it serves in any current folder.
    folder: PathBuf,
    saved: BTreeSet<Accepted>,
    /// All that the scan has found so far.
    occurring: Mutex<BTreeSet<Accepted>>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Accepted {
    pub root: String,
    /// For a module that is not installed, its call.
    pub role: String,
    pub rule: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub consumer: Option<String>,
}

impl Baseline {
    /// One that is to be saved in `file`.
    pub fn empty(file: &Path) -> Result<Self, String> {
        let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let folder =
            file.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let folder = folder.canonicalize().map_err(|error| error.to_string())?;
        Ok(Self { folder, saved: BTreeSet::new(), occurring: Mutex::default() })
    }

    pub fn read(file: &Path) -> Result<Self, String> {
        let input = File::open(file).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => {
                "it does not exist. Make it with `--write-baseline`".to_owned()
            }
            _ => error.to_string(),
        })?;
        let saved = serde_json::from_str(&read_text(input, MAX_FILE_MIB)?);
        let saved = saved.map_err(|error| {
            // Only an error of syntax is sure to quote nothing.
            let what = if error.is_syntax() { format!(" ({error})") } else { String::new() };
            format!("line {} is not as `--write-baseline` writes it{what}", error.line())
        })?;
        Ok(Self { saved, ..Self::empty(file)? })
    }

    /// How its entries name the root module in this canonical folder.
    pub fn root(&self, folder: &Path) -> String {
        let relative =
            pathdiff::diff_paths(folder, &self.folder).unwrap_or_else(|| folder.to_owned());
        let name = relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        if name.is_empty() { ".".to_owned() } else { name }
    }

    /// Whether something that the scan has found was saved.
    pub fn accepts(&self, found: Accepted) -> bool {
        let is_saved = self.saved.contains(&found);
        self.occurring().insert(found);
        is_saved
    }

    /// How many entries the scan has found again, and how many it has not.
    pub fn counts(&self) -> (usize, usize) {
        let found = self.saved.intersection(&self.occurring()).count();
        (found, self.saved.len() - found)
    }

    /// Replaces the file with all that the scan has found, sorted and one to a line, and gives their
    /// number.
    pub fn save(&self, file: &Path) -> io::Result<usize> {
        let occurring = self.occurring();
        let lines = occurring.iter().filter_map(|entry| serde_json::to_string(entry).ok());
        let lines = lines.map(|line| format!("\n  {line}")).join(",");
        let real = file.canonicalize().or_else(|_| std::path::absolute(file))?;
        stage(&real, &format!("[{lines}\n]\n"))?.persist(&real)?;
        Ok(occurring.len())
    }

    fn occurring(&self) -> MutexGuard<'_, BTreeSet<Accepted>> {
        self.occurring.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A baseline, as it bears on one root module or stack.
#[derive(Clone, Copy)]
pub struct RootBaseline<'a> {
    pub baseline: &'a Baseline,
    pub root: &'a str,
}

impl RootBaseline<'_> {
    /// A saved finding of the `graver` rule stands for this one too, so that no improvement fails.
    pub fn accepts(
        self,
        rule: &str,
        graver: Option<&str>,
        role: String,
        consumer: Option<String>,
    ) -> bool {
        let found = Accepted { root: self.root.to_owned(), role, rule: rule.to_owned(), consumer };
        let before = graver.map(|rule| Accepted { rule: rule.to_owned(), ..found.clone() });
        self.baseline.accepts(before.filter(|it| self.baseline.saved.contains(it)).unwrap_or(found))
    }
}
