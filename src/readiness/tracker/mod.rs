//! Decides, from what has been observed so far, what to ask next and when the wait is over.
//!
//! It does no I/O and reads no clock: `now` is the time since the wait began.

mod phase;
mod preconditions;
mod retry;
mod rounds;
mod schedule;
mod status;
mod streak;
mod streaks;

use std::time::Duration;

use jiff::Timestamp;
use phase::{Asked, Phase};
use retry::Retry;
use rounds::Rounds;
use streak::{Hold, Schedule, Streak};
use streaks::Streaks;
pub use streaks::Ticket;

use super::FailedCall;
use super::attempt::{Attempt, GET_CALLER_IDENTITY, Outcome, Subject};
use super::snapshot::Snapshot;
use super::{
    CallError, CallStatus, Caller, Config, Duty, Ending, ErrorKind, Evidence, NoKms, NotReady,
    Spec, Target,
};
use crate::policy::Arn;

/// Gives the URL of a service in a region.
pub type Endpoint<'a> = &'a (dyn Fn(&str, &str) -> String + Send + Sync);

pub struct Tracker<'a> {
    spec: &'a Spec,
    config: &'a Config,
    endpoint: Endpoint<'a>,
    /// The time of day at which the wait began.
    began: Timestamp,
    rng: fastrand::Rng,
    phase: Phase,
    caller: Option<Caller>,
    lookup: Retry,
    iam: Rounds,
    trials: Streaks,
    arrivals: Streaks,
    /// The longest that the caller's lookup or a round has taken, which no one call exceeded.
    call_time: Duration,
    /// The gate would have opened by now, but for an advisory run. From then on a fault cannot
    /// fail it, and nor can `timeout` while IAM shows everything.
    was_proven: bool,
    call_status: CallStatus,
    /// Found while observing, and reported at the next step.
    failure: Option<NotReady>,
}

pub enum Step {
    Start(Task),
    /// Nothing is due before this time, unless an observation comes.
    Sleep(Duration),
    End(Box<Ending>),
}

pub enum Task {
    Identify,
    /// `is_unmet` says that the round before showed something missing or wrong.
    Round {
        is_unmet: bool,
    },
    Attempt(Ticket, Attempt),
}

pub enum Observation {
    Caller(Result<Caller, CallError>),
    Round(Box<Result<Option<Snapshot>, FailedCall>>),
    Attempt(Ticket, Outcome),
}

impl<'a> Tracker<'a> {
    pub fn new(
        spec: &'a Spec,
        config: &'a Config,
        endpoint: Endpoint<'a>,
        began: Timestamp,
        seed: u64,
    ) -> Self {
        Self {
            spec,
            config,
            endpoint,
            began,
            rng: fastrand::Rng::with_seed(seed),
            phase: Phase::Identifying,
            caller: None,
            lookup: Retry::default(),
            iam: Rounds::new(spec),
            trials: Streaks::new(spec, config, Asked::Sts),
            arrivals: Streaks::new(spec, config, Asked::Kms),
            call_time: Duration::ZERO,
            was_proven: false,
            call_status: CallStatus::default(),
            failure: preconditions::misplaced(spec, config),
        }
    }

    pub fn step(&mut self, now: Duration, call_status: CallStatus) -> Step {
        self.call_status = call_status;
        if self.call_status.is_reading {
            self.iam.keep();
        }
        if self.iam.gives_up_at().is_some_and(|at| at <= now) {
            self.iam.give_up(now, &mut self.rng);
            self.phase = self.next_phase();
        }
        self.was_proven |= self.proven_at().is_some_and(|at| at <= now);
        let opens_at = self.opens_at();
        let result = match self.failure.take() {
            Some(failure) => Err(failure),
            None if opens_at.is_some_and(|at| at <= now) => Ok(self.evidence()),
            None if now >= self.spec.timeout
                || !self.spec.effort.asks_again && self.has_looked() =>
            {
                Err(self.why_not_open(now))
            }
            None => return self.next(now, opens_at),
        };
        Step::End(Box::new(self.ending(now, result)))
    }

    fn next(&mut self, now: Duration, opens_at: Option<Duration>) -> Step {
        let lookup = self.lookup.due().filter(|_| self.phase == Phase::Identifying);
        let round = self.iam.due().filter(|_| self.wants_rounds());
        let schedule = self.schedule();
        let attempt = self.live().and_then(|live| live.due(schedule));
        if lookup.is_some_and(|at| at <= now) {
            self.lookup.start(now);
            return Step::Start(Task::Identify);
        }
        if round.is_some_and(|at| at <= now) {
            self.iam.start(now);
            return Step::Start(Task::Round { is_unmet: self.is_unmet() });
        }
        if let Some((_, streak)) = attempt.filter(|(at, _)| *at <= now)
            && let Some((asked, subject)) = self.phase.asks().zip(self.subject())
        {
            let live = if asked == Asked::Sts { &mut self.trials } else { &mut self.arrivals };
            let (ticket, attempt) = live.start(now, streak, schedule, subject);
            return Step::Start(Task::Attempt(ticket, attempt));
        }
        let times = [lookup, round, attempt.map(|(at, _)| at), opens_at, self.iam.gives_up_at()];
        Step::Sleep(times.into_iter().flatten().fold(self.spec.timeout, Duration::min))
    }

    /// Says whether the attempts under way are no longer wanted. One may still be waiting for its
    /// turn, and must not be sent only to be refused.
    #[must_use]
    pub fn observe(&mut self, now: Duration, observation: Observation) -> bool {
        let asked = self.phase.asks();
        self.failure = match observation {
            Observation::Caller(result) => self.observe_caller(now, result),
            Observation::Round(result) => self.observe_round(now, *result),
            Observation::Attempt(ticket, outcome) => self.observe_attempt(now, ticket, outcome),
        };
        asked != self.phase.asks()
    }

    fn observe_caller(
        &mut self,
        now: Duration,
        result: Result<Caller, CallError>,
    ) -> Option<NotReady> {
        match result {
            Ok(caller) => {
                let is_local = self.spec.role.arn().is_none_or(|arn| arn.account == caller.account);
                if !is_local {
                    self.iam.rule_out();
                }
                self.call_time = now - self.lookup.started;
                self.phase = self.next_phase();
                preconditions::unfit(self.spec, self.config, self.caller.insert(caller), &self.iam)
            }
            Err(error) => {
                let is_rejected = matches!(error.kind(), ErrorKind::BadKey | ErrorKind::Denied);
                let repeated =
                    self.lookup.fail(now, GET_CALLER_IDENTITY, error, &mut self.rng).clone();
                (is_rejected || self.lookup.is_hopeless(now, self.spec))
                    .then_some(NotReady::NoUsableAnswer(repeated))
            }
        }
    }

    fn observe_round(
        &mut self,
        now: Duration,
        result: Result<Option<Snapshot>, FailedCall>,
    ) -> Option<NotReady> {
        let caller = self.caller.as_ref()?;
        let failure = match result {
            Ok(snapshot) => {
                self.call_time = self.call_time.max(now - self.iam.retry.started);
                if self.iam.read(now, self.spec, caller, snapshot, &mut self.rng) {
                    self.trials.restart();
                    self.arrivals.restart();
                }
                None
            }
            Err(failed) => self.iam.fail(now, self.spec, caller, failed, &mut self.rng),
        };
        self.phase = self.next_phase();
        let contradiction = self.iam.contradiction_stands().then_some(NotReady::Contradicted);
        failure.filter(|_| !self.was_proven).or(contradiction)
    }

    fn observe_attempt(
        &mut self,
        now: Duration,
        ticket: Ticket,
        outcome: Outcome,
    ) -> Option<NotReady> {
        if let Outcome::ControlBroken(probe) = &outcome {
            return Some(NotReady::ProbeProvesNothing(probe.clone()));
        }
        let live = if ticket.asked == Asked::Sts { &mut self.trials } else { &mut self.arrivals };
        live.observe(now, self.spec, ticket, outcome, &mut self.rng);
        // A single look goes on until every region has had its own.
        let is_lost = |streak: &Streak| streak.duty == Duty::Required && streak.is_stopped();
        (self.spec.effort.asks_again && self.streaks().iter().any(is_lost))
            .then_some(NotReady::StreakUnanswered)
    }

    /// A gate that only queues for KMS leaves IAM's rate to the gates that still need it. Once KMS
    /// has refused the role, though, the role may be gone.
    fn wants_rounds(&self) -> bool {
        let is_queueing = self.was_proven && self.arrivals.hold().is_none();
        self.phase != Phase::Identifying && !(is_queueing && self.iam.is_settled(self.spec))
    }

    fn is_unmet(&self) -> bool {
        self.iam.judgement().is_some_and(|judgement| !judgement.is_met())
    }

    fn next_phase(&self) -> Phase {
        Phase::of(&self.iam, self.no_kms().is_none())
    }

    fn no_kms(&self) -> Option<NoKms> {
        let shown = self.began.checked_add(self.iam.changed_at().unwrap_or_default()).ok();
        let created = self.iam.snapshot().and_then(|snapshot| snapshot.created);
        let age = shown.zip(created).map(|(shown, created)| shown.duration_since(created));
        preconditions::no_kms(self.spec, self.config, age)
    }

    /// The live attempts of the present phase.
    fn live(&self) -> Option<&Streaks> {
        self.phase.asks().map(|asked| match asked {
            Asked::Sts => &self.trials,
            Asked::Kms => &self.arrivals,
        })
    }

    fn streaks(&self) -> &[Streak] {
        self.live().map_or(&[], |live| &live.streaks)
    }

    fn schedule(&self) -> Schedule {
        match self.iam.changed_at() {
            Some(shown) => schedule::late(self.spec, shown, self.streaks(), self.call_time),
            None => schedule::without_iam(self.spec, self.trials.first_success()),
        }
    }

    /// When the gate may open as far as what is required goes, if all of that is in.
    fn proven_at(&self) -> Option<Duration> {
        // A denied trial holds the gate even after the role has stopped admitting the caller.
        let held = self.trials.hold().map_or(Duration::ZERO, Hold::until);
        let released = self.live().map_or(Some(held), |live| live.releases_at(Duty::Required))?;
        let is_settled = self.phase == Phase::StsAlone || self.iam.is_settled(self.spec);
        is_settled.then(|| released.max(held))
    }

    fn opens_at(&self) -> Option<Duration> {
        let advised =
            self.live().map_or(Some(Duration::ZERO), |live| live.releases_at(Duty::Advisory));
        let in_full = self.proven_at().zip(advised).map(|(proven, advised)| proven.max(advised));
        let regardless = self.was_proven && self.phase == Phase::Arriving;
        in_full.into_iter().chain(regardless.then_some(self.spec.timeout)).min()
    }

    fn evidence(&self) -> Evidence {
        match self.phase.asks() {
            Some(Asked::Sts) => self.spec.min_evidence.max(Evidence::Assumed),
            Some(Asked::Kms) | None => Evidence::Configured,
        }
    }

    /// For a single look that has not opened: whether every answer is in.
    fn has_looked(&self) -> bool {
        match self.phase {
            Phase::Identifying => false,
            Phase::Reading => self.iam.judgement().is_some(),
            _ => !self.streaks().iter().any(Streak::is_running),
        }
    }

    fn subject(&self) -> Option<Subject> {
        let shown = self.iam.snapshot().map(|snapshot| &snapshot.id);
        let role_id = shown.or(self.spec.role_unique_id.as_ref()).cloned();
        Some(Subject { caller: self.caller.clone()?, role_arn: self.role_arn(), role_id })
    }

    fn role_arn(&self) -> String {
        match (self.spec.role.arn(), self.iam.snapshot(), &self.caller) {
            (_, Some(snapshot), _) if matches!(self.spec.role, Target::Session(_)) => {
                snapshot.arn.clone()
            }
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
