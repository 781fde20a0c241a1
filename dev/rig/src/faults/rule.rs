//! What the rules for STS and for KMS have in common.

/// Successes in a row that confirm a region.
pub const RUN: usize = 24;

pub fn require(holds: bool, otherwise: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(otherwise.to_owned()) }
}
