//! Words whether IAM shows the very role.

use crate::policy::quote;
use crate::readiness::Input;
use crate::readiness::checks::role::{Finding, Part};
use crate::wording::{Explanation, Voice, Words};

pub fn words(voice: Voice<'_>, finding: &Finding) -> Words {
    let arn_of = |text| voice.quote(Input::RoleArn, text);
    let id_of = |text| voice.quote(Input::RoleUniqueId, text);
    let name = arn_of(voice.spec.role.name());
    Words::Explanation(match finding {
        Finding::Shown { arn, id } => {
            return format!("IAM shows the role {} with the id {}.", arn_of(arn), id_of(id)).into();
        }
        Finding::Missing { account } if voice.spec.role.name().starts_with("AWSServiceRoleFor") => {
            Explanation {
                headline: format!("The service-linked role {name} does not exist"),
                expected: format!("a role named {name} in account {}", quote(account)),
                seen: "no such role".to_owned(),
                advice: format!(
                    "AWS makes such a role only when the account first uses its service, so waiting may never bring it. Create it with {}.",
                    voice.spelling().pick(
                        "`aws_iam_service_linked_role`",
                        "`aws.iam.ServiceLinkedRole`",
                        "`aws iam create-service-linked-role`",
                    )
                ),
            }
        }
        Finding::Missing { account } => Explanation {
            headline: format!("The role {name} does not exist"),
            expected: format!("a role named {name} in account {}", quote(account)),
            seen: "no such role".to_owned(),
            advice: voice.order_first(
                Input::RoleArn,
                "`aws_iam_role.NAME.arn`",
                "the `arn` of its `aws.iam.Role`",
            ),
        },
        Finding::AnotherId { wanted, seen } => {
            let source = voice.spelling().pick(
                "`aws_iam_role.NAME.unique_id`",
                "the `uniqueId` of its `aws.iam.Role`",
                "the `RoleId` that `aws iam get-role` prints",
            );
            Explanation {
                headline: format!("The role {name} has another id"),
                expected: format!("the id {}", id_of(wanted)),
                seen: format!("the id {}", id_of(seen)),
                advice: format!(
                    "A role that is deleted and created again keeps its ARN and gets a new id, so one of the two is a deleted role's. Set {} from {source}.",
                    voice.name(Input::RoleUniqueId)
                ),
            }
        }
        Finding::AnotherArn { wanted, seen, part } => {
            let differs = match part {
                Part::Account => "is in another account",
                Part::LetterCase => "is spelled with other letter case",
                Part::Path => "has another path",
            };
            Explanation {
                headline: format!("The role {name} {differs}"),
                expected: arn_of(wanted),
                seen: arn_of(seen),
                advice: format!(
                    "Services and STS need the ARN exactly as IAM has it. Use that ARN in {}, and wherever the role is used.",
                    voice.name(Input::RoleArn)
                ),
            }
        }
    })
}
