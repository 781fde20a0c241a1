//! What a named consumer's request to assume the role carries, and which actions it needs.

use crate::policy::{Context, Document, Principal, Statement, service_name};
use crate::readiness::{Caller, Spec};

const EXTERNAL_ID: &str = "sts:ExternalId";

/// Services that need further actions in the trust policy.
const EXTRA_ACTIONS: [(&str, &[&str]); 2] = [
    ("pods.eks", &["sts:TagSession"]),
    ("rolesanywhere", &["sts:TagSession", "sts:SetSourceIdentity"]),
];

/// The actions that it needs beside the one that assumes the role.
pub fn extra_actions<'a>(spec: &'a Spec, principal: &Principal) -> Vec<&'a str> {
    let own = EXTRA_ACTIONS.iter().filter(|(service, _)| {
        matches!(principal, Principal::Service(name) if service_name(name) == *service)
    });
    let mut actions: Vec<&str> = own.flat_map(|(_, actions)| *actions).copied().collect();
    for action in &spec.trust_actions {
        if !actions.iter().any(|known| known.eq_ignore_ascii_case(action)) {
            actions.push(action);
        }
    }
    actions
}

/// What the user supplied has the last word, and a full key beats a claim's short name.
pub fn request(spec: &Spec, principal: &Principal, external_id: Option<&str>) -> Context {
    let known =
        external_id.iter().fold(known_of(principal), |all, id| all.with(EXTERNAL_ID, [*id]));
    let (full, short): (Vec<_>, Vec<_>) =
        spec.trust_context.iter().partition(|(key, _)| key.contains(':'));
    let claims =
        short.into_iter().filter_map(|(key, values)| Some((principal.claim_key(key)?, values)));
    let given = claims.chain(full.into_iter().map(|(key, values)| (key.clone(), values)));
    given.fold(known, |context, (key, values)| context.with(&key, values))
}

/// The gate's `external_id`, if it is meant for `principal`. It is not when a trial needs one, or
/// when the policy asks that very id of the caller or of another named principal instead.
pub fn external_id<'a>(
    spec: &'a Spec,
    policy: &Document,
    principal: &Principal,
    caller: &Caller,
    is_tried: bool,
) -> Option<&'a str> {
    let id = spec.external_id.as_ref()?.expose();
    let context = Context::default().with(EXTERNAL_ID, [id]);
    let asking = |who: &Principal| {
        let tests_it = |statement: &&Statement| {
            statement.allows_principal(who)
                && statement.conditions().any(|condition| condition.key.is(EXTERNAL_ID))
        };
        policy.statements().filter(tests_it).collect::<Vec<_>>()
    };
    let is_asked_of = |who: &Principal| {
        asking(who).iter().any(|statement| statement.unmet_conditions(&context).next().is_none())
    };
    let caller = Principal::parse(&caller.arn);
    let is_anothers =
        !is_asked_of(principal) && spec.trusted_principals.iter().chain(&caller).any(is_asked_of);
    let is_the_trials = is_tried && caller.is_some_and(|caller| !asking(&caller).is_empty());
    let is_free = !is_the_trials && !is_anothers;
    (is_free && principal.account().is_some()).then_some(id)
}

/// The condition keys that follow from who the principal is.
pub fn known_of(principal: &Principal) -> Context {
    let context = Context::default();
    match (principal, principal.account()) {
        (Principal::Service(_), _) => context.with("aws:PrincipalIsAWSService", ["true"]),
        (_, None) => context,
        (_, Some(account)) => {
            let context = context
                .with("aws:PrincipalIsAWSService", ["false"])
                .with("aws:PrincipalAccount", [account]);
            match principal {
                Principal::Identity(arn) => context.with("aws:PrincipalArn", [arn.to_string()]),
                _ => context,
            }
        }
    }
}
