//! Words each way in which a wait can fail.

use std::time::Duration;

use crate::policy::{Partition, list, quote};
use crate::readiness::FailureKind::{self, CannotCheck, Contradicted, Invalid, TimedOut};
use crate::readiness::checks::can_never_assume;
use crate::readiness::tracker::Tracker;
use crate::readiness::tracker::retry::Trouble;
use crate::readiness::{Evidence, Failure, Home, Meaning, Problem, Spec, Verdict, show_duration};

/// More problems than this are counted, not described.
const MAX_DESCRIBED: usize = 8;

/// A spec that cannot work from this region or through this endpoint.
pub fn misplaced(spec: &Spec, home: &Home) -> Option<Failure> {
    let [region, regions, sts] =
        ["region", "regions", "endpoints.sts"].map(|name| spec.spelling.of(name));
    if home.sts_is_fixed && spec.regions.iter().any(|region| *region != home.region) {
        let detail = format!(
            "A configured STS endpoint serves one region, so any other would go unchecked. Name in {regions} only the provider's {region}, which is {}, or unset {sts} and the variables and profile keys that set it.",
            quote(&home.region)
        );
        return Some(
            Failure::new(Invalid, "Several regions with one STS endpoint", detail).on("regions"),
        );
    }
    let partition = Partition::of_region(&home.region).name;
    let arn = spec.role.arn().filter(|arn| arn.partition != partition)?;
    let detail = format!(
        "The role is in {}, and the region {} is in `{partition}`. Set {region} to a region of the role's partition.{}",
        quote(&arn.partition),
        quote(&home.region),
        spec.spelling.nothing_inherited()
    );
    Some(
        Failure::new(Invalid, "The role and the region are in different partitions", detail)
            .on("role_arn"),
    )
}

impl Tracker<'_> {
    /// What rules the wait out as soon as the caller is known.
    pub(in crate::readiness::tracker) fn unfit_caller(&self, now: Duration) -> Option<Failure> {
        let caller = self.caller.as_ref()?;
        let (spelling, seen) =
            (self.spec.spelling, format!("a caller in account {}", quote(&caller.account)));
        let allowed = &self.home.allowed_accounts;
        let (kind, problem) = if !allowed.is_empty() && !allowed.contains(&caller.account) {
            (
                CannotCheck,
                Problem {
                    headline: "The caller's account is not allowed".to_owned(),
                    expected: format!(
                        "an account in {}: {}",
                        spelling.of("allowed_account_ids"),
                        list(allowed)
                    ),
                    seen,
                    advice: format!(
                        "Use credentials for an allowed account.{}",
                        spelling.nothing_inherited()
                    ),
                },
            )
        } else if self.iam.is_out() && !self.iam.is_optional() {
            (
                CannotCheck,
                Problem {
                    headline: "IAM cannot be read for a role in another account".to_owned(),
                    expected: format!(
                        "a caller in account {}{}",
                        list(self.spec.role.arn().map(|arn| &arn.account)),
                        self.need_for_iam()
                    ),
                    seen,
                    advice: format!(
                        "Use credentials in the role's account, or name only what STS can verify.{}",
                        spelling.nothing_inherited()
                    ),
                },
            )
        } else if can_never_assume(caller)
            && (self.iam.is_out() || self.spec.min_evidence > Evidence::Configured)
        {
            (
                Contradicted,
                Problem {
                    headline: format!(
                        "The evidence `{}` is out of reach",
                        self.spec.min_evidence.max(Evidence::Assumed).name()
                    ),
                    expected: "a caller that can assume roles".to_owned(),
                    seen: "a root or federated user, which cannot".to_owned(),
                    advice: "Use the credentials of an IAM user or role.".to_owned(),
                },
            )
        } else {
            return None;
        };
        Some(self.failure(now, kind, &[&problem]))
    }

    pub(in crate::readiness::tracker) fn cannot_check(
        &self,
        now: Duration,
        trouble: &Trouble,
    ) -> Failure {
        let Trouble { action, fault, .. } = trouble;
        let is_iam = action.starts_with("iam:");
        let need = if is_iam { self.need_for_iam() } else { String::new() };
        let mut problem = Problem {
            headline: format!("No usable answer to `{action}`"),
            expected: format!("an answer to `{action}`{need}"),
            seen: fault.to_string(),
            advice: fault.advice(self.spec.spelling),
        };
        if matches!(fault, crate::readiness::Fault::Credentials { .. }) {
            problem.headline = "The caller's credentials cannot be loaded".to_owned();
            problem.expected = "credentials for the caller".to_owned();
        } else if fault.meaning() == Meaning::BadKey {
            problem.headline = "AWS rejects the caller's credentials".to_owned();
        } else if is_iam && fault.meaning() == Meaning::Denied {
            problem.headline = format!("The caller may not call `{action}`");
            problem.advice =
                format!("Allow the caller `{action}`, or name only what STS can verify.");
        }
        self.failure(now, CannotCheck, &[&problem])
    }

    pub(in crate::readiness::tracker) fn unbelievable(
        &self,
        now: Duration,
        probe: &str,
    ) -> Failure {
        let problem = Problem {
            headline: "The evidence `exercised` is out of reach".to_owned(),
            expected: format!("{probe} to be denied to a session that allows nothing"),
            seen: "the answer that would count as authorised".to_owned(),
            advice: format!(
                "On this endpoint that probe proves nothing. Leave it out of {}, or lower {}.",
                self.spec.spelling.of("permissions"),
                self.spec.spelling.of("min_evidence")
            ),
        };
        self.failure(now, Contradicted, &[&problem]).on("permissions")
    }

    /// Why the gate is not open: for the deadline, a standing contradiction or a single look.
    pub(in crate::readiness::tracker) fn unready(&self, now: Duration) -> Failure {
        let checks = self.checks();
        let mut open: Vec<_> =
            checks.iter().filter_map(|check| Some((check, check.verdict.problem()?))).collect();
        open.sort_by_key(|(check, _)| matches!(check.verdict, Verdict::Pending(_)));
        let is_contradicted =
            self.iam.judgement().is_some_and(|judgement| judgement.is_contradicted());
        if let Some(trouble) = self.lasting_trouble().filter(|_| !is_contradicted) {
            return self.cannot_check(now, trouble);
        }
        if let Some(problem) = self.silence() {
            return self.failure(now, CannotCheck, &[&problem]);
        }
        let Some((first, _)) = open.first() else {
            return self.failure(now, TimedOut, &[&self.unsettled(now)]).on("timeout");
        };
        let problems: Vec<&Problem> = open.iter().map(|(_, problem)| *problem).collect();
        self.failure(now, if is_contradicted { Contradicted } else { TimedOut }, &problems)
            .on(first.attribute)
    }

    /// The run of faults that is holding the gate up, if one is.
    pub(super) fn lasting_trouble(&self) -> Option<&Trouble> {
        if self.caller.is_none() {
            return self.lookup.trouble.as_ref();
        }
        let iam = self
            .iam
            .retry
            .lasting()
            .filter(|_| !self.iam.is_out() && !self.iam.is_settled(self.spec));
        let lanes = self.live.lanes.iter().filter(|lane| self.needs_live() && !lane.is_confirmed());
        iam.into_iter().chain(lanes.filter_map(|lane| lane.retry.lasting())).next()
    }

    /// The time ran out before an endpoint had answered at all.
    fn silence(&self) -> Option<Problem> {
        let mute_lane = self.live.lanes.iter().find(|lane| {
            self.needs_live() && lane.has_started() && !lane.retry.has_answered && !self.spec.once
        });
        let (service, region, or_else) = match mute_lane {
            _ if self.caller.is_none() => {
                ("sts", self.home.region.as_str(), ", or from the source of credentials")
            }
            _ if !self.iam.is_out() && self.iam.judgement().is_none() => {
                ("iam", self.home.region.as_str(), "")
            }
            lane => ("sts", &*lane?.region, ""),
        };
        Some(Problem {
            headline: format!("No answer from {} in time", service.to_ascii_uppercase()),
            expected: format!("an answer within {}", show_duration(self.spec.timeout)),
            seen: format!("no answer from {}{or_else}", quote(&(self.endpoint)(service, region))),
            advice: format!(
                "Check the route to that address, or raise {}.",
                self.spec.spelling.of("timeout")
            ),
        })
    }

    fn unsettled(&self, now: Duration) -> Problem {
        let last = self.iam.changed_at().max(self.live.last_denial()).unwrap_or_default();
        Problem {
            headline: "The role has not settled".to_owned(),
            expected: format!("nothing to change for {}", show_duration(self.spec.settle)),
            seen: format!(
                "everything is there, but the last change was {} before the end",
                show_duration(now.saturating_sub(last))
            ),
            advice: format!(
                "Raise {}, and make the gate depend on whatever is still writing to the role.",
                self.spec.spelling.of("timeout")
            ),
        }
    }

    /// Completes a sentence about reading IAM with who needs that.
    fn need_for_iam(&self) -> String {
        let names: Vec<String> =
            self.spec.needing_iam().into_iter().map(|name| self.spec.spelling.of(name)).collect();
        if names.is_empty() {
            String::new()
        } else {
            format!(", since only IAM can verify {}", names.join(", "))
        }
    }

    fn failure(&self, now: Duration, kind: FailureKind, problems: &[&Problem]) -> Failure {
        let mut detail = String::new();
        for (index, problem) in problems.iter().take(MAX_DESCRIBED).enumerate() {
            let Problem { headline, expected, seen, advice } = problem;
            if index > 0 {
                detail += &format!("Also: {headline}\n");
            }
            detail += &format!("Expected: {expected}\nLast seen: {seen}\nWhat to do: {advice}\n\n");
        }
        if problems.len() > MAX_DESCRIBED {
            detail += &format!("And {} more.\n\n", problems.len() - MAX_DESCRIBED);
        }
        let who = self
            .caller
            .as_ref()
            .map_or("an unidentified caller".to_owned(), |caller| quote(&caller.arn));
        let until = if now >= self.spec.timeout {
            format!(", until {}", self.spec.spelling.of("timeout"))
        } else {
            String::new()
        };
        detail += &format!(
            "Asked about {} for {}{until}, as {who} with credentials from {}.",
            quote(&self.role_arn()),
            show_duration(now.min(self.spec.timeout)),
            self.home.credentials
        );
        Failure::new(
            kind,
            problems.first().map_or("The role is not ready", |problem| &problem.headline),
            detail,
        )
    }
}
