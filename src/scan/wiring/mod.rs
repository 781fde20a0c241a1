//! Each role of a graph with its policies, gates and consumers: what the rules judge.

mod coverage;
mod exclusive;
mod grants;
mod links;
mod listing;
mod needs;
mod role;

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

pub use coverage::Coverage;
use grants::Elsewhere;
use itertools::Itertools;
pub use links::Link;
pub use listing::Listing;
pub use needs::Demand;
pub use role::{Pause, Role, Use};

use super::catalog::Class;
use super::graph::{Graph, Mode};
use super::order::{Node, Subset};
use super::trace::Traces;
use super::value::Value;

pub struct Wiring<'a> {
    pub graph: &'a Graph,
    pub traces: Traces<'a>,
    pub roles: BTreeMap<Node, Role<'a>>,
    /// For each node that sets or inherits `create_before_destroy`, a resource that sets it.
    pub creates_first: HashMap<Node, Node>,
    /// The cycles that there would be if every consumer and gate waited for its role's policies.
    cycles: HashMap<Node, usize>,
    elsewhere: OnceCell<Elsewhere>,
    /// The resources that may exist, by type.
    by_kind: OnceCell<HashMap<String, Vec<Node>>>,
}

impl<'a> Wiring<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let traces = Traces::new(graph);
        let paused =
            graph.order.onward_from(|it| graph.resources.get(&it).and_then(Pause::of).is_some());
        let role = |(node, links)| (node, Role::new(graph, node, links, |it| paused.contains(&it)));
        let roles = holders(graph, &traces).into_iter().map(role).collect();
        let (creates_first, cycles) = (graph.creates_first(|_| false), cycles(graph, &roles));
        let (elsewhere, by_kind) = Default::default();
        Self { graph, traces, roles, creates_first, cycles, elsewhere, by_kind }
    }

    fn of_kind(&self, kind: &str) -> &[Node] {
        let existing =
            self.graph.resources.iter().filter(|(_, it)| it.exists() && it.mode == Mode::Managed);
        let by_kind = self
            .by_kind
            .get_or_init(|| existing.map(|(node, it)| (it.kind.clone(), *node)).into_group_map());
        by_kind.get(kind).map_or(&[], Vec::as_slice)
    }

    /// The policies that a consumer or a gate can be asked to wait for: those that can come first,
    /// even if all that is asked elsewhere is done too.
    pub fn due(&self, role: &Role<'_>, link: &Link) -> Subset {
        let able = role.policies.able_to_precede(link).without(&role.idle);
        match self.cycles.get(&link.slot.node) {
            Some(cycle) => {
                able.without(&role.policies.such(|it| self.cycles.get(&it) == Some(cycle)))
            }
            None => able,
        }
    }

    /// The keys of a policy's instances, if they are known and all belong to the role of `link`.
    pub fn instances(&self, role: &Role<'_>, policy: Node, link: &Link) -> &'a [Arc<str>] {
        let is_its_own = |own: &Link| {
            let value = &self.graph[policy].inputs[own.slot.input].value;
            own.keys == link.keys && !matches!(value, Value::Either(_))
        };
        match role.policies.of(policy) {
            [own] if is_its_own(own) => &self.graph[policy].keys,
            _ => &[],
        }
    }
}

/// For each role that may exist, the inputs that hold it.
fn holders(graph: &Graph, traces: &Traces<'_>) -> BTreeMap<Node, Vec<Link>> {
    let mut holders = BTreeMap::<Node, Vec<Link>>::new();
    for (&node, resource) in graph.resources.iter().filter(|(_, it)| it.mode != Mode::Lookup) {
        if matches!(Class::of(resource), Class::Role) {
            holders.entry(node).or_default();
        }
        for (slot, trace) in traces.of(node) {
            holders.entry(trace.role).or_default().push(Link { slot, keys: trace.keys.clone() });
        }
    }
    holders.retain(|node, _| graph[*node].exists());
    holders
}

/// Only a policy that follows some consumer or gate can be in such a cycle.
fn cycles(graph: &Graph, roles: &BTreeMap<Node, Role<'_>>) -> HashMap<Node, usize> {
    let waiting = |role: &Role<'_>| -> Vec<Node> {
        let consumers = role.uses().filter(|used| used.needs_policies()).map(Use::consumer);
        consumers.chain(role.gates.existing().map(|gate| gate.slot.node)).collect()
    };
    let all: HashSet<Node> = roles.values().flat_map(waiting).collect();
    let later = graph.order.onward_from(|node| all.contains(&node));
    let asked = |role: &Role<'_>| {
        let late =
            role.policies.such(|it| later.contains(&it) && graph[it].exists()).unless_empty()?;
        let (mut first, mut then) = (Subset::default(), Vec::new());
        for node in waiting(role) {
            if let Some(able) =
                late.clone().without(&role.policies.maybe_after(node)).unless_empty()
            {
                first = first.or(&able);
                then.push(node);
            }
        }
        let first: Vec<Node> = role.policies.nodes(&first).collect();
        (!then.is_empty()).then_some((first, then))
    };
    graph.order.cycles_with(&Vec::from_iter(roles.values().filter_map(asked)))
}
