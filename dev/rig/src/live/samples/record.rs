//! What was seen of one role, and the CSV that keeps it. Neither holds an account id or a name.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

use super::ask::Source;
use super::watch::Seen;

const COLUMNS: [&str; 10] = [
    "sample",
    "asked",
    "source",
    "first_asked",
    "first_accepted",
    "last_refused",
    "accepted",
    "refused",
    "unanswered",
    "settled",
];

pub struct Sample {
    pub number: u32,
    pub is_late: bool,
    pub seen: Vec<(Source, Seen)>,
}

impl Sample {
    pub fn of(&self, source: Source) -> Option<&Seen> {
        self.seen.iter().find(|(asked, _)| *asked == source).map(|(_, seen)| seen)
    }
}

pub struct Csv(csv::Writer<File>);

impl Csv {
    /// Never replaces a file, which could hold hours of measurements.
    pub fn create(path: &Path) -> Result<Self> {
        let file = File::create_new(path).with_context(|| {
            format!("cannot create {}, so name a new file with `--csv`", path.display())
        })?;
        let mut writer = csv::Writer::from_writer(file);
        writer.write_record(COLUMNS)?;
        Ok(Self(writer))
    }

    /// The rows are in the file when it returns, so that even a killed run keeps them.
    pub fn append(&mut self, sample: &Sample) -> Result<()> {
        let seconds = |time: Duration| format!("{:.3}", time.as_secs_f64());
        for (source, seen) in &sample.seen {
            let row: [String; COLUMNS.len()] = [
                sample.number.to_string(),
                if sample.is_late { "late" } else { "early" }.to_owned(),
                source.key().to_owned(),
                seconds(seen.first_asked),
                seen.first_accepted.map(seconds).unwrap_or_default(),
                seen.last_refused.map(seconds).unwrap_or_default(),
                seen.accepted.to_string(),
                seen.refused.to_string(),
                seen.unanswered.to_string(),
                seen.is_settled.to_string(),
            ];
            self.0.write_record(row)?;
        }
        self.0.flush().context("cannot write the CSV")
    }
}
