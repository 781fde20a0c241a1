//! One role in one call of its module: what the fixer plans from.

use super::refusal::Refusal;
use super::shape::Shape;
use crate::scan::order::Node;
use crate::scan::rule::{Ignore, Rule};
use crate::scan::rules::{Case, cases};
use crate::scan::terraform::Root;
use crate::scan::wiring::{Role, Use, Wiring};

pub const MENDABLE: [Rule; 5] = [
    Rule::GateBypassed,
    Rule::GateMissesPolicy,
    Rule::Unordered,
    Rule::NoWait,
    Rule::MisplacedSleep,
];

pub struct Site<'a> {
    pub root: &'a Root,
    pub wiring: &'a Wiring<'a>,
    pub role: &'a Role,
    pub cases: Vec<(Rule, Case)>,
    ignores: &'a [Ignore],
}

impl<'a> Site<'a> {
    pub fn new(
        root: &'a Root,
        wiring: &'a Wiring<'a>,
        role: &'a Role,
        ignores: &'a [Ignore],
    ) -> Self {
        let of =
            |rule| cases(wiring, role, rule, ignores).into_iter().map(move |case| (rule, case));
        Self { root, wiring, role, cases: MENDABLE.into_iter().flat_map(of).collect(), ignores }
    }

    pub fn scope(&self, node: Node) -> usize {
        self.root.tree.locate(node).0
    }

    pub fn shape(&self, node: Node) -> Shape<'a> {
        let (scope, index) = self.root.tree.locate(node);
        let module = &*self.root.tree.instances[scope].module;
        Shape { module, block: &module.declarations[index] }
    }

    /// A block that is to be edited, or to have its text copied.
    pub fn editable(&self, node: Node) -> Result<Shape<'a>, Refusal> {
        let shape = self.shape(node);
        if self.root.tree.instances[self.scope(node)].is_installed {
            return Err(Refusal::Installed);
        }
        if shape.block.is_overridden { Err(Refusal::UneditableFile) } else { Ok(shape) }
    }

    /// Whether the user has said that this consumer need not wait for a gate.
    pub fn may_bypass(&self, consumer: Node) -> bool {
        let (graph, rule) = (&self.root.graph, Rule::GateBypassed);
        let mut flags = self.ignores.iter().filter(|ignore| ignore.rule == rule);
        let is_ignored = graph[consumer].ignored.contains(rule)
            || flags.any(|ignore| ignore.covers(|| graph.address(consumer)));
        is_ignored && !self.needing_a_gate().contains(&consumer)
    }

    pub fn may_precede(&self, first: Node, then: Node) -> bool {
        self.root.graph.order.may_precede(first, then)
    }

    /// The uses that a case is about.
    pub fn uses_in(&self, case: &Case) -> impl Iterator<Item = &'a Use> + use<'a> {
        let consumer = case.consumer;
        self.role.uses.iter().filter(move |used| Some(used.consumer()) == consumer)
    }

    /// The consumers with a finding that no gate of the role can serve.
    pub fn needing_a_gate(&self) -> Vec<Node> {
        let uses = self.cases.iter().flat_map(|(_, case)| self.uses_in(case));
        uses.filter(|used| !self.wiring.is_gated(self.role, used)).map(Use::consumer).collect()
    }
}
