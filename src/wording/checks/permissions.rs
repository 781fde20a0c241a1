//! Words whether the role's policies allow an action on a resource.

use super::policies::policy;
use crate::policy::list;
use crate::readiness::Input;
use crate::readiness::checks::permissions::{Finding, State};
use crate::wording::{Problem, Voice, Words};

pub fn words(voice: Voice<'_>, Finding { action, resource, state }: &Finding) -> Words {
    let (pair, permissions) = (voice.pair(action, resource), voice.name(Input::Permissions));
    let unsupplied = |keys| format!("{}, which {permissions} does not supply", list(keys));
    let problem = |is: &str, seen: String, advice: String| {
        Words::Problem(Problem {
            headline: format!("{} {is}", voice.quote(Input::Permissions, action)),
            expected: format!("the role's policies to allow {pair}"),
            seen,
            advice,
        })
    };
    match state {
        State::Allowed => format!("The role's policies allow {pair}.").into(),
        State::AllowedUnlessDenied(keys) => {
            format!("The role's policies allow {pair} unless a Deny depends on {}.", unsupplied(keys)).into()
        }
        State::DeniedForWantOf(keys) => {
            format!("IAM's policy simulator denies {pair} for want of {}.", unsupplied(keys)).into()
        }
        State::DeniedByOrganization => {
            format!("IAM's policy simulator says that an organisation's policy denies {pair}; it can be wrong about those.").into()
        }
        State::NoProbe => format!("{pair} has no safe probe, so only IAM's policy simulator was asked.").into(),
        State::Denied { policy: name, by, is_named } => problem(
            "is explicitly denied",
            format!("statements in {} that deny it:{}", policy(voice, name), voice.statements(by)),
            deny_advice(voice, *is_named),
        ),
        State::DeniedIn(policies) => {
            problem("is explicitly denied", format!("a Deny in {}", list(policies)), deny_advice(voice, false))
        }
        State::OutsideBoundary(boundary) => problem(
            "is outside the permissions boundary",
            format!("the boundary {} does not allow it", list(boundary)),
            "A role can do only what its boundary allows too. Widen the boundary, or give the role another.".to_owned(),
        ),
        State::WrongTypeOfResource => problem(
            "does not apply to that resource",
            "it is allowed, but not on that type of resource".to_owned(),
            format!("Each action in an entry of {permissions} is checked on each of its resources. Give this action an entry with the resources that it takes."),
        ),
        State::GrantedUnderOtherConditions(granting) => problem(
            "is granted under other conditions",
            format!("statements that grant it, under conditions that are not met:{}", voice.statements(granting)),
            format!("Correct the condition, or the context in {permissions}."),
        ),
        State::GrantedOn(resources) => {
            let is_secret = voice.hides_documents() || voice.is_secret(Input::Permissions);
            problem(
                "is granted on another resource",
                format!("it is granted on {}", if is_secret { "other resources".to_owned() } else { list(resources) }),
                format!("Correct the policy's `Resource`, or the resource in {permissions}. With none named there, the action must be allowed on `*`."),
            )
        }
        State::NotGrantedUnread => problem(
            "is not granted",
            "the simulator denies it, and not all of the role's policies could be read".to_owned(),
            format!("Grant it, or supply in {permissions} the context that its conditions test. To be told which, allow the caller `iam:GetRolePolicy`, `iam:GetPolicy` and `iam:GetPolicyVersion`."),
        ),
        State::NotGranted => {
            let order = voice.order_first(
                Input::PolicyDocuments,
                "`aws_iam_role_policy.NAME.policy`",
                "the `policy` of its `aws.iam.RolePolicy`",
            );
            let order = voice.spelling().pick(&*order, &order, "Check that the step which writes it has run.");
            problem(
                "is not granted",
                "no policy of the role allows it".to_owned(),
                format!("Grant it in one of the role's own policies; a bucket or key policy does not count. {order}"),
            )
        }
    }
}

fn deny_advice(voice: Voice<'_>, is_named: bool) -> String {
    let mut advice = "A Deny beats any Allow. Remove that statement, or narrow it.".to_owned();
    if !is_named {
        advice += &format!(
            " The gate does not name that policy, so {} may be about to remove it, after the gate. To get past that, remove it in a run of its own, or leave this entry out of {} for one run.",
            voice.spelling().pick("the engine", "the engine", "your deployment"),
            voice.name(Input::Permissions)
        );
    }
    advice
}
