//! Describes the role, without the values that act as passwords.

use std::time::Duration;

use super::Voice;
use crate::policy::{Condition, Effect, Statement};
use crate::readiness::Snapshot;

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

impl Description {
    pub(super) fn of(voice: Voice<'_>, snapshot: &Snapshot) -> Self {
        let trust = snapshot.trust.as_ref().ok().filter(|_| !voice.hides_documents());
        Self {
            trust: trust.map(|policy| policy.statements().map(trusted).collect()),
            attached: snapshot.attached.clone().map(Vec::from_iter),
            inline: snapshot.inline.clone().map(Vec::from_iter),
            boundary: snapshot.boundary.clone(),
            longest_session: snapshot.longest_session,
        }
    }
}

fn trusted(statement: &Statement) -> Trusted {
    let ((principals, not_principal), (actions, not_action)) =
        (statement.principals(), statement.actions());
    let principals = principals.into_iter().map(str::to_owned).collect();
    Trusted {
        effect: statement.effect,
        principals: Listed { entries: principals, is_negated: not_principal },
        actions: Listed { entries: actions.to_vec(), is_negated: not_action },
        conditions: statement.conditions().map(Condition::redacted).collect(),
    }
}
