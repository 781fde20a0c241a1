//! Words what the live attempts have shown.

use std::collections::BTreeSet;

use crate::policy::quote;
use crate::readiness::{Admission, Check, Ending, Problem, Run, RunState, Setback, Spec, Verdict};

pub fn checks(spec: &Spec, ending: &Ending) -> Vec<Check> {
    let id = quote(ending.issued_id.as_deref().unwrap_or_default());
    let (mut checks, mut regions) = (Vec::new(), BTreeSet::new());
    for run in &ending.runs {
        if let Some(check) = unconfirmed(spec, ending, run) {
            checks.push(check);
            continue;
        }
        let times =
            if spec.once { "once".to_owned() } else { format!("{} times in a row", run.needed) };
        if regions.insert(&run.region) {
            let sentence = format!(
                "STS in {} issued working credentials for {id} {times}.",
                quote(&run.region)
            );
            checks.push(Check { attribute: "regions", verdict: Verdict::Satisfied(sentence) });
        }
        checks.extend(run.probes.iter().map(|probe| {
            let region = quote(probe.region.as_deref().unwrap_or(&run.region));
            Check {
                attribute: "permissions",
                verdict: Verdict::Satisfied(format!(
                    "{probe} was authorised {times}, asked in {region}."
                )),
            }
        }));
    }
    checks
}

fn unconfirmed(spec: &Spec, ending: &Ending, run: &Run) -> Option<Check> {
    let region = quote(&run.region);
    let name = |attribute| spec.spelling.of(attribute);
    let (attribute, headline, seen, advice) = match &run.state {
        RunState::Confirmed => return None,
        RunState::SetBack(Setback::NotAssumed(seen)) => (
            "role_arn",
            format!("The role cannot be assumed in {region}"),
            seen.clone(),
            denial_advice(spec, ending),
        ),
        RunState::SetBack(Setback::AnotherRole(id)) => (
            "role_unique_id",
            format!("STS in {region} has another role under that name"),
            format!("credentials for the id {}", quote(id)),
            format!(
                "One of the two ids is a deleted role's. Check {}; if it is right, STS is behind, so raise {}.",
                name("role_unique_id"),
                name("timeout")
            ),
        ),
        RunState::SetBack(Setback::ProbeDenied(seen)) => (
            "permissions",
            format!("A real call as the role is denied in {region}"),
            seen.clone(),
            format!(
                "Unless the policy is still propagating, look for what IAM's policy simulator does not see: a key or bucket policy, a VPC endpoint policy, or a condition such as `kms:ViaService`. To rely on the simulator, lower {}.",
                name("min_evidence")
            ),
        ),
        RunState::SetBack(Setback::Inconclusive(seen)) => (
            "permissions",
            format!("A probe in {region} shows nothing either way"),
            seen.clone(),
            format!(
                "A probe needs its resource to exist. Check the resource in {}, and that it is created before the gate.",
                name("permissions")
            ),
        ),
        RunState::Short(successes) => (
            "timeout",
            format!("The role is not yet confirmed in {region}"),
            format!("{successes} so far"),
            format!("Raise {}.", name("timeout")),
        ),
    };
    let expected = if spec.once {
        "a live attempt to succeed".to_owned()
    } else {
        format!("{} live attempts in a row to succeed", run.needed)
    };
    Some(Check {
        attribute,
        verdict: Verdict::Pending(Problem { headline, expected, seen, advice }),
    })
}

fn denial_advice(spec: &Spec, ending: &Ending) -> String {
    const OWN_SIDE: &str = "the caller's own policy must allow `sts:AssumeRole` on the role, an SCP may deny it, and session tags or a source identity that the caller inherited need `sts:TagSession` or `sts:SetSourceIdentity` in the trust policy";
    let [mode, timeout, external_id] =
        ["mode", "timeout", "external_id"].map(|name| spec.spelling.of(name));
    match ending.judgement.as_ref().map(|judgement| judgement.admission) {
        Some(Admission::Yes) => format!(
            "The trust policy admits the caller, so STS may be behind: raise {timeout}. Otherwise {OWN_SIDE}."
        ),
        Some(_) => format!(
            "The trust policy alone does not decide whether the caller may assume the role. If the caller is not meant to, set {mode} to `iam_only`. If it is: {OWN_SIDE}."
        ),
        None => format!(
            "Without IAM, a late role cannot be told from a wrong one. Check the ARN with its path, the trust policy and {external_id}. Also, {OWN_SIDE}."
        ),
    }
}
