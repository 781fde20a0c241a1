//! The phases of a wait, and how one leads to the next.
//!
//! ```text
//! Identifying ──> Reading <──> Settling <──> Confirming
//!      │           │   ^                         ^
//!      │           │   └─────────────────────────┘
//!      └───────────┴──> StsAlone
//! ```
//!
//! The phase changes only when an observation comes. A wait can fail in any phase, and can open
//! only in `Settling`, `Confirming` and `StsAlone`.

use super::iam::Watch;
use crate::readiness::checks::Admission;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The caller is being looked up, and nothing else is asked. No other phase leads back here.
    Identifying,
    /// IAM has not shown everything yet, or has stopped showing it.
    Reading,
    /// IAM shows everything, and the role does not admit the caller. `settle` is running.
    Settling,
    /// IAM shows everything, and the role may admit the caller. `settle` is running, and trials
    /// must confirm the role too.
    Confirming,
    /// IAM is ruled out or was given up, so trials alone decide. If an IAM that was given up
    /// answers after all, the wait goes on in the phase that its answer calls for.
    StsAlone,
}

impl Phase {
    /// The phase that follows an observation, once the caller is known.
    pub fn of(iam: &Watch) -> Self {
        match iam.judgement().filter(|judgement| judgement.is_met()) {
            _ if iam.is_out() => Self::StsAlone,
            None => Self::Reading,
            Some(judgement) if judgement.admission == Admission::No => Self::Settling,
            Some(_) => Self::Confirming,
        }
    }

    /// Whether the role is assumed in this phase.
    pub fn has_trials(self) -> bool {
        matches!(self, Self::Confirming | Self::StsAlone)
    }
}
