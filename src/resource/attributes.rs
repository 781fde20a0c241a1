//! The attributes of `RoleReadiness`. Defaults appear only in descriptions, so that they never
//! reach state or an SDK and can be tuned.

use super::Usage::{Output, Required, Timing};
use super::{Attribute as A, Kind};
use crate::readiness::{ArrivalCheck, Evidence, Mode};

pub const DESCRIPTION: &str = "Waits until an IAM role and its policies are usable, and says why when the role is wrong rather than late. Give downstream resources the role through this gate. It only reads from AWS, and only while it waits.";

pub(super) const MODE: Kind = Kind::Choice("Mode", &Mode::NAMES);
pub(super) const ARRIVAL_CHECK: Kind = Kind::Choice("ArrivalCheck", &ArrivalCheck::NAMES);
const EVIDENCE: Kind = Kind::Choice("Evidence", &Evidence::NAMES);

#[rustfmt::skip]
const PERMISSION: &[A] = &[
    A::new("actions", Kind::List,
        "Actions such as `s3:GetObject`, without wildcards. Each is checked on each resource.").used(Required),
    A::new("resources", Kind::List,
        "ARNs. With none, each action must be allowed on `*`."),
    A::new("context", Kind::MapOfLists,
        "Values for the condition keys that the policies test. An entry with context is never probed."),
];

#[rustfmt::skip]
pub const GATE: &[A] = &[
    A::new("role_arn", Kind::Text,
        "The role, with its path. Read it back from the gate, so that a consumer depends on the wait. Changing it waits again.").used(Required),
    A::new("role_unique_id", Kind::Text,
        "The role's `AROA…` id. Set it always: nothing else reliably reveals a role that was created again under its old name. Changing it waits again."),
    A::new("trusted_services", Kind::Set,
        "Services that the trust policy must admit. `ecs-tasks` is short for `ecs-tasks.amazonaws.com`. Changing it waits again."),
    A::new("trusted_principals", Kind::Set,
        "Account ids, IAM ARNs and identity providers that the trust policy must admit. Changing it waits again."),
    A::new("trust_policy", Kind::Document,
        "The trust policy that must be in force, as JSON. It is compared by meaning. Changing it waits again."),
    A::new("policy_arns", Kind::Set,
        "Managed policies that must be attached. Take each from its attachment, so that the attachment is made first. Changing it waits again."),
    A::new("inline_policy_names", Kind::Set,
        "Inline policies that must exist. Changing it waits again."),
    A::new("policy_documents", Kind::Documents,
        "Policies, as JSON, that must each be in force: inline, or as an attached policy's default version. They are compared by meaning. Changing it waits again."),
    A::new("permissions", Kind::Objects("Permission", PERMISSION),
        "What the role's own policies must allow; bucket and key policies do not count. Changing it waits again."),
    A::new("instance_profile", Kind::Text,
        "The name or ARN of an instance profile that must hold the role. Changing it waits again."),
    A::new("regions", Kind::Set,
        "Where live checks run. Defaults to the provider's region. With an STS endpoint configured, any other is refused. Changing it waits again."),
    A::new("external_id", Kind::Text,
        "The external id for the trial `AssumeRole`. Changing it waits again.").sensitive(),
    A::new("session_name", Kind::Text,
        "The session name for the trial `AssumeRole`. Defaults to `iamready`. Changing it waits again."),
    A::new("mode", MODE,
        "Which of IAM and STS may be asked about the role: `auto`, `iam_only` or `sts_only`. Defaults to the provider's `default_mode`, or `auto`. Changing it waits again."),
    A::new("arrival_check", ARRIVAL_CHECK,
        "Whether to ask KMS in each region if it knows a role that is not assumed: `auto`, which can only lengthen the wait, `required` or `off`. This shows that the role's name has arrived, but not a policy, a trust edit or which of two roles of one name, and it has not been seen to work on AWS. Defaults to `off` under the `mode` `iam_only`, and otherwise to the provider's `default_arrival_check`, or `auto`. Changing it waits again."),
    A::new("min_evidence", EVIDENCE,
        "Fail rather than open on less than this: `configured` (the default), `assumed` or `exercised`. Probes run only for `exercised`. Changing it waits again."),
    A::new("settle", Kind::Text,
        "Time allowed for what cannot be observed, such as `30s` or `2m`; `0s` skips it. It must be less than `timeout`. Defaults to the provider's `default_settle`, or `15s`. Changing it does not wait again.").used(Timing),
    A::new("timeout", Kind::Text,
        "Bounds the whole wait, up to `24h`. Defaults to the provider's `default_timeout`, or `5m`. Changing it does not wait again.").used(Timing),
    A::new("triggers", Kind::Map,
        "Arbitrary values. Changing any waits again."),

    A::new("role_name", Kind::Text,
        "The role's name, without its path. It is known whenever `role_arn` is.").used(Output),
    A::new("evidence", EVIDENCE,
        "The strongest evidence that the gate got: `configured`, `assumed` or `exercised`.").used(Output),
    A::new("arrived_in", Kind::List,
        "The regions where STS or KMS confirmed the role. It is unset in state from 0.1.0, until the gate waits again.").used(Output),
    A::new("verified", Kind::List,
        "What was verified, in sentences whose wording may change.").used(Output),
    A::new("unverified", Kind::List,
        "What could not be verified, in sentences whose wording may change.").used(Output),
    A::new("waited_seconds", Kind::Number,
        "How long the last wait took.").used(Output),
];
