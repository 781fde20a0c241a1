//! Judges an edit by scanning the edited code, before anything is written.

use std::collections::BTreeSet;

use super::refusal::Refusal;
use super::site::MENDABLE;
use crate::scan::catalog::GATE;
use crate::scan::graph::Mode;
use crate::scan::rule::{Ignore, Rule};
use crate::scan::rules::cases;
use crate::scan::terraform::Root;
use crate::scan::terraform::churn::awaited;
use crate::scan::wiring::Wiring;

/// What is wrong in a root module, by address, so that two versions of it can be compared.
pub struct Faults {
    /// The rule, the role and the block.
    cases: BTreeSet<(Rule, String, String)>,
    /// Each gate, with a data source that a plan puts off while the gate has a change.
    deferrals: BTreeSet<(String, String)>,
}

impl Faults {
    pub fn of(root: &Root, ignores: &[Ignore]) -> Self {
        let (graph, wiring) = (&root.graph, Wiring::new(&root.graph));
        let mut found = BTreeSet::new();
        for role in wiring.roles.values() {
            for rule in Rule::ALL.into_iter().filter(|rule| *rule != Rule::Sleep) {
                let blocks =
                    cases(&wiring, role, rule, ignores).into_iter().map(|case| case.subject);
                found.extend(blocks.map(|it| (rule, graph.address(role.node), graph.address(it))));
            }
        }
        Self { cases: found, deferrals: deferrals(root) }
    }

    /// Fails unless the edit mended `roles`, and broke nothing.
    pub fn check(&self, before: &Self, roles: &[String]) -> Result<(), Refusal> {
        let new: Vec<Rule> = self.cases.difference(&before.cases).map(|(rule, ..)| *rule).collect();
        let remains = self
            .cases
            .iter()
            .any(|(rule, role, _)| MENDABLE.contains(rule) && roles.contains(role));
        let reasons = [
            (new.contains(&Rule::PolicyLoss), Refusal::PolicyLoss),
            (new.contains(&Rule::OtherSettings), Refusal::UnclearProvider),
            (!self.deferrals.is_subset(&before.deferrals), Refusal::DeferredData),
            (remains || !new.is_empty(), Refusal::Unproven),
        ];
        reasons.into_iter().find(|(applies, _)| *applies).map_or(Ok(()), |(_, reason)| Err(reason))
    }
}

/// A `depends_on` that names a module, unlike one that names a resource, reaches all that is behind it.
fn deferrals(root: &Root) -> BTreeSet<(String, String)> {
    let graph = &root.graph;
    let existing = || graph.resources.iter().filter(|(_, resource)| resource.exists());
    let gates: Vec<_> =
        existing().filter(|(_, it)| it.kind == GATE).map(|(node, _)| *node).collect();
    let mut pairs = BTreeSet::new();
    for (data, _) in existing().filter(|(_, it)| matches!(it.mode, Mode::Lookup | Mode::Unread)) {
        for target in
            awaited(&root.tree, *data).into_iter().filter(|it| !graph.resources.contains_key(it))
        {
            let earlier = gates.iter().filter(|gate| graph.order.precedes(**gate, target));
            pairs.extend(earlier.map(|gate| (graph.address(*gate), graph.address(*data))));
        }
    }
    pairs
}
