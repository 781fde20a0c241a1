//! One gate's calls: its place in the queues, and the repeating of a call that failed in passing.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::{Instant, sleep};

use super::rate_limiter::RateLimiter;
use super::{Client, kms};
use crate::readiness::{CallError, CallStatus, Cloud, Network, Queued, RepeatedError};

/// The gate that has made the fewest calls goes first, counted in shares of this many, and among
/// equals the oldest. So a costly gate cannot starve a cheap one, and a thousand cheap ones finish
/// one after another rather than all too late.
const SHARE: u32 = 16;
/// A call is made at most this often, and no more once it has timed out that often.
const TRIES: u32 = 7;
const TIMEOUTS: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(125);

pub struct Calls<'a> {
    pub client: &'a Client,
    seniority: u64,
    started: Instant,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By service.
    queues: BTreeMap<&'static str, Queue>,
    /// A call that has failed more than once, until its action is answered.
    repeated: Option<RepeatedError>,
    is_reading: bool,
}

#[derive(Default)]
struct Queue {
    made: u32,
    /// How many calls are waiting, and since when some call has been.
    waiting: Option<(u32, Instant)>,
    waited: Duration,
}

/// Counts a call as waiting, until it is dropped.
struct Waiting<'a>(&'a Calls<'a>, &'static str);

impl<'a> Calls<'a> {
    pub fn new(client: &'a Client, started: Instant) -> Self {
        Self { client, seniority: client.join(), started, state: Mutex::default() }
    }

    pub async fn turn(&self, service: &'static str, limiter: &RateLimiter) {
        let shares = {
            let mut state = self.lock();
            let queue = state.queues.entry(service).or_default();
            queue.waiting.get_or_insert((0, Instant::now())).0 += 1;
            queue.made += 1;
            (queue.made - 1) / SHARE
        };
        let _waiting = Waiting(self, service);
        limiter.turn((shares, self.seniority)).await;
    }

    /// Makes one call to STS, when its turn has come.
    pub async fn sts<T>(
        &self,
        call: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        self.turn("sts", &self.client.sts).await;
        recorded(&self.client.sts, call).await
    }

    /// Repeats a call in the middle of a round or an attempt, whose earlier answers would otherwise
    /// be lost. `transient` gives the fault in a result, if asking again may help.
    pub async fn retry<T, F: Future<Output = T>>(
        &self,
        action: &'static str,
        call: impl Fn() -> F,
        transient: impl Fn(&T) -> Option<CallError>,
    ) -> T {
        let (since, mut count, mut timeouts) = (self.started.elapsed(), 0, 0);
        loop {
            let result = call().await;
            let Some(error) = transient(&result) else {
                self.forget_error(|repeated| repeated.action == action);
                return result;
            };
            count += 1;
            timeouts +=
                u32::from(matches!(error, CallError::Network { kind: Network::Timeout, .. }));
            if count > 1 {
                self.lock().repeated = Some(RepeatedError { action, error, since, count });
            }
            if count == TRIES || timeouts == TIMEOUTS {
                return result;
            }
            sleep(FIRST_PAUSE * 2u32.pow(count - 1)).await;
        }
    }

    /// For a call that has been answered, or that a later answer has made needless.
    pub fn forget_error(&self, is_over: impl Fn(&RepeatedError) -> bool) {
        self.lock().repeated.take_if(|repeated| is_over(repeated));
    }

    pub fn set_reading(&self, is_reading: bool) {
        self.lock().is_reading = is_reading;
    }

    pub fn call_status(&self) -> CallStatus {
        let state = self.lock();
        let queued = state.queues.iter().map(|(service, queue)| {
            let present = queue.waiting.map_or(Duration::ZERO, |(_, since)| since.elapsed());
            Queued { service, time: queue.waited + present }
        });
        CallStatus {
            queued: queued.max_by_key(|queued| queued.time),
            repeated: state.repeated.clone(),
            is_reading: state.is_reading,
        }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl kms::Gate for Calls<'_> {
    fn cloud(&self) -> &dyn Cloud {
        &*self.client.cloud
    }

    async fn kms_turn(&self, limiter: &RateLimiter) {
        self.turn("kms", limiter).await;
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let mut state = self.0.lock();
        let queue = state.queues.entry(self.1).or_default();
        match queue.waiting.take() {
            Some((count @ 2.., since)) => queue.waiting = Some((count - 1, since)),
            Some((_, since)) => queue.waited += since.elapsed(),
            None => {}
        }
    }
}

/// Makes a call whose turn has come, and tells its pace whether it was throttled.
pub async fn recorded<T>(
    limiter: &RateLimiter,
    call: impl Future<Output = Result<T, CallError>>,
) -> Result<T, CallError> {
    let result = call.await;
    limiter.record(result.as_ref().is_err_and(CallError::is_throttling));
    result
}
