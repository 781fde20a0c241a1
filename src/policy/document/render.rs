//! Shows a statement in a message, without the values that act as passwords.

use std::fmt;

use serde_json::Value;

use super::Statement;
use crate::policy::escape;

/// Condition keys whose values are commonly used as shared secrets.
const SECRET_KEYS: [&str; 3] = ["sts:externalid", "aws:referer", "aws:useragent"];
const MAX_SHOWN_CHARS: usize = 1000;

impl fmt::Display for Statement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut json = self.wording.0.clone();
        let operators = json.get_mut("Condition").and_then(Value::as_object_mut);
        let keys = operators.into_iter().flat_map(|operators| operators.values_mut());
        for (key, values) in keys.filter_map(Value::as_object_mut).flatten() {
            if SECRET_KEYS.contains(&key.to_ascii_lowercase().as_str()) {
                *values = "[redacted]".into();
            }
        }
        let text = json.to_string();
        match text.char_indices().nth(MAX_SHOWN_CHARS) {
            Some((end, _)) => write!(f, "{}…", escape(&text[..end])),
            None => f.write_str(&escape(&text)),
        }
    }
}
