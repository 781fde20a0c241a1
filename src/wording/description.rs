//! What a single look tells of the role.

use std::time::Duration;

use crate::policy::{Condition, Effect};

/// Its texts are as IAM has them, so whoever prints them must escape them. A list is `None` when
/// it could not be read.
#[derive(Clone, Debug)]
pub struct Description {
    pub trust: Option<Vec<Trusted>>,
    pub attached: Option<Vec<String>>,
    pub inline: Option<Vec<String>>,
    pub boundary: Option<String>,
    pub longest_session: Option<Duration>,
}

/// One statement of the trust policy.
#[derive(Clone, Debug)]
pub struct Trusted {
    pub effect: Effect,
    pub principals: Listed,
    pub actions: Listed,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Debug)]
pub struct Listed {
    pub entries: Vec<String>,
    /// It means everything but `entries`.
    pub is_negated: bool,
}
