//! Do the role's own policies allow each named action on each named resource?
//!
//! The policy simulator decides. The documents only say what one of its denials rests on.

use std::collections::BTreeSet;

use super::verdict::{Excerpt, Found, Verdict};
use crate::policy::{Context, Document, Effect, Statement};
use crate::readiness::snapshot::{Policy, REGION_KEY, Snapshot};
use crate::readiness::{Decision, Evidence, Input, Ruling, Spec};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub action: String,
    pub resource: String,
    pub state: State,
}

/// Lists of keys hold the condition keys that the gate was not given.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Allowed,
    AllowedUnlessDenied(Vec<String>),
    DeniedForWantOf(Vec<String>),
    DeniedByOrganization,
    NoProbe,
    /// By a statement of this policy, which the gate names or not.
    Denied {
        policy: String,
        by: Excerpt,
        is_named: bool,
    },
    /// By these policies, as the simulator calls them. The statement was not seen.
    DeniedIn(Vec<String>),
    OutsideBoundary(Option<String>),
    WrongTypeOfResource,
    GrantedUnderOtherConditions(Excerpt),
    GrantedOn(Vec<String>),
    /// Not all of the role's policies could be read, so the reason is unknown.
    NotGrantedUnread,
    NotGranted,
}

impl Finding {
    /// Whether the gate opens in the face of the simulator's denial.
    pub fn is_warned_of(&self) -> bool {
        matches!(self.state, State::DeniedForWantOf(_) | State::DeniedByOrganization)
    }
}

pub fn check(spec: &Spec, snapshot: &Snapshot) -> Vec<Found<Finding>> {
    let mut found = Vec::new();
    for ((permission, resource), ruling) in spec.pairs().zip(&snapshot.rulings) {
        let (action, given) = (&permission.action, permission.context.iter());
        let context = given.fold(Context::default(), |all, (key, values)| all.with(key, values));
        let judged = Pair { spec, snapshot, ruling, action, resource, context }.judge();
        let is_unprobed =
            spec.min_evidence == Evidence::Exercised && spec.probe(permission, resource).is_none();
        let unprobed = is_unprobed.then_some((Verdict::Unverifiable, State::NoProbe));
        found.extend([judged].into_iter().chain(unprobed).map(|(verdict, state)| {
            let finding = Finding { action: action.clone(), resource: resource.to_owned(), state };
            (Input::Permissions, verdict, finding)
        }));
    }
    found
}

struct Pair<'a> {
    spec: &'a Spec,
    snapshot: &'a Snapshot,
    ruling: &'a Ruling,
    action: &'a str,
    resource: &'a str,
    context: Context,
}

impl Pair<'_> {
    fn judge(&self) -> (Verdict, State) {
        let Self { ruling, snapshot, .. } = self;
        let owned = |keys: BTreeSet<&str>| keys.into_iter().map(str::to_owned).collect();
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
                true => (Verdict::Satisfied, State::Allowed),
                false => (Verdict::Unverifiable, State::AllowedUnlessDenied(owned(deny_keys))),
            };
        }
        let is_explicit = decision == Decision::ExplicitDeny;
        let firm_deny =
            self.possible(Effect::Deny).find(|deny| self.open_keys([*deny].into_iter()).is_empty());
        let boundary_keys = self.boundary_keys();
        let has_other_cause =
            ruling.denied_by_organization || ruling.outside_boundary || !deny_keys.is_empty();
        if is_explicit && (firm_deny.is_some() || !has_other_cause) {
            return (Verdict::Contradicted, self.denied(firm_deny));
        }
        if ruling.outside_boundary && boundary_keys.is_empty() {
            return (Verdict::Contradicted, State::OutsideBoundary(snapshot.boundary.clone()));
        }
        // Nothing excuses a denial unless a statement that could grant the action was seen.
        if self.possible(Effect::Allow).next().is_none() {
            return (Verdict::Pending, self.not_granted());
        }
        let keys = &(&self.open_keys(self.possible(Effect::Allow)) | &deny_keys) | &boundary_keys;
        match () {
            () if !keys.is_empty() => (Verdict::Unverifiable, State::DeniedForWantOf(owned(keys))),
            () if ruling.denied_by_organization => {
                (Verdict::Unverifiable, State::DeniedByOrganization)
            }
            () => (Verdict::Pending, self.not_granted()),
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

    fn denied(&self, source: Option<(&Policy, &Statement)>) -> State {
        let Some((policy, statement)) = source else {
            return State::DeniedIn(self.ruling.policies.clone());
        };
        let is_named = self.spec.policy_arns.contains(&policy.name)
            || self.spec.inline_policy_names.contains(&policy.name)
            || self.spec.policy_documents.contains(&policy.document);
        State::Denied { policy: policy.name.clone(), by: Excerpt::of([statement]), is_named }
    }

    fn not_granted(&self) -> State {
        let granting = Excerpt::of(self.covering(Effect::Allow).map(|(_, statement)| statement));
        let elsewhere = self.on_action(Effect::Allow).flat_map(|(_, s)| s.resources());
        let elsewhere: Vec<String> = elsewhere.map(str::to_owned).collect();
        match () {
            () if self.ruling.overall == Decision::Allowed => State::WrongTypeOfResource,
            () if granting.count > 0 => State::GrantedUnderOtherConditions(granting),
            () if !elsewhere.is_empty() => State::GrantedOn(elsewhere),
            () if !self.snapshot.read_all => State::NotGrantedUnread,
            () => State::NotGranted,
        }
    }
}
