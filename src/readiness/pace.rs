//! Keeps all the gates of one process under a service's request rate.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep_until};

/// The slowest that throttling can make it, in calls a second.
const FLOOR: f64 = 2.0;

/// A first-come, first-served rate limit that slows down when AWS throttles. The quota is
/// shared with the AWS provider in the same run, so no fixed rate is always right.
pub struct Pace {
    ceiling: f64,
    burst: u32,
    /// When the next call is due. Held while waiting for a turn, which makes the queue.
    due: tokio::sync::Mutex<Instant>,
    /// Calls a second, and when that was last lowered.
    rate: Mutex<(f64, Option<Instant>)>,
}

impl Pace {
    pub fn new(per_second: f64, burst: u32) -> Self {
        Self {
            ceiling: per_second,
            burst,
            due: Instant::now().into(),
            rate: Mutex::new((per_second, None)),
        }
    }

    pub async fn turn(&self) {
        let mut due = self.due.lock().await;
        let gap = Duration::from_secs_f64(
            1.0 / self.rate.lock().unwrap_or_else(PoisonError::into_inner).0,
        );
        let ahead = due.saturating_duration_since(Instant::now());
        if ahead > gap * self.burst {
            sleep_until(*due - gap * self.burst).await;
        }
        *due = (*due).max(Instant::now()) + gap;
    }

    pub fn record(&self, throttled: bool) {
        let (rate, lowered) = &mut *self.rate.lock().unwrap_or_else(PoisonError::into_inner);
        if !throttled {
            *rate = (*rate + self.ceiling / 500.0).min(self.ceiling);
        } else if lowered.is_none_or(|at| at.elapsed() >= Duration::from_millis(500)) {
            // Calls already in flight are throttled together; they count as one signal.
            *rate = (*rate * 0.7).max(FLOOR);
            *lowered = Some(Instant::now());
        }
    }
}
