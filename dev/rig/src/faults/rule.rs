//! What the rules for STS and for KMS have in common.

use std::time::Duration;

use iamready::readiness::{Effort, Spec};

use crate::engine::REGION;
use crate::seeded::Call;

const SLOW_DAY: Duration = Duration::from_secs(15);

/// Successes in a row that confirm a region, after these calls about the role there.
pub fn streak_length<'a>(spec: &Spec, calls: impl Iterator<Item = &'a Call>) -> usize {
    let mut calls = calls.peekable();
    let first = calls.peek().map_or(Duration::ZERO, |call| call.began);
    match () {
        () if spec.effort == Effort::LOOK => 1,
        () if calls.any(|call| call.is_live_denial() && call.began >= first + SLOW_DAY) => 71,
        () => 24,
    }
}

pub fn regions(spec: &Spec) -> Vec<&str> {
    let named: Vec<&str> = spec.regions.iter().map(String::as_str).collect();
    if named.is_empty() { vec![REGION] } else { named }
}

pub fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}
