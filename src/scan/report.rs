//! What a scan gives back: findings, and what it could not read.

use std::collections::{BTreeMap, BTreeSet};

use super::address::Address;
use super::rule::{Rule, Severity};
use super::source::Place;

#[derive(Debug, Default)]
pub struct Report {
    /// A role of a module that is called twice counts twice.
    pub roles: usize,
    pub findings: Vec<Finding>,
    pub unread: Vec<Unread>,
}

/// All that one rule has to say about one role.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    /// The root module's folder, or the Pulumi project.
    pub root: String,
    pub role: Address,
    pub consumers: Vec<Address>,
    pub policies: Vec<Address>,
    pub place: Option<Place>,
    /// The other blocks that take part, each with its part.
    pub related: Vec<(Place, String)>,
    pub explanation: Explanation,
    /// The same for two findings about the same source, reached through different calls.
    pub identity: String,
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub message: String,
    /// What can go wrong, in one sentence.
    pub risk: String,
    /// What to do. Lines after the first may be code.
    pub remedy: String,
}

#[derive(Clone, Debug)]
pub struct Unread {
    pub place: Option<Place>,
    pub message: String,
    /// The input is broken or over a limit, rather than out of the scan's sight.
    pub is_error: bool,
}

impl Unread {
    pub fn unknown(place: Option<Place>, message: String) -> Self {
        Self { place, message, is_error: false }
    }

    pub fn error(place: Place, message: String) -> Self {
        Self { place: Some(place), message, is_error: true }
    }
}

impl Report {
    pub fn failed(error: Unread) -> Self {
        Self { unread: vec![error], ..Self::default() }
    }

    /// One report in the order of the source, in which each thing is said once.
    pub fn merge(reports: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        let mut findings = BTreeMap::<String, Finding>::new();
        for report in reports {
            all.roles += report.roles;
            all.unread.extend(report.unread);
            for finding in report.findings {
                let known = findings.get(&finding.identity);
                if known.is_none_or(|known| known.weight() < finding.weight()) {
                    findings.insert(finding.identity.clone(), finding);
                }
            }
        }
        all.findings = findings.into_values().collect();
        all.findings.sort_by_cached_key(|found| (found.place.as_ref().map(Place::key), found.rule));
        let key = |unread: &Unread| (unread.place.as_ref().map(Place::key), unread.message.clone());
        let mut seen = BTreeSet::new();
        all.unread.retain(|unread| seen.insert(key(unread)));
        all.unread.sort_by_cached_key(key);
        all
    }

    pub fn has_errors(&self) -> bool {
        self.unread.iter().any(|unread| unread.is_error)
    }
}

impl Finding {
    /// Of two calls of a module, the one that shows more of the race is reported.
    fn weight(&self) -> (Severity, usize) {
        (self.severity, self.consumers.len() + self.policies.len())
    }
}
