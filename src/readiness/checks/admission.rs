//! May the caller assume the role? A denied `AssumeRole` sets off alarms, so none is sent on a No.

use super::trust::known_of;
use super::{Judgement, Problem, Verdict};
use crate::policy::{Context, Principal, Trust, evaluate_trust, list, quote};
use crate::readiness::round::Snapshot;
use crate::readiness::{Caller, Evidence, Mode, Secret, Spec};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Yes,
    /// It cannot be told from the trust policy, and is tried.
    Presumed,
    No,
}

/// The root user and federated users can assume no role, whatever it trusts.
pub fn can_never_assume(caller: &Caller) -> bool {
    as_principal(caller).is_none()
}

fn as_principal(caller: &Caller) -> Option<Principal> {
    Principal::parse(&caller.arn)
        .filter(|p| matches!(p, Principal::Identity(_) | Principal::Session { .. }))
}

pub fn check(spec: &Spec, caller: &Caller, snapshot: &Snapshot, judgement: &mut Judgement) {
    let (admission, why_not) = admission(spec, caller, snapshot);
    judgement.admission = admission;
    if admission != Admission::No {
        return;
    }
    if spec.min_evidence == Evidence::Configured {
        let unused =
            [("regions", !spec.regions.is_empty()), ("external_id", spec.external_id.is_some())];
        let unused = unused.into_iter().filter(|(_, is_set)| *is_set);
        let unused: String =
            unused.map(|(name, _)| format!(" {} was not used.", spec.spelling.of(name))).collect();
        return judgement.add(
            "min_evidence",
            Verdict::Unverifiable(format!(
                "No live check showed that the role has propagated, as {why_not}.{unused}"
            )),
        );
    }
    let trusted = snapshot
        .trust
        .as_ref()
        .ok()
        .filter(|_| !spec.secret_documents)
        .map(|policy| format!("; it names {}", list(policy.allowed_principals())));
    let [min_evidence, external_id, session_name] =
        ["min_evidence", "external_id", "session_name"].map(|name| spec.spelling.of(name));
    let problem = Problem {
        headline: format!("The evidence `{}` is out of reach", spec.min_evidence.name()),
        expected: format!("a trust policy that lets {} assume the role", quote(&caller.arn)),
        seen: why_not.to_owned() + &trusted.unwrap_or_default(),
        advice: format!(
            "Trust the caller, check {external_id} and {session_name} against the policy's conditions, or lower {min_evidence} to `configured`."
        ),
    };
    judgement.add("min_evidence", Verdict::Contradicted(problem));
}

/// The answer, and the reason if it is No.
fn admission(spec: &Spec, caller: &Caller, snapshot: &Snapshot) -> (Admission, &'static str) {
    if spec.mode == Mode::IamOnly {
        return (Admission::No, "the mode is `iam_only`");
    }
    let Some(principal) = as_principal(caller) else {
        return (Admission::No, "a root or federated user cannot assume roles");
    };
    let context = request(spec, caller, &principal);
    match snapshot
        .trust
        .as_ref()
        .map(|policy| evaluate_trust(policy, &principal, principal.action(), &context))
    {
        Ok(Trust::Allow) => (Admission::Yes, ""),
        Ok(Trust::NoAllow | Trust::Deny(_)) => {
            (Admission::No, "the trust policy does not admit the caller")
        }
        _ if spec.min_evidence == Evidence::Configured
            && names_another_consumer(spec, &principal) =>
        {
            (Admission::No, "the role is meant for another consumer and may not admit the caller")
        }
        _ => (Admission::Presumed, ""),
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
