//! Where a wait stands and how it ended, as data. `wording` turns these into sentences.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use super::probe::Probe;
use super::{Caller, Check, Evidence, FailureKind, Fault, Home, Judgement};

#[derive(Clone, Debug)]
pub struct Ending {
    pub result: Result<Evidence, Cause>,
    /// As IAM has it, when the user gave a bare name.
    pub role_arn: String,
    pub caller: Option<Caller>,
    pub home: Home,
    /// What follows from the last round, if there was one.
    pub judgement: Option<Judgement>,
    pub no_iam: Option<NoIam>,
    /// STS took IAM's place, and the user had not asked for that.
    pub fell_back: bool,
    /// The runs that had begun, and on which the gate depended in the end.
    pub runs: Vec<Run>,
    /// The role id for which STS last issued credentials.
    pub issued_id: Option<String>,
    /// Each service that was asked, with its URL.
    pub endpoints: BTreeSet<(&'static str, String)>,
    pub waited: Duration,
}

/// Why a gate did not open.
#[derive(Clone, Debug)]
pub enum Cause {
    /// `regions` names a region that the configured STS endpoint does not serve.
    OneStsEndpoint,
    OtherPartition {
        of_role: String,
        of_region: &'static str,
    },
    AccountNotAllowed(Caller),
    /// Something named needs IAM, which this caller can read only in its own account.
    RoleInOtherAccount(Caller),
    /// A trial is needed, and the caller is a root or federated user.
    CallerCannotAssume,
    NoUsableAnswer(Trouble),
    /// The time ran out before this service, at this URL, had answered at all.
    Silence {
        service: &'static str,
        url: String,
    },
    /// This probe gave its authorised answer to a session that allows nothing.
    ProbeProvesNothing(String),
    /// A check is contradicted.
    Contradicted,
    /// A check or a run is still pending.
    Unmet,
    /// Nothing is missing, but the last change or denial was only this long ago.
    Unsettled(Duration),
}

/// Why IAM is not used.
#[derive(Clone, Debug)]
pub enum NoIam {
    Mode,
    /// IAM's reads see only the caller's account, where a role of the same name is another role.
    OtherAccount,
    /// It is still tried now and then: a role under a path is denied until it exists.
    GivenUp(Trouble),
}

/// An unbroken run of faults.
#[derive(Clone, Debug)]
pub struct Trouble {
    pub action: &'static str,
    /// The latest.
    pub fault: Fault,
    /// When the first call that failed in this way began.
    pub since: Duration,
    pub count: u32,
}

/// How far one run of successes has come.
#[derive(Clone, Debug)]
pub struct Run {
    pub region: Arc<str>,
    pub probes: Arc<[Probe]>,
    pub needed: u32,
    pub state: RunState,
}

#[derive(Clone, Debug)]
pub enum RunState {
    Confirmed,
    /// It has this many successes, and nothing stands in its way.
    Short(u32),
    SetBack(Setback),
}

/// What broke or stalled a run.
#[derive(Clone, Debug)]
pub enum Setback {
    NotAssumed(String),
    AnotherRole(String),
    ProbeDenied(String),
    Inconclusive(String),
}

/// What a gate is doing while it waits.
pub enum Activity<'a> {
    Retrying(&'a Trouble),
    LookingUpTheCaller,
    ReadingIam,
    /// The first check that is not met.
    Awaiting(&'a Check),
    Confirming(BTreeSet<&'a str>),
    Settling,
}

impl Cause {
    pub fn kind(&self) -> FailureKind {
        match self {
            Self::OneStsEndpoint | Self::OtherPartition { .. } => FailureKind::Invalid,
            Self::CallerCannotAssume | Self::ProbeProvesNothing(_) | Self::Contradicted => {
                FailureKind::Contradicted
            }
            Self::Unmet | Self::Unsettled(_) => FailureKind::TimedOut,
            Self::AccountNotAllowed(_)
            | Self::RoleInOtherAccount(_)
            | Self::NoUsableAnswer(_)
            | Self::Silence { .. } => FailureKind::CannotCheck,
        }
    }
}
