//! Shows a statement in a message, without the values that act as passwords.

use std::fmt;

use serde_json::Value;

use super::{Statement, Wording};
use crate::policy::{Key, shorten};

const MAX_SHOWN_CHARS: usize = 1000;

impl Wording {
    pub fn of(statement: &Value, actions: Vec<String>) -> Self {
        let mut json = statement.clone();
        let operators = json.get_mut("Condition").and_then(Value::as_object_mut);
        let keys = operators.into_iter().flat_map(|operators| operators.values_mut());
        for (key, values) in keys.filter_map(Value::as_object_mut).flatten() {
            if Key::new(key).is_secret() {
                *values = "[redacted]".into();
            }
        }
        Self { json: shorten(&json.to_string(), MAX_SHOWN_CHARS), actions }
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.wording.json)
    }
}
