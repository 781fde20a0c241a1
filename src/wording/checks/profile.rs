//! Words what the instance profile holds.

use crate::policy::quote;
use crate::readiness::Input;
use crate::readiness::checks::profile::{Finding, State};
use crate::wording::{Explanation, Voice, Words};

pub fn words(voice: Voice<'_>, Finding { name, role_arn, state }: &Finding) -> Words {
    let name = voice.quote(Input::InstanceProfile, name);
    let order = voice.order_first(
        Input::InstanceProfile,
        "`aws_iam_instance_profile.NAME.name`",
        "the `name` of its `aws.iam.InstanceProfile`",
    );
    let (state, seen, advice) = match state {
        State::HoldsTheRole => return format!("The instance profile {name} holds the role.").into(),
        State::Missing => ("does not exist", "no such instance profile".to_owned(), order),
        State::HasAnotherArn(arn) => (
            "has another ARN",
            voice.quote(Input::InstanceProfile, arn),
            format!("Use that ARN, or the bare name, in {}.", voice.name(Input::InstanceProfile)),
        ),
        State::Empty => ("is empty", "it holds no role".to_owned(), format!("Add the role to the profile. {order}")),
        State::HoldsAnEarlierRole => (
            "holds an earlier role",
            "a deleted role of the same name".to_owned(),
            "Add the new role to the profile.".to_owned(),
        ),
        State::HoldsAnotherRole(arn) => (
            "holds another role",
            format!("it holds {}", quote(arn)),
            "A profile holds one role. Put this role in it, or name the profile that has this role.".to_owned(),
        ),
    };
    let role = voice.quote(Input::RoleArn, role_arn);
    Words::Explanation(Explanation {
        headline: format!("The instance profile {name} {state}"),
        expected: format!("an instance profile {name} that holds {role}"),
        seen,
        advice,
    })
}
