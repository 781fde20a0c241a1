//! Does each OpenID Connect provider among the consumers exist, and take the audience in question?

use std::collections::BTreeSet;

use super::consumer;
use super::verdict::{Found, Verdict};
use crate::policy::{Context, Document, Principal, Statement, Trust, evaluate_trust};
use crate::readiness::snapshot::{Read, Snapshot};
use crate::readiness::{Input, Spec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub arn: String,
    pub state: State,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Exists,
    Missing,
    Unreadable,
    /// `demanded` comes from `trust_context` if `is_given`, and else from the trust policy.
    LacksAudience {
        demanded: BTreeSet<String>,
        is_given: bool,
        client_ids: BTreeSet<String>,
    },
}

pub fn check(spec: &Spec, snapshot: &Snapshot, consumers: &[Principal]) -> Vec<Found<Finding>> {
    let check = |principal: &Principal| {
        let arn = principal.to_string();
        let (verdict, state) = match snapshot.provider(&arn)? {
            Read::Missing => (Verdict::Pending, State::Missing),
            Read::Unreadable => (Verdict::Unverifiable, State::Unreadable),
            Read::Seen(ids) => {
                let context = consumer::request(spec, principal, None);
                let policy = snapshot.trust.as_ref().ok();
                let lack = policy.and_then(|policy| lack(policy, principal, &context, ids));
                lack.map_or((Verdict::Satisfied, State::Exists), |lack| {
                    (Verdict::Contradicted, lack)
                })
            }
        };
        Some((Input::TrustedPrincipals, verdict, Finding { arn, state }))
    };
    consumers.iter().filter_map(check).collect()
}

/// The requests that the provider's tokens can make, when `context` does not give their audience.
/// STS takes a token only if that is one of the provider's client ids.
pub(super) fn by_audience(
    snapshot: &Snapshot,
    principal: &Principal,
    context: &Context,
) -> Vec<Context> {
    let ids = snapshot.provider(&principal.to_string()).and_then(Read::seen);
    let key = principal.claim_key("aud").filter(|key| !context.knows(key));
    let Some((ids, key)) = ids.zip(key) else { return Vec::new() };
    ids.iter().map(|id| context.clone().with(&key, [id])).collect()
}

fn lack(
    policy: &Document,
    principal: &Principal,
    context: &Context,
    client_ids: &BTreeSet<String>,
) -> Option<State> {
    let key = principal.claim_key("aud")?;
    let refuses = |context: &Context| {
        let trust = evaluate_trust(policy, principal, principal.action(), context);
        matches!(trust, Trust::NoAllow | Trust::Deny(_))
    };
    let (demanded, is_lacking): (BTreeSet<String>, _) = match context.values(&key) {
        Some(given) => {
            (given.iter().cloned().collect(), !given.iter().any(|id| client_ids.contains(id)))
        }
        None => {
            let naming = policy.statements().filter(|s| s.allows_principal(principal));
            let tests = naming.flat_map(Statement::conditions).filter(|test| test.key.is(&key));
            let all_fail = client_ids.iter().all(|id| refuses(&context.clone().with(&key, [id])));
            (tests.flat_map(|test| test.values.clone()).collect(), all_fail && !refuses(context))
        }
    };
    let (is_given, client_ids) = (context.knows(&key), client_ids.clone());
    (is_lacking && !demanded.is_empty()).then_some(State::LacksAudience {
        demanded,
        is_given,
        client_ids,
    })
}
