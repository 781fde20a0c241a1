//! What the rules for STS and for KMS have in common.

use iamready::readiness::{Effort, Spec};

/// Successes in a row that confirm a region.
pub fn run(spec: &Spec) -> usize {
    if spec.effort == Effort::LOOK { 1 } else { 24 }
}

pub fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}
