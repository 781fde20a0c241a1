//! What is known of a request.

use std::collections::BTreeMap;

use jiff::Timestamp;

use super::Key;

/// A key that is not listed is unknown; one listed with no
/// values is known to be absent.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Context(BTreeMap<Key, Vec<String>>);

impl Context {
    pub fn with<T: Into<String>>(mut self, key: &str, values: impl IntoIterator<Item = T>) -> Self {
        self.0.insert(Key::new(key), values.into_iter().map(Into::into).collect());
        self
    }

    /// Adds the two keys that tell the time.
    pub fn at(self, now: Timestamp) -> Self {
        self.with("aws:CurrentTime", [now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()])
            .with("aws:EpochTime", [now.as_second().to_string()])
    }

    pub fn knows(&self, key: &str) -> bool {
        self.values(key).is_some()
    }

    pub fn values(&self, key: &str) -> Option<&[String]> {
        self.0.get(&Key::new(key)).map(Vec::as_slice)
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.0.iter().map(|(key, values)| (key.as_ref(), values.as_slice()))
    }
}
