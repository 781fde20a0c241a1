//! Documents that IAM accepted and that cannot be parsed here. None keeps a gate shut.

use super::verdict::{Found, Verdict};
use crate::policy::ParseError;
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Input, Spec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    /// The trust policy in force.
    InForce(ParseError),
    /// A document that stands for this input.
    Named(Input, ParseError),
}

pub fn check(spec: &Spec) -> impl Iterator<Item = Found<Finding>> {
    let named = spec.unjudged.iter().cloned();
    named.map(|(input, why)| (input, Verdict::Unverifiable, Finding::Named(input, why)))
}

/// A named trust policy that cannot be parsed is most likely the one in force, so one warning does.
pub fn warnings(spec: &Spec, snapshot: &Snapshot) -> impl Iterator<Item = Finding> {
    let in_force = snapshot.trust.as_ref().err().cloned().map(Finding::InForce);
    let is_repeat = |input: &Input| *input == Input::TrustPolicy && snapshot.trust.is_err();
    let named = check(spec).filter(move |(input, ..)| !is_repeat(input));
    in_force.into_iter().chain(named.map(|(.., finding)| finding))
}
