//! Shows a statement in a message, without the values that act as passwords.

use std::fmt;

use serde_json::Value;

use super::{Statement, Wording};
use crate::policy::{Condition, REDACTED, shorten};

const MAX_SHOWN_CHARS: usize = 1000;

impl Wording {
    pub fn of(statement: &Value, actions: Vec<String>, conditions: &[Condition]) -> Self {
        let mut json = statement.clone();
        for secret in conditions.iter().filter(|condition| condition.redacted() != **condition) {
            json["Condition"][&secret.operator][secret.key.as_ref()] = REDACTED.into();
        }
        Self { json: shorten(&json.to_string(), MAX_SHOWN_CHARS), actions }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.wording.json)
    }
}
