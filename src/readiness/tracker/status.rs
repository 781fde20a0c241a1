//! Reads off the tracker where the wait stands: what it is doing, and why it has not opened.

use std::collections::BTreeSet;
use std::time::Duration;

use super::streak::Streak;
use super::streaks::Streaks;
use super::{Phase, Tracker};
use crate::readiness::{
    Activity, Duty, Ending, Evidence, Judgement, NoIam, NotReady, Queued, RepeatedError,
    StreakState,
};

const RECENT: Duration = Duration::from_secs(20);

impl Tracker<'_> {
    pub fn activity(&self, now: Duration) -> Activity<'_> {
        let running = self.streaks().iter().filter(|streak| streak.is_running());
        let of_streaks = running.filter_map(|streak| streak.retry.lasting());
        if let Some(repeated) = self.lasting_error().into_iter().chain(of_streaks).next() {
            return Activity::Retrying(repeated);
        }
        let unmet = self.iam.judgement().and_then(Judgement::first_unmet);
        let schedule = self.schedule();
        let asking = self.streaks().iter().filter(|streak| streak.is_asking(now, schedule));
        let regions: BTreeSet<&str> = asking.map(|streak| &*streak.region).collect();
        let is_settled = self.phase == Phase::StsAlone || self.iam.is_settled(self.spec);
        let holding = self
            .live()
            .and_then(Streaks::hold)
            .filter(|refusal| is_settled && now >= schedule.last && now < refusal.until());
        match self.phase {
            Phase::Identifying => Activity::LookingUpTheCaller,
            Phase::Reading => unmet.map_or(Activity::ReadingIam, Activity::Awaiting),
            _ if regions.is_empty() => {
                holding.map_or(Activity::Settling, |refusal| Activity::Holding(refusal.hold))
            }
            Phase::Arriving => Activity::AskingKms(regions),
            _ => Activity::Confirming(regions),
        }
    }

    /// Why the gate is not open: for the deadline or a single look.
    pub(super) fn why_not_open(&self, now: Duration) -> NotReady {
        let is_unanswered = |streak: &Streak| {
            matches!(streak.summary().state, StreakState::Failed(_) | StreakState::Distrusted(_))
        };
        // What IAM showed to be missing a moment ago is why, whatever has happened since.
        let is_to_blame =
            |repeated: &&RepeatedError| !self.is_unmet() || now - repeated.since > RECENT;
        let is_short = |streak: &Streak| streak.has_started() && !streak.is_confirmed();
        if self.iam.judgement().is_some_and(Judgement::is_contradicted) {
            NotReady::Contradicted
        } else if let Some(queued) = self.long_queue(now) {
            NotReady::Queued(queued)
        } else if let Some(repeated) = self.lasting_error().filter(is_to_blame) {
            NotReady::NoUsableAnswer(repeated.clone())
        } else if self.required_streaks().any(is_unanswered) {
            NotReady::StreakUnanswered
        } else if let Some((service, region)) = self.silent_service() {
            NotReady::Silence { service, url: (self.endpoint)(service, region) }
        } else if self.phase == Phase::Reading || self.required_streaks().any(is_short) {
            NotReady::Unmet
        } else {
            let refusals = [&self.trials, &self.arrivals].map(Streaks::hold);
            let refusals = refusals.into_iter().flatten().map(|refusal| refusal.at);
            let last = refusals.chain(self.iam.changed_at()).max();
            NotReady::Unsettled(now.saturating_sub(last.unwrap_or_default()))
        }
    }

    pub(super) fn ending(&self, now: Duration, result: Result<Evidence, NotReady>) -> Ending {
        let is_chosen = matches!(self.iam.out, Some(NoIam::Mode));
        Ending {
            result,
            role_arn: self.role_arn(),
            caller: self.caller.clone(),
            config: self.config.clone(),
            snapshot: self.iam.snapshot().cloned(),
            judgement: self.iam.judgement().cloned(),
            no_iam: self.iam.out.clone(),
            fell_back: self.phase == Phase::StsAlone && self.iam.is_optional() && !is_chosen,
            no_kms: self.no_kms().filter(|_| self.phase == Phase::Settling),
            streaks: self
                .streaks()
                .iter()
                .filter(|streak| streak.has_started())
                .map(Streak::summary)
                .collect(),
            issued_id: self.trials.issued_id().map(str::to_owned),
            endpoints: self.endpoints(),
            waited: now,
        }
    }

    /// The run of faults in the caller's lookup or in IAM that is holding the gate up, if one is.
    fn lasting_error(&self) -> Option<&RepeatedError> {
        match self.phase {
            Phase::Identifying => self.lookup.repeated.as_ref(),
            _ => {
                let awaits_iam = self.phase != Phase::StsAlone && !self.iam.is_settled(self.spec);
                let inner = self.call_status.repeated.as_ref().filter(|repeated| {
                    match repeated.is_of_iam() {
                        true => awaits_iam,
                        false => self.required_streaks().any(Streak::is_running),
                    }
                });
                inner.or(self.iam.retry.lasting().filter(|_| awaits_iam))
            }
        }
    }

    /// The provider's own queue, if it took a third of the wait and nothing is known to be missing.
    fn long_queue(&self, now: Duration) -> Option<Queued> {
        let is_refused =
            |streak: &Streak| matches!(streak.summary().state, StreakState::Refused(_));
        let is_missing = self.is_unmet() || self.required_streaks().any(is_refused);
        let is_out_of_time = now >= self.spec.timeout && !is_missing;
        self.call_status.queued.filter(|queued| is_out_of_time && queued.time * 3 > now)
    }

    /// A service that the gate needs and that has not answered at all, with its region.
    fn silent_service(&self) -> Option<(&'static str, &str)> {
        let is_mute = |streak: &&Streak| {
            streak.has_started() && !streak.retry.has_answered && self.spec.effort.asks_again
        };
        match self.phase {
            Phase::Identifying => Some(("sts", &self.config.region)),
            Phase::Reading if self.iam.judgement().is_none() => Some(("iam", &self.config.region)),
            _ => self
                .required_streaks()
                .find(is_mute)
                .map(|streak| (streak.question.service(), &*streak.region)),
        }
    }

    fn endpoints(&self) -> BTreeSet<(&'static str, String)> {
        let config = self.config.region.as_str();
        let mut asked = BTreeSet::from([("sts", config)]);
        if self.phase != Phase::Identifying && self.iam.is_asked() {
            asked.insert(("iam", config));
        }
        let streaks = self.trials.streaks.iter().chain(&self.arrivals.streaks);
        for streak in streaks.filter(|streak| streak.has_started()) {
            asked.insert((streak.question.service(), &streak.region));
            asked.extend(streak.question.probes().iter().map(|probe| {
                (probe.request.service.name, probe.region.as_deref().unwrap_or(&streak.region))
            }));
        }
        let url = |(service, region)| (service, (self.endpoint)(service, region));
        asked.into_iter().map(url).collect()
    }

    fn required_streaks(&self) -> impl Iterator<Item = &Streak> {
        self.streaks().iter().filter(|streak| streak.duty == Duty::Required)
    }
}
