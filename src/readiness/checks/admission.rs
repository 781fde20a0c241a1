//! May the caller assume the role? A denied `AssumeRole` sets off alarms, so none is sent on a No.

use super::trust::{known_of, named_in};
use super::verdict::{Found, Verdict};
use crate::policy::{Context, Principal, Trust, evaluate_trust};
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Caller, Evidence, Input, Mode, Secret, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Yes,
    /// It cannot be told from the trust policy, and is tried.
    Presumed,
    No(NoTrial),
}

/// Why the role is not assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoTrial {
    Mode,
    CallerCannotAssume,
    NotTrusted,
    MeantForAnother,
}

/// `min_evidence` needs a trial, and none can be made.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OutOfReach {
    pub caller: String,
    pub why: NoTrial,
    /// Whom the trust policy names, if it can be read.
    pub trusted: Option<Vec<String>>,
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
    let finding = OutOfReach { caller: caller.arn.clone(), why, trusted };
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
    let context = request(spec, caller, &principal);
    match snapshot
        .trust
        .as_ref()
        .map(|policy| evaluate_trust(policy, &principal, principal.action(), &context))
    {
        Ok(Trust::Allow) => Admission::Yes,
        Ok(Trust::NoAllow | Trust::Deny(_)) => Admission::No(NoTrial::NotTrusted),
        _ if spec.min_evidence == Evidence::Configured
            && names_another_consumer(spec, &principal) =>
        {
            Admission::No(NoTrial::MeantForAnother)
        }
        _ => Admission::Presumed,
    }
}

fn names_another_consumer(spec: &Spec, caller: &Principal) -> bool {
    !spec.trusted_services.is_empty()
        || spec.instance_profile.is_some()
        || spec.trusted_principals.iter().any(|named| !named.includes(caller))
}

/// What is known of the trial `AssumeRole`. No service is behind it, so it has no source.
fn request(spec: &Spec, caller: &Caller, principal: &Principal) -> Context {
    let absent =
        ["aws:SourceAccount", "aws:SourceArn", "aws:SourceOrgID", "aws:PrincipalServiceName"];
    absent
        .iter()
        .fold(known_of(principal), |context, key| context.with(key, None::<&str>))
        .with("sts:ExternalId", spec.external_id.as_ref().map(Secret::expose))
        .with("sts:RoleSessionName", [&spec.session_name])
        .with("aws:userid", [&caller.user_id])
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
