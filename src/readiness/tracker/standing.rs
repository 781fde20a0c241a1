//! Reads off the tracker where the wait stands: what it is doing, and why it has not opened.

use std::collections::BTreeSet;
use std::time::Duration;

use super::lane::Lane;
use super::live::Live;
use super::{Phase, Tracker};
use crate::readiness::{
    Activity, Cause, Duty, Ending, Evidence, Judgement, NoIam, Queued, RunState, Trouble,
};

const RECENT: Duration = Duration::from_secs(20);

impl Tracker<'_> {
    pub fn activity(&self, now: Duration) -> Activity<'_> {
        let running = self.lanes().iter().filter(|lane| lane.is_running());
        let of_lanes = running.filter_map(|lane| lane.retry.lasting());
        if let Some(trouble) = self.lasting_trouble().into_iter().chain(of_lanes).next() {
            return Activity::Retrying(trouble);
        }
        let unmet = self.iam.judgement().and_then(Judgement::first_unmet);
        let schedule = self.schedule();
        let asking = self.lanes().iter().filter(|lane| lane.is_asking(now, schedule));
        let regions: BTreeSet<&str> = asking.map(|lane| &*lane.region).collect();
        let is_settled = self.phase == Phase::StsAlone || self.iam.is_settled(self.spec);
        let holding = self
            .live()
            .and_then(Live::last_refusal)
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
    pub(super) fn why_not_open(&self, now: Duration) -> Cause {
        let is_unanswered = |lane: &Lane| {
            matches!(lane.summary().state, RunState::Failed(_) | RunState::Distrusted(_))
        };
        // What IAM showed to be missing a moment ago is why, whatever has happened since.
        let is_to_blame = |trouble: &&Trouble| !self.is_unmet() || now - trouble.since > RECENT;
        let is_short = |lane: &Lane| lane.has_started() && !lane.is_confirmed();
        if self.iam.judgement().is_some_and(Judgement::is_contradicted) {
            Cause::Contradicted
        } else if let Some(queued) = self.long_queue(now) {
            Cause::Queued(queued)
        } else if let Some(trouble) = self.lasting_trouble().filter(is_to_blame) {
            Cause::NoUsableAnswer(trouble.clone())
        } else if self.required_lanes().any(is_unanswered) {
            Cause::RunUnanswered
        } else if let Some((service, region)) = self.silent_service() {
            Cause::Silence { service, url: (self.endpoint)(service, region) }
        } else if self.phase == Phase::Reading || self.required_lanes().any(is_short) {
            Cause::Unmet
        } else {
            let refusals = [&self.trials, &self.arrivals].map(Live::last_refusal);
            let refusals = refusals.into_iter().flatten().map(|refusal| refusal.at);
            let last = refusals.chain(self.iam.changed_at()).max();
            Cause::Unsettled(now.saturating_sub(last.unwrap_or_default()))
        }
    }

    pub(super) fn ending(&self, now: Duration, result: Result<Evidence, Cause>) -> Ending {
        let is_chosen = matches!(self.iam.out, Some(NoIam::Mode));
        Ending {
            result,
            role_arn: self.role_arn(),
            caller: self.caller.clone(),
            home: self.home.clone(),
            judgement: self.iam.judgement().cloned(),
            no_iam: self.iam.out.clone(),
            fell_back: self.phase == Phase::StsAlone && self.iam.is_optional() && !is_chosen,
            no_kms: self.no_kms().filter(|_| self.phase == Phase::Settling),
            runs: self
                .lanes()
                .iter()
                .filter(|lane| lane.has_started())
                .map(Lane::summary)
                .collect(),
            issued_id: self.trials.issued_id().map(str::to_owned),
            endpoints: self.endpoints(),
            waited: now,
        }
    }

    /// The run of faults in the caller's lookup or in IAM that is holding the gate up, if one is.
    fn lasting_trouble(&self) -> Option<&Trouble> {
        match self.phase {
            Phase::Identifying => self.lookup.trouble.as_ref(),
            _ => {
                let awaits_iam = self.phase != Phase::StsAlone && !self.iam.is_settled(self.spec);
                let inner =
                    self.hindrance.trouble.as_ref().filter(|trouble| match trouble.is_of_iam() {
                        true => awaits_iam,
                        false => self.required_lanes().any(Lane::is_running),
                    });
                inner.or(self.iam.retry.lasting().filter(|_| awaits_iam))
            }
        }
    }

    /// The provider's own queue, if it took a third of the wait and nothing is known to be missing.
    fn long_queue(&self, now: Duration) -> Option<Queued> {
        let is_refused = |lane: &Lane| matches!(lane.summary().state, RunState::SetBack(_));
        let is_missing = self.is_unmet() || self.required_lanes().any(is_refused);
        let is_out_of_time = now >= self.spec.timeout && !is_missing;
        self.hindrance.queued.filter(|queued| is_out_of_time && queued.time * 3 > now)
    }

    /// A service that the gate needs and that has not answered at all, with its region.
    fn silent_service(&self) -> Option<(&'static str, &str)> {
        let is_mute =
            |lane: &&Lane| lane.has_started() && !lane.retry.has_answered && !self.spec.once;
        match self.phase {
            Phase::Identifying => Some(("sts", &self.home.region)),
            Phase::Reading if self.iam.judgement().is_none() => Some(("iam", &self.home.region)),
            _ => self
                .required_lanes()
                .find(is_mute)
                .map(|lane| (lane.question.service(), &*lane.region)),
        }
    }

    fn endpoints(&self) -> BTreeSet<(&'static str, String)> {
        let home = self.home.region.as_str();
        let mut asked = BTreeSet::from([("sts", home)]);
        if self.phase != Phase::Identifying && self.iam.is_asked() {
            asked.insert(("iam", home));
        }
        let lanes = self.trials.lanes.iter().chain(&self.arrivals.lanes);
        for lane in lanes.filter(|lane| lane.has_started()) {
            asked.insert((lane.question.service(), &lane.region));
            asked.extend(lane.question.probes().iter().map(|probe| {
                (probe.request.service.name, probe.region.as_deref().unwrap_or(&lane.region))
            }));
        }
        let url = |(service, region)| (service, (self.endpoint)(service, region));
        asked.into_iter().map(url).collect()
    }

    fn required_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes().iter().filter(|lane| lane.duty == Duty::Required)
    }
}
