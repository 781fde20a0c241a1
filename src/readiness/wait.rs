//! The loop that runs what the tracker asks for, and tells it what came back.

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use tokio::time::{Instant, sleep_until};

use super::round::round;
use super::tracker::{Observation, Step, Task, Tracker};
use super::{Link, Report, Spec};

/// Told what the gate is waiting for, each time that changes.
pub type Status<'a> = &'a (dyn Fn(&str) + Send + Sync);

/// Waits until the role is ready, or cannot be. It ends by `started + spec.timeout`, dropping
/// any calls in flight. `seed` drives the jitter.
pub async fn wait(
    link: &Link,
    spec: &Spec,
    started: Instant,
    seed: u64,
    status: Option<Status<'_>>,
) -> Report {
    let endpoint = |service: &str, region: &str| link.cloud.endpoint(service, region);
    let mut tracker = Tracker::new(spec, link.cloud.home(), &endpoint, seed);
    let mut in_flight = FuturesUnordered::new();
    let mut shown = String::new();
    loop {
        match tracker.step(started.elapsed()) {
            Step::End(report) => return *report,
            Step::Start(task) => in_flight.push(run(task, link, spec)),
            Step::Sleep(until) => {
                if let Some(show) = status
                    && let line = tracker.status()
                    && line != shown
                {
                    show(&line);
                    shown = line;
                }
                tokio::select! {
                    biased;
                    Some(observation) = in_flight.next() => tracker.observe(started.elapsed(), observation),
                    () = sleep_until(started + until) => {}
                }
            }
        }
    }
}

async fn run(task: Task, link: &Link, spec: &Spec) -> Observation {
    match task {
        Task::Identify => Observation::Caller(link.caller().await),
        Task::Round => Observation::Round(Box::new(round(link, spec).await)),
        Task::Attempt(ticket, attempt) => {
            Observation::Attempt(ticket, attempt.run(link, spec).await)
        }
    }
}
