//! Describes the role for a single look, without the values that act as passwords.

use super::conditions::REDACTED;
use crate::policy::{Condition, Statement};
use crate::readiness::checks::portrait::Portrait;
use crate::wording::{Description, Listed, Trusted, Voice};

pub fn describe(voice: Voice<'_>, portrait: &Portrait) -> Description {
    let trust = portrait.trust.as_ref().filter(|_| !voice.hides_documents());
    Description {
        trust: trust.map(|policy| policy.statements().map(trusted).collect()),
        attached: portrait.attached.clone().map(Vec::from_iter),
        inline: portrait.inline.clone().map(Vec::from_iter),
        boundary: portrait.boundary.clone(),
        longest_session: portrait.longest_session,
    }
}

fn trusted(statement: &Statement) -> Trusted {
    let redacted = |condition: &Condition| match condition.key.is_secret() {
        true if condition.operator != "Null" => {
            Condition { values: [REDACTED.to_owned()].into(), ..condition.clone() }
        }
        _ => condition.clone(),
    };
    let ((principals, not_principal), (actions, not_action)) =
        (statement.principals(), statement.actions());
    let principals = principals.into_iter().map(str::to_owned).collect();
    Trusted {
        effect: statement.effect,
        principals: Listed { entries: principals, is_negated: not_principal },
        actions: Listed { entries: actions.to_vec(), is_negated: not_action },
        conditions: statement.conditions().map(redacted).collect(),
    }
}
