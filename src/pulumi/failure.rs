//! Failures as the engine takes them: with nothing saved, or with state that it is to keep.

use prost::Message;
use prost_types::{Any, Struct};
use tonic::{Code, Status};

use super::engine::inert;
use crate::wording::Failure;

const PARTIAL_STATE: &str = "type.googleapis.com/pulumirpc.ErrorResourceInitFailed";

/// `google.rpc.Status`, in which gRPC carries an error's details.
#[derive(Message)]
struct Detailed {
    #[prost(int32, tag = "1")]
    code: i32,
    #[prost(string, tag = "2")]
    message: String,
    #[prost(message, repeated, tag = "3")]
    details: Vec<Any>,
}

#[derive(Message)]
struct PartialState {
    #[prost(string, tag = "1")]
    id: String,
    #[prost(message, optional, tag = "2")]
    properties: Option<Struct>,
    #[prost(string, repeated, tag = "3")]
    reasons: Vec<String>,
}

/// The engine keeps the state that it had.
pub fn plain(failures: &[Failure]) -> Status {
    Status::unknown(text(failures))
}

/// The engine saves `state` for the resource `id`, and then fails all the same.
pub fn with_state(failures: &[Failure], id: String, state: Struct) -> Status {
    const MESSAGE: &str = "the gate did not open";
    let partial = PartialState { id, properties: Some(state), reasons: vec![text(failures)] };
    let detail = Any { type_url: PARTIAL_STATE.to_owned(), value: partial.encode_to_vec() };
    let code = Code::Unknown;
    let status = Detailed { code: code.into(), message: MESSAGE.to_owned(), details: vec![detail] };
    Status::with_details(code, MESSAGE, status.encode_to_vec().into())
}

fn text(failures: &[Failure]) -> String {
    inert(&failures.iter().map(Failure::to_string).collect::<Vec<_>>().join("\n\n"))
}
