//! When a gate opens and what it asks on the way: the real loop, under virtual time.

mod arrival;
mod asking_late;
mod counting;
mod crowds;
mod faults;
mod kms_faults;
mod lossy;
mod opening;
mod pacing;
mod recency;
mod seeded;

use std::time::Duration;

use iamready::readiness::{CallError, Evidence, FailureKind, Network};
use iamready::wording::Report;
use rig::seeded::{CALL_TIME, Mishap, Scene};
use serde_json::Value;

use crate::support::*;

const ZERO: Duration = Duration::ZERO;

fn wait(scene: Scene, inputs: Value) -> (Report, Scene) {
    scene.wait(&spec(inputs), 1)
}

#[track_caller]
fn assert_ends(
    report: &Report,
    expected: Result<Evidence, FailureKind>,
    between: std::ops::Range<f64>,
) {
    assert_eq!(report.result.clone().map_err(|failure| failure.kind), expected, "{report:#?}");
    assert!(between.contains(&report.waited.as_secs_f64()), "it ended after {:?}", report.waited);
}

fn warns(report: &Report, text: &str) -> bool {
    report.warnings.iter().any(|warning| warning.sentence.contains(text))
}

fn refused(status: u16, code: &str) -> Mishap {
    Mishap::Fail(
        CALL_TIME,
        CallError::Refused { status, code: code.to_owned(), message: "no".to_owned() },
    )
}

fn unreachable(kind: Network) -> Mishap {
    let takes = if kind == Network::Timeout { seconds(8) } else { CALL_TIME };
    Mishap::Fail(
        takes,
        CallError::Network { kind, url: "https://aws.invalid".to_owned(), detail: "no".to_owned() },
    )
}

/// Makes `action` go wrong during these seconds.
fn failing(
    mut scene: Scene,
    action: &'static str,
    during: std::ops::Range<u64>,
    mishap: fn() -> Mishap,
) -> Scene {
    scene.mishap = Box::new(move |asked, now| {
        (asked == action && during.contains(&now.as_secs())).then(mishap)
    });
    scene
}

/// Seconds at which each call of `action` began.
fn starts(scene: &Scene, action: &str) -> Vec<f64> {
    scene
        .calls
        .iter()
        .filter(|call| call.action == action)
        .map(|call| call.began.as_secs_f64())
        .collect()
}

fn gaps(times: &[f64]) -> Vec<f64> {
    times.windows(2).map(|pair| pair[1] - pair[0]).collect()
}
