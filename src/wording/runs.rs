//! Words what the live attempts have shown.

use std::collections::BTreeSet;

use super::arrival;
use super::fault::no_usable_answer;
use crate::policy::quote;
use crate::readiness::{
    Admission, Check, Ending, Problem, Question, Run, RunState, Setback, Spec, Verdict,
};

/// The runs that a failure describes, the worst first. A run that was merely cut short by another's
/// trouble is left out.
pub fn to_blame(spec: &Spec, ending: &Ending) -> Vec<Check> {
    let rank = |run: &Run| match run.state {
        RunState::Failed(_) | RunState::Distrusted(_) => 0,
        RunState::SetBack(_) => 1,
        RunState::Short(_) | RunState::Confirmed => 2,
    };
    let mut runs: Vec<&Run> = ending.runs.iter().collect();
    runs.sort_by_key(|run| rank(run));
    let is_any_at_fault = runs.first().is_some_and(|run| rank(run) < 2);
    runs.retain(|run| rank(run) < 2 || !is_any_at_fault);
    runs.into_iter().filter_map(|run| other_than_proof(spec, ending, run)).collect()
}

pub fn checks(spec: &Spec, ending: &Ending) -> Vec<Check> {
    let id = quote(ending.issued_id.as_deref().unwrap_or_default());
    let (mut checks, mut regions) = (Vec::new(), BTreeSet::new());
    for run in &ending.runs {
        if let Some(check) = other_than_proof(spec, ending, run) {
            checks.push(check);
            continue;
        }
        let times = times(spec, run);
        if regions.insert(&run.region) {
            let sentence = format!(
                "STS in {} issued working credentials for {id} {times}.",
                quote(&run.region)
            );
            checks.push(Check { attribute: "regions", verdict: Verdict::Satisfied(sentence) });
        }
        checks.extend(run.question.probes().iter().map(|probe| {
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

fn times(spec: &Spec, run: &Run) -> String {
    if spec.once { "once".to_owned() } else { format!("{} times in a row", run.needed) }
}

/// `None` for a trial that is confirmed.
fn other_than_proof(spec: &Spec, ending: &Ending, run: &Run) -> Option<Check> {
    if matches!(run.question, Question::Arrival) {
        return Some(arrival::check(spec, run, &times(spec, run)));
    }
    let region = quote(&run.region);
    let name = |attribute| spec.spelling.of(attribute);
    let (attribute, headline, seen, advice) = match &run.state {
        RunState::Confirmed | RunState::Distrusted(_) | RunState::SetBack(Setback::NotArrived) => {
            return None;
        }
        RunState::Failed(trouble) => {
            let problem = no_usable_answer(spec, trouble);
            let problem =
                Problem { headline: format!("{} in {region}", problem.headline), ..problem };
            return Some(Check { attribute: "regions", verdict: Verdict::Pending(problem) });
        }
        RunState::SetBack(Setback::NotAssumed(fault)) => (
            "role_arn",
            format!("The role cannot be assumed in {region}"),
            fault.to_string(),
            denial_advice(spec, ending),
        ),
        RunState::SetBack(Setback::SessionRefused(fault)) => (
            "role_arn",
            format!("The role cannot be assumed in {region}"),
            format!("the new session was not accepted: {fault}"),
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
    match ending.judgement.as_ref().and_then(|judgement| judgement.admission) {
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
