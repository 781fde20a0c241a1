//! Reads off the tracker where the wait stands: what it is doing, and why it has not opened.

use std::collections::BTreeSet;
use std::time::Duration;

use super::lane::Lane;
use super::{Phase, Tracker};
use crate::readiness::{Activity, Cause, Ending, Evidence, Judgement, NoIam, Trouble};

impl Tracker<'_> {
    pub fn activity(&self) -> Activity<'_> {
        if let Some(trouble) = self.lasting_trouble() {
            return Activity::Retrying(trouble);
        }
        let unmet = self.iam.judgement().and_then(Judgement::first_unmet);
        let regions: BTreeSet<&str> = self.open_lanes().map(|lane| &*lane.region).collect();
        match self.phase {
            Phase::Identifying => Activity::LookingUpTheCaller,
            Phase::Reading => unmet.map_or(Activity::ReadingIam, Activity::Awaiting),
            _ if regions.is_empty() => Activity::Settling,
            _ => Activity::Confirming(regions),
        }
    }

    /// Why the gate is not open: for the deadline, a standing contradiction or a single look.
    pub(super) fn why_not_open(&self, now: Duration) -> Cause {
        if self.iam.judgement().is_some_and(Judgement::is_contradicted) {
            Cause::Contradicted
        } else if let Some(trouble) = self.lasting_trouble() {
            Cause::NoUsableAnswer(trouble.clone())
        } else if let Some((service, region)) = self.silent_service() {
            Cause::Silence { service, url: (self.endpoint)(service, region) }
        } else if self.phase == Phase::Reading || self.open_lanes().any(Lane::has_started) {
            Cause::Unmet
        } else {
            let last = self.iam.changed_at().max(self.live.last_denial());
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
            runs: self.lanes().filter(|lane| lane.has_started()).map(Lane::summary).collect(),
            issued_id: self.live.issued_id().map(str::to_owned),
            endpoints: self.endpoints(),
            waited: now,
        }
    }

    /// The run of faults that is holding the gate up, if one is.
    fn lasting_trouble(&self) -> Option<&Trouble> {
        let awaits_iam = self.phase != Phase::StsAlone && !self.iam.is_settled(self.spec);
        match self.phase {
            Phase::Identifying => self.lookup.trouble.as_ref(),
            _ => (self.iam.retry.lasting().filter(|_| awaits_iam))
                .or_else(|| self.open_lanes().find_map(|lane| lane.retry.lasting())),
        }
    }

    /// A service that the gate needs and that has not answered at all, with its region.
    fn silent_service(&self) -> Option<(&'static str, &str)> {
        let is_mute =
            |lane: &&Lane| lane.has_started() && !lane.retry.has_answered && !self.spec.once;
        match self.phase {
            Phase::Identifying => Some(("sts", &self.home.region)),
            Phase::Reading if self.iam.judgement().is_none() => Some(("iam", &self.home.region)),
            _ => self.lanes().find(is_mute).map(|lane| ("sts", &*lane.region)),
        }
    }

    fn endpoints(&self) -> BTreeSet<(&'static str, String)> {
        let home = self.home.region.as_str();
        let mut asked = BTreeSet::from([("sts", home)]);
        if self.phase != Phase::Identifying && self.iam.is_asked() {
            asked.insert(("iam", home));
        }
        for lane in self.live.lanes.iter().filter(|lane| lane.has_started()) {
            asked.insert(("sts", &lane.region));
            asked.extend(lane.probes.iter().map(|probe| {
                (probe.request.service.name, probe.region.as_deref().unwrap_or(&lane.region))
            }));
        }
        let url = |(service, region)| (service, (self.endpoint)(service, region));
        asked.into_iter().map(url).collect()
    }

    /// The lanes on which the gate depends in this phase.
    fn lanes(&self) -> impl Iterator<Item = &Lane> {
        self.live.lanes.iter().filter(|_| self.phase.has_trials())
    }

    fn open_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes().filter(|lane| !lane.is_confirmed())
    }
}
