//! Decides, from what has been observed so far, what to ask next and when the wait is over.
//!
//! It does no I/O and reads no clock: `now` is the time since the wait began.

mod iam;
mod lane;
mod live;
mod phase;
mod preconditions;
mod retry;
mod standing;

use std::time::Duration;

use iam::Watch;
use live::Live;
pub use live::Ticket;
use phase::Phase;
use retry::Retry;

use super::attempt::{Attempt, GET_CALLER_IDENTITY, Outcome};
use super::round::{Snapshot, Unread};
use super::{Caller, Cause, Ending, Evidence, Fault, Home, Meaning, Spec};
use crate::policy::Arn;

/// How long a contradiction must stand unchanged, in case it is a stale read or a write to come.
const CONTRADICTION_GRACE: Duration = Duration::from_secs(20);
/// After a live denial, policies written with the role may be a little further behind.
const DENIAL_HOLD: Duration = Duration::from_secs(5);

/// Gives the URL of a service in a region.
pub type Endpoint<'a> = &'a (dyn Fn(&str, &str) -> String + Send + Sync);

pub struct Tracker<'a> {
    spec: &'a Spec,
    home: &'a Home,
    endpoint: Endpoint<'a>,
    rng: fastrand::Rng,
    phase: Phase,
    caller: Option<Caller>,
    lookup: Retry,
    iam: Watch,
    live: Live,
    /// Found while observing, and reported at the next step.
    failure: Option<Cause>,
}

pub enum Step {
    Start(Task),
    /// Nothing is due before this time, unless an observation comes.
    Sleep(Duration),
    End(Box<Ending>),
}

pub enum Task {
    Identify,
    Round,
    Attempt(Ticket, Attempt),
}

pub enum Observation {
    Caller(Result<Caller, Fault>),
    Round(Box<Result<Option<Snapshot>, Unread>>),
    Attempt(Ticket, Outcome),
}

impl<'a> Tracker<'a> {
    pub fn new(spec: &'a Spec, home: &'a Home, endpoint: Endpoint<'a>, seed: u64) -> Self {
        Self {
            spec,
            home,
            endpoint,
            rng: fastrand::Rng::with_seed(seed),
            phase: Phase::Identifying,
            caller: None,
            lookup: Retry::default(),
            iam: Watch::new(spec),
            live: Live::new(spec, home),
            failure: preconditions::misplaced(spec, home),
        }
    }

    pub fn step(&mut self, now: Duration) -> Step {
        let opens_at = self.opens_at();
        let result = match self.failure.take() {
            Some(failure) => Err(failure),
            None if opens_at.is_some_and(|at| at <= now) => Ok(self.evidence()),
            None if now >= self.spec.timeout || self.spec.once && self.has_looked() => {
                Err(self.why_not_open(now))
            }
            None => return self.next(now, opens_at),
        };
        Step::End(Box::new(self.ending(now, result)))
    }

    fn next(&mut self, now: Duration, opens_at: Option<Duration>) -> Step {
        let lookup = self.lookup.due().filter(|_| self.phase == Phase::Identifying);
        let round = self.iam.due().filter(|_| self.phase != Phase::Identifying);
        let attempt = self.live.due(self.live_settles_at()).filter(|_| self.phase.has_trials());
        if lookup.is_some_and(|at| at <= now) {
            self.lookup.start(now);
            return Step::Start(Task::Identify);
        }
        if round.is_some_and(|at| at <= now) {
            self.iam.start(now);
            return Step::Start(Task::Round);
        }
        if let Some((_, lane)) = attempt.filter(|(at, _)| *at <= now) {
            let role_id = self
                .iam
                .snapshot()
                .map(|snapshot| &snapshot.id)
                .or(self.spec.role_unique_id.as_ref());
            let (ticket, attempt) = self.live.start(now, lane, self.role_arn(), role_id.cloned());
            return Step::Start(Task::Attempt(ticket, attempt));
        }
        let times = [lookup, round, attempt.map(|(at, _)| at), opens_at];
        Step::Sleep(times.into_iter().flatten().fold(self.spec.timeout, Duration::min))
    }

    pub fn observe(&mut self, now: Duration, observation: Observation) {
        self.failure = match observation {
            Observation::Caller(result) => self.observe_caller(now, result),
            Observation::Round(result) => self.observe_round(now, *result),
            Observation::Attempt(ticket, outcome) => self.observe_attempt(now, ticket, outcome),
        };
    }

    fn observe_caller(&mut self, now: Duration, result: Result<Caller, Fault>) -> Option<Cause> {
        match result {
            Ok(caller) => {
                let is_local = self.spec.role.arn().is_none_or(|arn| arn.account == caller.account);
                if !is_local {
                    self.iam.rule_out();
                }
                self.phase = Phase::of(&self.iam);
                preconditions::unfit(self.spec, self.home, self.caller.insert(caller), &self.iam)
            }
            Err(fault) => {
                let is_rejected = matches!(fault.meaning(), Meaning::BadKey | Meaning::Denied);
                let trouble =
                    self.lookup.fail(now, GET_CALLER_IDENTITY, fault, &mut self.rng).clone();
                (is_rejected || self.lookup.is_hopeless(now, self.spec))
                    .then_some(Cause::NoUsableAnswer(trouble))
            }
        }
    }

    fn observe_round(
        &mut self,
        now: Duration,
        result: Result<Option<Snapshot>, Unread>,
    ) -> Option<Cause> {
        let caller = self.caller.as_ref()?;
        let trouble = match result {
            Ok(snapshot) => {
                if self.iam.read(now, self.spec, caller, snapshot, &mut self.rng) {
                    self.live.restart();
                }
                None
            }
            Err(unread) => self.iam.fail(now, self.spec, unread, &mut self.rng),
        };
        self.phase = Phase::of(&self.iam);
        let contradiction = self.iam.contradiction_stands().then_some(Cause::Contradicted);
        trouble.map(Cause::NoUsableAnswer).or(contradiction)
    }

    fn observe_attempt(
        &mut self,
        now: Duration,
        ticket: Ticket,
        outcome: Outcome,
    ) -> Option<Cause> {
        if let Outcome::ControlBroken(probe) = &outcome {
            return Some(Cause::ProbeProvesNothing(probe.clone()));
        }
        let trouble = self.live.observe(now, self.spec, ticket, outcome, &mut self.rng)?;
        self.phase.has_trials().then_some(Cause::NoUsableAnswer(trouble))
    }

    /// Whether attempts are wanted. Any that are queued when they stop being so are withdrawn.
    pub fn wants_attempts(&self) -> bool {
        self.phase.has_trials()
    }

    /// Without IAM, `settle` runs from the first success, and the last attempt follows it.
    fn live_settles_at(&self) -> Option<Duration> {
        self.live
            .first_success()
            .filter(|_| self.phase == Phase::StsAlone)
            .map(|at| at + self.spec.settle)
    }

    /// When the gate may open, if all the evidence is in.
    fn opens_at(&self) -> Option<Duration> {
        let is_proven = match self.phase {
            Phase::Identifying | Phase::Reading => false,
            Phase::Settling => self.iam.is_settled(self.spec),
            Phase::Confirming => self.iam.is_settled(self.spec) && self.live.is_confirmed(),
            Phase::StsAlone => self.live.is_confirmed(),
        };
        let hold = self.live.last_denial().map(|at| at + self.spec.settle.min(DENIAL_HOLD));
        is_proven.then(|| hold.unwrap_or_default())
    }

    fn evidence(&self) -> Evidence {
        match self.phase.has_trials() {
            true => self.spec.min_evidence.max(Evidence::Assumed),
            false => Evidence::Configured,
        }
    }

    /// For a single look: whether it has its answer, and that answer is "not yet".
    fn has_looked(&self) -> bool {
        self.iam.judgement().is_some_and(|judgement| !judgement.is_met()) || self.live.has_setback()
    }

    fn role_arn(&self) -> String {
        match (self.spec.role.arn(), self.iam.snapshot(), &self.caller) {
            (Some(arn), ..) => arn.to_string(),
            (None, Some(snapshot), _) => snapshot.arn.clone(),
            (None, None, caller) => {
                let caller = caller.as_ref().and_then(|caller| Arn::parse(&caller.arn));
                let name = self.spec.role.name();
                caller.map_or(name.to_owned(), |arn| {
                    format!("arn:{}:iam::{}:role/{name}", arn.partition, arn.account)
                })
            }
        }
    }
}
