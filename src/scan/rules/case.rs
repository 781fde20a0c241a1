//! What a rule's file implements, and the judge that it is given.

use super::phrases::Phrases;
use crate::scan::graph::Graph;
use crate::scan::order::{Node, Subset};
use crate::scan::report::Explanation;
use crate::scan::rule::{Rule, Severity};
use crate::scan::source::Place;
use crate::scan::trace::Slot;
use crate::scan::wiring::{Role, Wiring};

/// One instance of what a rule looks for. A finding holds all the cases of one rule and role.
pub trait Case: Sized {
    const RULE: &'static Rule;

    /// The role is wrong rather than late, so no wait will help.
    const IS_WRONG_ROLE: bool = false;

    /// The graver rule whose finding becomes this one when it is half fixed.
    const REMAINS_OF: Option<&'static Rule> = None;

    /// It leaves out the policies that [`Judge::silenced`] gives. The judge leaves out the rest.
    fn check(judge: &Judge<'_>, role: &Role<'_>) -> Vec<Self>;

    fn subject(&self) -> Subject;

    fn explain(&self, phrases: &Phrases<'_>) -> Explanation;

    /// The consumer that is at risk.
    fn consumer(&self) -> Option<Node> {
        None
    }

    /// The role's policies that it is about.
    fn policies(&self) -> Option<&Subset> {
        None
    }

    /// The managed policies that it is about, behind those.
    fn managed_policies(&self) -> Vec<Node> {
        Vec::new()
    }

    /// The other blocks that make it a finding, each with its part, such as "the gate".
    fn causes(&self) -> Vec<(Node, &'static str)> {
        Vec::new()
    }

    /// What a finding says at each of those policies.
    const POLICY_LABEL: &'static str = "not waited for";

    fn severity(&self) -> Severity {
        Self::RULE.severity
    }
}

/// What to edit.
#[derive(Clone, Copy)]
pub enum Subject {
    Block(Node),
    Input(Slot),
}

impl Subject {
    pub fn node(self) -> Node {
        match self {
            Self::Block(node) | Self::Input(Slot { node, .. }) => node,
        }
    }

    pub fn place(self, graph: &Graph) -> Option<&Place> {
        let of_input = match self {
            Self::Block(_) => None,
            Self::Input(slot) => graph[slot.node].inputs[slot.input].place.as_ref(),
        };
        of_input.or(graph[self.node()].place.as_ref())
    }
}

/// A graph's wiring, and what the user has silenced in it.
#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub wiring: &'a Wiring<'a>,
    pub ignores: &'a [Ignore],
    /// A rule that nothing silences, to see what that would find.
    pub lifted: Option<&'static Rule>,
}

impl<'a> Judge<'a> {
    pub fn new(wiring: &'a Wiring<'a>, ignores: &'a [Ignore]) -> Self {
        Self { wiring, ignores, lifted: None }
    }

    /// What a rule finds about a role, less what the user has silenced.
    pub fn cases<C: Case>(&self, role: &Role<'_>) -> Vec<C> {
        if self.is_ignored(C::RULE, role.node) {
            return Vec::new();
        }
        let mut cases = C::check(self, role);
        cases.retain(|case| {
            let causes = case.causes().into_iter().map(|(cause, _)| cause);
            let mut blocks = causes.chain([case.subject().node()]).chain(case.consumer());
            !blocks.any(|block| self.is_ignored(C::RULE, block))
        });
        cases
    }

    /// The role's policies for which the user has silenced a rule.
    pub fn silenced(&self, rule: &Rule, role: &Role<'_>) -> Subset {
        role.policies.such(|policy| self.is_ignored(rule, policy))
    }

    pub fn is_ignored(&self, rule: &Rule, node: Node) -> bool {
        let graph = self.wiring.graph;
        let mut flags = self.ignores.iter().filter(|ignore| ignore.rule.name == rule.name);
        self.lifted.is_none_or(|lifted| lifted.name != rule.name)
            && (graph[node].ignored.iter().any(|comment| *comment.rule == *rule.name)
                || flags.any(|ignore| ignore.covers(|| graph.address(node))))
    }
}

/// `--ignore RULE` or `--ignore RULE:ADDRESS`.
#[derive(Clone, Debug)]
pub struct Ignore {
    pub rule: &'static Rule,
    pub address: Option<String>,
}

impl Ignore {
    /// A module's address covers all that is in it.
    pub(super) fn covers(&self, address: impl FnOnce() -> String) -> bool {
        self.address.as_ref().is_none_or(|ignored| {
            let address = address();
            let rest = address.strip_prefix(ignored);
            rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        })
    }
}
