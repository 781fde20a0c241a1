//! May the caller assume the role? A denied `AssumeRole` sets off alarms, so none is sent on a No.

use super::consumer::{self, Unmet, known_of};
use super::trust::named_in;
use super::verdict::{Found, Verdict};
use crate::policy::{Context, Document, IamArn, Principal, Statement, Trust, evaluate_trust};
use crate::readiness::snapshot::{CallerContext, Snapshot};
use crate::readiness::{Caller, Evidence, Input, Mode, Secret, Spec};

const PRINCIPAL_ARN: &str = "aws:PrincipalArn";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Yes,
    /// It cannot be told from the trust policy, and is tried.
    Presumed,
    /// It takes a caller who signed in with MFA, and is tried only because `min_evidence` asks.
    WithMfa,
    No(NoTrial),
}

/// Why the role is not assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoTrial {
    Mode,
    CallerCannotAssume,
    NotTrusted,
    MeantForAnother,
    NeedsMfa,
    /// The trust policy cannot be parsed.
    Unjudged,
    /// The caller's session has a source identity, and the trust policy lets none be set.
    SourceIdentity,
    /// The caller's session passes tags on, and the trust policy lets none be set.
    TransitiveTags,
}

/// `min_evidence` needs a trial, and none can be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutOfReach {
    pub caller: String,
    pub why: NoTrial,
    /// Whom the trust policy names, if it can be read.
    pub trusted: Option<Vec<String>>,
    pub unmet: Unmet,
}

/// The root user and federated users can assume no role, whatever it trusts.
pub fn can_never_assume(caller: &Caller) -> bool {
    as_principal(caller).is_none()
}

fn as_principal(caller: &Caller) -> Option<Principal> {
    Principal::parse(&caller.arn)
        .filter(|p| matches!(p, Principal::Identity(_) | Principal::Session { .. }))
}

pub fn check(
    spec: &Spec,
    caller: &Caller,
    snapshot: &Snapshot,
    admission: Admission,
) -> Option<Found<OutOfReach>> {
    let Admission::No(why) = admission else { return None };
    let trusted = snapshot.trust.as_ref().ok().map(named_in);
    let unmet = unmet_by_caller(spec, caller, snapshot);
    let finding = OutOfReach { caller: caller.arn.clone(), why, trusted, unmet };
    (spec.min_evidence > Evidence::Configured).then_some((
        Input::MinEvidence,
        Verdict::Contradicted,
        finding,
    ))
}

pub fn admission(spec: &Spec, caller: &Caller, snapshot: &Snapshot) -> Admission {
    if spec.mode == Mode::IamOnly {
        return Admission::No(NoTrial::Mode);
    }
    let Some(principal) = as_principal(caller) else {
        return Admission::No(NoTrial::CallerCannotAssume);
    };
    let is_asked_for = spec.min_evidence > Evidence::Configured;
    let undecided = match !is_asked_for && names_another_consumer(spec, &principal) {
        true => Admission::No(NoTrial::MeantForAnother),
        false => Admission::Presumed,
    };
    let Ok(policy) = &snapshot.trust else {
        return if is_asked_for { Admission::Presumed } else { Admission::No(NoTrial::Unjudged) };
    };
    let context = request(spec, caller, &principal, &snapshot.caller_context);
    let ask = |action, context: &Context| evaluate_trust(policy, &principal, action, context);
    let passes_on = match snapshot.caller_context.source_identity {
        Some(_) => ask("sts:SetSourceIdentity", &context),
        None => Trust::Allow,
    };
    let lacks_tagging =
        snapshot.caller_context.has_transitive_tags && ask("sts:TagSession", &context).is_refusal();
    match (ask(principal.action(), &context), passes_on) {
        (assumes, _) if assumes.is_refusal() => return Admission::No(NoTrial::NotTrusted),
        (_, sets) if sets.is_refusal() => return Admission::No(NoTrial::SourceIdentity),
        _ if lacks_tagging && !is_asked_for => return Admission::No(NoTrial::TransitiveTags),
        (Trust::Allow, Trust::Allow) => return Admission::Yes,
        _ => {}
    }
    // What follows is only likely, so it never puts `min_evidence` out of reach.
    let likely = likely_requests(policy, &principal, context.at(snapshot.taken.0));
    let refuses = |context: &Context| ask(principal.action(), context).is_refusal();
    let is_for_others = likely.iter().all(refuses);
    let needs_mfa = likely.into_iter().all(|context| refuses(&without_mfa(context, &principal)));
    match (is_for_others, needs_mfa, is_asked_for) {
        (true, _, false) => Admission::No(NoTrial::MeantForAnother),
        (false, true, false) => Admission::No(NoTrial::NeedsMfa),
        (false, true, true) => Admission::WithMfa,
        _ => undecided,
    }
}

/// The conditions that keep the caller out, if they do so under every path that its role may have.
pub fn unmet_by_caller(spec: &Spec, caller: &Caller, snapshot: &Snapshot) -> Unmet {
    let (Some(principal), Ok(policy)) = (as_principal(caller), &snapshot.trust) else {
        return Unmet::new();
    };
    let context = request(spec, caller, &principal, &snapshot.caller_context).at(snapshot.taken.0);
    let (likely, action) = (likely_requests(policy, &principal, context), principal.action());
    let refuses = |context| evaluate_trust(policy, &principal, action, context).is_refusal();
    let pathless = likely.last().filter(|_| likely.iter().all(refuses));
    pathless.map_or(Unmet::new(), |context| consumer::unmet(policy, &principal, action, context))
}

/// The request with each ARN that a session's role may well have, when IAM did not show its path:
/// with each path that the policy's conditions spell out, and last with no path.
fn likely_requests(policy: &Document, caller: &Principal, context: Context) -> Vec<Context> {
    let (Principal::Session { role, .. }, false) = (caller, context.knows(PRINCIPAL_ARN)) else {
        return vec![context];
    };
    let conditions = policy.statements().flat_map(Statement::conditions);
    let patterns =
        conditions.filter(|test| test.key.is(PRINCIPAL_ARN)).flat_map(|test| &test.values);
    let paths =
        patterns.filter_map(|pattern| pattern.get(pattern.find('/')?..=pattern.rfind('/')?));
    // Only AWS makes roles under this path, and IAM Identity Center's all have this prefix.
    let is_possible = |path: &&str| {
        !path.starts_with("/aws-reserved/") || role.name.starts_with("AWSReservedSSO_")
    };
    let arns = paths
        .filter(is_possible)
        .chain(["/"])
        .map(|path| IamArn { path: path.to_owned(), ..role.clone() });
    arns.map(|arn| context.clone().with(PRINCIPAL_ARN, [arn.to_string()])).collect()
}

/// A session always says whether MFA was used, and long-term keys never do.
fn without_mfa(context: Context, caller: &Principal) -> Context {
    let present = matches!(caller, Principal::Session { .. }).then_some("false");
    context.with("aws:MultiFactorAuthPresent", present).with("aws:MultiFactorAuthAge", None::<&str>)
}

fn names_another_consumer(spec: &Spec, caller: &Principal) -> bool {
    !spec.trusted_services.is_empty()
        || spec.instance_profile.is_some()
        || spec.trusted_principals.iter().any(|named| !named.includes(caller))
}

/// What is known of the trial `AssumeRole`. No service is behind it, so it has no source.
fn request(spec: &Spec, caller: &Caller, principal: &Principal, known: &CallerContext) -> Context {
    let absent =
        ["aws:SourceAccount", "aws:SourceArn", "aws:SourceOrgID", "aws:PrincipalServiceName"];
    let user = if let Principal::Identity(user) = principal { Some(&user.name) } else { None };
    let mut context = absent
        .iter()
        .fold(known_of(principal), |context, key| context.with(key, None::<&str>))
        .with("sts:ExternalId", spec.external_id.as_ref().map(Secret::expose))
        .with("sts:RoleSessionName", [&spec.session_name])
        .with("aws:userid", [&caller.user_id])
        .with("aws:username", user)
        .with("aws:PrincipalType", [if user.is_some() { "User" } else { "AssumedRole" }]);
    if let Some(arn) = &known.role_arn {
        context = context.with(PRINCIPAL_ARN, [arn]);
    }
    // A session may have inherited a source identity that is not known here. A user has none.
    if known.source_identity.is_some() || user.is_some() {
        let identity = known.source_identity.as_ref();
        context = context.with("aws:SourceIdentity", identity).with("sts:SourceIdentity", identity);
    }
    context
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::super::fixture::*;
    use super::*;

    #[test]
    fn when_it_cannot_tell_the_gate_tries_the_role_unless_another_consumer_is_named() {
        let role = role_trusting(json!({"AWS": "111122223333", "Service": "lambda.amazonaws.com"}));
        let for_lambda =
            Spec { trusted_services: Vec::from_iter(Principal::service("lambda")), ..spec() };
        let account = Vec::from_iter(Principal::parse("111122223333"));
        let cases = [
            (spec(), Admission::Presumed),
            (for_lambda.clone(), Admission::No(NoTrial::MeantForAnother)),
            (Spec { min_evidence: Evidence::Assumed, ..for_lambda }, Admission::Presumed),
            (Spec { trusted_principals: account, ..spec() }, Admission::Presumed),
            (Spec { mode: Mode::IamOnly, ..spec() }, Admission::No(NoTrial::Mode)),
        ];
        for (spec, expected) in cases {
            assert_eq!(admission(&spec, &caller(CALLER_ARN), &role), expected, "{spec:?}");
        }
    }

    #[test]
    fn the_trust_policy_decides_unless_the_caller_can_assume_nothing() {
        let cases = [
            (CALLER_ARN, CALLER_ARN, Admission::Yes),
            ("444455556666", CALLER_ARN, Admission::No(NoTrial::NotTrusted)),
            ("*", "arn:aws:iam::111122223333:root", Admission::No(NoTrial::CallerCannotAssume)),
        ];
        for (trusted, arn, expected) in cases {
            let role = role_trusting(json!({"AWS": trusted}));
            assert_eq!(admission(&spec(), &caller(arn), &role), expected, "{trusted}");
        }
    }
}
