//! What in a trust policy is probably a mistake. It is warned of, and keeps no gate shut.

use std::collections::BTreeSet;

use super::consumer;
use crate::policy::{
    Condition, Context, Document, Effect, Kind, Principal, Statement, is_unique_id, meant_service,
    service_name,
};
use crate::readiness::Spec;
use crate::readiness::snapshot::Snapshot;

const SOURCE_ACCOUNT: &str = "aws:SourceAccount";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// A `*` under an operator that takes it literally.
    LiteralWildcard(Condition),
    /// A service is admitted only on behalf of these accounts, and the role's is not among them.
    OtherSourceAccount { demanded: BTreeSet<String>, own: String },
    /// The id that IAM shows in place of a trusted role or user that was deleted.
    DeletedPrincipal(String),
    /// A consumer that the policy trusts, and that is a near miss of a real service.
    MisspeltService { trusted: String, meant: String },
}

pub fn warnings(spec: &Spec, snapshot: &Snapshot, consumers: &[Principal]) -> BTreeSet<Finding> {
    let statements = || snapshot.trust.iter().flat_map(Document::statements);
    let wildcards = statements().flat_map(Statement::conditions).filter(|condition| {
        let is_exact =
            condition.test().starts_with("String") && condition.test().contains("Equals");
        is_exact && condition.values.iter().any(|value| value.replace("${*}", "").contains('*'))
    });
    // A user who gave the account has said which is right.
    let is_given = spec.trust_context.keys().any(|key| key.eq_ignore_ascii_case(SOURCE_ACCOUNT));
    let own = Context::default().with(SOURCE_ACCOUNT, [snapshot.account()]);
    let accounts = statements()
        .filter(|statement| statement.effect == Effect::Allow && !is_given)
        .flat_map(|statement| statement.unmet_conditions(&own))
        .filter(|condition| ["StringEquals", "StringLike"].contains(&condition.test()))
        .filter(|condition| condition.key.is(SOURCE_ACCOUNT))
        .map(|condition| Finding::OtherSourceAccount {
            demanded: condition.values.clone(),
            own: snapshot.account().to_owned(),
        });
    let entries = statements().flat_map(Statement::allowed);
    let entries = entries.filter_map(|(kind, entry)| of_entry(spec, consumers, kind, entry));
    wildcards.cloned().map(Finding::LiteralWildcard).chain(accounts).chain(entries).collect()
}

/// An entry that admits nobody. Where consumers are named, only their own entries matter.
fn of_entry(spec: &Spec, consumers: &[Principal], kind: Kind, entry: &str) -> Option<Finding> {
    let is_consumer = |one: &Principal| service_name(&one.to_string()) == service_name(entry);
    let is_id = ["AROA", "AIDA"].iter().any(|prefix| is_unique_id(entry, prefix));
    match kind {
        Kind::Aws if is_id && !consumer::is_any_named(spec) => {
            Some(Finding::DeletedPrincipal(entry.to_owned()))
        }
        Kind::Service if consumers.iter().any(is_consumer) => Some(Finding::MisspeltService {
            trusted: entry.to_owned(),
            meant: meant_service(entry)?,
        }),
        _ => None,
    }
}
