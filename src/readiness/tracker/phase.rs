//! The phases of a wait, and how one leads to the next.
//!
//! ```text
//! Identifying ──> Reading <──> Settling <──> Settled
//!      │             │            ^
//!      └─────────────┴─> StsAlone ┘ if IAM answers after all
//! ```
//!
//! Each round leads to the phase that its answer calls for, whatever came before: a change leads
//! back from `Settled`. A wait can fail in any phase, and opens only in `Settled` or `StsAlone`.

use std::time::Duration;

use super::rounds::Rounds;
use crate::readiness::checks::Admission;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// The caller is being looked up, and nothing else is asked. No other phase leads back here.
    Identifying,
    /// IAM has not shown everything yet, or has stopped showing it.
    Reading,
    /// IAM shows everything, and `settle` is running.
    Settling(Option<Service>),
    /// IAM still showed the same in a round begun `settle` later. Only the streaks are left.
    Settled(Option<Service>),
    /// IAM is ruled out or was given up, so trials alone decide.
    StsAlone,
}

/// Who is asked whether the role has reached a region.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Service {
    /// The role may admit the caller, so trials must confirm it.
    Sts,
    Kms,
}

impl Phase {
    /// The phase that follows an observation, once the caller is known.
    pub fn of(rounds: &Rounds, settle: Duration, may_ask_kms: bool) -> Self {
        let met = rounds.judgement().filter(|judgement| judgement.is_met());
        let service = match met.and_then(|judgement| judgement.admission) {
            _ if rounds.no_iam().is_some() => return Self::StsAlone,
            None => return Self::Reading,
            Some(Admission::No(_)) => may_ask_kms.then_some(Service::Kms),
            Some(Admission::Yes | Admission::Presumed | Admission::WithMfa) => Some(Service::Sts),
        };
        if rounds.has_stood(settle) { Self::Settled(service) } else { Self::Settling(service) }
    }

    pub fn service(self) -> Option<Service> {
        match self {
            Self::Identifying | Self::Reading => None,
            Self::Settling(service) | Self::Settled(service) => service,
            Self::StsAlone => Some(Service::Sts),
        }
    }

    pub fn can_open(self) -> bool {
        matches!(self, Self::Settled(_) | Self::StsAlone)
    }
}
