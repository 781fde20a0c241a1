//! Follows one service's live attempts in every region.

use std::time::Duration;

use super::lane::{Lane, Refusal, Schedule};
use super::phase::Asked;
use crate::readiness::attempt::{Attempt, Outcome, Subject};
use crate::readiness::probe::{Probe, batches};
use crate::readiness::{ArrivalCheck, Duty, Home, Question, Spec};

pub struct Live {
    pub lanes: Vec<Lane>,
    asked: Asked,
    first_success: Option<Duration>,
    /// The role id that STS last gave. It is the only one known when IAM and the spec have none.
    issued_id: Option<String>,
}

/// Ties an outcome to the lane and the run that its attempt began in.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub(super) asked: Asked,
    lane: usize,
    run: u32,
}

impl Live {
    pub fn new(spec: &Spec, home: &Home, asked: Asked) -> Self {
        let mut regions: Vec<&str> = spec.regions.iter().map(String::as_str).collect();
        if regions.is_empty() {
            regions.push(&home.region);
        }
        let lanes = match asked {
            Asked::Sts => trial_lanes(spec, &regions),
            Asked::Kms => {
                let is_required = spec.arrival_check == ArrivalCheck::Required;
                let duty = if is_required { Duty::Required } else { Duty::Advisory };
                regions
                    .iter()
                    .map(|region| Lane::new(spec, region, Question::Arrival, duty))
                    .collect()
            }
        };
        Self { lanes, asked, first_success: None, issued_id: None }
    }

    /// When the next attempt is due, and in which lane.
    pub fn due(&self, schedule: Schedule) -> Option<(Duration, usize)> {
        let lanes = self.lanes.iter().enumerate();
        lanes.filter_map(|(index, lane)| Some((lane.due(schedule)?, index))).min()
    }

    pub fn start(
        &mut self,
        now: Duration,
        index: usize,
        schedule: Schedule,
        subject: Subject,
    ) -> (Ticket, Attempt) {
        let lane = &mut self.lanes[index];
        let control = lane.start(now, schedule);
        let (question, region) = (lane.question.clone(), lane.region.clone());
        let ticket = Ticket { asked: self.asked, lane: index, run: lane.run };
        (ticket, Attempt { question, region, subject, control })
    }

    pub fn observe(
        &mut self,
        now: Duration,
        spec: &Spec,
        ticket: Ticket,
        outcome: Outcome,
        rng: &mut fastrand::Rng,
    ) {
        if let Outcome::Success(Some(id)) = &outcome {
            if self.issued_id.replace(id.clone()).is_some_and(|earlier| earlier != *id) {
                self.restart();
            }
            self.first_success.get_or_insert(now);
        }
        let lane = &mut self.lanes[ticket.lane];
        match outcome {
            Outcome::Success(_) => lane.succeed(now, ticket.run),
            Outcome::SetBack(setback) => lane.set_back(now, spec, setback, rng),
            Outcome::ControlHeld => lane.hold_control(),
            Outcome::Distrusted(why) => lane.distrust(why),
            Outcome::Failed(action, fault) => lane.fail(now, spec, action, fault, rng),
            // The tracker ends the wait on a broken control.
            Outcome::Withdrawn | Outcome::ControlBroken(_) => lane.withdraw(),
        }
    }

    /// The role has changed, so what was proved of it no longer stands.
    pub fn restart(&mut self) {
        self.lanes.iter_mut().for_each(Lane::restart);
        self.first_success = None;
    }

    /// When the lanes of this duty stop holding the gate, if they have done their part.
    pub fn releases_at(&self, duty: Duty) -> Option<Duration> {
        let is_done = |lane: &Lane| match duty {
            Duty::Required => lane.is_confirmed(),
            Duty::Advisory => !lane.is_running(),
        };
        let mut lanes = self.lanes.iter().filter(|lane| lane.duty == duty);
        lanes.try_fold(Duration::ZERO, |latest, lane| {
            let held = lane.last_refusal.map_or(Duration::ZERO, Refusal::until);
            is_done(lane).then(|| latest.max(held))
        })
    }

    /// The refusal whose hold ends last.
    pub fn last_refusal(&self) -> Option<Refusal> {
        self.lanes.iter().filter_map(|lane| lane.last_refusal).max_by_key(|refusal| refusal.until())
    }

    pub fn first_success(&self) -> Option<Duration> {
        self.first_success
    }

    pub fn issued_id(&self) -> Option<&str> {
        self.issued_id.as_deref()
    }
}

/// A lane for each region and batch of probes.
fn trial_lanes(spec: &Spec, regions: &[&str]) -> Vec<Lane> {
    let (probes, mut lanes) = (spec.probes(), Vec::new());
    for region in regions {
        // A regional resource is probed once: from its own region if that is listed.
        let belongs = |probe: &&Probe| match probe.region.as_deref() {
            Some(own) => *region == if regions.contains(&own) { own } else { regions[0] },
            None => true,
        };
        let mut batches = batches(probes.iter().filter(belongs).cloned());
        if batches.is_empty() {
            batches.push(Vec::new());
        }
        let questions = batches.into_iter().map(|batch| Question::Trial(batch.into()));
        lanes.extend(questions.map(|question| Lane::new(spec, region, question, Duty::Required)));
    }
    lanes
}
