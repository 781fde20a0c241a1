//! Decides whether a trust policy admits a principal.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use super::principal::Cover;
use super::truth::Truth;
use super::{Context, Document, Effect, Key, Principal, Statement};

/// A trust policy's answer. More context can settle `CannotTell`; it never turns `Allow`
/// into a refusal or a refusal into `Allow`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Trust<'a> {
    Allow,
    /// No statement allows it.
    NoAllow,
    Deny(&'a Statement),
    /// It depends on these condition keys, or on the principal's own account if there are none.
    CannotTell(BTreeSet<Key>),
}

impl Trust<'_> {
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::NoAllow | Self::Deny(_))
    }
}

pub fn evaluate_trust<'a>(
    policy: &'a Document,
    principal: &Principal,
    action: &str,
    context: &Context,
) -> Trust<'a> {
    let applies = |statement: &Statement| {
        let conditions = statement.conditions.iter().map(|condition| condition.holds(context));
        Truth::all(
            conditions.chain([statement.covers_action(action).into(), names(statement, principal)]),
        )
    };
    let judged: Vec<(&Statement, Truth)> = policy.statements().map(|s| (s, applies(s))).collect();
    let strongest =
        |effect| judged.iter().filter(|(s, _)| s.effect == effect).max_by_key(|(_, truth)| *truth);
    let allowed = strongest(Effect::Allow).map_or(Truth::No, |(_, truth)| *truth);
    match (allowed, strongest(Effect::Deny)) {
        // A Deny that certainly applies beats everything.
        (_, Some((statement, Truth::Yes))) => Trust::Deny(statement),
        // With no Allow that could apply, a doubtful Deny makes no difference.
        (Truth::No, _) => Trust::NoAllow,
        (Truth::Yes, None | Some((_, Truth::No))) => Trust::Allow,
        // A doubtful Allow, or a doubtful Deny over a certain Allow.
        _ => Trust::CannotTell(
            judged
                .iter()
                .filter(|(statement, truth)| {
                    *truth == Truth::Maybe
                        && (statement.effect == Effect::Deny || allowed != Truth::Yes)
                })
                .flat_map(|(statement, _)| statement.open_conditions(context))
                .flat_map(|condition| {
                    // An operator that cannot be evaluated leaves a known key open too.
                    let unknown = condition.keys().filter(|key| !context.knows(key.as_ref()));
                    let unknown: Vec<Key> = unknown.collect();
                    if unknown.is_empty() { vec![condition.key.clone()] } else { unknown }
                })
                .collect(),
        ),
    }
}

/// Whether the statement's `Principal` or `NotPrincipal` takes in `principal`.
fn names(statement: &Statement, principal: &Principal) -> Truth {
    let Some(principals) = &statement.principals else {
        return Truth::No;
    };
    let covers =
        principals.entries.iter().filter_map(|(kind, entry)| principal.covered_by(*kind, entry));
    let covers: Vec<Cover> = covers.collect();
    if principals.negated {
        // To spare one role of an account leaves it open whether a call from that account is spared.
        if covers.is_empty() && principals.entries.iter().any(|(_, e)| principal.has_member(e)) {
            return Truth::Maybe;
        }
        return principal.spared_by(&covers).negated_if(true);
    }
    // Allowing an account hands the choice to its own policies; denying one denies all in it.
    Truth::any(covers.iter().map(|cover| match (cover, statement.effect) {
        (Cover::Account, Effect::Allow) => Truth::Maybe,
        _ => Truth::Yes,
    }))
}
