//! Words which trust policy is in force, and whom it admits.

use crate::policy::{Principal, list, quote};
use crate::readiness::Input;
use crate::readiness::checks::trust::{Finding, Hint, Standing};
use crate::wording::{Problem, Voice, Words};

pub fn words(voice: Voice<'_>, finding: &Finding) -> Words {
    let (expected, seen) = match finding {
        Finding::About(principal, standing) => return about(voice, principal, standing),
        Finding::InForce => return "The named trust policy is in force.".to_owned().into(),
        Finding::Another(Ok(difference)) => voice.difference("the trust policy", difference),
        Finding::Another(Err(flaw)) => (
            "the named trust policy".to_owned(),
            format!("one that cannot be read: {}", voice.flaw(flaw)),
        ),
    };
    let advice = voice.order_first(
        Input::TrustPolicy,
        "`aws_iam_role.NAME.assume_role_policy`",
        "the `assumeRolePolicy` of its `aws.iam.Role`",
    );
    Problem { headline: "Another trust policy is in force".to_owned(), expected, seen, advice }
        .into()
}

fn about(voice: Voice<'_>, principal: &Principal, standing: &Standing) -> Words {
    let is_service = matches!(principal, Principal::Service(_));
    let input = if is_service { Input::TrustedServices } else { Input::TrustedPrincipals };
    let who = voice.quote(input, &principal.to_string());
    let allows = |action: &str| format!("a trust policy that allows {who} `{action}`");
    let untrusted = |seen| Problem {
        headline: format!("The role does not trust {who}"),
        expected: allows(principal.action()),
        seen,
        advice: format!(
            "Add a statement to the trust policy that allows {who} `{}`.",
            principal.action()
        ),
    };
    match standing {
        Standing::Admitted => format!("The trust policy admits {who}.").into(),
        Standing::LeftToItsAccount => {
            format!("The trust policy leaves it to the policies of its own account whether {who} is admitted.").into()
        }
        Standing::DependsOn(keys) => format!(
            "The trust policy admits {who} depending on {}, which only a real request supplies.",
            list(keys)
        )
        .into(),
        Standing::Unreadable(flaw) => Words::Problem(Problem {
            headline: "The trust policy cannot be read".to_owned(),
            expected: format!("a trust policy that admits {who}"),
            seen: voice.flaw(flaw).to_string(),
            advice: format!(
                "If IAM accepts this policy, report it as a fault in iamready, and leave out {} until then.",
                voice.name(input)
            ),
        }),
        Standing::Denied { action, by } => Words::Problem(Problem {
            headline: format!("The trust policy denies {who}"),
            expected: allows(action),
            seen: format!("statements that deny it:{}", voice.statements(by)),
            advice: "A Deny beats any Allow. Remove that statement, or narrow it.".to_owned(),
        }),
        Standing::LacksExtraAction(action) => Words::Problem(Problem {
            headline: format!("{who} also needs `{action}` in the trust policy"),
            expected: allows(action),
            seen: format!("it allows `{}` only", principal.action()),
            advice: format!("Add `{action}` to the `Action` of the statement that names {who}."),
        }),
        Standing::NamedInVain(naming) => Words::Problem(untrusted(format!(
            "statements that name it, but with another action or a condition that it fails:{}",
            voice.statements(naming)
        ))),
        Standing::NotNamed { trusted, hint } => {
            let shown = trusted_list(voice, trusted);
            let mut problem = untrusted(format!("it trusts {}", shown.as_deref().unwrap_or("others")));
            match hint {
                Some(Hint::DeletedPrincipal(id)) => {
                    problem.headline = format!("The trust policy names a deleted principal, not {who}");
                    problem.advice = format!(
                        "IAM shows the bare id {} once the principal behind it is deleted, and a new one with the same name is not trusted. Write the trust policy again with its ARN.",
                        quote(id)
                    );
                }
                Some(Hint::NearMiss(near)) if shown.is_some() => {
                    problem.advice = format!(
                        "{} is a near miss: it is not the same principal as {who}. Correct whichever of the two is wrong.",
                        quote(near)
                    );
                }
                _ => {}
            }
            problem.into()
        }
    }
}

/// Whom a trust policy names, unless that could give a secret away.
pub fn trusted_list(voice: Voice<'_>, trusted: &[String]) -> Option<String> {
    let is_secret = voice.hides_documents()
        || voice.is_secret(Input::TrustedPrincipals)
        || voice.is_secret(Input::TrustedServices);
    (!is_secret).then(|| list(trusted))
}
