//! Do the role's own policies allow each named action on each named resource?
//!
//! The policy simulator decides. The documents only say what one of its denials rests on.

use super::{Judgement, Problem, Verdict, order_first, show};
use crate::policy::{Effect, Statement, list, quote};
use crate::readiness::round::{Policy, Snapshot};
use crate::readiness::{Decision, Evidence, Ruling, Spec};

pub fn check(spec: &Spec, snapshot: &Snapshot, judgement: &mut Judgement) {
    for ((permission, resource), ruling) in spec.pairs().zip(&snapshot.rulings) {
        let action = &permission.action;
        let pair = Pair {
            spec,
            snapshot,
            ruling,
            action,
            resource,
            text: format!("{} on {}", quote(action), quote(resource)),
        };
        let verdict = pair.verdict();
        match &verdict {
            Verdict::Unverifiable(sentence) if ruling.decision != Decision::Allowed => {
                judgement.warnings.push(sentence.clone())
            }
            _ => {}
        }
        judgement.add("permissions", verdict);
        if spec.min_evidence == Evidence::Exercised && spec.probe(permission, resource).is_none() {
            let sentence = format!(
                "{} has no safe probe, so only IAM's policy simulator was asked.",
                pair.text
            );
            judgement.add("permissions", Verdict::Unverifiable(sentence));
        }
    }
}

struct Pair<'a> {
    spec: &'a Spec,
    snapshot: &'a Snapshot,
    ruling: &'a Ruling,
    action: &'a str,
    resource: &'a str,
    text: String,
}

impl Pair<'_> {
    fn verdict(&self) -> Verdict {
        let Self { ruling, text, .. } = self;
        let lacks_context = !ruling.missing_context.is_empty();
        let on_context = || {
            format!(
                "{}, which {} does not supply",
                list(&ruling.missing_context),
                self.spec.spelling.of("permissions")
            )
        };
        // The action's own decision is the strictest over its resources. If it is a denial
        // that no resource accounts for, none of them can be called allowed.
        let accounted_for = self.siblings().any(|other| other.decision != Decision::Allowed);
        let decision = if accounted_for { ruling.decision } else { ruling.overall };
        let plain_deny =
            self.covering(Effect::Deny).find(|(_, statement)| !statement.has_conditions());
        let never_granted = self.snapshot.read_all && self.covering(Effect::Allow).next().is_none();
        match decision {
            Decision::Allowed if lacks_context => Verdict::Unverifiable(format!(
                "The role's policies allow {text} unless a Deny depends on {}.",
                on_context()
            )),
            Decision::Allowed => Verdict::Satisfied(format!("The role's policies allow {text}.")),
            Decision::ExplicitDeny if plain_deny.is_some() => {
                Verdict::Contradicted(self.denied(plain_deny))
            }
            _ if ruling.outside_boundary && !lacks_context => {
                Verdict::Contradicted(self.outside_boundary())
            }
            Decision::ExplicitDeny if !lacks_context && !ruling.denied_by_organization => {
                Verdict::Contradicted(self.denied(self.covering(Effect::Deny).next()))
            }
            _ if never_granted => Verdict::Pending(self.not_granted()),
            _ if lacks_context => Verdict::Unverifiable(format!(
                "IAM's policy simulator denies {text} for want of {}.",
                on_context()
            )),
            _ if ruling.denied_by_organization => Verdict::Unverifiable(format!(
                "IAM's policy simulator says that an organisation's policy denies {text}; it can be wrong about those."
            )),
            _ => Verdict::Pending(self.not_granted()),
        }
    }

    /// The rulings for the same action, this one included.
    fn siblings(&self) -> impl Iterator<Item = &Ruling> {
        let all = self.spec.pairs().zip(&self.snapshot.rulings);
        all.filter(|((permission, _), _)| permission.action == self.action)
            .map(|(_, ruling)| ruling)
    }

    fn on_action(&self, effect: Effect) -> impl Iterator<Item = (&Policy, &Statement)> {
        let all = self
            .snapshot
            .policies
            .iter()
            .flat_map(|policy| policy.document.statements().map(move |s| (policy, s)));
        all.filter(move |(_, statement)| {
            statement.effect == effect && statement.covers_action(self.action)
        })
    }

    /// A policy variable could make an Allow fit, but is no proof that a Deny does.
    fn covering(&self, effect: Effect) -> impl Iterator<Item = (&Policy, &Statement)> {
        self.on_action(effect).filter(move |(_, statement)| {
            statement.covers_resource(self.resource)
                || effect == Effect::Allow
                    && statement.resources().any(|entry| entry.contains("${"))
        })
    }

    fn problem(&self, headline: String, seen: String, advice: String) -> Problem {
        Problem {
            headline,
            expected: format!("the role's policies to allow {}", self.text),
            seen,
            advice,
        }
    }

    fn denied(&self, source: Option<(&Policy, &Statement)>) -> Problem {
        let Self { spec, .. } = self;
        let seen = match source {
            Some((policy, statement)) => format!(
                "statements in {} that deny it:{}",
                quote(&policy.name),
                show(spec, [statement])
            ),
            None => format!("a Deny in {}", list(&self.ruling.policies)),
        };
        let is_named = source.is_some_and(|(policy, _)| {
            spec.policy_arns.contains(&policy.name)
                || spec.inline_policy_names.contains(&policy.name)
                || spec.policy_documents.contains(&policy.document)
        });
        let mut advice = "A Deny beats any Allow. Remove that statement, or narrow it.".to_owned();
        if !is_named {
            advice += &format!(
                " The gate does not name that policy, so {} may be about to remove it, after the gate. To get past that, remove it in a run of its own, or leave this entry out of {} for one run.",
                spec.spelling.pick("the engine", "the engine", "your deployment"),
                spec.spelling.of("permissions")
            );
        }
        self.problem(format!("{} is explicitly denied", quote(self.action)), seen, advice)
    }

    fn outside_boundary(&self) -> Problem {
        self.problem(
            format!("{} is outside the permissions boundary", quote(self.action)),
            format!("the boundary {} does not allow it", list(&self.snapshot.boundary)),
            "A role can do only what its boundary allows too. Widen the boundary, or give the role another.".to_owned(),
        )
    }

    fn not_granted(&self) -> Problem {
        let action = quote(self.action);
        let permissions = self.spec.spelling.of("permissions");
        if self.ruling.overall == Decision::Allowed {
            let advice = format!(
                "Each action in an entry of {permissions} is checked on each of its resources. Give this action an entry with the resources that it takes."
            );
            return self.problem(
                format!("{action} does not apply to that resource"),
                "it is allowed, but not on that type of resource".to_owned(),
                advice,
            );
        }
        if self.covering(Effect::Allow).next().is_some() {
            let seen = format!(
                "statements that grant it, under conditions that are not met:{}",
                show(self.spec, self.covering(Effect::Allow).map(|(_, s)| s))
            );
            return self.problem(
                format!("{action} is granted under other conditions"),
                seen,
                format!("Correct the condition, or the context in {permissions}."),
            );
        }
        let elsewhere: Vec<&str> = self
            .on_action(Effect::Allow)
            .flat_map(|(_, statement)| statement.resources())
            .collect();
        if !elsewhere.is_empty() {
            let seen = format!(
                "it is granted on {}",
                if self.spec.secret_documents {
                    "other resources".to_owned()
                } else {
                    list(elsewhere)
                }
            );
            let advice = format!(
                "Correct the policy's `Resource`, or the resource in {permissions}. With none named there, the action must be allowed on `*`."
            );
            return self.problem(format!("{action} is granted on another resource"), seen, advice);
        }
        let order = order_first(
            self.spec.spelling,
            "policy_documents",
            "`aws_iam_role_policy.NAME.policy`",
            "the `policy` of its `aws.iam.RolePolicy`",
        );
        let order = self.spec.spelling.pick(
            order.as_str(),
            order.as_str(),
            "Check that the step which writes it has run.",
        );
        self.problem(format!("{action} is not granted"), "no policy of the role allows it".to_owned(), format!("Grant it in one of the role's own policies; a bucket or key policy does not count. {order}"))
    }
}
