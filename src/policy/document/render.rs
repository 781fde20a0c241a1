//! Shows a statement in a message, without the values that act as passwords.

use std::fmt;

use serde_json::Value;

use super::{Statement, Wording};
use crate::policy::shorten;

/// Condition keys whose values are commonly used as shared secrets.
const SECRET_KEYS: [&str; 3] = ["sts:externalid", "aws:referer", "aws:useragent"];
const MAX_SHOWN_CHARS: usize = 1000;

impl Wording {
    pub fn of(statement: &Value) -> Self {
        let mut json = statement.clone();
        let operators = json.get_mut("Condition").and_then(Value::as_object_mut);
        let keys = operators.into_iter().flat_map(|operators| operators.values_mut());
        for (key, values) in keys.filter_map(Value::as_object_mut).flatten() {
            if SECRET_KEYS.contains(&key.to_ascii_lowercase().as_str()) {
                *values = "[redacted]".into();
            }
        }
        Self(shorten(&json.to_string(), MAX_SHOWN_CHARS).into())
    }
}

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.wording.0)
    }
}
