//! One run of successes: in one region, for one batch of probes.
//!
//! Attempts go singly while they are denied, and in bursts once they succeed. The figures
//! are tuned with `cargo xtask bench --tune`.

use std::sync::Arc;
use std::time::Duration;

use super::retry::{Retry, jittered};
use crate::readiness::probe::Probe;
use crate::readiness::{Fault, Run, RunState, Setback};

/// Successes in a row that confirm a region.
const RUN: u32 = 24;
/// With probes it takes more: a plain attempt asks two hosts about the role, but a probing one
/// asks only one about the policy.
const PROBING_RUN: u32 = 40;
/// A burst is twice the successes so far, up to this: few are wasted while hosts still disagree.
const MAX_BURST: u32 = 8;
/// Bursts start at least this share of the lag seen apart, so a slow day gets a longer run.
const BURST_GAP: f64 = 0.013;
/// After a denial the next attempt waits this share of the lag seen, within the bounds below.
const BACKOFF: f64 = 0.06;
const MIN_BACKOFF: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(10);

pub struct Lane {
    pub region: Arc<str>,
    pub probes: Arc<[Probe]>,
    pub retry: Retry,
    pub successes: u32,
    /// What last broke or stalled the run.
    pub setback: Option<Setback>,
    /// Changes whenever the count starts again, so that older attempts do not add to it.
    pub run: u32,
    pub needed: u32,
    awaits_control: bool,
    in_flight: u32,
    /// Attempts of the present burst that have yet to start.
    unsent: u32,
    first_attempt: Option<Duration>,
}

impl Lane {
    pub fn new(region: Arc<str>, probes: Vec<Probe>, once: bool) -> Self {
        let run = if probes.is_empty() { RUN } else { PROBING_RUN };
        Self {
            region,
            awaits_control: probes.iter().any(|probe| probe.recipe.needs_control),
            probes: probes.into(),
            retry: Retry::default(),
            successes: 0,
            setback: None,
            run: 0,
            needed: if once { 1 } else { run },
            in_flight: 0,
            unsent: 0,
            first_attempt: None,
        }
    }

    pub fn is_confirmed(&self) -> bool {
        self.successes >= self.needed && !self.awaits_control
    }

    /// When the next attempt may start. The run's last one waits for `last_after`.
    pub fn due(&self, last_after: Option<Duration>) -> Option<Duration> {
        if self.is_confirmed() || self.in_flight > 0 && self.unsent == 0 {
            return None;
        }
        let is_last = self.successes + self.in_flight + 1 == self.needed;
        Some(self.retry.next.max(last_after.filter(|_| is_last).unwrap_or_default()))
    }

    /// Notes that an attempt starts, and says whether it is the control.
    pub fn start(&mut self, now: Duration) -> bool {
        self.first_attempt.get_or_insert(now);
        self.retry.start(now);
        // The control waits for a success: before that, any call would be denied.
        let is_control = self.awaits_control && self.successes > 0;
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

    pub fn set_back(&mut self, now: Duration, setback: Setback, rng: &mut fastrand::Rng) {
        self.land();
        if !matches!(setback, Setback::Inconclusive(_)) {
            self.restart();
        }
        self.unsent = 0;
        self.setback = Some(setback);
        self.retry.next =
            now + jittered(self.lag(now).mul_f64(BACKOFF).clamp(MIN_BACKOFF, MAX_BACKOFF), rng);
    }

    pub fn fail(
        &mut self,
        now: Duration,
        action: &'static str,
        fault: Fault,
        rng: &mut fastrand::Rng,
    ) {
        self.in_flight -= 1;
        self.unsent = 0;
        self.retry.fail(now, action, fault, rng);
    }

    pub fn withdraw(&mut self) {
        self.in_flight -= 1;
    }

    pub fn restart(&mut self) {
        (self.successes, self.unsent) = (0, 0);
        self.run += 1;
    }

    pub fn has_started(&self) -> bool {
        self.first_attempt.is_some()
    }

    pub fn summary(&self) -> Run {
        // A run that is past halfway has left its setback behind.
        let state = match self.setback.as_ref().filter(|_| self.successes <= self.needed / 2) {
            _ if self.is_confirmed() => RunState::Confirmed,
            Some(setback) => RunState::SetBack(setback.clone()),
            None => RunState::Short(self.successes),
        };
        Run { region: self.region.clone(), probes: self.probes.clone(), needed: self.needed, state }
    }

    fn land(&mut self) {
        self.in_flight -= 1;
        self.retry.answer();
    }

    fn lag(&self, now: Duration) -> Duration {
        self.first_attempt.map_or(Duration::ZERO, |first| now - first)
    }
}
