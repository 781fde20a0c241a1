//! Runs every check on one snapshot, in order.

use super::verdict::{Found, Verdict};
use super::{
    Admission, admission, consumer, permissions, policies, profile, providers, role, suspicions,
    trust, unjudged,
};
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Caller, Input, Spec};

/// All that follows from one snapshot.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    pub checks: Vec<Check>,
    /// What is suspicious, and keeps no gate shut.
    pub warnings: Vec<Finding>,
    /// `None` until IAM shows the very role.
    pub admission: Option<Admission>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Check {
    pub input: Input,
    pub verdict: Verdict,
    pub finding: Finding,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    Role(role::Finding),
    Trust(trust::Finding),
    Provider(providers::Finding),
    Suspicion(suspicions::Finding),
    Unjudged(unjudged::Finding),
    OutOfReach(admission::OutOfReach),
    Policies(policies::Finding),
    Permission(permissions::Finding),
    Profile(profile::Finding),
}

pub fn judge(spec: &Spec, caller: &Caller, snapshot: Option<&Snapshot>) -> Judgement {
    let mut judgement = Judgement::default();
    judgement.add([role::check(spec, caller, snapshot)], Finding::Role);
    // What IAM shows of another role, or of an earlier one, says nothing about this one.
    let Some(snapshot) = snapshot.filter(|_| judgement.is_met()) else {
        return judgement;
    };
    let admission = admission::admission(spec, caller, snapshot);
    judgement.admission = Some(admission);
    let consumers = consumer::all(spec, snapshot.trust.as_ref().ok());
    judgement.add(unjudged::check(spec), Finding::Unjudged);
    judgement.warnings.extend(unjudged::warnings(spec, snapshot).map(Finding::Unjudged));
    judgement.stage(
        |j| j.add(trust::check_document(spec, snapshot), Finding::Trust),
        |j| {
            let is_tried = !matches!(admission, Admission::No(_));
            let start = j.checks.len();
            j.add(
                trust::check_consumers(spec, snapshot, &consumers, caller, is_tried),
                Finding::Trust,
            );
            j.add(providers::check(spec, snapshot, &consumers), Finding::Provider);
            if !consumer::is_any_named(spec) {
                j.soften(start);
            }
            j.add(trust::unused(spec), Finding::Trust);
            j.add(admission::check(spec, caller, snapshot, admission), Finding::OutOfReach);
        },
    );
    judgement.warnings.extend(
        suspicions::warnings(spec, snapshot, &consumers).into_iter().map(Finding::Suspicion),
    );
    judgement.warnings.extend(policies::warning(spec, snapshot).map(Finding::Policies));
    judgement.stage(
        |j| j.add(policies::check(spec, snapshot), Finding::Policies),
        |j| {
            let found = permissions::check(spec, snapshot);
            let warned = found.iter().filter(|(.., finding)| finding.is_warned_of());
            j.warnings.extend(warned.map(|(.., finding)| Finding::Permission(finding.clone())));
            j.add(found, Finding::Permission);
        },
    );
    judgement.add(profile::check(spec, snapshot), Finding::Profile);
    judgement
}

impl Judgement {
    pub fn is_met(&self) -> bool {
        self.first_unmet().is_none()
    }

    pub fn first_unmet(&self) -> Option<&Check> {
        self.checks.iter().find(|check| check.verdict.is_unmet())
    }

    pub fn is_contradicted(&self) -> bool {
        self.checks.iter().any(|check| check.verdict == Verdict::Contradicted)
    }

    fn add<F>(&mut self, found: impl IntoIterator<Item = Found<F>>, wrap: fn(F) -> Finding) {
        let check = |(input, verdict, finding)| Check { input, verdict, finding: wrap(finding) };
        self.checks.extend(found.into_iter().map(check));
    }

    /// Takes back the checks from `start` on, which nobody asked for, and warns of those that fail.
    fn soften(&mut self, start: usize) {
        let failed = self.checks.drain(start..).filter(|check| check.verdict.is_unmet());
        self.warnings.extend(failed.map(|check| check.finding));
    }

    /// While a named policy has yet to come, what follows from the old one contradicts nothing.
    fn stage(&mut self, documents: impl FnOnce(&mut Self), consequences: impl FnOnce(&mut Self)) {
        let start = self.checks.len();
        documents(self);
        let middle = self.checks.len();
        consequences(self);
        let (documents, consequences) = self.checks[start..].split_at_mut(middle - start);
        if documents.iter().any(|check| check.verdict == Verdict::Pending) {
            let wrong =
                consequences.iter_mut().filter(|check| check.verdict == Verdict::Contradicted);
            wrong.for_each(|check| check.verdict = Verdict::Pending);
        }
    }
}
