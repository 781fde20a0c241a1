//! Every value that something has had, so that a late host can serve an old one.

use std::time::Duration;

use super::lag::{Host, Lags, Stamp, View};

/// Writes in time order. A write of `None` is a deletion.
#[derive(Debug, Clone)]
pub(super) struct History<T>(Vec<(Stamp, Option<T>)>);

impl<T> Default for History<T> {
    fn default() -> Self {
        History(Vec::new())
    }
}

impl<T> History<T> {
    pub fn write(&mut self, stamp: Stamp, value: Option<T>) {
        let place = self.0.partition_point(|(earlier, _)| earlier.at <= stamp.at);
        self.0.insert(place, (stamp, value));
    }

    /// The newest write that has reached `view`.
    pub fn seen(&self, lags: &Lags, view: View) -> Option<&T> {
        self.0.iter().rfind(|(stamp, _)| lags.shows(view, *stamp))?.1.as_ref()
    }

    /// The newest write dated `until` or earlier, and when `host` gets it.
    pub fn last(&self, lags: &Lags, until: Duration, host: Host) -> (Duration, Option<&T>) {
        match self.0.iter().rfind(|(stamp, _)| stamp.at <= until) {
            Some((stamp, value)) => (lags.arrival(*stamp, host), value.as_ref()),
            None => (Duration::ZERO, None),
        }
    }
}

/// Histories by name, in the order in which the names first appeared.
#[derive(Debug, Clone)]
pub(super) struct Histories<T>(pub Vec<(String, History<T>)>);

impl<T> Default for Histories<T> {
    fn default() -> Self {
        Histories(Vec::new())
    }
}

impl<T> Histories<T> {
    pub fn write(&mut self, name: &str, stamp: Stamp, value: Option<T>) {
        let place = self.0.iter().position(|(known, _)| known == name).unwrap_or_else(|| {
            self.0.push((name.to_owned(), History::default()));
            self.0.len() - 1
        });
        self.0[place].1.write(stamp, value);
    }

    pub fn get(&self, name: &str) -> Option<&History<T>> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, history)| history)
    }

    pub fn seen(&self, name: &str, lags: &Lags, view: View) -> Option<&T> {
        self.get(name)?.seen(lags, view)
    }

    pub fn all_seen<'a>(
        &'a self,
        lags: &'a Lags,
        view: View,
    ) -> impl Iterator<Item = (&'a str, &'a T)> {
        self.0
            .iter()
            .filter_map(move |(name, history)| Some((name.as_str(), history.seen(lags, view)?)))
    }
}
