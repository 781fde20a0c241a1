//! When to repeat a call that brought no answer, and when to stop.

use std::time::Duration;

use crate::readiness::{Fault, Meaning, Spec, Trouble};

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
    pub trouble: Option<Trouble>,
}

impl Retry {
    pub fn due(&self) -> Option<Duration> {
        (!self.is_in_flight).then_some(self.next)
    }

    pub fn start(&mut self, now: Duration) {
        (self.is_in_flight, self.started) = (true, now);
    }

    pub fn answer(&mut self) {
        (self.is_in_flight, self.has_answered, self.trouble) = (false, true, None);
    }

    pub fn fail(
        &mut self,
        now: Duration,
        action: &'static str,
        fault: Fault,
        rng: &mut fastrand::Rng,
    ) -> &Trouble {
        let earlier = self.trouble.take();
        let count = earlier.as_ref().map_or(0, |trouble| trouble.count) + 1;
        let since = earlier
            .filter(|trouble| trouble.fault.meaning() == fault.meaning())
            .map_or(self.started, |trouble| trouble.since);
        // Throttling and AWS's own errors show that the endpoint can be reached.
        self.has_answered |= fault.meaning() == Meaning::Busy;
        self.is_in_flight = false;
        self.next = now + jittered(Duration::from_millis(250) * 2u32.pow(count.min(5) - 1), rng);
        self.trouble.insert(Trouble { action, fault, since, count })
    }

    /// Whether the trouble has outlasted what a passing fault would.
    pub fn is_hopeless(&self, now: Duration, spec: &Spec) -> bool {
        self.trouble.as_ref().is_some_and(|trouble| {
            let lasted = now.saturating_sub(trouble.since);
            match trouble.fault.meaning() {
                Meaning::Missing | Meaning::Fatal => true,
                Meaning::Denied if spec.once => true,
                Meaning::Busy if spec.once => {
                    lasted >= BUSY_IN_A_LOOK && trouble.count >= TRIES_IN_A_LOOK
                }
                _ if spec.once => trouble.count >= TRIES_IN_A_LOOK,
                Meaning::Busy => false,
                Meaning::Unreachable if self.has_answered || trouble.fault.is_from_gateway() => {
                    false
                }
                Meaning::Unreachable | Meaning::Denied | Meaning::BadKey | Meaning::CallerLags => {
                    lasted >= PATIENCE
                }
            }
        })
    }

    /// The trouble, if it is why there is no news: one fault between answers is not.
    pub fn lasting(&self) -> Option<&Trouble> {
        self.trouble.as_ref().filter(|trouble| trouble.count > 1 || !self.has_answered)
    }
}

/// Within a fifth either way, so that gates which start together drift apart.
pub fn jittered(delay: Duration, rng: &mut fastrand::Rng) -> Duration {
    delay.mul_f64(0.8 + 0.4 * rng.f64())
}
