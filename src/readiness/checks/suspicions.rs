//! What in a trust policy is probably a mistake. It is warned of, and keeps no gate shut.

use std::collections::BTreeSet;

use crate::policy::{Condition, Context, Document, Effect, Statement};
use crate::readiness::Spec;
use crate::readiness::snapshot::Snapshot;

const SOURCE_ACCOUNT: &str = "aws:SourceAccount";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finding {
    /// A `*` under an operator that takes it literally.
    LiteralWildcard(Condition),
    /// A service is admitted only on behalf of these accounts, and the role's is not among them.
    OtherSourceAccount { demanded: BTreeSet<String>, own: String },
}

pub fn warnings(spec: &Spec, snapshot: &Snapshot) -> BTreeSet<Finding> {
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
    wildcards.cloned().map(Finding::LiteralWildcard).chain(accounts).collect()
}
