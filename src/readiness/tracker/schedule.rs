//! When a run may begin and end.
//!
//! Asking before `settle` is nearly over gains nothing, fills CloudTrail with refusals, and may
//! make a host remember one. So a run begins late, and its last attempt follows `settle`. Both
//! rules give way where they could make a gate miss its `timeout`.

use std::time::Duration;

use super::lane::{BURST_GAP, Lane, Schedule};
use crate::readiness::Spec;
use crate::readiness::link::LIVE_RATE;

/// A run begins this long before `settle` ends, or earlier if its pauses alone take longer.
const LEAD: Duration = Duration::from_secs(3);
/// Beside the time for their calls, a run leaves this much before `timeout`, and its last attempt
/// that much.
const RUN_MARGIN: Duration = Duration::from_secs(10);
const ATTEMPT_MARGIN: Duration = Duration::from_secs(1);
/// The most attempts of a run that follow one another: its bursts, its control and its last.
const STEPS: u32 = 9;

/// For a role of which IAM has shown everything since `shown`. No call is expected to take
/// longer than `call_time`.
pub fn late(spec: &Spec, shown: Duration, lanes: &[Lane], call_time: Duration) -> Schedule {
    let attempt = call_time * lanes.iter().map(Lane::calls_per_attempt).max().unwrap_or(0);
    let calls: u32 = lanes.iter().map(|lane| lane.calls_per_attempt() * lane.needed).sum();
    let pauses = spec.settle.mul_f64(BURST_GAP) * STEPS;
    let run = pauses + attempt * STEPS + Duration::from_secs_f64(f64::from(calls) / LIVE_RATE);
    let settled = shown + spec.settle;
    Schedule {
        lag_from: Some(shown),
        first: settled
            .saturating_sub(LEAD.max(pauses))
            .min(spec.timeout.saturating_sub(run + RUN_MARGIN)),
        last: settled.min(spec.timeout.saturating_sub(attempt * 2 + ATTEMPT_MARGIN)),
    }
}

/// Without IAM, `settle` runs from the first success, so there is no putting that off.
pub fn without_iam(spec: &Spec, first_success: Option<Duration>) -> Schedule {
    Schedule {
        last: first_success.map_or(Duration::ZERO, |at| at + spec.settle),
        ..Schedule::default()
    }
}
