//! Turns the SDK's errors into ours. None is ever formatted with `Debug`, which would print
//! the raw response.

use std::error::Error;

use aws_credential_types::Credentials;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::policy::{Chance, escape, redact};
use crate::readiness::{CallError, ErrorKind};

pub fn from_sdk<E>(url: &str, error: &SdkError<E, HttpResponse>) -> CallError
where
    E: Error + ProvideErrorMetadata + 'static,
{
    if let Some(error) = find::<CallError>(error) {
        return error.clone();
    }
    let Some(status) = error.raw_response().map(|response| response.status().as_u16()) else {
        return CallError::Local(format!("the request could not be made: {}", chain(error)));
    };
    match error.code() {
        Some(code) => CallError::Refused {
            status,
            code: code.to_owned(),
            message: error.message().unwrap_or_default().to_owned(),
        },
        None => CallError::not_from_aws(url, status),
    }
}

/// Marks a refusal of the caller's key as transient, unless that is a long-term key or has expired.
pub fn unless_new(error: CallError, credentials: &Credentials) -> CallError {
    let may_be_new =
        credentials.session_token().is_some() && !credentials.access_key_id().starts_with("AKIA");
    match may_be_new && error.kind() == ErrorKind::BadKey && !error.is_expiry() {
        true => CallError::UnknownSession(Box::new(error)),
        false => error,
    }
}

/// An error and those beneath it, including any that an I/O error wraps and does not list.
fn causes<'a>(error: &'a (dyn Error + 'static)) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    std::iter::successors(Some(error), |error| {
        match error.downcast_ref::<std::io::Error>().and_then(|io| io.get_ref()) {
            Some(inner) => Some(inner as &(dyn Error + 'static)),
            None => (*error).source(),
        }
    })
}

pub fn find<'a, T: Error + 'static>(error: &'a (dyn Error + 'static)) -> Option<&'a T> {
    causes(error).find_map(|cause| cause.downcast_ref())
}

pub fn root_cause(error: &(dyn Error + 'static)) -> String {
    causes(error).last().map(ToString::to_string).unwrap_or_default()
}

/// Every message in the chain, on one line.
pub fn chain(error: &(dyn Error + 'static)) -> String {
    let mut messages: Vec<String> = causes(error).map(ToString::to_string).collect();
    messages.dedup();
    escape(&messages.join(": ").split_whitespace().collect::<Vec<_>>().join(" "))
}

/// AWS repeats parts of a request in some errors: a rejected value, or a signature's whole input.
pub fn scrub<'a>(mut error: CallError, secrets: impl IntoIterator<Item = &'a str>) -> CallError {
    if let CallError::Refused { message, .. } = &mut error {
        *message = redact(message, secrets, Chance::Arns);
    }
    error
}

/// What [`scrub`] must remove after a request that these credentials signed.
pub fn secrets_of(credentials: &Credentials) -> [&str; 3] {
    let token = credentials.session_token().unwrap_or_default();
    [token, credentials.secret_access_key(), credentials.access_key_id()]
}
