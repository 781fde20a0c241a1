//! The four things that `--fix` does for a role, in the order in which it tries them.

use strum::VariantArray;

use super::anchor::{Anchor, Outputs};
use super::consumer::follow;
use super::draft::Draft;
use super::edit::Edit;
use super::faults::{Key, Kind};
use super::refusal::{Cause, Refusal};
use super::site::{RoleBlock, Site, Sites};
use super::{gate, listing};
use crate::scan::order::Node;
use crate::scan::rule::Rule;
use crate::scan::rules::{
    Case, GateBypassed, GateMissesEdit, GateMissesPolicy, MisplacedSleep, NoWait, Unordered,
};
use crate::scan::source::Place;

#[derive(Clone, Copy, PartialEq, Eq, Hash, VariantArray)]
pub enum Step {
    /// Adds to a gate the policies that it misses.
    List,
    /// Orders a consumer after the gate that it bypasses.
    Follow,
    /// Writes a gate, and orders the role's consumers after it.
    Gate,
    /// Orders a consumer after the policies that no gate holds it back for.
    Order,
}

/// One step's edits for one role's block, in every call of its module.
pub struct Plan {
    pub block: RoleBlock,
    pub edits: Vec<Edit>,
    /// The faults that must be gone afterwards.
    pub targets: Vec<Key>,
    /// The first one's subject.
    pub place: Place,
}

/// What a step has come to so far. One case that is refused does not stop the others.
struct Progress<'d, 'e> {
    draft: Draft<'d, 'e>,
    targets: Vec<(Key, Place)>,
    refusal: Option<Refusal>,
}

impl Step {
    /// The last step that can fix a rule's findings.
    pub fn for_rule(rule: &Rule) -> Option<Self> {
        let steps = [
            (GateMissesPolicy::RULE, Self::List),
            (GateMissesEdit::RULE, Self::List),
            (GateBypassed::RULE, Self::Follow),
            (NoWait::RULE, Self::Gate),
            (MisplacedSleep::RULE, Self::Gate),
            (Unordered::RULE, Self::Order),
        ];
        steps.into_iter().find(|(own, _)| *own == rule).map(|(_, step)| step)
    }

    pub fn fixes(self, kind: Kind) -> bool {
        match kind {
            Kind::Finding(rule) => self != Self::Gate && Self::for_rule(rule) == Some(self),
            other => self == Self::Gate && other == Kind::Ungated,
        }
    }

    /// Whether a finding of this rule is only the lesser one that the step leaves in place of a graver.
    pub fn may_reveal(self, rule: &Rule) -> bool {
        rule == GateMissesEdit::RULE
            || self == Self::Order && Self::for_rule(rule) == Some(Self::Gate)
    }

    /// Gives the edits that can be made, and the first reason for those that cannot.
    pub fn plan(
        self,
        block: &RoleBlock,
        sites: &Sites<'_>,
        draft: Draft<'_, '_>,
    ) -> (Option<Plan>, Option<Refusal>) {
        let mut progress = Progress { draft, targets: Vec::new(), refusal: None };
        match self {
            Self::List => sites.all.iter().for_each(|site| progress.list(site, sites)),
            Self::Follow => sites.all.iter().for_each(|site| progress.follow(site)),
            Self::Gate => progress.gate(sites),
            Self::Order => sites.all.iter().for_each(|site| progress.order(site)),
        }
        let Progress { draft, targets, refusal } = progress;
        let plan = targets.first().map(|(_, place)| place.clone()).map(|place| Plan {
            block: block.clone(),
            edits: draft.edits,
            targets: targets.into_iter().map(|(key, _)| key).collect(),
            place,
        });
        (plan, refusal)
    }
}

impl Progress<'_, '_> {
    fn list<'a>(&mut self, site: &Site<'a>, sites: &Sites<'a>) {
        for case in site.cases::<GateMissesPolicy>() {
            let policies = site.role.policies.nodes(&case.policies);
            let result = listing::complete(&mut self.draft, site, sites, case.gate, policies);
            self.settle(result, [(site, Kind::Finding(GateMissesPolicy::RULE), case.gate)]);
        }
        for case in site.cases::<GateMissesEdit>() {
            // A miss that is of no policy is of the role's own block.
            let holders = case.misses.iter().map(|miss| miss.policy().unwrap_or(site.role.node));
            let result = listing::complete(&mut self.draft, site, sites, case.gate, holders);
            self.settle(result, [(site, Kind::Finding(GateMissesEdit::RULE), case.gate)]);
        }
    }

    fn follow(&mut self, site: &Site<'_>) {
        for case in site.cases::<GateBypassed>() {
            let is_mocked = self.draft.estate.suites.may_mock_gates(site.call(case.gate));
            let outputs =
                if is_mocked { Outputs::default() } else { gate::outputs(site, case.gate) };
            let result = site.editable(case.gate).and_then(|_| {
                let anchor = Anchor { outputs: Some(outputs), ..Anchor::at(site, case.gate) };
                follow(&mut self.draft, site, case.consumer, &anchor)
            });
            self.settle(result, [(site, Kind::Finding(GateBypassed::RULE), case.consumer.node)]);
        }
    }

    fn gate(&mut self, sites: &Sites<'_>) {
        let mut targets = Vec::new();
        for site in &sites.all {
            for consumer in site.ungated.iter().map(|used| used.consumer()) {
                match site.is_installed_with(site.role.node, consumer) {
                    true => _ = self.refusal.get_or_insert(site.refuse(Cause::Installed, consumer)),
                    false => targets.push((site, Kind::Ungated, consumer)),
                }
            }
        }
        if let Some((first, ..)) = targets.first() {
            self.refusal = None;
            let result = gate::add(&mut self.draft, first, sites);
            self.settle(result, targets);
        }
    }

    fn order(&mut self, site: &Site<'_>) {
        for case in site.cases::<Unordered>() {
            let result = site.role.policies.nodes(&case.policies).try_for_each(|policy| {
                follow(&mut self.draft, site, case.consumer, &Anchor::at(site, policy))
            });
            self.settle(result, [(site, Kind::Finding(Unordered::RULE), case.consumer.node)]);
        }
    }

    /// Keeps the edits made since the last call, or drops them.
    fn settle<'s, 'a: 's>(
        &mut self,
        result: Result<(), Refusal>,
        targets: impl IntoIterator<Item = (&'s Site<'a>, Kind, Node)>,
    ) {
        let target = |(site, kind, node): (&Site<'_>, Kind, Node)| {
            (Key::new(&site.root.graph, kind, site.role.node, node), site.place(node))
        };
        match self.draft.settle(result) {
            Ok(()) => self.targets.extend(targets.into_iter().map(target)),
            Err(refusal) => _ = self.refusal.get_or_insert(refusal),
        }
    }
}
