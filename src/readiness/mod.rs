//! Decides when a role is ready. Only `link`, `round`, `attempt` and `wait` are async, and
//! they reach AWS through [`Cloud`] alone; the rest is pure.

mod attempt;
mod checks;
mod cloud;
mod duration;
mod ending;
mod fault;
mod link;
mod pace;
pub mod probe;
mod report;
mod round;
mod settings;
mod spec;
mod spelling;
mod tracker;
mod wait;

pub use checks::{Admission, Check, Judgement, Problem, Verdict};
pub use cloud::{
    Caller, Cloud, Connect, Decision, Home, InstanceProfile, Page, Role, Ruling, Session,
    Simulation, Trial,
};
pub use duration::{parse_duration, show_duration};
pub use ending::{Activity, Cause, Ending, NoIam, Run, RunState, Setback, Trouble};
pub use fault::{Fault, Meaning, Network};
pub use link::Link;
pub use report::{Failure, FailureKind, Report};
pub use settings::{AssumeRole, Secret, Settings, Token, WebIdentity, parse_endpoint, parse_proxy};
pub use spec::{Evidence, Mode, Permission, Spec, Target};
pub use spelling::Spelling;
pub use wait::{Watcher, wait};
