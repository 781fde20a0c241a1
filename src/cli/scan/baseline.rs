//! `--baseline` and `--write-baseline`: their files, and what is said of them.

use std::io;
use std::path::Path;

use super::arguments::Arguments;
use super::text::count;
use crate::policy::quote;
use crate::scan::{Baseline, Notice, Place, Report};

pub fn open(arguments: &Arguments) -> Result<Option<Baseline>, Notice> {
    let (file, baseline) = match (&arguments.baseline, &arguments.write_baseline) {
        (Some(file), _) => (file, Baseline::read(file)),
        (None, Some(file)) => (file, Baseline::empty(file)),
        (None, None) => return Ok(None),
    };
    baseline.map(Some).map_err(|why| {
        let place = Place::Named(file.to_string_lossy().into_owned(), None);
        Notice::error(place, format!("This baseline cannot be used: {why}."))
    })
}

/// Gives a sentence about it.
pub fn save(baseline: &Baseline, file: &Path) -> io::Result<String> {
    let name = quote(&file.to_string_lossy());
    let failed = |error| io::Error::other(format!("{name} cannot be written: {error}"));
    let entries = baseline.save(file).map_err(failed)?;
    Ok(format!("Saved {} in {name}.\n", count(entries, "finding")))
}

/// After an error, an entry that was not found may still occur.
pub fn summary(baseline: &Baseline, report: &Report) -> String {
    let (found, gone) = baseline.counts();
    let hidden = format!("The baseline hides {}.", count(found, "finding"));
    if gone == 0 || report.has_errors() {
        return hidden + "\n";
    }
    format!(
        "{hidden} This scan did not find {gone} of its entries; `--write-baseline` drops those.\n"
    )
}
