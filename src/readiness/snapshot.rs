//! What one round saw in IAM.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::{InstanceProfile, Permission, Ruling, Spec};
use crate::policy::{Arn, Context, Document, Key, ParseError, Partition, is_region};

/// The call with which every round begins.
pub const GET_ROLE: &str = "iam:GetRole";

/// A role that is no older is taken to be made by the deploy that runs the gate.
pub const NEW_ROLE: SignedDuration = SignedDuration::from_hours(1);

/// What a round saw of a role that exists. Two are equal when nothing changed between them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Snapshot {
    pub arn: String,
    pub id: String,
    pub created: Option<Timestamp>,
    pub longest_session: Option<Duration>,
    pub trust: Result<Document, ParseError>,
    pub boundary: Option<String>,
    /// Read only when the spec has permissions and the role a boundary.
    pub boundary_document: Option<Read<Document>>,
    /// `None` when the caller may not list them and nothing named depends on it.
    pub attached: Option<BTreeSet<String>>,
    pub inline: Option<BTreeSet<String>>,
    /// The policies read, which are only as many as the spec called for.
    pub policies: Vec<Policy>,
    /// Whether `policies` is every policy that the role has.
    pub read_all: bool,
    /// The named AWS managed policies that do not exist, each with the ARN that has its name.
    pub nonexistent: BTreeMap<String, Option<String>>,
    /// One for each of the spec's action and resource pairs, in order.
    pub rulings: Vec<Ruling>,
    /// The actions that the simulator allows on `*`, among those that it denies on a resource
    /// although the documents grant them.
    pub allowed_on_any: BTreeSet<String>,
    /// Where a document could not be read: the unknown keys that any of the role's policies or its
    /// boundary tests, if the simulator would list them.
    pub tested_keys: Option<BTreeSet<Key>>,
    pub profile: Option<InstanceProfile>,
    /// The client ids of each named OpenID Connect provider of the role's account, by its ARN.
    pub providers: BTreeMap<String, Read<BTreeSet<String>>>,
    /// The same for those that only the trust policy names, as far as they could be read.
    pub presumed_providers: Incidental<BTreeMap<String, Read<BTreeSet<String>>>>,
    pub caller_context: CallerContext,
    pub taken: Incidental<Timestamp>,
}

/// A policy in force.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Policy {
    /// An inline policy's name, or a managed policy's ARN.
    pub name: String,
    pub document: Document,
}

/// The result of a read that the gate can do without.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Read<T> {
    Seen(T),
    Missing,
    /// The caller may not read it, or it cannot be parsed.
    Unreadable,
}

/// What is known of the caller beyond its identity.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CallerContext {
    pub region: String,
    /// No region was set anywhere, so `region` says nothing of where the role is used.
    pub region_is_fallback: bool,
    /// Set by the provider itself, and passed on to every role that the caller assumes.
    pub source_identity: Option<String>,
    /// The same goes for these.
    pub has_transitive_tags: bool,
    /// The full ARN of a session's role. It is read only when the trust policy tests it.
    pub role_arn: Option<String>,
}

/// Something that is no change to the role when it changes, such as the time. All values are equal.
#[derive(Clone, Copy, Debug, Default, Eq)]
pub struct Incidental<T>(pub T);

impl<T> PartialEq for Incidental<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl<T> Read<T> {
    pub fn seen(&self) -> Option<&T> {
        if let Self::Seen(seen) = self { Some(seen) } else { None }
    }
}

impl Snapshot {
    pub fn account(&self) -> &str {
        Arn::parse(&self.arn).map_or("", |arn| arn.account)
    }

    /// The client ids of an OpenID Connect provider, if it was looked up.
    pub fn provider(&self, arn: &str) -> Option<&Read<BTreeSet<String>>> {
        self.providers.get(arn).or(self.presumed_providers.0.get(arn))
    }

    /// Whether it differs from an equal snapshot in something that can only bring a warning.
    pub fn warns_otherwise(&self, other: &Self) -> bool {
        self.presumed_providers.0 != other.presumed_providers.0
    }

    /// Whether the role has a boundary whose document was not seen.
    pub fn has_unreadable_boundary(&self) -> bool {
        self.boundary.is_some() && self.boundary_document.as_ref().and_then(Read::seen).is_none()
    }

    /// The condition keys that every request of the role carries.
    pub fn context(&self) -> Context {
        Context::default()
            .at(self.taken.0)
            .with("aws:PrincipalAccount", [self.account()])
            .with("aws:PrincipalArn", [&self.arn])
            .with("aws:PrincipalIsAWSService", ["false"])
            .with("aws:PrincipalType", ["AssumedRole"])
    }

    /// All that is known of a request for `permission`. What the user supplied has the last word.
    pub fn context_of(&self, spec: &Spec, permission: &Permission) -> Context {
        let known = self.context().with("aws:RequestedRegion", [self.region_of(spec, permission)]);
        permission.context.iter().fold(known, |context, (key, values)| context.with(key, values))
    }

    fn region_of<'a>(&'a self, spec: &'a Spec, permission: &'a Permission) -> &'a str {
        let Permission { action, resources, .. } = permission;
        let service = action.split(':').next().unwrap_or_default();
        // `iam:PassRole` is no call to IAM: it is checked in the request that passes the role.
        let global = Partition::of_region(&self.caller_context.region)
            .global_region(service)
            .filter(|_| !action.eq_ignore_ascii_case("iam:PassRole"));
        let own = resources.iter().filter_map(|resource| Some(Arn::parse(resource)?.region));
        let mut regions = own.chain(spec.regions.iter().map(String::as_str));
        global
            .or_else(|| regions.find(|region| is_region(region)))
            .unwrap_or(&self.caller_context.region)
    }
}
