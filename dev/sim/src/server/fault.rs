//! The ways in which a test can make a request go wrong.

use crate::Error;

/// `Truncated`, `Oversized` and `EndlessPages` carry out the call and spoil its answer. The others
/// leave the world alone.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    /// In the service's own words.
    Throttle,
    ServerError,
    /// A TCP reset in place of an answer.
    Reset,
    /// No answer, on a connection that stays open.
    Hang,
    /// Half of the promised body, then the connection closes.
    Truncated,
    /// 200 with no body.
    Empty,
    /// The true answer, padded far past 8 MiB, with no `Content-Length`.
    Oversized,
    /// 200 with HTML.
    CaptivePortal,
    /// A well-formed 200 whose result is empty: for AssumeRole, one without `Credentials`.
    NoCredentials,
    /// A list that always promises another page.
    EndlessPages,
    /// "Signature expired", with a `Date` header an hour ahead.
    ClockSkew,
    /// This status, code and message, in the service's envelope.
    Error(Error),
    Raw {
        status: u16,
        body: String,
    },
}
