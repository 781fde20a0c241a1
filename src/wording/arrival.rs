//! Words the arrival check, and what stands in for a trial where none is made.

use super::fault::no_usable_answer;
use crate::policy::{list, quote};
use crate::readiness::probe::LIST_RETIRABLE_GRANTS;
use crate::readiness::{
    Admission, Check, Distrust, Duty, Ending, Evidence, NoKms, Problem, Question, Run, RunState,
    Spec, Verdict,
};

/// Every report that mentions the check says this.
const LIMITS: &str = "The arrival check shows only that the role's name has reached a region's KMS: not a policy, a trust edit, or which of two roles of one name has arrived. The gate's use of it has not been seen on AWS.";

/// What one region's KMS showed. `times` completes "accepted …".
pub fn check(spec: &Spec, run: &Run, times: &str) -> Check {
    let region = quote(&run.region);
    let verdict = match (problem(spec, run), run.duty) {
        (None, _) => {
            Verdict::Satisfied(format!("KMS in {region} accepted the role's name {times}."))
        }
        (Some(problem), Duty::Required) => {
            Verdict::Pending(Problem { advice: format!("{} {LIMITS}", problem.advice), ..problem })
        }
        (Some(Problem { headline, seen, advice, .. }), Duty::Advisory) => {
            Verdict::Unverifiable(format!("{headline}: {}. {advice}", seen.trim_end_matches('.')))
        }
    };
    Check { attribute: "arrival_check", verdict }
}

fn problem(spec: &Spec, run: &Run) -> Option<Problem> {
    let region = quote(&run.region);
    let [arrival_check, timeout] = ["arrival_check", "timeout"].map(|name| spec.spelling.of(name));
    let or_off = format!("To go without the arrival check, set {arrival_check} to `off`.");
    let unbelievable = |seen: String| {
        let advice = format!("If that endpoint is an emulator, it may not look roles up. {or_off}");
        (format!("KMS in {region} cannot be believed about roles"), seen, advice)
    };
    let (headline, seen, advice) = match &run.state {
        RunState::Confirmed => return None,
        RunState::Short(successes) => (
            format!("KMS in {region} has not confirmed the role yet"),
            format!("it accepted the role's name {successes} times before the time ran out"),
            format!("Raise {timeout}."),
        ),
        RunState::SetBack(_) => (
            format!("The role has not reached KMS in {region}"),
            "KMS does not know the role that IAM shows".to_owned(),
            match spec.once {
                true => "A new role takes a while to arrive, so look again soon.".to_owned(),
                false => format!("IAM is slow today, so raise {timeout}."),
            },
        ),
        RunState::Failed(trouble) => {
            let Problem { headline, seen, advice, .. } = no_usable_answer(spec, trouble);
            (format!("{headline} in {region}"), seen, format!("{advice} {or_off}"))
        }
        RunState::Distrusted(Distrust::Denied(fault)) => (
            format!("The caller may not ask KMS in {region} whether the role has arrived"),
            fault.to_string(),
            format!("Allow the caller `{LIST_RETIRABLE_GRANTS}` on `*`. {or_off}"),
        ),
        RunState::Distrusted(Distrust::AcceptsMadeUpRole) => {
            unbelievable("it accepted a made-up role".to_owned())
        }
        RunState::Distrusted(Distrust::RefusesCaller) => {
            unbelievable("it refused the caller's own ARN".to_owned())
        }
        RunState::Distrusted(Distrust::Strange(fault)) => {
            unbelievable(format!("it answered {fault}"))
        }
    };
    let expected = format!("`{LIST_RETIRABLE_GRANTS}` to accept the role's name");
    Some(Problem { headline, expected, seen, advice })
}

/// What stays unverified of a role that is not assumed.
pub fn caveats(spec: &Spec, ending: &Ending) -> Vec<Check> {
    let admission = ending.judgement.as_ref().and_then(|judgement| judgement.admission);
    let (Some(Admission::No(why)), Evidence::Configured) = (admission, spec.min_evidence) else {
        return Vec::new();
    };
    let was_asked = lookups(ending).next().is_some();
    let unused = [
        ("regions", !spec.regions.is_empty() && !was_asked),
        ("external_id", spec.external_id.is_some()),
    ];
    let unused = unused.into_iter().filter(|(_, is_unused)| *is_unused);
    let unused: String =
        unused.map(|(name, _)| format!(" {} was not used.", spec.spelling.of(name))).collect();
    let lead = match ending.arrived_in().is_empty() {
        true => "No live check showed that the role has propagated",
        false => "The role was not assumed",
    };
    let unasked = match ending.no_kms {
        None | Some(NoKms::Off) => None,
        Some(NoKms::OldRole) => Some("the role is over an hour old".to_owned()),
        Some(NoKms::NoEndpoint) => Some(format!(
            "an endpoint is configured for STS or IAM and none for KMS. To allow it, set {}",
            spec.spelling.of("endpoints.kms")
        )),
    };
    let unasked =
        unasked.map(|why| format!("KMS was not asked whether the role has arrived, as {why}."));
    let limits = (was_asked || unasked.is_some()).then(|| LIMITS.to_owned());
    let no_trial = ("min_evidence", format!("{lead}, as {}.{unused}", why.reason()));
    let of_kms = unasked.into_iter().chain(limits).map(|sentence| ("arrival_check", sentence));
    let caveats = [no_trial].into_iter().chain(of_kms);
    caveats
        .map(|(attribute, text)| Check { attribute, verdict: Verdict::Unverifiable(text) })
        .collect()
}

/// For a gate that opened although KMS still refuses the role.
pub fn warning(spec: &Spec, ending: &Ending) -> Option<String> {
    let refusing = lookups(ending).filter(|run| matches!(run.state, RunState::SetBack(_)));
    let regions: Vec<&str> = refusing.map(|run| &*run.region).collect();
    (ending.result.is_ok() && !regions.is_empty()).then(|| {
        format!(
            "The role has not reached KMS in {}, so its consumer may not have it yet either. To fail in this case, set {} to `required`. {LIMITS}",
            list(regions),
            spec.spelling.of("arrival_check")
        )
    })
}

fn lookups(ending: &Ending) -> impl Iterator<Item = &Run> {
    ending.runs.iter().filter(|run| matches!(run.question, Question::Arrival))
}
