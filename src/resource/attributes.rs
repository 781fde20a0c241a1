//! Declares the attributes of `RoleReadiness`: for each input its row, and how it is read. Defaults
//! appear only in descriptions, so that they never reach state or an SDK and can be tuned.

use super::OnChange::{Keeps, Waits};
use super::Secrecy::{Quoted, Sensitive, Unquoted};
use super::Usage::{Alias, Derivable, Output, Refused, Required};
use super::permissions::permissions;
use super::reader::{Field, Reader};
use super::table::{ARRIVAL_CHECK, EVIDENCE, MODE};
use super::{Attribute as A, Defaults, Kind, Row, entries, parse, whole};
use crate::readiness::{ArrivalCheck, Effort, Evidence, Input, Mode, Provenance, Spec};

pub const DESCRIPTION: &str = "Waits until an IAM role and its policies are usable, and says why when the role is wrong rather than late. Give downstream resources the role through this gate. It only reads from AWS.";

/// The inputs, and then the outputs.
pub const GATE: &[A] = &{
    let inputs = Input::ALL.len();
    let mut table = [OUTPUTS[0]; Input::ALL.len() + OUTPUTS.len()];
    let mut at = 0;
    while at < table.len() {
        table[at] = if at < inputs { row(Input::ALL[at]).attribute } else { OUTPUTS[at - inputs] };
        at += 1;
    }
    table
};

pub const INPUTS: &[A] = GATE.split_at(Input::ALL.len()).0;

#[rustfmt::skip]
pub const fn row(input: Input) -> Row {
    let (kind, on_change, secrecy, description, placeholder, help) = match input {
        Input::Role => (Kind::Resource(whole::ROLE), Waits, Quoted,
            "The role's resource, or any object with its `arn`. The gate also checks its id and its trust policy, where it has them. Set either this or `role_arn`.",
            "", ""),
        Input::Policies => (Kind::Resources(entries::POLICY), Waits, Quoted,
            "The role's attachments, inline policies, managed policies and exclusive lists, as resources or objects, in any mixture. Nulls are skipped. For a managed policy of your own, list both the attachment and the policy. It adds to what the other inputs name.",
            "", ""),
        Input::RoleArn => (Kind::Text, Waits, Quoted,
            "The role's ARN, with its path, in place of `role`.",
            "ROLE", "The role's ARN, or its name in the caller's account"),
        Input::RoleUniqueId => (Kind::Text, Waits, Quoted,
            "The role's `AROA…` id, which reveals a role that was created again under its old name. Set it beside `role_arn`; `role` brings its own.",
            "ID", "The role's AROA… id, which reveals a role created again under its old name"),
        Input::TrustedServices => (Kind::Set, Waits, Quoted,
            "Services that the trust policy must admit. `ecs-tasks` is short for `ecs-tasks.amazonaws.com`. If no consumer is named, the gate only warns of mistakes in the trust policy.",
            "SERVICE", "A service that the trust policy must admit, such as ecs-tasks"),
        Input::TrustedPrincipals => (Kind::Set, Waits, Quoted,
            "Account ids, IAM ARNs and identity providers that the trust policy must admit.",
            "PRINCIPAL", "An account, IAM ARN or identity provider that the trust policy must admit"),
        Input::TrustContext => (Kind::MapOfLists, Waits, Quoted,
            "What the requests of `trusted_services` and `trusted_principals` carry, by condition key, such as `aws:SourceArn` or a token's claims. A claim's name, such as `sub`, is short for the provider's key. A condition that these fail fails the gate.",
            "KEY=VALUE", "What the named consumers' requests carry, such as aws:SourceArn or a token's sub"),
        Input::TrustActions => (Kind::Set, Waits, Quoted,
            "Further STS actions that `trusted_services` and `trusted_principals` need, such as `sts:TagSession`.",
            "ACTION", "A further STS action that the named consumers need, such as sts:TagSession"),
        Input::TrustPolicy => (Kind::Document, Waits, Quoted,
            "The trust policy that must be in force, as JSON. It is compared by meaning.",
            "FILE", "The trust policy that must be in force"),
        Input::PolicyArns => (Kind::Set, Waits, Quoted,
            "Managed policies that must be attached. Take each from its attachment, so that the attachment is made first.",
            "ARN", "A managed policy that must be attached"),
        Input::InlinePolicyNames => (Kind::Set, Waits, Quoted,
            "Inline policies that must exist.",
            "NAME", "An inline policy that must exist"),
        Input::PolicyDocuments => (Kind::Documents, Waits, Quoted,
            "Policies, as JSON, that must each be in force: inline, or as an attached policy's default version. They are compared by meaning.",
            "FILE", "A policy that must be in force, inline or attached"),
        Input::MinPolicies => (Kind::Count, Waits, Quoted,
            "How many policies the role must have at least, inline and attached together. It is for a module that outputs none of its policies, and says nothing of their content. `0` says that the role is meant to have none, so that the gate does not warn of it.",
            "COUNT", "How many policies the role must have at least, inline and attached together; 0 if none is expected"),
        Input::Permissions => (Kind::Objects("Permission", PERMISSION), Waits, Quoted,
            "What the role's own policies must allow; bucket and key policies do not count.",
            "ACTION[=RESOURCE]", "What the role's own policies must allow"),
        Input::InstanceProfile => (Kind::Text, Waits, Quoted,
            "The name or ARN of an instance profile that must hold the role.",
            "PROFILE", "The name or ARN of an instance profile that must hold the role"),
        Input::Regions => (Kind::Set, Waits, Quoted,
            "Where live checks run. Defaults to the provider's region. With an STS endpoint configured, any other is refused.",
            "REGION", "Where live checks run; the first is also where the caller is looked up"),
        Input::ExternalId => (Kind::Text, Waits, Sensitive,
            "The external id for the trial `AssumeRole`, or the one that a named consumer sends.",
            "ID", "The external id for the trial AssumeRole"),
        Input::SessionName => (Kind::Text, Waits, Quoted,
            "The session name for the trial `AssumeRole`. Defaults to `iamready`.",
            "NAME", "The session name for the trial AssumeRole [default: iamready]"),
        Input::Mode => (MODE, Waits, Quoted,
            "Which of IAM and STS may be asked about the role: `auto`, `iam_only` or `sts_only`. Defaults to the provider's `default_mode`, or `auto`.",
            "MODE", "Which of IAM and STS may be asked: auto, iam_only or sts_only [default: auto]"),
        Input::ArrivalCheck => (ARRIVAL_CHECK, Waits, Quoted,
            "Whether to ask KMS in each region if it knows a role that is not assumed: `auto`, which can only lengthen the wait, `required` or `off`. This shows that the role's name has arrived, but not a policy, a trust edit or which of two roles of one name, and it has not been seen to work on AWS. Defaults to `off` under the `mode` `iam_only`, and otherwise to the provider's `default_arrival_check`, or `auto`.",
            "WHEN", "Whether to ask KMS if a role that is not assumed has arrived: auto, required or off [default: auto, or off under --mode iam_only]"),
        Input::MinEvidence => (EVIDENCE, Waits, Quoted,
            "Fail rather than open on less than this: `configured` (the default), `assumed` or `exercised`. Probes run only for `exercised`.",
            "EVIDENCE", "Fail rather than open on less: configured, assumed or exercised [default: configured]"),
        Input::Settle => (Kind::Text, Keeps, Quoted,
            "Time allowed for what cannot be observed, such as `30s` or `2m`; `0s` skips it. It must be less than `timeout`. Defaults to the provider's `default_settle`, or `15s`.",
            "DURATION", "Time allowed for what cannot be observed; 0s skips it [default: 15s]"),
        Input::Timeout => (Kind::Text, Keeps, Quoted,
            "Bounds the whole wait, loading credentials included, up to `24h`. Reaching it fails the gate, unless only an `auto` arrival check is still running. Defaults to the provider's `default_timeout`, or `5m`.",
            "DURATION", "Bounds everything, loading credentials included [default: 5m]"),
        Input::Triggers => (Kind::Map, Waits, Unquoted,
            "Arbitrary values, for a change that should wait again and that no other input shows.",
            "", ""),
    };
    let mut attribute = A::new(input.name(), kind, description);
    attribute.sensitive = matches!(secrecy, Sensitive);
    if matches!(input, Input::RoleArn) {
        attribute.usage = Derivable;
    }
    Row { attribute, on_change, secrecy, placeholder, help }
}

/// Reads each input by itself. What is unknown or refused is left at its default.
pub(super) fn read(reader: &Reader<'_>, defaults: Defaults) -> Spec {
    let field = |input: Input| reader.field(input);
    let mode = field(Input::Mode).or(defaults.mode, Field::choice).unwrap_or(Mode::Auto);
    // `iam_only` promises that no live call is made, so only the gate itself overrides that.
    let arrival_default = match mode {
        Mode::IamOnly => Some(ArrivalCheck::Off),
        Mode::Auto | Mode::StsOnly => defaults.arrival_check,
    };
    let min_policies = parse::count(&field(Input::MinPolicies));
    let mut spec = Spec {
        role: parse::role(whole::role_arn(reader)),
        role_unique_id: parse::unique_id(&field(Input::RoleUniqueId)),
        trusted_services: field(Input::TrustedServices).each(parse::service),
        trusted_principals: field(Input::TrustedPrincipals).each(parse::principal),
        trust_context: parse::trust_context(&field(Input::TrustContext)),
        trust_actions: field(Input::TrustActions).each(parse::trust_action),
        trust_policy: parse::trust_policy(&field(Input::TrustPolicy)),
        unjudged: Vec::new(),
        policy_arns: field(Input::PolicyArns).each(parse::policy_arn),
        inline_policy_names: field(Input::InlinePolicyNames).each(parse::policy_name),
        policy_documents: field(Input::PolicyDocuments).each(parse::policy_document),
        policies_without_document: Default::default(),
        provenance: Provenance { expects_none: min_policies == Some(0), ..Provenance::default() },
        min_policies: min_policies.unwrap_or(0),
        permissions: permissions(&field(Input::Permissions)),
        instance_profile: parse::instance_profile(&field(Input::InstanceProfile)),
        regions: parse::regions(&field(Input::Regions)),
        external_id: parse::external_id(field(Input::ExternalId)),
        session_name: parse::session_name(&field(Input::SessionName))
            .unwrap_or_else(|| Spec::DEFAULT_SESSION_NAME.to_owned()),
        mode,
        arrival_check: field(Input::ArrivalCheck)
            .or(arrival_default, Field::choice)
            .unwrap_or(ArrivalCheck::Auto),
        min_evidence: field(Input::MinEvidence).choice().unwrap_or(Evidence::Configured),
        // These two are read together, with the engine's own limit.
        settle: Spec::DEFAULT_SETTLE,
        timeout: Spec::DEFAULT_TIMEOUT,
        effort: Effort::WAIT,
    };
    whole::add_to(&mut spec, reader);
    entries::add_to(&mut spec, reader);
    for entry in field(Input::Permissions).objects_unchecked() {
        entry.refuse_declared(PERMISSION);
    }
    for (_, value) in field(Input::Triggers).entries() {
        value.text();
    }
    spec
}

#[rustfmt::skip]
const PERMISSION: &[A] = &[
    A::new("actions", Kind::List,
        "Actions such as `s3:GetObject`, without wildcards. Each is checked on each resource.").used(Required),
    A::new("resources", Kind::List,
        "ARNs. With none, each action must be allowed on `*`."),
    A::new("context", Kind::MapOfLists,
        "Values for the condition keys that the policies test. An entry with context is never probed."),
    A::new("effect", Kind::Text,
        "It may only be `Allow`, so that a policy's statements can be passed as they are."),
    A::new("Effect", Kind::Text, "The same.").used(Alias),
    misspelt_resources("resource"), misspelt_resources("Resource"), misspelt_resources("Resources"),
    misspelt_resources("resource_arn"), misspelt_resources("resource_arns"),
    misspelt_resources("ressources"), misspelt_resources("resouces"), misspelt_resources("resorces"),
    misspelt_context("contexts"), misspelt_context("Context"),
];

const fn misspelt_resources(name: &'static str) -> A {
    let refusal = "Write `resources`. Without that, each action would be checked on `*`.";
    A::new(name, Kind::List, refusal).used(Refused)
}

const fn misspelt_context(name: &'static str) -> A {
    let refusal = "Write `context`. Without that, each action would be checked with none.";
    A::new(name, Kind::MapOfLists, refusal).used(Refused)
}

#[rustfmt::skip]
pub const OUTPUTS: &[A] = &[
    A::new("role_name", Kind::Text,
        "The role's name, without its path. It is known whenever `role_arn` is.").used(Output),
    A::new("evidence", EVIDENCE,
        "The strongest evidence that the gate got: `configured`, `assumed` or `exercised`. It is unset if the wait failed or was skipped.").used(Output),
    A::new("arrived_in", Kind::List,
        "The regions where STS or KMS confirmed the role. It is unset in state from 0.1.0, until the gate waits again.").used(Output),
    A::new("verified", Kind::List,
        "What was verified, in sentences whose wording may change.").used(Output),
    A::new("unverified", Kind::List,
        "What could not be verified, in sentences whose wording may change.").used(Output),
    A::new("waited_seconds", Kind::Number,
        "How long the last wait took.").used(Output),
];
