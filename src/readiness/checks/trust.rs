//! Is the named trust policy in force, and does it admit whom it must?

use super::verdict::{Difference, Excerpt, Found, Verdict};
use crate::policy::{
    Context, Document, Flaw, Principal, Trust, evaluate_trust, is_unique_id, service_name,
};
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Input, Spec};

/// Services that need a second action in the trust policy.
const EXTRA_ACTIONS: [(&str, &str); 1] = [("pods.eks", "sts:TagSession")];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    InForce,
    /// Another trust policy is in force, which differs so or cannot be read.
    Another(Result<Difference, Flaw>),
    About(Principal, Standing),
}

/// What the trust policy makes of a named principal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Admitted,
    /// It names only the principal's account, whose own policies then decide.
    LeftToItsAccount,
    DependsOn(Vec<String>),
    Unreadable(Flaw),
    Denied {
        action: &'static str,
        by: Excerpt,
    },
    LacksExtraAction(&'static str),
    /// These statements name it, with another action or a condition that it fails.
    NamedInVain(Excerpt),
    NotNamed {
        trusted: Vec<String>,
        hint: Option<Hint>,
    },
}

/// An entry of the trust policy that was probably meant for the principal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Hint {
    DeletedPrincipal(String),
    NearMiss(String),
}

pub fn check_document(spec: &Spec, snapshot: &Snapshot) -> Option<Found<Finding>> {
    let wanted = spec.trust_policy.as_ref()?;
    let (verdict, finding) = match &snapshot.trust {
        Ok(seen) if seen == wanted => (Verdict::Satisfied, Finding::InForce),
        Ok(seen) => (Verdict::Pending, Finding::Another(Ok(Difference::between(wanted, seen)))),
        Err(flaw) => (Verdict::Pending, Finding::Another(Err(flaw.clone()))),
    };
    Some((Input::TrustPolicy, verdict, finding))
}

pub fn check_principals(spec: &Spec, snapshot: &Snapshot) -> Vec<Found<Finding>> {
    let services = spec.trusted_services.iter().map(|service| (Input::TrustedServices, service));
    let others = spec.trusted_principals.iter().map(|other| (Input::TrustedPrincipals, other));
    let check = |(input, principal): (Input, &Principal)| {
        let standing = match &snapshot.trust {
            Ok(policy) => standing(policy, principal),
            Err(flaw) => Standing::Unreadable(flaw.clone()),
        };
        let verdict = match standing {
            Standing::Admitted => Verdict::Satisfied,
            Standing::LeftToItsAccount | Standing::DependsOn(_) => Verdict::Unverifiable,
            _ => Verdict::Contradicted,
        };
        (input, verdict, Finding::About(principal.clone(), standing))
    };
    services.chain(others).map(check).collect()
}

fn standing(policy: &Document, principal: &Principal) -> Standing {
    let context = known_of(principal);
    let extra = EXTRA_ACTIONS.iter().filter(|(service, _)| {
        matches!(principal, Principal::Service(name) if service_name(name) == *service)
    });
    let mut standing = Standing::Admitted;
    for action in [principal.action()].into_iter().chain(extra.map(|(_, action)| *action)) {
        standing = match evaluate_trust(policy, principal, action, &context) {
            Trust::Allow => continue,
            Trust::CannotTell(keys) if keys.is_empty() => Standing::LeftToItsAccount,
            Trust::CannotTell(keys) => {
                Standing::DependsOn(keys.into_iter().map(Into::into).collect())
            }
            Trust::Deny(statement) => {
                return Standing::Denied { action, by: Excerpt::of([statement]) };
            }
            Trust::NoAllow if action != principal.action() => {
                return Standing::LacksExtraAction(action);
            }
            Trust::NoAllow => return untrusted(policy, principal),
        };
    }
    standing
}

fn untrusted(policy: &Document, principal: &Principal) -> Standing {
    let naming = Excerpt::of(policy.statements().filter(|s| s.allows_principal(principal)));
    if naming.count > 0 {
        return Standing::NamedInVain(naming);
    }
    let id_prefix = match principal {
        Principal::Identity(arn) if arn.kind == "user" => Some("AIDA"),
        Principal::Identity(_) | Principal::Session { .. } => Some("AROA"),
        _ => None,
    };
    let (trusted, text) = (named_in(policy), principal.to_string());
    let is_service = matches!(principal, Principal::Service(_));
    let deleted = trusted.iter().find(|entry| id_prefix.is_some_and(|p| is_unique_id(entry, p)));
    let near = trusted.iter().find(|entry| is_near(entry, &text, is_service));
    let hint = deleted.cloned().map(Hint::DeletedPrincipal).or(near.cloned().map(Hint::NearMiss));
    Standing::NotNamed { trusted, hint }
}

pub(super) fn named_in(policy: &Document) -> Vec<String> {
    policy.allowed_principals().into_iter().map(str::to_owned).collect()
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_near_miss_is_a_slip_another_path_or_another_part_of_the_service() {
        #[rustfmt::skip]
        let cases = [
            ("ecs.amazonaws.com",                        "ecs-tasks.amazonaws.com",           true,  true),
            ("lamdba.amazonaws.com",                     "lambda.amazonaws.com",              true,  true),
            ("ec2.amazonaws.com",                        "lambda.amazonaws.com",              true,  false),
            ("arn:aws:iam::111122223333:role/team/CI",   "arn:aws:iam::111122223333:role/ci", false, true),
            ("111122223334",                             "111122223333",                      false, true),
            ("444455556666",                             "111122223333",                      false, false),
        ];
        for (entry, wanted, is_service, expected) in cases {
            assert_eq!(is_near(entry, wanted, is_service), expected, "{entry} for {wanted}");
        }
    }
}
