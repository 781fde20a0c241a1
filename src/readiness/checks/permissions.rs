//! Do the role's own policies allow each named action on each named resource?
//!
//! The policy simulator decides. The documents only say what one of its denials rests on.

use std::collections::BTreeSet;

use super::{Judgement, Problem, Verdict, order_first, show};
use crate::policy::{Context, Document, Effect, Statement, list, quote};
use crate::readiness::round::{Policy, REGION_KEY, Snapshot};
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
            context: permission
                .context
                .iter()
                .fold(Context::default(), |context, (key, values)| context.with(key, values)),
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
    context: Context,
    text: String,
}

impl Pair<'_> {
    fn verdict(&self) -> Verdict {
        let Self { ruling, snapshot, text, .. } = self;
        let unsupplied = |keys: BTreeSet<&str>| {
            format!(
                "{}, which {} does not supply",
                list(keys),
                self.spec.spelling.of("permissions")
            )
        };
        // The action's own decision is the strictest over its resources. If it is a denial
        // that no resource accounts for, none of them can be called allowed.
        let accounted_for = self.siblings().any(|other| other.decision != Decision::Allowed);
        let decision = if accounted_for { ruling.decision } else { ruling.overall };
        let mut deny_keys = self.open_keys(self.possible(Effect::Deny));
        if decision == Decision::Allowed {
            if !snapshot.read_all {
                deny_keys.extend(ruling.missing_context.iter().map(String::as_str));
            }
            return match deny_keys.is_empty() {
                true => Verdict::Satisfied(format!("The role's policies allow {text}.")),
                false => Verdict::Unverifiable(format!(
                    "The role's policies allow {text} unless a Deny depends on {}.",
                    unsupplied(deny_keys)
                )),
            };
        }
        let is_explicit = decision == Decision::ExplicitDeny;
        let firm_deny =
            self.possible(Effect::Deny).find(|deny| self.open_keys([*deny].into_iter()).is_empty());
        let boundary_keys = self.boundary_keys();
        let has_other_cause =
            ruling.denied_by_organization || ruling.outside_boundary || !deny_keys.is_empty();
        if is_explicit && (firm_deny.is_some() || !has_other_cause) {
            return Verdict::Contradicted(self.denied(firm_deny));
        }
        if ruling.outside_boundary && boundary_keys.is_empty() {
            return Verdict::Contradicted(self.outside_boundary());
        }
        // Nothing excuses a denial unless a statement that could grant the action was seen.
        if self.possible(Effect::Allow).next().is_none() {
            return Verdict::Pending(self.not_granted());
        }
        let keys = &(&self.open_keys(self.possible(Effect::Allow)) | &deny_keys) | &boundary_keys;
        match () {
            () if !keys.is_empty() => Verdict::Unverifiable(format!(
                "IAM's policy simulator denies {text} for want of {}.",
                unsupplied(keys)
            )),
            () if ruling.denied_by_organization => Verdict::Unverifiable(format!(
                "IAM's policy simulator says that an organisation's policy denies {text}; it can be wrong about those."
            )),
            () => Verdict::Pending(self.not_granted()),
        }
    }

    /// The keys on which these statements depend and that the simulator lacked. Its own list
    /// will not do, as it also holds the keys of statements about other actions.
    fn open_keys<'s>(
        &self,
        statements: impl Iterator<Item = (&'s Policy, &'s Statement)>,
    ) -> BTreeSet<&'s str> {
        let is_missing = |key: &&str| {
            self.ruling.missing_context.iter().any(|missing| missing.eq_ignore_ascii_case(key))
        };
        let keys = statements.flat_map(|(_, statement)| {
            statement
                .condition_keys()
                .filter(is_missing)
                .chain(statement.variables().filter(|key| !self.is_supplied(key)))
        });
        keys.collect()
    }

    /// The same for a boundary that denied it. The simulator lists no key of a boundary.
    fn boundary_keys(&self) -> BTreeSet<&str> {
        let boundary =
            self.snapshot.boundary_document.iter().filter(|_| self.ruling.outside_boundary);
        let statements = boundary.flat_map(Document::statements).filter(|statement| {
            statement.covers_action(self.action)
                && statement.may_cover_resource(self.resource)
                && statement.may_hold(&self.context)
        });
        statements
            .flat_map(|statement| statement.condition_keys().chain(statement.variables()))
            .filter(|key| !self.is_supplied(key))
            .collect()
    }

    fn is_supplied(&self, key: &str) -> bool {
        self.context.knows(key) || key.eq_ignore_ascii_case(REGION_KEY)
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

    fn covering(&self, effect: Effect) -> impl Iterator<Item = (&Policy, &Statement)> {
        self.on_action(effect).filter(|(_, statement)| statement.may_cover_resource(self.resource))
    }

    /// The covering statements whose conditions the supplied context does not rule out.
    fn possible(&self, effect: Effect) -> impl Iterator<Item = (&Policy, &Statement)> {
        self.covering(effect).filter(|(_, statement)| statement.may_hold(&self.context))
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
        if !self.snapshot.read_all {
            let advice = format!(
                "Grant it, or supply in {permissions} the context that its conditions test. To be told which, allow the caller `iam:GetRolePolicy`, `iam:GetPolicy` and `iam:GetPolicyVersion`."
            );
            return self.problem(
                format!("{action} is not granted"),
                "the simulator denies it, and not all of the role's policies could be read"
                    .to_owned(),
                advice,
            );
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
