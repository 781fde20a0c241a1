//! Works out which statements of a role's own policies and its boundary apply to a request.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::truth::Truth;
use super::{Condition, Context, Document, Effect, Key, Statement};

#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub action: &'a str,
    pub resource: &'a str,
    pub context: &'a Context,
}

/// A request succeeds when nothing denies it, a policy grants it and any boundary permits it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Access<'a> {
    /// By the policies or the boundary.
    pub denied: Applies<'a>,
    pub granted: Applies<'a>,
    /// `None` when no boundary was given.
    pub permitted: Option<Applies<'a>>,
}

/// Whether one of some statements applies. More context can settle only a `Maybe`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Applies<'a> {
    No,
    /// It depends on these unknown keys or, if there are none, on a condition that this code
    /// cannot evaluate.
    Maybe(BTreeSet<Key>),
    Yes(&'a Statement),
}

impl Applies<'_> {
    /// The unknown keys that could change the answer.
    pub fn keys(&self) -> BTreeSet<Key> {
        if let Self::Maybe(keys) = self { keys.clone() } else { BTreeSet::new() }
    }
}

pub fn evaluate_access<'a>(
    policies: impl IntoIterator<Item = &'a Document>,
    boundary: Option<&'a Document>,
    request: Request<'_>,
) -> Access<'a> {
    let possible = |document: &'a Document| {
        document.statements().filter_map(move |statement| Candidate::new(statement, request))
    };
    let is_allow = |candidate: &Candidate| candidate.statement.effect == Effect::Allow;
    let (grants, mut denies): (Vec<_>, Vec<_>) =
        policies.into_iter().flat_map(possible).partition(is_allow);
    let (permits, limits): (Vec<_>, Vec<_>) =
        boundary.into_iter().flat_map(possible).partition(is_allow);
    denies.extend(limits);
    let cancelled = [&grants, &permits].into_iter().find_map(|allows| cancelling(allows, &denies));
    Access {
        denied: cancelled.map_or_else(|| strongest(&denies), Applies::Yes),
        granted: strongest(&grants),
        permitted: boundary.map(|_| strongest(&permits)),
    }
}

/// A statement that applies or may apply, with what is still open about it.
struct Candidate<'a> {
    statement: &'a Statement,
    covers_resource: bool,
    conditions: BTreeSet<&'a Condition>,
    keys: BTreeSet<Key>,
}

impl<'a> Candidate<'a> {
    fn new(statement: &'a Statement, request: Request<'_>) -> Option<Self> {
        let Request { action, resource, context } = request;
        if !statement.covers_action(action) || statement.unmet_conditions(context).next().is_some()
        {
            return None;
        }
        let (covers_resource, mut keys) = match statement.covers_resource(resource, context) {
            Truth::No => return None,
            Truth::Maybe => (false, statement.resource_keys(resource, context)),
            Truth::Yes => (true, BTreeSet::new()),
        };
        let conditions: BTreeSet<_> = statement.open_conditions(context).collect();
        keys.extend(conditions.iter().flat_map(|condition| condition.keys()));
        keys.retain(|key| !context.knows(key.as_ref()));
        Some(Self { statement, covers_resource, conditions, keys })
    }

    fn is_certain(&self) -> bool {
        self.covers_resource && self.conditions.is_empty()
    }
}

fn strongest<'a>(candidates: &[Candidate<'a>]) -> Applies<'a> {
    match candidates.iter().find(|candidate| candidate.is_certain()) {
        Some(certain) => Applies::Yes(certain.statement),
        None if candidates.is_empty() => Applies::No,
        None => Applies::Maybe(candidates.iter().flat_map(|open| open.keys.clone()).collect()),
    }
}

/// A Deny, if each of `allows` applies only when some Deny does too. No context then helps.
fn cancelling<'a>(allows: &[Candidate<'a>], denies: &[Candidate<'a>]) -> Option<&'a Statement> {
    let cancels = |allow: &Candidate| {
        let mut denies = denies.iter().filter(|deny| deny.covers_resource);
        denies.find(|deny| deny.conditions.is_subset(&allow.conditions)).map(|deny| deny.statement)
    };
    allows.iter().map(cancels).collect::<Option<Vec<_>>>()?.first().copied()
}
