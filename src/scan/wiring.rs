//! Each role of a graph with its policies, gates and consumers: what the rules judge.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::catalog::{Class, Need, is_among, is_for_a_role};
use super::graph::{Graph, Input, Keys, Mode, Resource};
use super::order::Node;
use super::report::Unread;
use super::trace::{Slot, Traces};
use crate::policy::quote;

pub struct Wiring<'a> {
    pub graph: &'a Graph,
    pub traces: Traces<'a>,
    pub roles: BTreeMap<Node, Role>,
    /// The nodes that may pause, or come after one that may.
    after_a_pause: HashSet<Node>,
    /// For each node that is or inherits `create_before_destroy`, a resource that sets it.
    pub creates_first: HashMap<Node, Node>,
}

/// Blocks that are certainly empty are here too, as another caller's inputs may fill them.
#[derive(Default)]
pub struct Role {
    pub node: Node,
    pub policies: Vec<Link>,
    pub gates: Vec<Link>,
    pub profiles: Vec<Link>,
    pub uses: Vec<Use>,
}

/// An input that holds these instances of a role.
pub struct Link {
    pub slot: Slot,
    pub keys: Keys,
}

/// A consumer being given a role.
pub struct Use {
    pub link: Link,
    pub need: Need,
    pub is_retried: bool,
    pub is_foreign: bool,
}

impl Use {
    pub fn consumer(&self) -> Node {
        self.link.slot.node
    }
}

impl<'a> Wiring<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let traces = Traces::new(graph);
        let roles = roles(graph, &traces);
        let is =
            |node, wanted: fn(&Resource) -> bool| graph.resources.get(&node).is_some_and(wanted);
        let (mut after_a_pause, mut creates_first) = (HashSet::new(), HashMap::new());
        for &node in graph.order.sequence() {
            let mut before = graph.order.before(node);
            if is(node, may_pause) || before.any(|earlier| after_a_pause.contains(&earlier)) {
                after_a_pause.insert(node);
            }
        }
        for &node in graph.order.sequence().iter().rev() {
            let own = is(node, |it| it.creates_first).then_some(node);
            let inherited = graph.order.after(node).find_map(|later| creates_first.get(&later));
            if let Some(origin) = own.or(inherited.copied()) {
                creates_first.insert(node, origin);
            }
        }
        Self { graph, traces, roles, after_a_pause, creates_first }
    }

    /// The blocks among `links` that may exist together with that of `with`, and may belong to the same
    /// instance of the role.
    pub fn sharing(&self, links: &[Link], with: &Link) -> Vec<Node> {
        let links = links.iter().filter(|link| link.keys.overlap(&with.keys));
        let mut nodes: Vec<Node> = links.map(|link| link.slot.node).collect();
        nodes.retain(|node| self.graph[*node].exists_with(&self.graph[with.slot.node]));
        nodes.dedup();
        nodes
    }

    /// A resource that spells out the role's ARN can come before the role, and so cannot be using it.
    pub fn uses<'r>(&self, role: &'r Role) -> impl Iterator<Item = &'r Use> {
        role.uses.iter().filter(|used| {
            self.graph[used.consumer()].exists_with(&self.graph[role.node])
                && !self.graph.order.may_precede(used.consumer(), role.node)
        })
    }

    /// Those of `links` that can come before the consumer, as they do not depend on it.
    pub fn able_to_precede(&self, links: &[Link], used: &Use) -> Vec<Node> {
        let mut nodes = self.sharing(links, &used.link);
        nodes.retain(|node| !self.graph.order.may_precede(used.consumer(), *node));
        nodes
    }

    /// Whether the role has a gate that the consumer waits for, or could.
    pub fn is_gated(&self, role: &Role, used: &Use) -> bool {
        let order = &self.graph.order;
        let mut gates = self.sharing(&role.gates, &used.link).into_iter();
        gates.any(|gate| {
            order.may_precede(gate, used.consumer()) || !order.may_precede(used.consumer(), gate)
        })
    }

    /// The sleeps between the role and the consumer. The role itself may be one.
    pub fn sleeps(&self, role: &Role, used: &Use) -> Vec<Node> {
        self.between(role, used, |it| it.sleeps)
    }

    /// Whether a sleep stands between the role and the consumer, or a module that was not read and
    /// so may hold a sleep or a gate.
    pub fn may_pause(&self, role: &Role, used: &Use) -> bool {
        !self.between(role, used, may_pause).is_empty()
    }

    fn between(&self, role: &Role, used: &Use, is_wanted: fn(&Resource) -> bool) -> Vec<Node> {
        let (order, consumer) = (&self.graph.order, used.consumer());
        if !self.after_a_pause.contains(&consumer) {
            return Vec::new();
        }
        let mut nodes =
            order.search_back(consumer, role.node, |at| self.after_a_pause.contains(&at));
        nodes.retain(|node| {
            self.graph.resources.get(node).is_some_and(|it| is_wanted(it) && it.exists())
                && (*node == role.node || order.may_precede(role.node, *node))
        });
        nodes
    }

    /// The inputs that should hold a role, and come from something that the scan cannot see into.
    pub fn untraced(&self) -> Vec<Unread> {
        let mut unread = Vec::new();
        for (&node, resource) in &self.graph.resources {
            let class = Class::of(resource);
            let matters = match class {
                Class::Consumer(row) => !matches!(row.need, Need::Stores | Need::Unknown),
                other => matches!(other, Class::Policy(_) | Class::Gate),
            };
            if !matters || resource.mode != Mode::Managed || !resource.exists() {
                continue;
            }
            for (index, input) in resource.inputs.iter().enumerate() {
                if class.takes_role(&input.name)
                    && self.traces.held(Slot { node, input: index }).is_empty()
                    && self.graph.installed_at(node).is_none()
                    && let Some(origin) = self.opaque_origin(input)
                {
                    let (of, from) = (quote(&resource.name), quote(&origin.name));
                    let message = format!("The role of {of} cannot be traced past {from}.");
                    unread.push(Unread::unknown(input.place.clone(), message));
                }
            }
        }
        unread
    }

    fn opaque_origin(&self, input: &Input) -> Option<&Resource> {
        let is_named = input.texts.iter().any(|text| text.starts_with("arn:"));
        let mut origins = input.sources.iter().map(|source| &self.graph[source.node]);
        let origin = origins.find(|origin| {
            matches!(Class::of(origin), Class::Other | Class::Foreign)
                && origin.kind != "aws_iam_service_linked_role"
        });
        let wants_a_role = is_for_a_role(&input.field) || input.field == "task_definition";
        origin.filter(|_| wants_a_role && !is_named)
    }
}

fn may_pause(resource: &Resource) -> bool {
    resource.sleeps || resource.mode == Mode::Unread
}

fn roles(graph: &Graph, traces: &Traces<'_>) -> BTreeMap<Node, Role> {
    let mut roles = BTreeMap::new();
    for (&node, resource) in &graph.resources {
        let class = Class::of(resource);
        if resource.mode == Mode::Lookup {
            continue;
        }
        if matches!(class, Class::Role) {
            roles.entry(node).or_insert_with(|| Role { node, ..Role::default() });
        }
        for (slot, held) in traces.held_by(node) {
            let role = roles
                .entry(held.role)
                .or_insert_with(|| Role { node: held.role, ..Role::default() });
            let link = Link { slot, keys: held.keys.clone() };
            match class {
                Class::Policy(_) => role.policies.push(link),
                Class::Gate => role.gates.push(link),
                Class::InstanceProfile => role.profiles.push(link),
                _ => role.uses.extend(as_use(resource, class, link)),
            }
        }
    }
    roles.retain(|node, _| graph[*node].exists());
    roles
}

fn as_use(resource: &Resource, class: Class, link: Link) -> Option<Use> {
    let (need, is_retried) = match class {
        Class::Consumer(row) if row.need != Need::Stores => {
            let is_on = resource.inputs.iter().any(|input| is_among(&input.name, &row.only_with));
            let need = if is_on || row.only_with.is_empty() { row.need } else { Need::Role };
            (need, is_among(&resource.inputs[link.slot.input].name, &row.retried))
        }
        Class::Provider => (Need::Work, false),
        Class::Foreign => (Need::Role, false),
        _ => return None,
    };
    Some(Use { link, need, is_retried, is_foreign: matches!(class, Class::Foreign) })
}
