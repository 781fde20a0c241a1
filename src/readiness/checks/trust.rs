//! Is the named trust policy in force, and does it admit whom it must?

use std::collections::BTreeSet;

use super::verdict::{Difference, Excerpt, Found, Verdict};
use super::{consumer, providers};
use crate::policy::{
    Condition, Context, Document, Key, ParseError, Principal, Trust, evaluate_trust, is_unique_id,
    service_name,
};
use crate::readiness::snapshot::Snapshot;
use crate::readiness::{Caller, Input, Spec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Finding {
    InForce,
    /// Another trust policy is in force, which differs so or cannot be read.
    Another(Result<Difference, ParseError>),
    About(Principal, Standing),
    /// This input says something of the named consumers, and none is named.
    NoConsumer(Input),
    /// These keys of `trust_context` are claims, and no identity provider is named.
    NoProvider(Vec<String>),
}

/// What the trust policy makes of a named principal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Admitted,
    /// It names only the principal's account, whose own policies then decide.
    LeftToItsAccount,
    DependsOn(BTreeSet<Key>),
    /// A service that is admitted by its name in these of the gate's regions, and not in the rest.
    OnlyIn(Vec<String>),
    Unreadable(ParseError),
    Denied {
        action: String,
        by: Excerpt,
    },
    LacksExtraActions(Vec<String>),
    /// Statements name it for `action`, under conditions that these values of its request fail.
    FailsConditions {
        action: String,
        unmet: Vec<(Condition, Vec<String>)>,
    },
    /// A service that is trusted only by its name in other regions than `regions`.
    InOtherRegion {
        regions: Vec<String>,
        trusted: Vec<String>,
    },
    /// These statements name it, with another action.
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
        Err(parse_error) => (Verdict::Pending, Finding::Another(Err(parse_error.clone()))),
    };
    Some((Input::TrustPolicy, verdict, finding))
}

impl Standing {
    fn verdict(&self) -> Verdict {
        match self {
            Self::Admitted => Verdict::Satisfied,
            Self::LeftToItsAccount | Self::DependsOn(_) | Self::OnlyIn(_) => Verdict::Unverifiable,
            _ => Verdict::Contradicted,
        }
    }

    fn is_refusal(&self) -> bool {
        self.verdict() == Verdict::Contradicted
    }
}

pub fn check_principals(
    spec: &Spec,
    snapshot: &Snapshot,
    caller: &Caller,
    is_tried: bool,
) -> Vec<Found<Finding>> {
    let services = spec.trusted_services.iter().map(|service| (Input::TrustedServices, service));
    let others = spec.trusted_principals.iter().map(|other| (Input::TrustedPrincipals, other));
    let check = |(input, principal): (Input, &Principal)| {
        let standing = match &snapshot.trust {
            Ok(policy) => {
                let external_id = consumer::external_id(spec, policy, principal, caller, is_tried);
                let context = consumer::request(spec, principal, external_id);
                let judge = Judge { spec, snapshot, policy };
                match principal {
                    Principal::Service(_) => judge.service(principal, &context),
                    _ => judge.other(principal, &context),
                }
            }
            Err(parse_error) => Standing::Unreadable(parse_error.clone()),
        };
        (input, standing.verdict(), Finding::About(principal.clone(), standing))
    };
    services.chain(others).map(check).chain(unused(spec)).collect()
}

fn unused(spec: &Spec) -> Vec<Found<Finding>> {
    let unverifiable = |input, finding| (input, Verdict::Unverifiable, finding);
    if spec.trusted_services.is_empty() && spec.trusted_principals.is_empty() {
        let inputs = [
            (Input::TrustContext, spec.trust_context.is_empty()),
            (Input::TrustActions, spec.trust_actions.is_empty()),
        ];
        let given = inputs.into_iter().filter(|(_, is_empty)| !is_empty);
        return given.map(|(input, _)| unverifiable(input, Finding::NoConsumer(input))).collect();
    }
    let has_claims =
        spec.trusted_principals.iter().any(|one| matches!(one, Principal::Federated(_)));
    let claims = spec.trust_context.keys().filter(|key| !has_claims && !key.contains(':'));
    let claims = Some(claims.cloned().collect::<Vec<_>>()).filter(|claims| !claims.is_empty());
    Vec::from_iter(claims.map(|keys| unverifiable(Input::TrustContext, Finding::NoProvider(keys))))
}

struct Judge<'a> {
    spec: &'a Spec,
    snapshot: &'a Snapshot,
    policy: &'a Document,
}

impl Judge<'_> {
    /// A policy may name a service with a region, and then admits it from that region alone.
    fn service(&self, service: &Principal, context: &Context) -> Standing {
        let caller = &self.snapshot.caller_context;
        let mut regions: Vec<String> = self.spec.regions.iter().cloned().collect();
        if regions.is_empty() && !caller.region_is_fallback {
            regions.push(caller.region.clone());
        }
        let each = regions.iter().map(|at| (at, self.standing(&service.in_region(at), context)));
        let mut admitted: Vec<_> = each.filter(|(_, standing)| !standing.is_refusal()).collect();
        let anywhere = self.standing(service, context);
        match admitted.len() {
            0 if regions.is_empty() || anywhere.is_refusal() => anywhere,
            0 => {
                let name = service_name(&service.to_string());
                let mut trusted = named_in(self.policy);
                trusted.retain(|entry| service_name(entry) == name);
                Standing::InOtherRegion { regions, trusted }
            }
            count if count == regions.len() => admitted.swap_remove(0).1,
            _ => Standing::OnlyIn(admitted.into_iter().map(|(at, _)| at.clone()).collect()),
        }
    }

    /// A condition on a token's audience is decided when every client id meets it alike.
    fn other(&self, principal: &Principal, context: &Context) -> Standing {
        let requests = providers::by_audience(self.snapshot, principal, context);
        let each: Vec<_> =
            requests.iter().map(|request| self.standing(principal, request)).collect();
        match each.first() {
            Some(first) if !first.is_refusal() && each.iter().all(|one| one == first) => {
                first.clone()
            }
            _ => self.standing(principal, context),
        }
    }

    fn standing(&self, principal: &Principal, context: &Context) -> Standing {
        let extras = consumer::extra_actions(self.spec, principal);
        let (mut doubts, mut lacking) = (Vec::new(), Vec::new());
        for action in [principal.action()].into_iter().chain(extras) {
            match evaluate_trust(self.policy, principal, action, context) {
                Trust::Allow => {}
                Trust::CannotTell(keys) => doubts.push(keys),
                Trust::Deny(statement) => {
                    return Standing::Denied {
                        action: action.to_owned(),
                        by: Excerpt::of([statement]),
                    };
                }
                Trust::NoAllow => match self.unmet(principal, action, context) {
                    unmet if !unmet.is_empty() => {
                        return Standing::FailsConditions { action: action.to_owned(), unmet };
                    }
                    _ if action == principal.action() => return untrusted(self.policy, principal),
                    _ => lacking.push(action.to_owned()),
                },
            }
        }
        let keys: BTreeSet<Key> = doubts.iter().flatten().cloned().collect();
        match () {
            () if !lacking.is_empty() => Standing::LacksExtraActions(lacking),
            () if !keys.is_empty() => Standing::DependsOn(keys),
            () if !doubts.is_empty() => Standing::LeftToItsAccount,
            () => Standing::Admitted,
        }
    }

    /// The failed conditions of the statements that would allow it, each with the request's values.
    fn unmet(
        &self,
        who: &Principal,
        action: &str,
        context: &Context,
    ) -> Vec<(Condition, Vec<String>)> {
        let statements = self.policy.statements();
        let naming = statements.filter(|s| s.allows_principal(who) && s.covers_action(action));
        let unmet: BTreeSet<_> = naming.flat_map(|s| s.unmet_conditions(context)).collect();
        let given =
            |test: &Condition| context.values(test.key.as_ref()).unwrap_or_default().to_vec();
        unmet.into_iter().map(|condition| (condition.clone(), given(condition))).collect()
    }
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
