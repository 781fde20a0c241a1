//! When to repeat a call that brought no answer, and when to stop.

use std::time::Duration;

use crate::readiness::{CallError, ErrorKind, RepeatedError, Spec};

/// How long a call is tried that may be refused only because the caller is new, or whose endpoint
/// has never answered.
const PATIENCE: Duration = Duration::from_secs(20);
/// A single look tries a call this often, and for this long while AWS is busy.
const TRIES_IN_A_LOOK: u32 = 3;
pub const BUSY_IN_A_LOOK: Duration = Duration::from_secs(10);

/// The schedule of one repeated call.
#[derive(Debug, Default)]
pub struct Retry {
    pub next: Duration,
    /// When the call in flight, or else the last one, began.
    pub started: Duration,
    is_in_flight: bool,
    pub has_answered: bool,
    pub repeated: Option<RepeatedError>,
}

impl Retry {
    pub fn due(&self) -> Option<Duration> {
        (!self.is_in_flight).then_some(self.next)
    }

    pub fn start(&mut self, now: Duration) {
        (self.is_in_flight, self.started) = (true, now);
    }

    pub fn answer(&mut self) {
        (self.is_in_flight, self.has_answered, self.repeated) = (false, true, None);
    }

    pub fn fail(
        &mut self,
        now: Duration,
        action: &'static str,
        error: CallError,
        rng: &mut fastrand::Rng,
    ) -> &RepeatedError {
        let earlier = self.repeated.take();
        let count = earlier.as_ref().map_or(0, |repeated| repeated.count) + 1;
        let since = earlier
            .filter(|repeated| repeated.error.kind() == error.kind())
            .map_or(self.started, |repeated| repeated.since);
        // Throttling and AWS's own errors show that the endpoint can be reached.
        self.has_answered |= error.kind() == ErrorKind::Busy;
        self.is_in_flight = false;
        self.next = now + jittered(Duration::from_millis(250) * 2u32.pow(count.min(5) - 1), rng);
        self.repeated.insert(RepeatedError { action, error, since, count })
    }

    /// Whether the trouble has outlasted what a passing fault would.
    pub fn is_hopeless(&self, now: Duration, spec: &Spec) -> bool {
        self.repeated.as_ref().is_some_and(|repeated| {
            let lasted = now.saturating_sub(repeated.since);
            match repeated.error.kind() {
                ErrorKind::Missing | ErrorKind::Fatal => true,
                ErrorKind::Denied if !spec.effort.asks_again => true,
                ErrorKind::Busy if !spec.effort.asks_again => {
                    lasted >= BUSY_IN_A_LOOK && repeated.count >= TRIES_IN_A_LOOK
                }
                _ if !spec.effort.asks_again => repeated.count >= TRIES_IN_A_LOOK,
                ErrorKind::Busy => false,
                ErrorKind::Unreachable if self.has_answered || repeated.error.is_from_gateway() => {
                    false
                }
                ErrorKind::Unreachable
                | ErrorKind::Denied
                | ErrorKind::BadKey
                | ErrorKind::CallerLags => lasted >= PATIENCE,
            }
        })
    }

    /// The trouble, if it is why there is no news: one fault between answers is not.
    pub fn lasting(&self) -> Option<&RepeatedError> {
        self.repeated.as_ref().filter(|repeated| repeated.count > 1 || !self.has_answered)
    }
}

/// Within a fifth either way, so that gates which start together drift apart.
pub fn jittered(delay: Duration, rng: &mut fastrand::Rng) -> Duration {
    delay.mul_f64(0.8 + 0.4 * rng.f64())
}
