//! Decides when a role is ready, and words nothing. `wait` and what it calls (`round`, `reads`,
//! `attempt`, `kms`, `calls`, `link`) are async, and reach AWS through [`Cloud`] alone; the rest is pure.

mod attempt;
mod calls;
pub mod checks;
mod cloud;
mod duration;
mod ending;
mod fault;
mod kms;
mod link;
mod managed;
mod names;
mod pace;
pub mod probe;
mod quota;
mod reads;
mod round;
mod run;
mod settings;
mod shared;
mod simulation;
mod snapshot;
mod spec;
mod tracker;
mod wait;

pub use checks::{Admission, Check, Judgement, NoTrial, Verdict};
pub use cloud::{
    Caller, Cloud, Connect, Decision, Home, InstanceProfile, Page, PolicyVersion, Role, Ruling,
    Session, Simulation, Trial,
};
pub use duration::{parse_duration, show_duration};
pub use ending::{Activity, Cause, Ending, FailureKind, NoIam, NoKms};
pub use fault::{Fault, Meaning, Network};
pub use link::Link;
pub use run::{Distrust, Duty, Hindrance, Question, Queued, Run, RunState, Setback, Trouble};
pub use settings::{
    AssumeRole, Secret, Setting, Settings, Token, WebIdentity, parse_endpoint, parse_proxy,
};
pub use spec::{ArrivalCheck, Evidence, Input, Mode, Permission, Spec, Target};
pub use wait::{Watcher, wait};
