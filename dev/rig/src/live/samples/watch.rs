//! Asks one service about one role again and again, until its answer has stopped changing.

use std::time::Duration;

use anyhow::{Result, bail};
use iamready::readiness::{CallError, ErrorKind};
use tokio::time::{Instant, sleep_until};

/// KMS is asked in two ways, so it gets at most 8 calls a second of its quota of 100.
const INTERVAL: Duration = Duration::from_millis(250);
const INTERVAL_AFTER_FAULT: Duration = Duration::from_secs(1);
const MOST_FAULTS_IN_A_ROW: u32 = 10;

#[derive(Clone, Copy)]
pub struct Schedule {
    /// Every time here and in [`Seen`] is counted from this.
    pub made: Instant,
    pub start: Duration,
    pub in_a_row: u32,
    pub give_up: Duration,
}

/// A call is dated by when it was sent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seen {
    pub first_asked: Duration,
    pub first_accepted: Option<Duration>,
    pub last_refused: Option<Duration>,
    pub accepted: u32,
    pub refused: u32,
    /// Throttled, failed or lost. These count neither way.
    pub unanswered: u32,
    /// False if the role was still refused at `give_up`.
    pub is_settled: bool,
}

/// A run of acceptances that is under way at `give_up` may finish.
pub async fn watch<F>(schedule: Schedule, mut ask: impl FnMut() -> F) -> Result<Seen>
where
    F: Future<Output = Result<bool, CallError>>,
{
    let Schedule { made, start, in_a_row, give_up } = schedule;
    sleep_until(made + start).await;
    let mut seen = Seen { first_asked: made.elapsed(), ..Seen::default() };
    let (mut run, mut faults) = (0, 0);
    loop {
        let at = made.elapsed();
        match ask().await {
            Ok(true) => {
                (run, faults) = (run + 1, 0);
                seen.accepted += 1;
                seen.first_accepted.get_or_insert(at);
                if run >= in_a_row {
                    return Ok(Seen { is_settled: true, ..seen });
                }
            }
            Ok(false) => {
                (run, faults) = (0, 0);
                seen.refused += 1;
                seen.last_refused = Some(at);
                if at >= give_up {
                    return Ok(seen);
                }
            }
            Err(error) if error.is_transient() && faults + 1 < MOST_FAULTS_IN_A_ROW => {
                faults += 1;
                seen.unanswered += 1;
            }
            Err(error) if error.kind() == ErrorKind::Denied => {
                bail!("it denies the caller: {error}")
            }
            Err(error) => return Err(error.into()),
        }
        sleep_until(made + at + if faults > 0 { INTERVAL_AFTER_FAULT } else { INTERVAL }).await;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `y` accepts, `n` refuses and `t` throttles. The last answer repeats.
    async fn watched(answers: &str) -> Result<Seen> {
        let mut answers = answers.chars().chain(answers.chars().last().into_iter().cycle());
        let (start, give_up) = (Duration::from_secs(1), Duration::from_secs(5));
        watch(Schedule { made: Instant::now(), start, in_a_row: 3, give_up }, || {
            std::future::ready(match answers.next() {
                Some('t') => Err(CallError::Refused {
                    status: 400,
                    code: "Throttling".to_owned(),
                    message: "Rate exceeded".to_owned(),
                }),
                answer => Ok(answer == Some('y')),
            })
        })
        .await
    }

    #[tokio::test(start_paused = true)]
    async fn refusal_restarts_the_run_and_throttling_counts_neither_way() {
        let expected = Seen {
            first_asked: Duration::from_secs(1),
            first_accepted: Some(Duration::from_millis(1250)),
            last_refused: Some(Duration::from_millis(1750)),
            accepted: 5,
            refused: 2,
            unanswered: 1,
            is_settled: true,
        };
        assert_eq!(watched("nyynyty").await.unwrap(), expected);
    }

    #[tokio::test(start_paused = true)]
    async fn endless_refusals_and_endless_faults_both_end() {
        let seen = watched("yn").await.unwrap();
        assert_eq!((seen.is_settled, seen.last_refused), (false, Some(Duration::from_secs(5))));
        assert_eq!(watched("nt").await.unwrap_err().to_string(), "Throttling: Rate exceeded");
    }
}
