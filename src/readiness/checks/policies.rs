//! Are the named policies on the role? Sets mean "contains": an engine may remove an old
//! attachment only after the gate has run.

use std::collections::BTreeSet;

use super::{Judgement, Problem, Verdict, differences, order_first, show};
use crate::policy::{Document, list, quote};
use crate::readiness::round::Snapshot;
use crate::readiness::{Evidence, Spec};

pub fn check(spec: &Spec, snapshot: &Snapshot, judgement: &mut Judgement) {
    let none = BTreeSet::new();
    let [attached, inline] =
        [&snapshot.attached, &snapshot.inline].map(|names| names.as_ref().unwrap_or(&none));
    let has_none = snapshot.attached.is_some()
        && snapshot.inline.is_some()
        && attached.is_empty()
        && inline.is_empty();
    let lost = if has_none {
        ". A role that is created again under its old name loses all its policies, and needs them written again"
    } else {
        ""
    };
    for arn in &spec.policy_arns {
        let verdict = match attached.contains(arn) {
            true => Verdict::Satisfied(format!("The policy {} is attached.", quote(arn))),
            false => Verdict::Pending(Problem {
                headline: format!(
                    "The policy {} is not attached",
                    quote(arn.rsplit('/').next().unwrap_or(arn))
                ),
                expected: format!("{} among the attached policies", quote(arn)),
                seen: format!("attached: {}{lost}", list(attached)),
                advice: order_first(
                    spec.spelling,
                    "policy_arns",
                    "`aws_iam_role_policy_attachment.NAME.policy_arn`, not from the policy itself",
                    "the `policyArn` of its `aws.iam.RolePolicyAttachment`, not from the policy itself",
                ),
            }),
        };
        judgement.add("policy_arns", verdict);
    }
    for name in &spec.inline_policy_names {
        // IAM keeps names unique without regard to case.
        let verdict = match inline.iter().any(|seen| seen.eq_ignore_ascii_case(name)) {
            true => Verdict::Satisfied(format!("The inline policy {} exists.", quote(name))),
            false => Verdict::Pending(Problem {
                headline: format!("The inline policy {} does not exist", quote(name)),
                expected: format!("{} among the inline policies", quote(name)),
                seen: format!("inline: {}{lost}", list(inline)),
                advice: order_first(
                    spec.spelling,
                    "inline_policy_names",
                    "`aws_iam_role_policy.NAME.name`",
                    "the `name` of its `aws.iam.RolePolicy`",
                ),
            }),
        };
        judgement.add("inline_policy_names", verdict);
    }
    for (index, wanted) in spec.policy_documents.iter().enumerate() {
        judgement.add("policy_documents", document(spec, snapshot, index + 1, wanted, lost));
    }
    if snapshot.attached.is_none() || snapshot.inline.is_none() {
        let sentence = "Changes to the role's policies went unseen: the caller lacks `iam:ListAttachedRolePolicies` or `iam:ListRolePolicies`.";
        judgement.add("role_arn", Verdict::Unverifiable(sentence.to_owned()));
    }
    // A witness exists only to be assumed, and has no use for a policy.
    let is_witness = spec.external_id.is_some() && spec.min_evidence == Evidence::Assumed;
    if has_none && !is_witness {
        let [arns, documents] =
            ["policy_arns", "policy_documents"].map(|name| spec.spelling.of(name));
        judgement.warnings.push(format!("The role has no policy at all. If one is still to come, name it in {arns} or {documents}: the gate cannot wait for what is not named."));
    }
}

fn document(
    spec: &Spec,
    snapshot: &Snapshot,
    number: usize,
    wanted: &Document,
    lost: &str,
) -> Verdict {
    if let Some(policy) = snapshot.policies.iter().find(|policy| policy.document == *wanted) {
        return Verdict::Satisfied(format!(
            "Policy document {number} is in force as {}.",
            quote(&policy.name)
        ));
    }
    let others =
        snapshot.policies.iter().filter(|policy| !spec.policy_documents.contains(&policy.document));
    let closest = others.min_by_key(|policy| {
        (wanted.without(&policy.document).count(), policy.document.without(wanted).count())
    });
    let (expected, seen) = match closest {
        Some(policy) => differences(
            spec,
            &format!("the closest policy, {},", quote(&policy.name)),
            wanted,
            &policy.document,
        ),
        None => (
            format!("a policy with these statements:{}", show(spec, wanted.statements())),
            format!("no policy that could be it{lost}"),
        ),
    };
    Verdict::Pending(Problem {
        headline: format!("Policy document {number} is not in force"),
        expected,
        seen,
        advice: order_first(
            spec.spelling,
            "policy_documents",
            "`aws_iam_role_policy.NAME.policy`, or from `aws_iam_policy.NAME.policy` with its attachment in `policy_arns`",
            "the `policy` of its `aws.iam.RolePolicy`, or of its `aws.iam.Policy` with the attachment in `policyArns`",
        ),
    })
}
