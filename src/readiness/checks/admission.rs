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

impl NoTrial {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Mode => "the mode is `iam_only`",
            Self::CallerCannotAssume => "a root or federated user cannot assume roles",
            Self::NotTrusted => "the trust policy does not admit the caller",
            Self::MeantForAnother => {
                "the role is meant for another consumer and may not admit the caller"
            }
        }
    }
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
    let admission = *judgement.admission.insert(admission(spec, caller, snapshot));
    let Admission::No(why_not) = admission else { return };
    if spec.min_evidence == Evidence::Configured {
        return;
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
        seen: why_not.reason().to_owned() + &trusted.unwrap_or_default(),
        advice: format!(
            "Trust the caller, check {external_id} and {session_name} against the policy's conditions, or lower {min_evidence} to `configured`."
        ),
    };
    judgement.add("min_evidence", Verdict::Contradicted(problem));
}

fn admission(spec: &Spec, caller: &Caller, snapshot: &Snapshot) -> Admission {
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
