//! Words where a wait stands: the status line and the report. It decides nothing.

mod failures;
mod live;

use std::collections::BTreeSet;
use std::time::Duration;

pub use failures::misplaced;

use super::Tracker;
use super::iam::Out;
use crate::policy::{list, quote};
use crate::readiness::{Check, Evidence, Failure, Report, Verdict, show_duration};

impl Tracker<'_> {
    /// What the gate is waiting for, in a few words.
    pub fn status(&self) -> String {
        let checks = self.iam.judgement().map_or(&[][..], |judgement| &judgement.checks);
        let open_lanes =
            || self.live.lanes.iter().filter(|lane| self.needs_live() && !lane.is_confirmed());
        if let Some(trouble) = self.lasting_trouble() {
            format!("retrying `{}`: {}", trouble.action, trouble.fault)
        } else if self.caller.is_none() {
            "looking up the caller".to_owned()
        } else if let Some(problem) = checks.iter().find_map(|check| check.verdict.problem()) {
            format!("waiting: {}", problem.headline)
        } else if open_lanes().next().is_some() {
            format!(
                "confirming with live calls in {}",
                list(open_lanes().map(|lane| &*lane.region).collect::<BTreeSet<_>>())
            )
        } else if checks.is_empty() && !self.iam.is_out() {
            "reading the role from IAM".to_owned()
        } else {
            format!("settling for {}", show_duration(self.spec.settle))
        }
    }

    pub(super) fn report(&self, now: Duration, result: Result<Evidence, Failure>) -> Report {
        let mut warnings =
            self.iam.judgement().map(|judgement| judgement.warnings.clone()).unwrap_or_default();
        if self.home.region_is_fallback {
            let spelling = self.spec.spelling;
            warnings.push(format!(
                "No region is set, so {} is used. Set {} to where the role is used.{}",
                quote(&self.home.region),
                spelling.of("region"),
                spelling.nothing_inherited()
            ));
        }
        if let Some(why) = self.why_no_iam().filter(|_| {
            self.needs_live() && self.iam.is_optional() && !matches!(self.iam.out, Some(Out::Mode))
        }) {
            warnings.push(format!("The gate went on with STS alone, as {why}. Set {} to `sts_only` if that is expected.", self.spec.spelling.of("mode")));
        }
        let mut checks = self.checks();
        if result.is_ok() {
            checks.extend(self.settle_check());
        }
        Report {
            result,
            role_arn: self.role_arn(),
            checks,
            warnings,
            caller: self.caller.clone(),
            credentials: self.home.credentials.clone(),
            endpoints: self.endpoints(),
            waited: now,
        }
    }

    fn checks(&self) -> Vec<Check> {
        let mut checks =
            self.iam.judgement().map(|judgement| judgement.checks.clone()).unwrap_or_default();
        if let Some(why) = self.why_no_iam() {
            let sentence =
                format!("The role's trust and policies were not read from IAM, as {why}.");
            checks.push(Check { attribute: "mode", verdict: Verdict::Unverifiable(sentence) });
        }
        if self.needs_live() {
            checks.extend(self.live_checks());
        }
        checks
    }

    fn settle_check(&self) -> Option<Check> {
        let settle = show_duration(self.spec.settle);
        let verdict = match () {
            () if self.spec.once => Verdict::Unverifiable(
                "One look, with no settling, does not show that the role has reached every host."
                    .to_owned(),
            ),
            () if self.spec.settle.is_zero() => return None,
            () if self.iam.is_out() => Verdict::Satisfied(format!(
                "The role could still be assumed {settle} after it first was."
            )),
            () => Verdict::Satisfied(format!("IAM still showed all of it {settle} later.")),
        };
        Some(Check { attribute: "settle", verdict })
    }

    fn why_no_iam(&self) -> Option<String> {
        Some(match self.iam.out.as_ref()? {
            Out::Mode => "the mode is `sts_only`".to_owned(),
            Out::OtherAccount => "the role is in another account than the caller".to_owned(),
            Out::GivenUp(trouble) => format!("`{}` failed ({})", trouble.action, trouble.fault),
        })
    }

    fn endpoints(&self) -> Vec<(String, String)> {
        let home = self.home.region.as_str();
        let mut asked = BTreeSet::from([("sts", home)]);
        if self.caller.is_some() && matches!(self.iam.out, None | Some(Out::GivenUp(_))) {
            asked.insert(("iam", home));
        }
        for lane in self.live.lanes.iter().filter(|lane| lane.has_started()) {
            asked.insert(("sts", &lane.region));
            asked.extend(lane.probes.iter().map(|probe| {
                (probe.request.service.name, probe.region.as_deref().unwrap_or(&lane.region))
            }));
        }
        let urls = asked
            .into_iter()
            .map(|(service, region)| (service.to_owned(), (self.endpoint)(service, region)));
        urls.collect::<BTreeSet<_>>().into_iter().collect()
    }
}
