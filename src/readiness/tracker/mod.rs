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
use phase::{Phase, Service};
use retry::Retry;
use rounds::Rounds;
pub use streak::KMS_SILENCE;
use streak::{Hold, Schedule, Streak};
use streaks::Streaks;
pub use streaks::Ticket;

use super::attempt::{Attempt, GET_CALLER_IDENTITY, Outcome, Subject};
use super::snapshot::Snapshot;
use super::{
    CallError, CallStatus, Caller, Config, Duty, Ending, ErrorKind, Evidence, FailedCall, NoKms,
    NotReady, Spec, Target,
};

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
    rounds: Rounds,
    streaks: Streaks,
    /// The longest that the caller's lookup or a round has taken, which no one call exceeded.
    call_time: Duration,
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
    /// `None` when IAM has no such role.
    Round(Option<Box<Snapshot>>),
    /// The role changed in the middle of the round, so its answers do not belong together.
    RoundTorn,
    RoundFailed(FailedCall),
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
            rounds: Rounds::new(spec),
            streaks: Streaks::new(spec, config),
            call_time: Duration::ZERO,
            call_status: CallStatus::default(),
            failure: preconditions::misplaced(spec, config),
        }
    }

    pub fn step(&mut self, now: Duration, call_status: CallStatus) -> Step {
        self.call_status = call_status;
        if self.call_status.is_reading {
            self.rounds.keep();
        }
        if self.rounds.gives_up_at().is_some_and(|at| at <= now) {
            self.rounds.give_up(now, &mut self.rng);
            self.phase = self.next_phase();
        }
        let untriable = preconditions::untriable(self.spec, self.config)
            .filter(|_| self.phase.service() == Some(Service::Sts));
        let result = match self.failure.take().or(untriable) {
            Some(failure) => Err(failure),
            None if self.opens(now) => Ok(self.evidence()),
            None if now >= self.spec.timeout || self.is_stuck() => Err(self.why_not_open(now)),
            None => return self.next(now),
        };
        Step::End(Box::new(self.ending(now, result)))
    }

    fn next(&mut self, now: Duration) -> Step {
        let lookup = self.lookup.due().filter(|_| self.phase == Phase::Identifying);
        let round = self.round_due(now);
        let schedule = self.schedule();
        let streaks = self.streaks.of(self.phase.service());
        let attempt =
            streaks.filter_map(|(place, streak)| Some((streak.due(schedule)?, place))).min();
        if lookup.is_some_and(|at| at <= now) {
            self.lookup.start(now);
            return Step::Start(Task::Identify);
        }
        if round.is_some_and(|at| at <= now) {
            self.rounds.retry.start(now);
            return Step::Start(Task::Round { is_unmet: self.is_unmet() });
        }
        if let Some((_, place)) = attempt.filter(|(at, _)| *at <= now)
            && let Some(subject) = self.subject()
        {
            let streak = &mut self.streaks.all[place];
            let ticket = Ticket { streak: place, epoch: streak.epoch };
            return Step::Start(Task::Attempt(ticket, streak.start(now, schedule, subject)));
        }
        let (attempt, opens_at) =
            (attempt.map(|(at, _)| at), self.opens_at().filter(|at| *at > now));
        let times = [lookup, round, attempt, opens_at, self.rounds.gives_up_at()];
        Step::Sleep(times.into_iter().flatten().fold(self.spec.timeout, Duration::min))
    }

    /// Says whether the attempts under way are no longer wanted. One may still be waiting for its
    /// turn, and must not be sent only to be refused.
    #[must_use]
    pub fn observe(&mut self, now: Duration, observation: Observation) -> bool {
        let service = self.phase.service();
        self.failure = match observation {
            Observation::Caller(Ok(caller)) => self.observe_caller(now, caller),
            Observation::Caller(Err(error)) => self.observe_failed_lookup(now, error),
            Observation::Round(seen) => self.observe_round(now, seen.map(|seen| *seen)),
            // The next round is due already, so it starts at once.
            Observation::RoundTorn => {
                self.rounds.retry.answer();
                None
            }
            Observation::RoundFailed(failed) => self.observe_failed_round(now, failed),
            Observation::Attempt(_, Outcome::ControlBroken(probe)) => {
                Some(NotReady::ProbeProvesNothing(probe))
            }
            Observation::Attempt(ticket, outcome) => {
                self.streaks.observe(now, self.spec, ticket, outcome, &mut self.rng);
                None
            }
        };
        self.phase = self.next_phase();
        service != self.phase.service()
    }

    fn observe_caller(&mut self, now: Duration, caller: Caller) -> Option<NotReady> {
        if self.spec.role.arn().is_some_and(|arn| arn.account != caller.account) {
            self.rounds.rule_out_other_account();
        }
        self.call_time = now - self.lookup.started;
        let has_iam = self.rounds.no_iam().is_none();
        preconditions::unfit(self.spec, self.config, self.caller.insert(caller), has_iam)
    }

    fn observe_failed_lookup(&mut self, now: Duration, error: CallError) -> Option<NotReady> {
        let failed = FailedCall::once(GET_CALLER_IDENTITY, error);
        let repeated = self.lookup.fail(now, failed, &mut self.rng);
        // Credentials that have expired are loaded afresh, so they get a second try.
        let may_renew = repeated.error.is_expiry() && repeated.since == self.lookup.started;
        let is_rejected = matches!(repeated.error.kind(), ErrorKind::BadKey | ErrorKind::Denied);
        (is_rejected && !may_renew || self.lookup.is_exhausted(now, self.spec))
            .then_some(NotReady::NoUsableAnswer(repeated))
    }

    fn observe_round(&mut self, now: Duration, seen: Option<Snapshot>) -> Option<NotReady> {
        self.call_time = self.call_time.max(now - self.rounds.retry.started);
        if self.rounds.read(now, self.spec, self.caller.as_ref()?, seen, &mut self.rng) {
            self.streaks.restart();
        }
        self.rounds.contradiction_stands().then_some(NotReady::Contradicted)
    }

    fn observe_failed_round(&mut self, now: Duration, failed: FailedCall) -> Option<NotReady> {
        let failure =
            self.rounds.fail(now, self.spec, self.caller.as_ref()?, failed, &mut self.rng);
        failure.filter(|_| !self.is_held_by_advisory_check())
    }

    /// The gate would be open but for an advisory streak, which may delay it and never fail it.
    fn is_held_by_advisory_check(&self) -> bool {
        self.phase.can_open() && self.required_streaks().next().is_none()
    }

    /// Nothing that the gate would still ask could open it. One that never asks again reports on
    /// every region, so it first hears from them all.
    fn is_stuck(&self) -> bool {
        let is_lost = self.required_streaks().any(Streak::is_stopped);
        match self.spec.effort.asks_again {
            true => is_lost,
            false => self.is_unmet() || is_lost && !self.streaks().any(Streak::is_running),
        }
    }

    /// A settled gate that only queues for KMS leaves IAM's rate to others until it is about to open.
    /// Once KMS has refused the role, though, the role may be gone.
    fn round_due(&self, now: Duration) -> Option<Duration> {
        let Phase::Settled(service) = self.phase else {
            return self.rounds.due().filter(|_| self.phase != Phase::Identifying);
        };
        let is_queueing = service == Some(Service::Kms) && self.hold().is_none();
        let opens_at = self.opens_at().unwrap_or(Duration::MAX).min(self.spec.timeout).max(now);
        let routine = self.rounds.due().filter(|_| !is_queueing);
        routine.into_iter().chain(self.rounds.due_to_open_at(opens_at)).min()
    }

    fn is_unmet(&self) -> bool {
        self.rounds.judgement().is_some_and(|judgement| !judgement.is_met())
    }

    fn next_phase(&self) -> Phase {
        match self.caller {
            None => Phase::Identifying,
            Some(_) => Phase::of(&self.rounds, self.spec.settle, self.no_kms().is_none()),
        }
    }

    fn no_kms(&self) -> Option<NoKms> {
        let shown = self.began.checked_add(self.rounds.changed_at().unwrap_or_default()).ok();
        let created = self.rounds.snapshot().and_then(|snapshot| snapshot.created);
        let age = shown.zip(created).map(|(shown, created)| shown.duration_since(created));
        preconditions::no_kms(self.spec, self.config, age)
    }

    /// The streaks of the service that is asked in the present phase.
    fn streaks(&self) -> impl Iterator<Item = &Streak> + Clone {
        self.streaks.of(self.phase.service()).map(|(_, streak)| streak)
    }

    fn required_streaks(&self) -> impl Iterator<Item = &Streak> {
        self.streaks().filter(|streak| streak.duty == Duty::Required)
    }

    /// The hold that ends last.
    fn hold(&self) -> Option<Hold> {
        self.streaks().filter_map(|streak| streak.hold).max_by_key(|hold| hold.until())
    }

    fn schedule(&self) -> Schedule {
        match self.rounds.changed_at() {
            Some(shown) => {
                schedule::late(self.spec, shown, &Vec::from_iter(self.streaks()), self.call_time)
            }
            None => schedule::without_iam(self.spec, self.streaks.first_success),
        }
    }

    /// An advisory streak must not fail a gate, so it opens at `timeout` even if IAM has stopped
    /// answering meanwhile. The ending then says so.
    fn opens(&self, now: Duration) -> bool {
        let is_excused = now >= self.spec.timeout && self.is_held_by_advisory_check();
        self.opens_at().is_some_and(|at| at <= now)
            && (self.rounds.staleness(now).is_none() || is_excused)
    }

    /// When the streaks let the gate open, if nothing more is observed.
    fn opens_at(&self) -> Option<Duration> {
        let mut releases = self.streaks().map(|streak| streak.releases_at(self.spec));
        let last = releases.try_fold(Duration::ZERO, |last, at| Some(last.max(at?)));
        last.filter(|_| self.phase.can_open())
    }

    fn evidence(&self) -> Evidence {
        match self.phase.service() {
            Some(Service::Sts) => self.spec.min_evidence.max(Evidence::Assumed),
            Some(Service::Kms) | None => Evidence::Configured,
        }
    }

    fn subject(&self) -> Option<Subject> {
        let shown = self.rounds.snapshot().map(|snapshot| &snapshot.id);
        let role_id = shown.or(self.spec.role_unique_id.as_ref()).cloned();
        Some(Subject { caller: self.caller.clone()?, role_arn: self.role_arn(), role_id })
    }

    fn role_arn(&self) -> String {
        match (&self.spec.role, self.rounds.snapshot(), &self.caller) {
            (Target::Arn(arn), ..) | (Target::Session(arn), None, _) => arn.to_string(),
            (_, Some(snapshot), _) => snapshot.arn.clone(),
            (Target::Name(name), None, Some(caller)) => {
                caller.arn_of("iam", &format!("role/{name}"))
            }
            (Target::Name(name), None, None) => name.clone(),
        }
    }
}
