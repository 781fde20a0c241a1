//! Turns the SDK's errors into faults. None is ever formatted with `Debug`, which would print
//! the raw response.

use std::error::Error;

use aws_credential_types::Credentials;
use aws_smithy_runtime_api::client::orchestrator::HttpResponse;
use aws_smithy_runtime_api::client::result::SdkError;
use aws_smithy_types::error::metadata::ProvideErrorMetadata;

use crate::policy::escape;
use crate::readiness::{Fault, Meaning};

pub fn fault<E>(url: &str, error: &SdkError<E, HttpResponse>) -> Fault
where
    E: Error + ProvideErrorMetadata + 'static,
{
    if let Some(fault) = find::<Fault>(error) {
        return fault.clone();
    }
    let Some(status) = error.raw_response().map(|response| response.status().as_u16()) else {
        return Fault::Local(format!("the request could not be made: {}", chain(error)));
    };
    match error.code() {
        Some(code) => Fault::Refused {
            status,
            code: code.to_owned(),
            message: error.message().unwrap_or_default().to_owned(),
        },
        None => Fault::not_from_aws(url, status),
    }
}

/// Marks a refusal of the caller's key as passing, unless that is a long-term key or has expired.
pub fn unless_new(fault: Fault, credentials: &Credentials) -> Fault {
    let may_be_new =
        credentials.session_token().is_some() && !credentials.access_key_id().starts_with("AKIA");
    match may_be_new && fault.meaning() == Meaning::BadKey && !fault.is_expiry() {
        true => Fault::UnknownSession(Box::new(fault)),
        false => fault,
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
pub fn scrub<'a>(mut fault: Fault, secrets: impl IntoIterator<Item = &'a str>) -> Fault {
    if let Fault::Refused { message, .. } = &mut fault {
        for secret in secrets.into_iter().filter(|secret| !secret.is_empty()) {
            *message = message.replace(secret, "[redacted]");
        }
    }
    fault
}

/// [`scrub`] for the credentials that signed the request.
pub fn scrub_credentials(fault: Fault, credentials: &Credentials) -> Fault {
    scrub(
        fault,
        [
            credentials.access_key_id(),
            credentials.secret_access_key(),
            credentials.session_token().unwrap_or_default(),
        ],
    )
}
