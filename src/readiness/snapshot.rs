//! What one round saw in IAM.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::{InstanceProfile, Ruling};
use crate::policy::{Document, Flaw};

/// The one condition key that is supplied to the simulator unasked.
pub const REGION_KEY: &str = "aws:RequestedRegion";

/// What a round saw of a role that exists. Two are equal when nothing changed between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub arn: String,
    pub id: String,
    pub created: Option<Timestamp>,
    pub trust: Result<Document, Flaw>,
    pub boundary: Option<String>,
    /// Read only when the boundary denies something.
    pub boundary_document: Option<Document>,
    /// `None` when the caller may not list them and nothing named depends on it.
    pub attached: Option<BTreeSet<String>>,
    pub inline: Option<BTreeSet<String>>,
    /// The policies read, which are only as many as the spec called for.
    pub policies: Vec<Policy>,
    /// Whether `policies` is every policy that the role has.
    pub read_all: bool,
    /// One for each of the spec's action and resource pairs, in order.
    pub rulings: Vec<Ruling>,
    pub profile: Option<InstanceProfile>,
}

/// A policy in force.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    /// An inline policy's name, or a managed policy's ARN.
    pub name: String,
    pub document: Document,
}
