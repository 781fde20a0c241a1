//! Is this the very role that was named?

use super::{Check, Problem, Verdict, order_first};
use crate::policy::{IamArn, quote};
use crate::readiness::round::Snapshot;
use crate::readiness::{Caller, Spec};

pub fn check(spec: &Spec, caller: &Caller, snapshot: Option<&Snapshot>) -> Check {
    let name = quote(spec.role.name());
    let on_arn = |verdict| Check { attribute: "role_arn", verdict };
    // Just after its creation, a role's ARN can come back as a bare id.
    let Some((snapshot, real)) =
        snapshot.and_then(|s| Some((s, IamArn::parse(&s.arn, "role").ok()?)))
    else {
        return on_arn(Verdict::Pending(Problem {
            headline: format!("The role {name} does not exist"),
            expected: format!("a role named {name} in account {}", quote(&caller.account)),
            seen: "no such role".to_owned(),
            advice: order_first(
                spec.spelling,
                "role_arn",
                "`aws_iam_role.NAME.arn`",
                "the `arn` of its `aws.iam.Role`",
            ),
        }));
    };
    if let Some(wanted) = &spec.role_unique_id
        && *wanted != snapshot.id
    {
        let source = spec.spelling.pick(
            "`aws_iam_role.NAME.unique_id`",
            "the `uniqueId` of its `aws.iam.Role`",
            "the `RoleId` that `aws iam get-role` prints",
        );
        let verdict = Verdict::Pending(Problem {
            headline: format!("The role {name} has another id"),
            expected: format!("the id {}", quote(wanted)),
            seen: format!("the id {}", quote(&snapshot.id)),
            advice: format!(
                "A role that is deleted and created again keeps its ARN and gets a new id, so one of the two is a deleted role's. Set {} from {source}.",
                spec.spelling.of("role_unique_id")
            ),
        });
        return Check { attribute: "role_unique_id", verdict };
    }
    match spec.role.arn() {
        Some(wanted) if *wanted != real => {
            let part = match () {
                () if wanted.account != real.account || wanted.partition != real.partition => {
                    "is in another account"
                }
                () if wanted.path.eq_ignore_ascii_case(&real.path) => {
                    "is spelled with other letter case"
                }
                () => "has another path",
            };
            on_arn(Verdict::Contradicted(Problem {
                headline: format!("The role {name} {part}"),
                expected: quote(&wanted.to_string()),
                seen: quote(&snapshot.arn),
                advice: format!(
                    "Services and STS need the ARN exactly as IAM has it. Use that ARN in {}, and wherever the role is used.",
                    spec.spelling.of("role_arn")
                ),
            }))
        }
        _ => on_arn(Verdict::Satisfied(format!(
            "IAM shows the role {} with the id {}.",
            quote(&snapshot.arn),
            quote(&snapshot.id)
        ))),
    }
}
