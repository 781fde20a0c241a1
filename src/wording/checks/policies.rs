//! Words which of the named policies are on the role.

use crate::policy::Arn;
use crate::readiness::Input;
use crate::readiness::checks::policies::Finding;
use crate::wording::{Explanation, Note, Voice, Words};

pub fn words(voice: Voice<'_>, finding: &Finding) -> Words {
    let not_in_force = |number: &usize, (expected, seen)| {
        Words::Explanation(Explanation {
            headline: format!("Policy document {number} is not in force"),
            expected,
            seen,
            advice: voice.order_first(
                Input::PolicyDocuments,
                "`aws_iam_role_policy.NAME.policy`, or from `aws_iam_policy.NAME.policy` with its attachment in `policy_arns`",
                "the `policy` of its `aws.iam.RolePolicy`, or of its `aws.iam.Policy` with the attachment in `policyArns`",
            ),
        })
    };
    match finding {
        Finding::Attached(arn) => format!("The policy {} is attached.", policy(voice, arn)).into(),
        Finding::NotAttached { arn, attached, is_bare } => Words::Explanation(Explanation {
            headline: format!(
                "The policy {} is not attached",
                voice.quote(Input::PolicyArns, arn.rsplit('/').next().unwrap_or(arn))
            ),
            expected: format!("{} among the attached policies", policy(voice, arn)),
            seen: format!("attached: {}{}", voice.list(Input::PolicyArns, attached), lost(*is_bare)),
            advice: voice.order_first(
                Input::PolicyArns,
                "`aws_iam_role_policy_attachment.NAME.policy_arn`, not from the policy itself",
                "the `policyArn` of its `aws.iam.RolePolicyAttachment`, not from the policy itself",
            ),
        }),
        Finding::Nonexistent { arn, meant } => {
            let lacks_path = meant.as_ref().is_some_and(|meant| meant.contains("/service-role/"));
            Words::Explanation(Explanation {
                headline: format!(
                    "AWS has no managed policy {}{}",
                    voice.quote(Input::PolicyArns, arn.split_once('/').unwrap_or_default().1),
                    if lacks_path { ": the ARN lacks `service-role/`" } else { "" }
                ),
                expected: format!("{} among the attached policies", policy(voice, arn)),
                seen: match meant {
                    Some(meant) => format!("no such policy; the one of that name is {}", policy(voice, meant)),
                    None => "no such policy".to_owned(),
                },
                advice: format!(
                    "A policy's path is part of its ARN, and AWS's own policies do not come late. Correct the ARN in {}.",
                    voice.name(Input::PolicyArns)
                ),
            })
        }
        Finding::InlineExists(name) => format!("The inline policy {} exists.", policy(voice, name)).into(),
        Finding::InlineMissing { name, inline, is_bare } => Words::Explanation(Explanation {
            headline: format!("The inline policy {} does not exist", policy(voice, name)),
            expected: format!("{} among the inline policies", policy(voice, name)),
            seen: format!("inline: {}{}", voice.list(Input::InlinePolicyNames, inline), lost(*is_bare)),
            advice: voice.order_first(
                Input::InlinePolicyNames,
                "`aws_iam_role_policy.NAME.name`",
                "the `name` of its `aws.iam.RolePolicy`",
            ),
        }),
        Finding::InForce { number, policy: name } => {
            format!("Policy document {number} is in force as {}.", policy(voice, name)).into()
        }
        Finding::Differs { number, closest, difference } => {
            let which = format!("the closest policy, {},", policy(voice, closest));
            not_in_force(number, voice.difference(&which, difference))
        }
        Finding::NothingLikeIt { number, wanted, is_bare } => {
            let expected = format!("a policy with these statements:{}", voice.statements(wanted));
            not_in_force(number, (expected, format!("no policy that could be it{}", lost(*is_bare))))
        }
        Finding::ContentUnnamed(arn) => format!(
            "Only the attachment of {} is named, so an edit of that policy will not be waited for. Name the policy itself too.",
            policy(voice, arn)
        )
        .into(),
        Finding::Enough => format!("The role has {}.", at_least(voice)).into(),
        Finding::TooFew { names } => {
            let quoted: Vec<String> = names.iter().take(10).map(|name| policy(voice, name)).collect();
            Words::Explanation(Explanation {
                headline: "The role has too few policies".to_owned(),
                expected: format!("{}, inline and attached together", at_least(voice)),
                seen: match names.len() {
                    0 => format!("none{}", lost(true)),
                    count => format!("{count}, among them {}", quoted.join(", ")),
                },
                advice: format!(
                    "Check {}, and that what writes the policies does not itself wait for this gate.",
                    voice.name(Input::MinPolicies)
                ),
            })
        }
        Finding::Unlisted => {
            "Changes to the role's policies went unseen: the caller lacks `iam:ListAttachedRolePolicies` or `iam:ListRolePolicies`.".to_owned().into()
        }
        Finding::NoPolicyAtAll => Words::Note(Note {
            sentence: "The role has no policy at all.".to_owned(),
            more: format!(
                "If one is still to come, name it in {} or {}: the gate cannot wait for what is not named.",
                voice.name(Input::PolicyArns),
                voice.name(Input::PolicyDocuments)
            ),
        }),
    }
}

/// Quotes a managed policy's ARN or an inline policy's name.
pub fn policy(voice: Voice<'_>, name: &str) -> String {
    let is_managed = Arn::parse(name).is_some();
    voice.quote(if is_managed { Input::PolicyArns } else { Input::InlinePolicyNames }, name)
}

fn at_least(voice: Voice<'_>) -> String {
    match voice.spec.min_policies {
        _ if voice.is_secret(Input::MinPolicies) => "as many policies as are asked for".to_owned(),
        1 => "at least one policy".to_owned(),
        count => format!("at least {count} policies"),
    }
}

fn lost(is_bare: bool) -> &'static str {
    if is_bare {
        ". A role that is created again under its old name loses all its policies, and needs them written again"
    } else {
        ""
    }
}
