//! Decides when a role is ready. `wait` and what it calls (`link`, `round`, `attempt`, `kms`) are
//! async, and reach AWS through [`Cloud`] alone; the rest is pure.

mod attempt;
mod checks;
mod cloud;
mod duration;
mod ending;
mod fault;
mod kms;
mod link;
mod pace;
pub mod probe;
mod report;
mod round;
mod settings;
mod shared;
mod spec;
mod spelling;
mod tracker;
mod wait;

pub use checks::{Admission, Check, Judgement, NoTrial, Problem, Verdict};
pub use cloud::{
    Caller, Cloud, Connect, Decision, Home, InstanceProfile, Page, Role, Ruling, Session,
    Simulation, Trial,
};
pub use duration::{parse_duration, show_duration};
pub use ending::{
    Activity, Cause, Distrust, Duty, Ending, NoIam, NoKms, Question, Run, RunState, Setback,
    Trouble,
};
pub use fault::{Fault, Meaning, Network};
pub use link::Link;
pub use report::{Failure, FailureKind, Report};
pub use settings::{AssumeRole, Secret, Settings, Token, WebIdentity, parse_endpoint, parse_proxy};
pub use spec::{ArrivalCheck, Evidence, Mode, Permission, Spec, Target};
pub use spelling::Spelling;
pub use wait::{Watcher, wait};
