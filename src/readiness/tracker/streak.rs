//! One run of successes in one region: of trials with one batch of probes, or of KMS lookups.
//!
//! Attempts go singly while they are refused, and in bursts once they succeed. The figures
//! are tuned with `cargo xtask bench --tune`.

use std::sync::Arc;
use std::time::Duration;

use super::retry::{Retry, jittered};
use crate::readiness::{
    CallError, Distrust, Duty, Question, Refusal, Spec, StreakState, StreakStatus,
};

/// Successes in a row that confirm a region.
const STREAK: u32 = 24;
/// It takes more where an attempt asks only one host about what matters. A plain trial asks two
/// about the role, but a probing one asks one about the policy. So does a lookup in KMS, which
/// needs the long run once a refusal has shown that the role is still on its way.
const LONG_STREAK: u32 = 40;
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

pub struct Streak {
    pub region: Arc<str>,
    pub question: Question,
    pub duty: Duty,
    pub retry: Retry,
    /// Changes whenever the count starts again, so that older attempts do not add to it.
    pub epoch: u32,
    pub needed: u32,
    pub hold: Option<Hold>,
    /// The longest that a successful attempt has taken.
    pub slowest: Duration,
    successes: u32,
    /// What last broke or stalled the run.
    refusal: Option<Refusal>,
    /// Set once it asks no more, though it is not confirmed.
    stopped: Option<StreakState>,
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
pub struct Hold {
    pub at: Duration,
    /// How long the gate stays shut after it.
    pub hold: Duration,
}

impl Hold {
    pub fn until(self) -> Duration {
        self.at + self.hold
    }
}

impl Streak {
    pub fn new(spec: &Spec, region: &str, question: Question, duty: Duty) -> Self {
        let (epoch, awaits_control) = match &question {
            Question::Trial(probes) if probes.is_empty() => (STREAK, false),
            Question::Trial(probes) => (LONG_STREAK, probes.iter().any(|p| p.recipe.needs_control)),
            Question::Arrival => (STREAK, true),
        };
        Self {
            region: region.into(),
            question,
            duty,
            retry: Retry::default(),
            epoch: 0,
            needed: if !spec.effort.asks_again { 1 } else { epoch },
            hold: None,
            slowest: Duration::ZERO,
            successes: 0,
            refusal: None,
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
            let is_single = is_control || self.successes == 0 || self.retry.repeated.is_some();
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

    pub fn succeed(&mut self, now: Duration, epoch: u32) {
        self.finish();
        self.slowest = self.slowest.max(now.saturating_sub(self.retry.started));
        if epoch == self.epoch {
            self.successes += 1;
            self.retry.next =
                self.retry.next.max(self.retry.started + self.lag(now).mul_f64(BURST_GAP));
        }
    }

    pub fn hold_control(&mut self) {
        self.finish();
        self.awaits_control = false;
    }

    pub fn refuse(
        &mut self,
        now: Duration,
        spec: &Spec,
        refusal: Refusal,
        rng: &mut fastrand::Rng,
    ) {
        self.finish();
        let mut hold = spec.settle.min(HOLD);
        if matches!(refusal, Refusal::NotArrived) {
            hold = hold.max(self.lag(now).mul_f64(KMS_HOLD));
            self.needed = LONG_STREAK;
        }
        if !matches!(refusal, Refusal::Inconclusive(..)) {
            self.hold = Some(Hold { at: now, hold });
            self.restart();
        }
        self.unsent = 0;
        self.retry.next =
            now + jittered(self.lag(now).mul_f64(BACKOFF).clamp(MIN_BACKOFF, MAX_BACKOFF), rng);
        if !spec.effort.asks_again {
            self.stop(StreakState::Refused(refusal.clone()));
        }
        self.refusal = Some(refusal);
    }

    /// An advisory lane stops at its first fault, which its attempt has retried already. A required
    /// one stops only when the trouble is past hope.
    pub fn fail(
        &mut self,
        now: Duration,
        spec: &Spec,
        action: &'static str,
        error: CallError,
        rng: &mut fastrand::Rng,
    ) {
        self.in_flight -= 1;
        self.unsent = 0;
        let repeated = self.retry.fail(now, action, error, rng).clone();
        if self.duty == Duty::Advisory || self.retry.is_hopeless(now, spec) {
            self.stop(StreakState::Failed(repeated));
        }
    }

    pub fn distrust(&mut self, why: Distrust) {
        self.finish();
        self.stop(StreakState::Distrusted(why));
    }

    pub fn withdraw(&mut self) {
        self.in_flight -= 1;
    }

    pub fn restart(&mut self) {
        (self.successes, self.unsent) = (0, 0);
        self.epoch += 1;
    }

    pub fn summary(&self) -> StreakStatus {
        // A run that is past halfway has left its setback behind.
        let refusal = self.refusal.as_ref().filter(|_| self.successes <= self.needed / 2);
        let state = match (&self.stopped, self.retry.lasting(), refusal) {
            (Some(state), ..) => state.clone(),
            _ if self.is_confirmed() => StreakState::Confirmed,
            (_, Some(repeated), _) => StreakState::Failed(repeated.clone()),
            (_, _, Some(refusal)) => StreakState::Refused(refusal.clone()),
            _ => StreakState::Short(self.successes),
        };
        let (region, question) = (self.region.clone(), self.question.clone());
        let is_refused = refusal.is_some() && !self.is_confirmed();
        StreakStatus { region, question, duty: self.duty, needed: self.needed, state, is_refused }
    }

    /// KMS's controls come first. A trial's waits for a success: before that, any call is denied.
    fn is_control_next(&self) -> bool {
        self.awaits_control && (self.successes > 0 || matches!(self.question, Question::Arrival))
    }

    /// A lane that has stopped holds the gate no longer.
    fn stop(&mut self, state: StreakState) {
        self.stopped.get_or_insert(state);
        self.hold = None;
    }

    fn finish(&mut self) {
        self.in_flight -= 1;
        self.retry.answer();
    }

    fn lag(&self, now: Duration) -> Duration {
        self.lag_from.map_or(Duration::ZERO, |from| now.saturating_sub(from))
    }
}
