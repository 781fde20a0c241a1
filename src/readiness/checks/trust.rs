//! Is the named trust policy in force, and does it admit whom it must?

use super::{Judgement, Problem, Verdict, differences, order_first, show};
use crate::policy::{
    Context, Document, Principal, Trust, evaluate_trust, is_unique_id, list, quote, service_name,
};
use crate::readiness::Spec;
use crate::readiness::round::Snapshot;

/// Services that need a second action in the trust policy.
const EXTRA_ACTIONS: [(&str, &str); 1] = [("pods.eks", "sts:TagSession")];

pub fn check_document(spec: &Spec, snapshot: &Snapshot, judgement: &mut Judgement) {
    let Some(wanted) = &spec.trust_policy else { return };
    let problem = |(expected, seen)| Problem {
        headline: "Another trust policy is in force".to_owned(),
        expected,
        seen,
        advice: order_first(
            spec.spelling,
            "trust_policy",
            "`aws_iam_role.NAME.assume_role_policy`",
            "the `assumeRolePolicy` of its `aws.iam.Role`",
        ),
    };
    let verdict = match &snapshot.trust {
        Ok(seen) if seen == wanted => {
            Verdict::Satisfied("The named trust policy is in force.".to_owned())
        }
        Ok(seen) => Verdict::Pending(problem(differences(spec, "the trust policy", wanted, seen))),
        Err(why) => Verdict::Pending(problem((
            "the named trust policy".to_owned(),
            format!("one that cannot be read: {why}"),
        ))),
    };
    judgement.add("trust_policy", verdict);
}

pub fn check_principals(spec: &Spec, snapshot: &Snapshot, judgement: &mut Judgement) {
    let named = [
        ("trusted_services", &spec.trusted_services),
        ("trusted_principals", &spec.trusted_principals),
    ];
    for (attribute, principals) in named {
        for principal in principals {
            let verdict = match &snapshot.trust {
                Ok(policy) => admits(spec, policy, principal),
                Err(why) => Verdict::Contradicted(Problem {
                    headline: "The trust policy cannot be read".to_owned(),
                    expected: format!(
                        "a trust policy that admits {}",
                        quote(&principal.to_string())
                    ),
                    seen: why.clone(),
                    advice: format!(
                        "If IAM accepts this policy, report it as a fault in iamready, and leave out {} until then.",
                        spec.spelling.of(attribute)
                    ),
                }),
            };
            judgement.add(attribute, verdict);
        }
    }
}

fn admits(spec: &Spec, policy: &Document, principal: &Principal) -> Verdict {
    let who = quote(&principal.to_string());
    let context = known_of(principal);
    let extra = EXTRA_ACTIONS.iter().filter(|(service, _)| matches!(principal, Principal::Service(name) if service_name(name) == *service));
    let mut doubt = None;
    for action in [principal.action()].into_iter().chain(extra.map(|(_, action)| *action)) {
        let expected = format!("a trust policy that allows {who} `{action}`");
        let problem = match evaluate_trust(policy, principal, action, &context) {
            Trust::Allow => continue,
            Trust::CannotTell(keys) => {
                doubt = Some(keys);
                continue;
            }
            Trust::Deny(statement) => Problem {
                headline: format!("The trust policy denies {who}"),
                expected,
                seen: format!("statements that deny it:{}", show(spec, [statement])),
                advice: "A Deny beats any Allow. Remove that statement, or narrow it.".to_owned(),
            },
            Trust::NoAllow if action != principal.action() => Problem {
                headline: format!("{who} also needs `{action}` in the trust policy"),
                expected,
                seen: format!("it allows `{}` only", principal.action()),
                advice: format!(
                    "Add `{action}` to the `Action` of the statement that names {who}."
                ),
            },
            Trust::NoAllow => untrusted(spec, policy, principal, expected),
        };
        return Verdict::Contradicted(problem);
    }
    match doubt {
        None => Verdict::Satisfied(format!("The trust policy admits {who}.")),
        Some(keys) if keys.is_empty() => Verdict::Unverifiable(format!(
            "The trust policy leaves it to the policies of its own account whether {who} is admitted."
        )),
        Some(keys) => Verdict::Unverifiable(format!(
            "The trust policy admits {who} depending on {}, which only a real request supplies.",
            list(keys)
        )),
    }
}

fn untrusted(spec: &Spec, policy: &Document, principal: &Principal, expected: String) -> Problem {
    let text = principal.to_string();
    let (who, action) = (quote(&text), principal.action());
    let trusted = policy.allowed_principals();
    let mut problem = Problem {
        headline: format!("The role does not trust {who}"),
        expected,
        seen: format!(
            "it trusts {}",
            if spec.secret_documents { "others".to_owned() } else { list(&trusted) }
        ),
        advice: format!("Add a statement to the trust policy that allows {who} `{action}`."),
    };
    let is_service = matches!(principal, Principal::Service(_));
    let id_prefix = match principal {
        Principal::Identity(arn) if arn.kind == "user" => Some("AIDA"),
        Principal::Identity(_) | Principal::Session { .. } => Some("AROA"),
        _ => None,
    };
    if policy.statements().any(|statement| statement.allows_principal(principal)) {
        let naming = policy.statements().filter(|statement| statement.allows_principal(principal));
        problem.seen = format!(
            "statements that name it, but with another action or a condition that it fails:{}",
            show(spec, naming)
        );
    } else if let Some(id) =
        trusted.iter().find(|entry| id_prefix.is_some_and(|prefix| is_unique_id(entry, prefix)))
    {
        problem.headline = format!("The trust policy names a deleted principal, not {who}");
        problem.advice = format!(
            "IAM shows the bare id {} once the principal behind it is deleted, and a new one with the same name is not trusted. Write the trust policy again with its ARN.",
            quote(id)
        );
    } else if let Some(near) =
        trusted.iter().find(|entry| !spec.secret_documents && is_near(entry, &text, is_service))
    {
        problem.advice = format!(
            "{} is a near miss: it is not the same principal as {who}. Correct whichever of the two is wrong.",
            quote(near)
        );
    }
    problem
}

/// A slip of the keyboard, another path, or another part of the same service.
fn is_near(entry: &str, wanted: &str, is_service: bool) -> bool {
    // The distance takes memory for the product of the lengths.
    if entry.len().max(wanted.len()) > 300 {
        return false;
    }
    if !is_service {
        let last = |text: &str| text.rsplit_once('/').map(|(_, name)| name.to_ascii_lowercase());
        return last(entry).is_some() && last(entry) == last(wanted)
            || strsim::damerau_levenshtein(entry, wanted) <= 2;
    }
    let (entry, wanted) = (service_name(entry), service_name(wanted));
    let share_a_word =
        entry.split(['.', '-']).any(|word| wanted.split(['.', '-']).any(|other| other == word));
    share_a_word || strsim::damerau_levenshtein(&entry, &wanted) <= 1 + wanted.len() / 8
}

/// The condition keys that follow from who the principal is.
pub fn known_of(principal: &Principal) -> Context {
    let context = Context::default();
    match (principal, principal.account()) {
        (Principal::Service(_), _) => context.with("aws:PrincipalIsAWSService", ["true"]),
        (_, None) => context,
        (_, Some(account)) => {
            let context = context
                .with("aws:PrincipalIsAWSService", ["false"])
                .with("aws:PrincipalAccount", [account]);
            match principal {
                Principal::Identity(arn) => context.with("aws:PrincipalArn", [arn.to_string()]),
                _ => context,
            }
        }
    }
}
