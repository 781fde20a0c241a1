//! A live attempt in one region, as data: what it asks, and what came of it.

use std::sync::Arc;

use super::probe::Probe;
use super::{CallError, Caller, Distrust, Question, Refusal};

#[derive(Clone, Debug)]
pub struct Attempt {
    pub question: Question,
    pub region: Arc<str>,
    pub subject: Subject,
    /// Ask what must get the opposite answer, to learn whether answers here mean anything.
    pub control: bool,
}

/// The role that is asked about, and who asks.
#[derive(Clone, Debug)]
pub struct Subject {
    pub caller: Caller,
    pub role_arn: String,
    /// The id that the role must have, if that is known.
    pub role_id: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// The attempt did all that was asked. STS also says for which role id.
    Success(Option<String>),
    Refused(Refusal),
    /// Every control call got the answer that it must, so the others can be believed.
    ControlHeld,
    Distrusted(Distrust),
    /// This probe gave its authorised answer to a session that allows nothing.
    ControlBroken(Box<Probe>),
    /// No answer about the role came from this action.
    Failed(&'static str, CallError),
    /// It was stopped, as what IAM now shows calls for no attempt.
    Withdrawn,
}

pub const ASSUME_ROLE: &str = "sts:AssumeRole";
pub const GET_CALLER_IDENTITY: &str = "sts:GetCallerIdentity";
