//! What a scan gives back: findings, and notices of what it could not judge.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use itertools::Itertools;

use super::address::{Address, CALLS_SHOWN};
use super::rule::{Rule, Severity};
use super::source::{Place, Position};
use crate::policy::quote;

#[derive(Debug, Default)]
pub struct Report {
    /// A role of a module that is called twice counts twice.
    pub roles: usize,
    pub findings: Vec<Finding>,
    pub notices: Vec<Notice>,
    /// How many root modules and stacks were judged.
    pub roots: usize,
    /// The ignore comments and flags, and whether each has silenced something.
    pub ignores: BTreeMap<IgnoreId, (Notice, bool)>,
}

/// Where an ignore comment stands, unless it is a flag, and what it says.
pub type IgnoreId = (Option<Position>, String);

/// All that one rule has to say about one role.
#[derive(Clone, Debug)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    /// The role is wrong rather than late, so no wait will help.
    pub is_wrong_role: bool,
    /// The root module's folder, or the Pulumi project.
    pub root: String,
    pub role: Address,
    pub consumers: Vec<Address>,
    pub policies: Vec<Address>,
    pub place: Option<Place>,
    /// The other blocks that take part, each with its part.
    pub related: Vec<(Place, &'static str)>,
    pub explanation: Explanation,
    /// Every call that has it. The fields above are those of the call that shows most of it.
    pub calls: Vec<Call>,
    pub id: FindingId,
    /// The first by name of the blocks to edit, which stays so when one moves to another file.
    pub least_subject: String,
}

/// A finding as it is in one call of its module, or in a root module.
#[derive(Clone, Debug)]
pub struct Call {
    pub root: String,
    /// The call that holds the block to edit.
    pub module: Option<Address>,
    pub role: Address,
    pub consumers: Vec<Address>,
}

/// The same for two findings about the same source, reached through different calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FindingId {
    pub rule: &'static str,
    pub role: BlockId,
    pub subject: BlockId,
}

/// A block as it is written, whichever call reaches it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BlockId {
    pub position: Option<Position>,
    pub name: String,
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub message: String,
    /// What can go wrong, in one sentence.
    pub risk: String,
    /// What to do. Lines after the first may be code.
    pub remedy: String,
}

/// Something that was not judged, and why.
#[derive(Clone, Debug)]
pub struct Notice {
    pub kind: NoticeKind,
    pub place: Option<Place>,
    pub message: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NoticeKind {
    /// It is out of the scan's sight.
    Unread,
    /// The module at this address must be installed first. That counts as a warning.
    NotInstalled(String),
    /// The input is broken, or over a limit.
    Error,
}

impl Notice {
    pub fn unread(place: Option<Place>, message: String) -> Self {
        Self { kind: NoticeKind::Unread, place, message }
    }

    pub fn error(place: Place, message: String) -> Self {
        Self { kind: NoticeKind::Error, place: Some(place), message }
    }

    pub fn severity(&self) -> Severity {
        match self.kind {
            NoticeKind::Unread => Severity::Note,
            NoticeKind::NotInstalled(_) => Severity::Warning,
            NoticeKind::Error => Severity::Error,
        }
    }

    pub fn is_error(&self) -> bool {
        self.kind == NoticeKind::Error
    }
}

impl Report {
    pub fn failed(error: Notice) -> Self {
        Self { notices: vec![error], ..Self::default() }
    }

    /// One report in which each thing is said once: wrong roles first, in the order of the source.
    pub fn merge(reports: impl IntoIterator<Item = Self>) -> Self {
        let (mut all, mut indexes) = (Self::default(), HashMap::new());
        for report in reports {
            all.roles += report.roles;
            all.roots += report.roots;
            all.notices.extend(report.notices);
            for (id, (notice, is_used)) in report.ignores {
                all.ignores.entry(id).or_insert((notice, false)).1 |= is_used;
            }
            for finding in report.findings {
                let index = *indexes.entry(finding.id.clone()).or_insert(all.findings.len());
                match all.findings.get_mut(index) {
                    Some(known) => known.absorb(finding),
                    None => all.findings.push(finding),
                }
            }
        }
        let position = |place: &Option<Place>| place.as_ref().map(Place::position);
        all.findings.sort_by_cached_key(|it| {
            (!it.is_wrong_role, position(&it.place), Reverse(it.severity))
        });
        let key = |notice: &Notice| (position(&notice.place), notice.message.clone());
        all.notices = all.notices.into_iter().unique_by(key).sorted_by_cached_key(key).collect();
        all
    }

    /// The ignore comments and flags that match nothing.
    pub fn unmatched(&self) -> impl Iterator<Item = &Notice> {
        self.ignores.values().filter(|(_, is_used)| !is_used).map(|(notice, _)| notice)
    }

    /// The severity of the gravest finding or notice.
    pub fn gravest(&self) -> Option<Severity> {
        self.findings
            .iter()
            .map(|it| it.severity)
            .chain(self.notices.iter().map(Notice::severity))
            .max()
    }

    pub fn has_errors(&self) -> bool {
        self.notices.iter().any(Notice::is_error)
    }
}

impl Finding {
    /// All that it says, as plain text.
    pub fn in_full(&self) -> String {
        let Explanation { message, risk, remedy } = &self.explanation;
        let calls = self.where_called().map(|calls| format!(" {calls}")).unwrap_or_default();
        format!("{message}. {risk}{calls}\n{remedy}")
    }

    /// A sentence that names the calls, if there are several.
    pub fn where_called(&self) -> Option<String> {
        let name = |call: &Call| match &call.module {
            Some(module) => {
                format!("{} in {}", quote(&module.shortened(CALLS_SHOWN)), quote(&call.root))
            }
            None => quote(&call.root),
        };
        let mut names = self.calls.iter().map(name);
        (self.calls.len() > 1).then(|| format!("These calls have it: {}.", names.join(", ")))
    }

    /// Of two calls of a module, the one that shows more of the race is reported.
    fn absorb(&mut self, mut other: Self) {
        self.calls.append(&mut other.calls);
        let weight = |it: &Self| (it.severity, it.consumers.len() + it.policies.len());
        if weight(self) < weight(&other) {
            *self = Self { calls: std::mem::take(&mut self.calls), ..other };
        }
    }
}
