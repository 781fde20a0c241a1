//! Decides, from what has been observed so far, what to ask next and when the wait is over.
//!
//! It does no I/O and reads no clock: `now` is the time since the wait began.

mod ending;
mod iam;
mod lane;
mod live;
mod retry;

use std::time::Duration;

use iam::Watch;
use live::Live;
pub use live::Ticket;
use retry::Retry;

use super::attempt::{Attempt, GET_CALLER_IDENTITY, Outcome};
use super::checks::Admission;
use super::round::{Snapshot, Unread};
use super::{Caller, Evidence, Failure, Fault, Home, Meaning, Mode, Report, Spec};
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
    caller: Option<Caller>,
    lookup: Retry,
    iam: Watch,
    live: Live,
    /// Found while observing, and reported at the next step.
    failure: Option<Failure>,
}

pub enum Step {
    Start(Task),
    /// Nothing is due before this time, unless an observation comes.
    Sleep(Duration),
    End(Box<Report>),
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
            caller: None,
            lookup: Retry::default(),
            iam: Watch::new(spec),
            live: Live::new(spec, home),
            failure: ending::misplaced(spec, home),
        }
    }

    pub fn step(&mut self, now: Duration) -> Step {
        let opens_at = self.opens_at();
        let result = match self.failure.take() {
            Some(failure) => Err(failure),
            None if opens_at.is_some_and(|at| at <= now) => Ok(self.evidence()),
            None if now >= self.spec.timeout || self.spec.once && self.has_looked() => {
                Err(self.unready(now))
            }
            None => return self.next(now, opens_at),
        };
        Step::End(Box::new(self.report(now, result)))
    }

    fn next(&mut self, now: Duration, opens_at: Option<Duration>) -> Step {
        let lookup = self.lookup.due().filter(|_| self.caller.is_none());
        let round = self.iam.due().filter(|_| self.caller.is_some());
        let attempt = self.needs_live().then(|| self.live.due(self.live_settles_at())).flatten();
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

    fn observe_caller(&mut self, now: Duration, result: Result<Caller, Fault>) -> Option<Failure> {
        match result {
            Ok(caller) => {
                let is_local = self.spec.role.arn().is_none_or(|arn| arn.account == caller.account);
                if !is_local {
                    self.iam.rule_out();
                }
                self.caller = Some(caller);
                self.unfit_caller(now)
            }
            Err(fault) => {
                let is_rejected = matches!(fault.meaning(), Meaning::BadKey | Meaning::Denied);
                let trouble =
                    self.lookup.fail(now, GET_CALLER_IDENTITY, fault, &mut self.rng).clone();
                (is_rejected || self.lookup.is_hopeless(now, self.spec))
                    .then(|| self.cannot_check(now, &trouble))
            }
        }
    }

    fn observe_round(
        &mut self,
        now: Duration,
        result: Result<Option<Snapshot>, Unread>,
    ) -> Option<Failure> {
        let caller = self.caller.as_ref()?;
        match result {
            Ok(snapshot) => {
                if self.iam.read(now, self.spec, caller, snapshot, &mut self.rng) {
                    self.live.restart();
                }
                self.iam.contradiction_stands().then(|| self.unready(now))
            }
            Err(unread) => {
                let trouble = self.iam.fail(now, self.spec, unread, &mut self.rng)?;
                Some(self.cannot_check(now, &trouble))
            }
        }
    }

    fn observe_attempt(
        &mut self,
        now: Duration,
        ticket: Ticket,
        outcome: Outcome,
    ) -> Option<Failure> {
        if let Outcome::ControlBroken(probe) = &outcome {
            return Some(self.unbelievable(now, probe));
        }
        let trouble = self.live.observe(now, self.spec, ticket, outcome, &mut self.rng)?;
        self.needs_live().then(|| self.cannot_check(now, &trouble))
    }

    /// Whether the gate now depends on live attempts.
    pub fn needs_live(&self) -> bool {
        let admitted =
            self.iam.judgement().is_some_and(|j| j.is_met() && j.admission != Admission::No);
        self.caller.is_some() && self.spec.mode != Mode::IamOnly && (admitted || self.iam.is_out())
    }

    /// Without IAM, `settle` runs from the first success, and the last attempt follows it.
    fn live_settles_at(&self) -> Option<Duration> {
        self.live.first_success().filter(|_| self.iam.is_out()).map(|at| at + self.spec.settle)
    }

    /// When the gate may open, if all the evidence is in.
    fn opens_at(&self) -> Option<Duration> {
        let is_proven = match self.needs_live() {
            true => {
                self.live.is_confirmed() && (self.iam.is_out() || self.iam.is_settled(self.spec))
            }
            false => self.iam.is_settled(self.spec),
        };
        let hold = self.live.last_denial().map(|at| at + self.spec.settle.min(DENIAL_HOLD));
        is_proven.then(|| hold.unwrap_or_default())
    }

    fn evidence(&self) -> Evidence {
        match self.needs_live() {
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
