//! A run of live attempts, as data: what it asks, how far it has come, and what stands in its way.

use std::sync::Arc;
use std::time::Duration;

use super::CallError;
use super::probe::{Probe, Reply};

/// Why a region's KMS is not believed about roles.
#[derive(Clone, Debug)]
pub enum Distrust {
    Denied(CallError),
    AcceptsMadeUpRole,
    RefusesCaller,
    /// It refused in a way that AWS was not recorded to.
    Strange(CallError),
}

/// An unbroken run of faults.
#[derive(Clone, Debug)]
pub struct RepeatedError {
    pub action: &'static str,
    /// The latest.
    pub error: CallError,
    /// When the first call that failed in this way began.
    pub since: Duration,
    pub count: u32,
}

/// What held up a gate's calls before they brought any observation.
#[derive(Clone, Debug, Default)]
pub struct CallStatus {
    /// The queue in which it has waited longest.
    pub queued: Option<Queued>,
    /// A call that keeps failing inside a round or an attempt.
    pub repeated: Option<RepeatedError>,
    /// A round is under way, and IAM has answered its first call.
    pub is_reading: bool,
}

/// For how long a gate has had some call waiting for the provider's own rate limit.
#[derive(Clone, Copy, Debug)]
pub struct Queued {
    pub service: &'static str,
    pub time: Duration,
}

/// How far one run of successes has come.
#[derive(Clone, Debug)]
pub struct StreakStatus {
    pub region: Arc<str>,
    pub question: Question,
    pub duty: Duty,
    pub needed: u32,
    pub state: StreakState,
    /// It has not got over its last setback, whatever has stopped it since.
    pub is_refused: bool,
}

/// What the attempts of a run ask.
#[derive(Clone, Debug)]
pub enum Question {
    /// Can the role be assumed, and then make these calls?
    Trial(Arc<[Probe]>),
    /// Does KMS know the role's name?
    Arrival,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Duty {
    /// The gate does not open without it.
    Required,
    /// It can delay the gate until `timeout`, and never fails it.
    Advisory,
}

#[derive(Clone, Debug)]
pub enum StreakState {
    Confirmed,
    /// It has this many successes, and nothing stands in its way.
    Short(u32),
    Refused(Refusal),
    Failed(RepeatedError),
    Distrusted(Distrust),
}

/// What broke or stalled a run.
#[derive(Clone, Debug)]
pub enum Refusal {
    NotAssumed(CallError),
    /// STS issued credentials that the next host did not accept.
    SessionRefused(CallError),
    /// STS issued credentials for this other id, which were not used.
    AnotherRole(String),
    ProbeDenied(Box<Probe>, Reply),
    /// A probe got an answer that shows nothing either way.
    Inconclusive(Box<Probe>, Reply),
    /// KMS does not know the role.
    NotArrived,
}

impl RepeatedError {
    pub fn is_of_iam(&self) -> bool {
        self.action.starts_with("iam:")
    }
}

impl Question {
    /// The service that is asked first.
    pub fn service(&self) -> &'static str {
        match self {
            Self::Trial(_) => "sts",
            Self::Arrival => "kms",
        }
    }

    pub fn probes(&self) -> &[Probe] {
        match self {
            Self::Trial(probes) => probes,
            Self::Arrival => &[],
        }
    }
}
