//! Why a text is not an ARN or a policy.

use std::fmt;

use super::{REDACTED, quote};

/// Any part of the text that it quotes is kept apart, so that a secret can be withheld.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    place: String,
    part: Option<String>,
    reason: String,
}

impl ParseError {
    /// `reason` follows the quoted `part`.
    pub fn about(part: &str, reason: impl Into<String>) -> Self {
        Self { part: Some(part.to_owned()), ..reason.into().into() }
    }

    /// Says where it is, as in "in statement 2".
    pub fn at(self, place: &str) -> Self {
        Self { place: format!("{place}, {}", self.place), ..self }
    }

    pub fn withheld(self) -> Self {
        Self { part: self.part.map(|_| REDACTED.to_owned()), ..self }
    }
}

impl From<String> for ParseError {
    fn from(reason: String) -> Self {
        Self { place: String::new(), part: None, reason }
    }
}

impl From<&str> for ParseError {
    fn from(reason: &str) -> Self {
        reason.to_owned().into()
    }
}

impl fmt::Display for ParseError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = self.part.as_ref().map(|part| quote(part) + " ").unwrap_or_default();
        write!(f, "{}{part}{}", self.place, self.reason)
    }
}
