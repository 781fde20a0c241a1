//! How a wait ended.

use std::time::Duration;

use super::{Caller, Check, Evidence, Verdict};

#[derive(Clone, Debug)]
pub struct Report {
    pub result: Result<Evidence, Failure>,
    /// As IAM has it, when the user gave a bare name.
    pub role_arn: String,
    pub checks: Vec<Check>,
    /// The regions where STS or KMS confirmed the role.
    pub arrived_in: Vec<String>,
    pub warnings: Vec<String>,
    pub caller: Option<Caller>,
    /// Completes "credentials from …".
    pub credentials: String,
    /// Each service that was asked, with its URL.
    pub endpoints: Vec<(String, String)>,
    pub waited: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{summary}\n\n{detail}")]
pub struct Failure {
    pub kind: FailureKind,
    /// The input at fault, by its Terraform name.
    pub attribute: Option<&'static str>,
    pub summary: String,
    pub detail: String,
}

/// Each has its own exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FailureKind {
    Contradicted,
    Invalid,
    TimedOut,
    CannotCheck,
    Interrupted,
}

impl Report {
    pub fn verified(&self) -> impl Iterator<Item = &str> {
        self.checks.iter().filter_map(|check| match &check.verdict {
            Verdict::Satisfied(sentence) => Some(sentence.as_str()),
            _ => None,
        })
    }

    pub fn unverified(&self) -> impl Iterator<Item = &str> {
        self.checks.iter().filter_map(|check| match &check.verdict {
            Verdict::Unverifiable(sentence) => Some(sentence.as_str()),
            _ => None,
        })
    }
}

impl Failure {
    pub fn new(kind: FailureKind, summary: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { kind, attribute: None, summary: summary.into(), detail: detail.into() }
    }

    pub fn interrupted() -> Self {
        Self::new(
            FailureKind::Interrupted,
            "The wait was interrupted",
            "Nothing was recorded, so the next run waits again.",
        )
    }

    pub fn on(self, attribute: &'static str) -> Self {
        Self { attribute: Some(attribute), ..self }
    }
}
