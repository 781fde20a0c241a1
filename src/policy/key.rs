//! The name of a condition key.

use std::cmp::Ordering;

use super::REDACTED;

/// How the keys end whose values are commonly used as shared secrets. Only the letters count, so
/// that a misspelt `sts:ExternalId` does not show its value.
const SECRET_KEYS: [&str; 3] = ["externalid", "referer", "useragent"];

/// Keys that AWS documents as multivalued.
#[rustfmt::skip]
const MULTIVALUED_KEYS: [&str; 9] = [
    "aws:calledvia", "aws:principalorgpaths", "aws:principalservicenameslist",
    "aws:resourceorgpaths", "aws:sourceorgpaths", "aws:tagkeys", "dynamodb:attributes",
    "dynamodb:leadingkeys", "sts:transitivetagkeys",
];

/// It keeps its author's letter case for messages, and like IAM ignores it in comparisons.
#[derive(Clone, Debug)]
pub struct Key(String);

impl Key {
    pub fn new(name: impl Into<String>) -> Self {
        Self(name.into())
    }

    pub fn is(&self, name: &str) -> bool {
        self.0.eq_ignore_ascii_case(name)
    }

    /// Whether a request gives it as a set, even when that has one value.
    pub fn is_multivalued(&self) -> bool {
        MULTIVALUED_KEYS.iter().any(|key| self.is(key))
    }

    /// What a message may show of these values of it.
    pub fn shown<'a>(&self, values: impl IntoIterator<Item = &'a String>) -> Vec<&'a str> {
        let letters: Vec<u8> = self.folded().filter(u8::is_ascii_alphabetic).collect();
        match SECRET_KEYS.iter().any(|secret| letters.ends_with(secret.as_bytes())) {
            true => vec![REDACTED],
            false => values.into_iter().map(String::as_str).collect(),
        }
    }

    fn folded(&self) -> impl Iterator<Item = u8> {
        self.0.bytes().map(|byte| byte.to_ascii_lowercase())
    }
}

impl AsRef<str> for Key {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Self) -> bool {
        self.is(&other.0)
    }
}

impl Eq for Key {}

impl PartialOrd for Key {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Key {
    fn cmp(&self, other: &Self) -> Ordering {
        self.folded().cmp(other.folded())
    }
}
