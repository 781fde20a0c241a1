//! The loop that runs what the tracker asks for, and tells it what came back.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep_until};
use tokio_util::sync::CancellationToken;

use super::attempt::Outcome;
use super::reads::Reads;
use super::round::round;
use super::tracker::{Observation, Step, Task, Tracker};
use super::{Activity, Ending, Link, Spec};

/// Told what the gate is doing, each time that it has nothing to start.
pub type Watcher<'a> = &'a mut (dyn FnMut(Activity<'_>) + Send);

/// Waits until the role is ready, or cannot be. It ends by `started + spec.timeout`, dropping
/// any calls in flight. `seed` drives the jitter.
pub async fn wait(
    link: &Link,
    spec: &Spec,
    started: Instant,
    seed: u64,
    mut watcher: Option<Watcher<'_>>,
) -> Ending {
    let endpoint = |service: &str, region: &str| link.cloud.endpoint(service, region);
    let mut tracker = Tracker::new(spec, link.cloud.home(), &endpoint, link.cloud.now(), seed);
    let mut in_flight = FuturesUnordered::new();
    let mut withdrawal = CancellationToken::new();
    loop {
        match tracker.step(started.elapsed()) {
            Step::End(ending) => return *ending,
            Step::Start(task) => in_flight.push(run(task, link, spec, withdrawal.clone())),
            Step::Sleep(until) => {
                if let Some(tell) = &mut watcher {
                    tell(tracker.activity(started.elapsed()));
                }
                tokio::select! {
                    biased;
                    Some(observation) = in_flight.next() => {
                        if tracker.observe(started.elapsed(), observation) {
                            std::mem::take(&mut withdrawal).cancel();
                        }
                    }
                    () = sleep_until(started + until) => {}
                }
            }
        }
    }
}

async fn run(task: Task, link: &Link, spec: &Spec, withdrawal: CancellationToken) -> Observation {
    match task {
        Task::Identify => Observation::Caller(link.caller().await),
        Task::Round => Observation::Round(Box::new(round(&Reads::new(link), spec).await)),
        Task::Attempt(ticket, attempt) => {
            let outcome = tokio::select! {
                biased;
                () = withdrawal.cancelled() => Outcome::Withdrawn,
                outcome = attempt.run(link, spec) => outcome,
            };
            Observation::Attempt(ticket, outcome)
        }
    }
}
