//! What a gate waits for.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use strum::{EnumString, IntoStaticStr, VariantNames};

use super::names::names;
use super::probe::Probe;
use super::{Effort, Secret};
use crate::policy::{Document, IamArn, ParseError, Principal};

names! {
    /// One of a gate's inputs.
    Input {
        Role: "role", None;
        Policies: "policies", None;
        RoleArn: "role_arn", Some("ROLE");
        RoleUniqueId: "role_unique_id", Some("--role-unique-id");
        TrustedServices: "trusted_services", Some("--trusted-service");
        TrustedPrincipals: "trusted_principals", Some("--trusted-principal");
        TrustContext: "trust_context", Some("--trust-context");
        TrustActions: "trust_actions", Some("--trust-action");
        TrustPolicy: "trust_policy", Some("--trust-policy");
        PolicyArns: "policy_arns", Some("--policy-arn");
        InlinePolicyNames: "inline_policy_names", Some("--inline-policy-name");
        PolicyDocuments: "policy_documents", Some("--policy-document");
        MinPolicies: "min_policies", Some("--min-policies");
        Permissions: "permissions", Some("--permission");
        InstanceProfile: "instance_profile", Some("--instance-profile");
        Regions: "regions", Some("--region");
        ExternalId: "external_id", Some("--external-id");
        SessionName: "session_name", Some("--session-name");
        Mode: "mode", Some("--mode");
        ArrivalCheck: "arrival_check", Some("--arrival-check");
        MinEvidence: "min_evidence", Some("--min-evidence");
        Settle: "settle", Some("--settle");
        Timeout: "timeout", Some("--timeout");
        Triggers: "triggers", None;
    }
}

/// One gate's inputs, checked and with the defaults filled in.
#[derive(Clone, Debug)]
pub struct Spec {
    pub role: Target,
    pub role_unique_id: Option<String>,
    pub trusted_services: Vec<Principal>,
    pub trusted_principals: Vec<Principal>,
    /// What the requests of the named services and principals carry, by condition key.
    pub trust_context: BTreeMap<String, Vec<String>>,
    pub trust_actions: BTreeSet<String>,
    pub trust_policy: Option<Document>,
    /// The documents of `role` and `policies` that cannot be parsed, by the input they stand for.
    pub unjudged: Vec<(Input, ParseError)>,
    pub policy_arns: BTreeSet<String>,
    pub inline_policy_names: BTreeSet<String>,
    pub policy_documents: Vec<Document>,
    /// Customer managed policies, by ARN, that are named through an attachment and no document.
    pub policies_without_document: BTreeSet<String>,
    pub provenance: Provenance,
    pub min_policies: usize,
    pub permissions: Vec<Permission>,
    pub instance_profile: Option<Target>,
    pub regions: BTreeSet<String>,
    pub external_id: Option<Secret>,
    pub session_name: String,
    pub mode: Mode,
    pub arrival_check: ArrivalCheck,
    pub min_evidence: Evidence,
    pub settle: Duration,
    pub timeout: Duration,
    pub effort: Effort,
}

/// What is known of how the role's policies come about.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// The documents that `policies` gave. Each is also in `policy_documents`.
    pub documents: Vec<(Holder, Document)>,
    /// The policies, by ARN or name, that a listed resource has put on the role.
    pub written: BTreeSet<String>,
    /// Those that the gate named at its last run. The engine may remove one after the wait.
    pub formerly_named: BTreeSet<String>,
    /// Whether to speak of the role's policies that nothing names.
    pub notes_unnamed: bool,
    /// The role is meant to have no policy.
    pub expects_none: bool,
}

/// Where a named document must be in force, and what it is known by.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Holder {
    /// In this policy, by ARN or name.
    Policy(String),
    /// In any policy. It is the entry of `policies` with this index.
    Entry(usize),
    /// In any policy. It is one of `policy_documents`, counted from 1.
    Numbered(usize),
}

/// A role or an instance profile.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Target {
    Arn(IamArn),
    /// A role by one of its sessions, whose ARN lacks the role's path.
    Session(IamArn),
    /// In the caller's account, under any path.
    Name(String),
}

/// One action that the role must be allowed on each of some resources.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Permission {
    pub action: String,
    /// Never empty: `*` stands for none named.
    pub resources: Vec<String>,
    pub context: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Auto,
    IamOnly,
    StsOnly,
}

/// Whether KMS is asked about a role that is not assumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum ArrivalCheck {
    Auto,
    Required,
    Off,
}

/// What was seen, weakest first.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, EnumString, IntoStaticStr, VariantNames,
)]
#[strum(serialize_all = "snake_case")]
pub enum Evidence {
    Configured,
    Assumed,
    Exercised,
}

impl Spec {
    pub const DEFAULT_SETTLE: Duration = Duration::from_secs(15);
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
    pub const DEFAULT_SESSION_NAME: &str = "iamready";

    /// A gate that names nothing but the role.
    pub fn new(role: Target) -> Self {
        Self {
            role,
            role_unique_id: None,
            trusted_services: Vec::new(),
            trusted_principals: Vec::new(),
            trust_context: BTreeMap::new(),
            trust_actions: BTreeSet::new(),
            trust_policy: None,
            unjudged: Vec::new(),
            policy_arns: BTreeSet::new(),
            inline_policy_names: BTreeSet::new(),
            policy_documents: Vec::new(),
            policies_without_document: BTreeSet::new(),
            provenance: Provenance::default(),
            min_policies: 0,
            permissions: Vec::new(),
            instance_profile: None,
            regions: BTreeSet::new(),
            external_id: None,
            session_name: Self::DEFAULT_SESSION_NAME.to_owned(),
            mode: Mode::Auto,
            arrival_check: ArrivalCheck::Auto,
            min_evidence: Evidence::Configured,
            settle: Self::DEFAULT_SETTLE,
            timeout: Self::DEFAULT_TIMEOUT,
            effort: Effort::WAIT,
        }
    }

    /// Every named document, with its place.
    pub fn documents(&self) -> Vec<(Holder, &Document)> {
        let of_entries = &self.provenance.documents;
        let numbered = self.policy_documents.iter().zip(1..);
        let numbered = numbered
            .filter(|(document, _)| of_entries.iter().all(|(_, placed)| placed != *document))
            .map(|(document, number)| (Holder::Numbered(number), document));
        numbered.chain(of_entries.iter().map(|(place, it)| (place.clone(), it))).collect()
    }

    /// Every action and resource pair, with the context given for it.
    pub fn pairs(&self) -> impl Iterator<Item = (&Permission, &str)> {
        self.permissions
            .iter()
            .flat_map(|p| p.resources.iter().map(move |resource| (p, resource.as_str())))
    }

    /// The real calls to make as the role. There are none unless `exercised` is asked for.
    pub fn probes(&self) -> Vec<Probe> {
        self.pairs().filter_map(|(permission, resource)| self.probe(permission, resource)).collect()
    }

    pub(super) fn probe(&self, permission: &Permission, resource: &str) -> Option<Probe> {
        // A real call cannot be made to carry the context that the user supplied.
        let wanted = self.min_evidence == Evidence::Exercised && permission.context.is_empty();
        wanted.then(|| Probe::find(&permission.action, resource, &self.session_name))?
    }

    /// The inputs that are set and that only IAM can verify.
    pub fn needing_iam(&self) -> Vec<Input> {
        // Every field and every input is named, so that a new one cannot be passed over here. The
        // gate would then open on STS alone, with that input skipped.
        let Self {
            role: _,
            role_unique_id: _,
            trusted_services,
            trusted_principals,
            trust_context,
            trust_actions,
            trust_policy,
            unjudged,
            policy_arns,
            inline_policy_names,
            policy_documents,
            policies_without_document: _,
            provenance: _,
            min_policies,
            permissions: _,
            instance_profile,
            regions: _,
            external_id: _,
            session_name: _,
            mode: _,
            arrival_check: _,
            min_evidence: _,
            settle: _,
            timeout: _,
            effort: _,
        } = self;
        let needs_iam = |input: &Input| match input {
            _ if unjudged.iter().any(|(named, _)| named == input) => true,
            Input::TrustedServices => !trusted_services.is_empty(),
            Input::TrustedPrincipals => !trusted_principals.is_empty(),
            Input::TrustContext => !trust_context.is_empty(),
            Input::TrustActions => !trust_actions.is_empty(),
            Input::TrustPolicy => trust_policy.is_some(),
            Input::PolicyArns => !policy_arns.is_empty(),
            Input::InlinePolicyNames => !inline_policy_names.is_empty(),
            Input::PolicyDocuments => !policy_documents.is_empty(),
            Input::MinPolicies => *min_policies > 0,
            Input::Permissions => {
                self.pairs().any(|(p, resource)| self.probe(p, resource).is_none())
            }
            Input::InstanceProfile => instance_profile.is_some(),
            // What these give is in the spec as other inputs.
            Input::Role | Input::Policies => false,
            // STS can verify these two.
            Input::RoleArn | Input::RoleUniqueId => false,
            // These say how to wait, and not what for.
            Input::Regions
            | Input::ExternalId
            | Input::SessionName
            | Input::Mode
            | Input::ArrivalCheck
            | Input::MinEvidence
            | Input::Settle
            | Input::Timeout
            | Input::Triggers => false,
        };
        Input::ALL.iter().copied().filter(needs_iam).collect()
    }
}

impl Holder {
    pub fn policy(&self) -> Option<&String> {
        if let Self::Policy(policy) = self { Some(policy) } else { None }
    }

    /// Whether the document may be that of this policy. IAM ignores letter case in a name.
    pub fn admits(&self, policy: &str) -> bool {
        self.policy().is_none_or(|own| own.eq_ignore_ascii_case(policy))
    }
}

impl Target {
    pub fn name(&self) -> &str {
        match self {
            Self::Arn(arn) | Self::Session(arn) => &arn.name,
            Self::Name(name) => name,
        }
    }

    pub fn arn(&self) -> Option<&IamArn> {
        match self {
            Self::Arn(arn) | Self::Session(arn) => Some(arn),
            Self::Name(_) => None,
        }
    }
}

impl Evidence {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
