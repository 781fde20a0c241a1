//! When to retry a call that failed, and when to stop.

use std::time::Duration;

use crate::readiness::effort::Limit;
use crate::readiness::snapshot::GET_ROLE;
use crate::readiness::{ErrorKind, FailedCall, RepeatedError, Spec};

const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(4);

/// The schedule of one repeated call.
#[derive(Debug, Default)]
pub struct Retry {
    pub next: Duration,
    /// When the call in flight, or else the last one, began.
    pub started: Duration,
    is_in_flight: bool,
    /// The endpoint has answered at some time, if only to say that it is busy.
    pub has_answered: bool,
    /// Since the last answer.
    pub error: Option<RepeatedError>,
}

impl Retry {
    pub fn due(&self) -> Option<Duration> {
        (!self.is_in_flight).then_some(self.next)
    }

    pub fn start(&mut self, now: Duration) {
        (self.is_in_flight, self.started) = (true, now);
    }

    pub fn answer(&mut self) {
        (self.is_in_flight, self.has_answered, self.error) = (false, true, None);
    }

    pub fn fail(
        &mut self,
        now: Duration,
        FailedCall { action, error, tries }: FailedCall,
        rng: &mut fastrand::Rng,
    ) -> RepeatedError {
        let earlier = self.error.take();
        let tries = tries + earlier.as_ref().map_or(0, |earlier| earlier.tries);
        let alike = earlier.filter(|earlier| earlier.error.kind() == error.kind());
        let since = alike.map_or(self.started, |earlier| earlier.since);
        self.has_answered |= error.kind() == ErrorKind::Busy;
        self.is_in_flight = false;
        let backoff = FIRST_BACKOFF * 2u32.saturating_pow(tries - 1);
        self.next = now + jittered(backoff.min(MAX_BACKOFF), rng);
        self.error.insert(RepeatedError { action, error, since, tries }).clone()
    }

    /// Whether the errors have gone on for as long as the gate retries their kind.
    pub fn is_exhausted(&self, now: Duration, spec: &Spec) -> bool {
        let Some(RepeatedError { action, error, since, tries }) = &self.error else { return false };
        let retries = &spec.effort.retries;
        let is_under_path = spec.role.arn().is_some_and(|arn| arn.path != "/");
        let Limit { time, tries: most } = match error.kind() {
            ErrorKind::Missing | ErrorKind::Fatal => return true,
            ErrorKind::Denied if *action == GET_ROLE && is_under_path => retries.denied_under_path,
            ErrorKind::Denied => retries.denied,
            ErrorKind::BadKey | ErrorKind::CallerLags => retries.new_caller,
            ErrorKind::Busy => retries.busy,
            ErrorKind::Unreachable if self.has_answered || error.is_from_gateway() => {
                retries.outage
            }
            ErrorKind::Unreachable => retries.never_reached,
        };
        now >= *since + time && *tries >= most
    }

    /// The error, if it is why there is no news: one failed try between answers is not.
    pub fn lasting(&self) -> Option<&RepeatedError> {
        self.error.as_ref().filter(|error| error.tries > 1 || !self.has_answered)
    }
}

/// Within a fifth either way, so that gates which start together drift apart.
pub fn jittered(delay: Duration, rng: &mut fastrand::Rng) -> Duration {
    delay.mul_f64(0.8 + 0.4 * rng.f64())
}
