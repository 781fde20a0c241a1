//! The streaks of one service: STS or KMS.

use std::time::Duration;

use super::phase::Service;
use super::streak::{Schedule, Streak};
use crate::readiness::attempt::{Attempt, Outcome, Subject};
use crate::readiness::probe::{Probe, batches};
use crate::readiness::{ArrivalCheck, Config, Duty, Question, Spec};

pub struct Streaks {
    pub all: Vec<Streak>,
    service: Service,
    first_success: Option<Duration>,
    /// The role id that STS last gave. It is the only one known when IAM and the spec have none.
    issued_id: Option<String>,
}

/// Ties an outcome to the streak and the epoch that its attempt began in.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    pub(super) service: Service,
    streak: usize,
    epoch: u32,
}

impl Streaks {
    pub fn new(spec: &Spec, config: &Config, service: Service) -> Self {
        let mut regions: Vec<&str> = spec.regions.iter().map(String::as_str).collect();
        if regions.is_empty() {
            regions.push(&config.region);
        }
        let all = match service {
            Service::Sts => trial_streaks(spec, &regions),
            Service::Kms => {
                let is_required = spec.arrival_check == ArrivalCheck::Required;
                let duty = if is_required { Duty::Required } else { Duty::Advisory };
                regions
                    .iter()
                    .map(|region| Streak::new(spec, region, Question::Arrival, duty))
                    .collect()
            }
        };
        Self { all, service, first_success: None, issued_id: None }
    }

    /// When the next attempt is due, and in which streak.
    pub fn due(&self, schedule: Schedule) -> Option<(Duration, usize)> {
        let streaks = self.all.iter().enumerate();
        streaks.filter_map(|(index, streak)| Some((streak.due(schedule)?, index))).min()
    }

    pub fn start(
        &mut self,
        now: Duration,
        index: usize,
        schedule: Schedule,
        subject: Subject,
    ) -> (Ticket, Attempt) {
        let streak = &mut self.all[index];
        let control = streak.start(now, schedule);
        let (question, region) = (streak.question.clone(), streak.region.clone());
        let ticket = Ticket { service: self.service, streak: index, epoch: streak.epoch };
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
        let streak = &mut self.all[ticket.streak];
        match outcome {
            Outcome::Success(_) => streak.succeed(now, ticket.epoch),
            Outcome::Refused(refusal) => streak.refuse(now, spec, refusal, rng),
            Outcome::ControlHeld => streak.pass_control(),
            Outcome::Failed(failed) => streak.fail(now, spec, failed, rng),
            // The tracker ends the wait on a broken control.
            Outcome::Withdrawn | Outcome::ControlBroken(_) => streak.withdraw(),
        }
    }

    /// The role has changed, so what was proved of it no longer stands.
    pub fn restart(&mut self) {
        self.all.iter_mut().for_each(Streak::restart);
        self.first_success = None;
    }

    pub fn first_success(&self) -> Option<Duration> {
        self.first_success
    }

    pub fn issued_id(&self) -> Option<&str> {
        self.issued_id.as_deref()
    }
}

/// A streak for each region and batch of probes.
fn trial_streaks(spec: &Spec, regions: &[&str]) -> Vec<Streak> {
    let (probes, mut streaks) = (spec.probes(), Vec::new());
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
        streaks
            .extend(questions.map(|question| Streak::new(spec, region, question, Duty::Required)));
    }
    streaks
}
