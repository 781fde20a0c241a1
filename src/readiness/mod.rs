//! Decides when a role is ready, and words nothing. Only `driver` does I/O; the rest is pure.

mod attempt;
pub mod checks;
mod cloud;
mod driver;
mod duration;
mod effort;
mod ending;
mod error;
mod names;
pub mod probe;
mod quota;
mod settings;
mod snapshot;
mod spec;
mod streak;
mod tracker;

pub use checks::{Admission, Check, Judgement, NoTrial, Verdict};
pub use cloud::{
    Caller, Cloud, Config, Connect, Decision, InstanceProfile, Page, PolicyVersion, Role, Ruling,
    Session, Simulation, Trial,
};
pub use driver::{Client, Watcher, wait};
pub use duration::{parse_duration, show_duration};
pub use effort::Effort;
pub use ending::{Activity, Ending, FailureKind, NoIam, NoKms, NotReady};
pub use error::{CallError, ErrorKind, FailedCall, FailedControl, Network, RepeatedError};
pub use settings::{
    AssumeRole, Secret, Setting, Settings, Token, WebIdentity, parse_endpoint, parse_proxy,
};
pub use snapshot::Snapshot;
pub use spec::{ArrivalCheck, Evidence, Input, Mode, Permission, Place, Spec, Target, Wiring};
pub use streak::{CallStatus, Duty, Question, Queued, Refusal, StreakState, StreakStatus};
pub(crate) use tracker::KMS_SILENCE;
