//! One role with all that holds it.

use std::collections::HashMap;

use itertools::Itertools;

use super::exclusive;
use super::links::{Link, Links};
use crate::scan::catalog::{Class, Need, is_among, slow_type};
use crate::scan::graph::{Graph, Mode, Resource};
use crate::scan::order::{Edge, Group, Node, Subset};

pub struct Role<'a> {
    graph: &'a Graph,
    pub node: Node,
    pub policies: Links<'a>,
    /// Those of them that grant nothing of their own.
    pub idle: Subset,
    pub gates: Links<'a>,
    pub profiles: Links<'a>,
    /// With those that are certainly empty, and those that come before the role.
    pub all_uses: Vec<Use>,
    /// Every input that holds it, also where it is only stored.
    pub holders: Vec<Link>,
    /// The consumers of [`Self::uses`].
    pub consumers: Links<'a>,
    /// What may take time between the role and a consumer. The role itself may be one.
    pauses: Group,
    kinds_of_pause: HashMap<Pause, Subset>,
    /// The gates that every consumer is meant to wait for.
    written_gates: Subset,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Pause {
    Sleep,
    /// A module that was not read, and so may hold a sleep or a gate.
    Unread,
    /// A resource that takes minutes to create.
    Slow,
}

/// A consumer being given a role.
pub struct Use {
    pub link: Link,
    pub need: Need,
    pub is_retried: bool,
    pub is_foreign: bool,
    /// A resource that spells out the role's ARN can come before the role, and so cannot be using it.
    is_possible: bool,
}

impl<'a> Role<'a> {
    /// `holders` are in the order of their nodes. `is_after_a_pause` bounds the search for pauses.
    pub fn new(
        graph: &'a Graph,
        node: Node,
        holders: Vec<Link>,
        is_after_a_pause: impl Fn(Node) -> bool,
    ) -> Self {
        let (mut policies, mut gates, mut profiles, mut all_uses) = Default::default();
        for link in holders.iter().cloned() {
            match Class::of(&graph[link.slot.node]) {
                Class::Policy(_) => Vec::push(&mut policies, link),
                Class::Gate => Vec::push(&mut gates, link),
                Class::InstanceProfile => Vec::push(&mut profiles, link),
                _ => Vec::extend(&mut all_uses, Use::new(graph, node, link)),
            }
        }
        let uses = all_uses.iter().filter(|used: &&Use| used.is_possible);
        let consumers = uses.map(|used| used.link.clone()).collect();
        let [policies, gates, profiles, consumers] =
            [policies, gates, profiles, consumers].map(|links| Links::new(graph, links));
        let mut pauses = graph.order.search_back(consumers.all(), node, is_after_a_pause);
        pauses.retain(|pause| {
            graph.resources.get(pause).is_some_and(|it| Pause::of(it).is_some() && it.exists())
                && (*pause == node || graph.order.may_precede(node, *pause))
        });
        let pauses = Group::new(pauses);
        let kinds = pauses.members().iter().filter_map(|it| Pause::of(&graph[*it])).unique();
        let of_kind = |kind| (kind, pauses.such(|it| Pause::of(&graph[it]) == Some(kind)));
        let kinds_of_pause = kinds.map(of_kind).collect();
        let written_gates = gates.such(|gate| !graph[gate].is_automatic);
        Self {
            graph,
            node,
            idle: exclusive::idle(graph, &policies),
            policies,
            gates,
            profiles,
            all_uses,
            holders,
            consumers,
            pauses,
            kinds_of_pause,
            written_gates,
        }
    }

    pub fn uses(&self) -> impl Iterator<Item = &Use> {
        self.all_uses.iter().filter(|used| used.is_possible)
    }

    pub fn uses_by(&self, consumer: Node) -> impl Iterator<Item = &Use> {
        let start = self.all_uses.partition_point(|used| used.consumer() < consumer);
        let own = self.all_uses[start..].iter().take_while(move |used| used.consumer() == consumer);
        own.filter(|used| used.is_possible)
    }

    /// Whether the role has a gate that the consumer waits for, or could.
    pub fn is_gated(&self, used: &Use) -> bool {
        !self.gates_before(used).is_empty() || !self.gates_for(used).is_empty()
    }

    /// The gates that the consumer could wait for, and is meant to.
    pub fn gates_for(&self, used: &Use) -> Subset {
        self.gates.able_to_precede(&used.link).and(&self.written_gates)
    }

    /// The gates that the consumer waits for, or may.
    pub fn gates_before(&self, used: &Use) -> Subset {
        self.gates.sharing(&used.link).and(&self.gates.maybe_before(used.consumer()))
    }

    /// The pauses of one kind between the role and the consumer.
    pub fn pauses(&self, used: &Use, kind: Pause) -> Vec<Node> {
        let Some(of_kind) = self.kinds_of_pause.get(&kind) else { return Vec::new() };
        let before = self.pauses.before(&self.graph.order, used.consumer(), Edge::Possible);
        self.pauses.nodes(&before.and(of_kind)).collect()
    }
}

impl Pause {
    pub fn of(resource: &Resource) -> Option<Self> {
        match resource.mode {
            _ if resource.sleeps => Some(Self::Sleep),
            Mode::Unread => Some(Self::Unread),
            Mode::Managed => slow_type(&resource.kind).map(|_| Self::Slow),
            _ => None,
        }
    }
}

impl Use {
    fn new(graph: &Graph, role: Node, link: Link) -> Option<Self> {
        let resource = &graph[link.slot.node];
        let class = Class::of(resource);
        let (need, is_retried) = match class {
            Class::Consumer(row) if row.need != Need::Stores => (
                row.need_of(resource),
                is_among(&resource.inputs[link.slot.input].name, &row.retried),
            ),
            Class::Provider => (Need::Work, false),
            Class::Foreign => (Need::Role, false),
            _ => return None,
        };
        let is_possible =
            resource.exists_with(&graph[role]) && !graph.order.may_precede(link.slot.node, role);
        let is_foreign = matches!(class, Class::Foreign);
        Some(Self { link, need, is_retried, is_foreign, is_possible })
    }

    /// Whether it must come after the role's policies.
    pub fn needs_policies(&self) -> bool {
        matches!(self.need, Need::Permissions | Need::Work)
    }

    pub fn consumer(&self) -> Node {
        self.link.slot.node
    }
}
