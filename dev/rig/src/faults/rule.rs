//! What the rules for STS and for KMS have in common.

use iamready::readiness::{Effort, Spec};

use crate::engine::REGION;

/// Successes in a row that confirm a region.
pub fn streak_length(spec: &Spec) -> usize {
    if spec.effort == Effort::LOOK { 1 } else { 24 }
}

pub fn regions(spec: &Spec) -> Vec<&str> {
    let named: Vec<&str> = spec.regions.iter().map(String::as_str).collect();
    if named.is_empty() { vec![REGION] } else { named }
}

pub fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}
