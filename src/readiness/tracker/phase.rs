//! The phases of a wait, and how one leads to the next.
//!
//! ```text
//! Identifying ──> Reading <──> Settling, Arriving or Confirming
//!      │             │                        ^
//!      └─────────────┴──> StsAlone ───────────┘ if IAM answers after all
//! ```
//!
//! The phase changes only when an observation comes. Each round leads to the phase that its
//! answer calls for, so an edit of the trust policy can lead from `Arriving` to `Confirming`. A
//! wait can fail in any phase, and cannot open in `Identifying` or `Reading`.

use super::rounds::Rounds;
use crate::readiness::checks::Admission;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The caller is being looked up, and nothing else is asked. No other phase leads back here.
    Identifying,
    /// IAM has not shown everything yet, or has stopped showing it.
    Reading,
    /// IAM shows everything and `settle` is running. No live call is made.
    Settling,
    /// As `Settling`, and KMS is asked whether the role has arrived.
    Arriving,
    /// As `Settling`, and the role may admit the caller, so trials must confirm it.
    Confirming,
    /// IAM is ruled out or was given up, so trials alone decide.
    StsAlone,
}

impl Phase {
    /// The phase that follows an observation, once the caller is known.
    pub fn of(iam: &Rounds, may_ask_kms: bool) -> Self {
        let met = iam.judgement().filter(|judgement| judgement.is_met());
        match met.and_then(|judgement| judgement.admission) {
            _ if iam.is_out() => Self::StsAlone,
            None => Self::Reading,
            Some(Admission::Yes | Admission::Presumed | Admission::WithMfa) => Self::Confirming,
            Some(Admission::No(_)) if may_ask_kms => Self::Arriving,
            Some(Admission::No(_)) => Self::Settling,
        }
    }

    /// The live calls that are made in this phase.
    pub fn asks(self) -> Option<Asked> {
        match self {
            Self::Identifying | Self::Reading | Self::Settling => None,
            Self::Arriving => Some(Asked::Kms),
            Self::Confirming | Self::StsAlone => Some(Asked::Sts),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Asked {
    Sts,
    Kms,
}
