//! The report on a wait that has ended.

use super::failure::failure;
use super::{arrival, runs};
use crate::policy::quote;
use crate::readiness::{Check, Ending, NoIam, Report, Spec, Verdict, show_duration};

pub fn report(spec: &Spec, ending: &Ending) -> Report {
    let judgement = ending.judgement.as_ref();
    let mut checks = judgement.map(|judgement| judgement.checks.clone()).unwrap_or_default();
    if let Some(why) = ending.no_iam.as_ref().map(why_no_iam) {
        let sentence = format!("The role's trust and policies were not read from IAM, as {why}.");
        checks.push(Check { attribute: "mode", verdict: Verdict::Unverifiable(sentence) });
    }
    checks.extend(runs::checks(spec, ending));
    checks.extend(arrival::caveats(spec, ending));
    if ending.result.is_ok() {
        checks.extend(settle_check(spec, ending));
    }
    let endpoints = ending.endpoints.iter();
    Report {
        result: ending.result.clone().map_err(|cause| failure(spec, ending, &cause)),
        role_arn: ending.role_arn.clone(),
        checks,
        arrived_in: ending.arrived_in().into_iter().map(str::to_owned).collect(),
        warnings: warnings(spec, ending),
        caller: ending.caller.clone(),
        credentials: ending.home.credentials.clone(),
        endpoints: endpoints.map(|(service, url)| (service.to_string(), url.clone())).collect(),
        waited: ending.waited,
    }
}

fn warnings(spec: &Spec, ending: &Ending) -> Vec<String> {
    let (spelling, judgement) = (spec.spelling, ending.judgement.as_ref());
    let mut warnings = judgement.map(|judgement| judgement.warnings.clone()).unwrap_or_default();
    if ending.home.region_is_fallback {
        warnings.push(format!(
            "No region is set, so {} is used. Set {} to where the role is used.{}",
            quote(&ending.home.region),
            spelling.of("region"),
            spelling.nothing_inherited()
        ));
    }
    if let Some(no_iam) = ending.no_iam.as_ref().filter(|_| ending.fell_back) {
        warnings.push(format!(
            "The gate went on with STS alone, as {}. Set {} to `sts_only` if that is expected.",
            why_no_iam(no_iam),
            spelling.of("mode")
        ));
    }
    warnings.extend(arrival::warning(spec, ending));
    warnings
}

fn settle_check(spec: &Spec, ending: &Ending) -> Option<Check> {
    let settle = show_duration(spec.settle);
    let verdict = match () {
        () if spec.once => Verdict::Unverifiable(
            "One look, with no settling, does not show that the role has reached every host."
                .to_owned(),
        ),
        () if spec.settle.is_zero() => return None,
        () if ending.no_iam.is_some() => Verdict::Satisfied(format!(
            "The role could still be assumed {settle} after it first was."
        )),
        () => Verdict::Satisfied(format!("IAM still showed all of it {settle} later.")),
    };
    Some(Check { attribute: "settle", verdict })
}

fn why_no_iam(no_iam: &NoIam) -> String {
    match no_iam {
        NoIam::Mode => "the mode is `sts_only`".to_owned(),
        NoIam::OtherAccount => "the role is in another account than the caller".to_owned(),
        NoIam::GivenUp(trouble) => format!("`{}` failed ({})", trouble.action, trouble.fault),
    }
}
