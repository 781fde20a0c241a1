//! Does the named instance profile hold the role?

use super::{Judgement, Problem, Verdict, order_first};
use crate::policy::quote;
use crate::readiness::Spec;
use crate::readiness::round::Snapshot;

pub fn check(spec: &Spec, snapshot: &Snapshot, judgement: &mut Judgement) {
    let Some(wanted) = &spec.instance_profile else { return };
    let name = quote(wanted.name());
    let problem = |state: &str, seen: String, advice: String| Problem {
        headline: format!("The instance profile {name} {state}"),
        expected: format!("an instance profile {name} that holds {}", quote(&snapshot.arn)),
        seen,
        advice,
    };
    let order = || {
        order_first(
            spec.spelling,
            "instance_profile",
            "`aws_iam_instance_profile.NAME.name`",
            "the `name` of its `aws.iam.InstanceProfile`",
        )
    };
    let verdict = match &snapshot.profile {
        None => Verdict::Pending(problem(
            "does not exist",
            "no such instance profile".to_owned(),
            order(),
        )),
        Some(profile) if wanted.arn().is_some_and(|arn| arn.to_string() != profile.arn) => {
            let advice = format!(
                "Use that ARN, or the bare name, in {}.",
                spec.spelling.of("instance_profile")
            );
            Verdict::Contradicted(problem("has another ARN", quote(&profile.arn), advice))
        }
        Some(profile) => match &profile.role {
            None => Verdict::Pending(problem(
                "is empty",
                "it holds no role".to_owned(),
                format!("Add the role to the profile. {}", order()),
            )),
            Some((_, id)) if *id == snapshot.id => {
                Verdict::Satisfied(format!("The instance profile {name} holds the role."))
            }
            Some((arn, _)) if *arn == snapshot.arn => Verdict::Pending(problem(
                "holds an earlier role",
                "a deleted role of the same name".to_owned(),
                "Add the new role to the profile.".to_owned(),
            )),
            Some((arn, _)) => {
                let advice = "A profile holds one role. Put this role in it, or name the profile that has this role.".to_owned();
                Verdict::Contradicted(problem(
                    "holds another role",
                    format!("it holds {}", quote(arn)),
                    advice,
                ))
            }
        },
    };
    judgement.add("instance_profile", verdict);
}
