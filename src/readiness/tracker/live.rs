//! Follows the live attempts of every region.

use std::sync::Arc;
use std::time::Duration;

use super::lane::Lane;
use crate::readiness::attempt::{Attempt, Outcome};
use crate::readiness::probe::{Probe, batches};
use crate::readiness::{Home, Setback, Spec, Trouble};

pub struct Live {
    pub lanes: Vec<Lane>,
    first_success: Option<Duration>,
    last_denial: Option<Duration>,
    /// The role id that STS last gave. It is the only one known when IAM and the spec have none.
    issued_id: Option<String>,
}

/// Ties an outcome to the lane and the run that its attempt began in.
#[derive(Clone, Copy, Debug)]
pub struct Ticket {
    lane: usize,
    run: u32,
}

impl Live {
    pub fn new(spec: &Spec, home: &Home) -> Self {
        let mut regions: Vec<&str> = spec.regions.iter().map(String::as_str).collect();
        if regions.is_empty() {
            regions.push(&home.region);
        }
        let probes = spec.probes();
        let mut lanes = Vec::new();
        for region in &regions {
            // A regional resource is probed once: from its own region if that is listed.
            let belongs = |probe: &&Probe| match probe.region.as_deref() {
                Some(own) => *region == if regions.contains(&own) { own } else { regions[0] },
                None => true,
            };
            let mut batches = batches(probes.iter().filter(belongs).cloned());
            if batches.is_empty() {
                batches.push(Vec::new());
            }
            lanes.extend(
                batches.into_iter().map(|batch| Lane::new(Arc::from(*region), batch, spec.once)),
            );
        }
        Self { lanes, first_success: None, last_denial: None, issued_id: None }
    }

    /// When the next attempt is due, and in which lane.
    pub fn due(&self, last_after: Option<Duration>) -> Option<(Duration, usize)> {
        self.lanes
            .iter()
            .enumerate()
            .filter_map(|(index, lane)| Some((lane.due(last_after)?, index)))
            .min()
    }

    pub fn start(
        &mut self,
        now: Duration,
        index: usize,
        role_arn: String,
        role_id: Option<String>,
    ) -> (Ticket, Attempt) {
        let lane = &mut self.lanes[index];
        let control = lane.start(now);
        let attempt = Attempt {
            role_arn: role_arn.into(),
            role_id,
            region: lane.region.clone(),
            probes: lane.probes.clone(),
            control,
        };
        (Ticket { lane: index, run: lane.run }, attempt)
    }

    /// Takes in an outcome, and returns the trouble if it is past hope.
    pub fn observe(
        &mut self,
        now: Duration,
        spec: &Spec,
        ticket: Ticket,
        outcome: Outcome,
        rng: &mut fastrand::Rng,
    ) -> Option<Trouble> {
        let setback = match outcome {
            Outcome::AnotherRole(id) => Setback::AnotherRole(id),
            Outcome::Success(id) => {
                if self.issued_id.replace(id.clone()).is_some_and(|earlier| earlier != id) {
                    self.restart();
                }
                self.first_success.get_or_insert(now);
                self.lanes[ticket.lane].succeed(now, ticket.run);
                return None;
            }
            Outcome::Denied { seen, by_probe: false } => Setback::NotAssumed(seen),
            Outcome::Denied { seen, by_probe: true } => Setback::ProbeDenied(seen),
            Outcome::Inconclusive(seen) | Outcome::ControlBroken(seen) => {
                Setback::Inconclusive(seen)
            }
            Outcome::ControlHeld => {
                self.lanes[ticket.lane].hold_control();
                return None;
            }
            Outcome::Withdrawn => {
                self.lanes[ticket.lane].withdraw();
                return None;
            }
            Outcome::Failed(action, fault) => {
                let lane = &mut self.lanes[ticket.lane];
                lane.fail(now, action, fault, rng);
                return lane.retry.trouble.clone().filter(|_| lane.retry.is_hopeless(now, spec));
            }
        };
        if !matches!(setback, Setback::Inconclusive(_)) {
            self.last_denial = Some(now);
        }
        self.lanes[ticket.lane].set_back(now, setback, rng);
        None
    }

    /// The role has changed, so what was proved of it no longer stands.
    pub fn restart(&mut self) {
        self.lanes.iter_mut().for_each(Lane::restart);
        self.first_success = None;
    }

    pub fn is_confirmed(&self) -> bool {
        self.lanes.iter().all(Lane::is_confirmed)
    }

    pub fn has_setback(&self) -> bool {
        self.lanes.iter().any(|lane| lane.setback.is_some())
    }

    pub fn first_success(&self) -> Option<Duration> {
        self.first_success
    }

    pub fn last_denial(&self) -> Option<Duration> {
        self.last_denial
    }

    pub fn issued_id(&self) -> Option<&str> {
        self.issued_id.as_deref()
    }
}
