//! An error as AWS answers it.

use std::fmt;

/// A refused call. Codes are those of IAM and STS; the server respells them for other services.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Error {
    pub status: u16,
    pub code: String,
    pub message: String,
}

impl Error {
    pub fn new(status: u16, code: &str, message: impl Into<String>) -> Error {
        Error { status, code: code.to_owned(), message: message.into() }
    }

    pub(crate) fn no_such_entity(message: String) -> Error {
        Error::new(404, "NoSuchEntity", message)
    }

    pub(crate) fn invalid_token() -> Error {
        Error::new(
            403,
            "InvalidClientTokenId",
            "The security token included in the request is invalid.",
        )
    }

    pub(crate) fn throttling() -> Error {
        Error::new(400, "Throttling", "Rate exceeded")
    }

    /// Leaves the value out, since it may be an external id.
    pub(crate) fn validation(parameter: &str, constraint: &str) -> Error {
        let message = format!(
            "1 validation error detected: Value at '{parameter}' failed to satisfy constraint: Member must {constraint}"
        );
        Error::new(400, "ValidationError", message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}): {}", self.code, self.status, self.message)
    }
}

impl std::error::Error for Error {}
