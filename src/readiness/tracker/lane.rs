//! One run of successes in one region: of trials with one batch of probes, or of KMS lookups.
//!
//! Attempts go singly while they are refused, and in bursts once they succeed. The figures
//! are tuned with `cargo xtask bench --tune`.

use std::sync::Arc;
use std::time::Duration;

use super::retry::{Retry, jittered};
use crate::readiness::{Distrust, Duty, Fault, Question, Run, RunState, Setback, Spec};

/// Successes in a row that confirm a region.
const RUN: u32 = 24;
/// It takes more where an attempt asks only one host about what matters. A plain trial asks two
/// about the role, but a probing one asks one about the policy. So does a lookup in KMS, which
/// needs the long run once a refusal has shown that the role is still on its way.
const LONG_RUN: u32 = 40;
/// A burst is twice the successes so far, up to this: few are wasted while hosts still disagree.
const MAX_BURST: u32 = 8;
/// Bursts start at least this share of the lag seen apart, so a slow day gets a longer run.
pub const BURST_GAP: f64 = 0.013;
/// After a refusal the next attempt waits this share of the lag seen, within the bounds below.
const BACKOFF: f64 = 0.06;
const MIN_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(10);
/// After a refusal the gate holds for this or `settle`, whichever is less: policies written with
/// the role may be a little further behind.
const HOLD: Duration = Duration::from_secs(5);
/// KMS's hosts are not the consumer's, so after its refusal the gate holds for at least this
/// share of the lag seen.
const KMS_HOLD: f64 = 0.25;

pub struct Lane {
    pub region: Arc<str>,
    pub question: Question,
    pub duty: Duty,
    pub retry: Retry,
    /// Changes whenever the count starts again, so that older attempts do not add to it.
    pub run: u32,
    pub needed: u32,
    pub last_refusal: Option<Refusal>,
    /// The longest that a successful attempt has taken.
    pub slowest: Duration,
    successes: u32,
    /// What last broke or stalled the run.
    setback: Option<Setback>,
    /// Set once it asks no more, though it is not confirmed.
    stopped: Option<RunState>,
    awaits_control: bool,
    in_flight: u32,
    /// Attempts of the present burst that have yet to start.
    unsent: u32,
    /// Where the lag seen is counted from. It is set by the first attempt.
    lag_from: Option<Duration>,
}

/// When a run may be made.
#[derive(Clone, Copy, Default)]
pub struct Schedule {
    /// Where the lag seen is counted from, if not from the first attempt.
    pub lag_from: Option<Duration>,
    /// The earliest starts of its first attempt and of its last.
    pub first: Duration,
    pub last: Duration,
}

#[derive(Clone, Copy)]
pub struct Refusal {
    pub at: Duration,
    /// How long the gate stays shut after it.
    pub hold: Duration,
}

impl Refusal {
    pub fn until(self) -> Duration {
        self.at + self.hold
    }
}

impl Lane {
    pub fn new(spec: &Spec, region: &str, question: Question, duty: Duty) -> Self {
        let (run, awaits_control) = match &question {
            Question::Trial(probes) if probes.is_empty() => (RUN, false),
            Question::Trial(probes) => (LONG_RUN, probes.iter().any(|p| p.recipe.needs_control)),
            Question::Arrival => (RUN, true),
        };
        Self {
            region: region.into(),
            question,
            duty,
            retry: Retry::default(),
            run: 0,
            needed: if spec.once { 1 } else { run },
            last_refusal: None,
            slowest: Duration::ZERO,
            successes: 0,
            setback: None,
            stopped: None,
            awaits_control,
            in_flight: 0,
            unsent: 0,
            lag_from: None,
        }
    }

    pub fn is_confirmed(&self) -> bool {
        self.successes >= self.needed && !self.awaits_control && !self.is_stopped()
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped.is_some()
    }

    /// Whether it has attempts still to make or to hear from.
    pub fn is_running(&self) -> bool {
        !self.is_confirmed() && !self.is_stopped()
    }

    pub fn has_started(&self) -> bool {
        self.lag_from.is_some()
    }

    /// Whether it is at work on the role, rather than on KMS's controls or waiting for `settle`.
    pub fn is_asking(&self, now: Duration, schedule: Schedule) -> bool {
        let is_parked = self.successes + 1 == self.needed && now < schedule.last;
        self.is_running() && now >= schedule.first && !is_parked
    }

    pub fn calls_per_attempt(&self) -> u32 {
        match &self.question {
            Question::Trial(probes) => 1 + probes.len().max(1) as u32,
            Question::Arrival => 1,
        }
    }

    /// When the next attempt may start.
    pub fn due(&self, schedule: Schedule) -> Option<Duration> {
        if !self.is_running() || self.in_flight > 0 && self.unsent == 0 {
            return None;
        }
        let earliest = match () {
            () if self.is_control_next() => Duration::ZERO,
            () if self.successes + self.in_flight + 1 == self.needed => schedule.last,
            () => schedule.first,
        };
        Some(self.retry.next.max(earliest))
    }

    /// Notes that an attempt starts, and says whether it is the control.
    pub fn start(&mut self, now: Duration, schedule: Schedule) -> bool {
        self.lag_from.get_or_insert(schedule.lag_from.unwrap_or(now));
        self.retry.start(now);
        let is_control = self.is_control_next();
        if self.in_flight == 0 {
            let is_single = is_control || self.successes == 0 || self.retry.trouble.is_some();
            self.unsent = if is_single {
                1
            } else {
                (self.successes * 2).min(MAX_BURST).min(self.needed - self.successes)
            };
        }
        self.unsent -= 1;
        self.in_flight += 1;
        is_control
    }

    pub fn succeed(&mut self, now: Duration, run: u32) {
        self.land();
        self.slowest = self.slowest.max(now.saturating_sub(self.retry.started));
        if run == self.run {
            self.successes += 1;
            self.retry.next =
                self.retry.next.max(self.retry.started + self.lag(now).mul_f64(BURST_GAP));
        }
    }

    pub fn hold_control(&mut self) {
        self.land();
        self.awaits_control = false;
    }

    pub fn set_back(
        &mut self,
        now: Duration,
        spec: &Spec,
        setback: Setback,
        rng: &mut fastrand::Rng,
    ) {
        self.land();
        let mut hold = spec.settle.min(HOLD);
        if matches!(setback, Setback::NotArrived) {
            hold = hold.max(self.lag(now).mul_f64(KMS_HOLD));
            self.needed = LONG_RUN;
        }
        if !matches!(setback, Setback::Inconclusive(..)) {
            self.last_refusal = Some(Refusal { at: now, hold });
            self.restart();
        }
        self.unsent = 0;
        self.retry.next =
            now + jittered(self.lag(now).mul_f64(BACKOFF).clamp(MIN_BACKOFF, MAX_BACKOFF), rng);
        if spec.once {
            self.stop(RunState::SetBack(setback.clone()));
        }
        self.setback = Some(setback);
    }

    /// An advisory lane stops at its first fault, which its attempt has retried already. A required
    /// one stops only when the trouble is past hope.
    pub fn fail(
        &mut self,
        now: Duration,
        spec: &Spec,
        action: &'static str,
        fault: Fault,
        rng: &mut fastrand::Rng,
    ) {
        self.in_flight -= 1;
        self.unsent = 0;
        let trouble = self.retry.fail(now, action, fault, rng).clone();
        if self.duty == Duty::Advisory || self.retry.is_hopeless(now, spec) {
            self.stop(RunState::Failed(trouble));
        }
    }

    pub fn distrust(&mut self, why: Distrust) {
        self.land();
        self.stop(RunState::Distrusted(why));
    }

    pub fn withdraw(&mut self) {
        self.in_flight -= 1;
    }

    pub fn restart(&mut self) {
        (self.successes, self.unsent) = (0, 0);
        self.run += 1;
    }

    pub fn summary(&self) -> Run {
        // A run that is past halfway has left its setback behind.
        let setback = self.setback.as_ref().filter(|_| self.successes <= self.needed / 2);
        let state = match (&self.stopped, self.retry.lasting(), setback) {
            (Some(state), ..) => state.clone(),
            _ if self.is_confirmed() => RunState::Confirmed,
            (_, Some(trouble), _) => RunState::Failed(trouble.clone()),
            (_, _, Some(setback)) => RunState::SetBack(setback.clone()),
            _ => RunState::Short(self.successes),
        };
        let (region, question) = (self.region.clone(), self.question.clone());
        let is_refused = setback.is_some() && !self.is_confirmed();
        Run { region, question, duty: self.duty, needed: self.needed, state, is_refused }
    }

    /// KMS's controls come first. A trial's waits for a success: before that, any call is denied.
    fn is_control_next(&self) -> bool {
        self.awaits_control && (self.successes > 0 || matches!(self.question, Question::Arrival))
    }

    /// A lane that has stopped holds the gate no longer.
    fn stop(&mut self, state: RunState) {
        self.stopped.get_or_insert(state);
        self.last_refusal = None;
    }

    fn land(&mut self) {
        self.in_flight -= 1;
        self.retry.answer();
    }

    fn lag(&self, now: Duration) -> Duration {
        self.lag_from.map_or(Duration::ZERO, |from| now.saturating_sub(from))
    }
}
