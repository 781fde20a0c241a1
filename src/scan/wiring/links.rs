//! The blocks of one kind that hold a role, such as its policies, and how they are ordered.

use crate::scan::graph::Graph;
use crate::scan::order::{Edge, Group, Node, Subset};
use crate::scan::trace::Slot;
use crate::scan::value::Keys;

/// An input that holds these instances of a role.
#[derive(Clone)]
pub struct Link {
    pub slot: Slot,
    pub keys: Keys,
}

/// Blocks that are certainly empty are here too, as another caller's inputs may fill them.
pub struct Links<'a> {
    graph: &'a Graph,
    links: Vec<Link>,
    group: Group,
    /// Those that go with every instance of the role, under no condition.
    universal: Subset,
    /// The indexes of the others.
    particular: Vec<usize>,
}

impl<'a> Links<'a> {
    pub fn new(graph: &'a Graph, links: Vec<Link>) -> Self {
        let group = Group::new(links.iter().map(|link| link.slot.node).collect());
        let existing = (0..links.len()).filter(|at| graph[links[*at].slot.node].exists());
        let (universal, particular): (Vec<usize>, _) = existing.partition(|at| {
            links[*at].keys.0.is_empty() && graph[links[*at].slot.node].conditions.known.is_empty()
        });
        let universal = group.subset(universal.into_iter().map(|at| links[at].slot.node));
        Self { graph, links, group, universal, particular }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Link> {
        self.links.iter()
    }

    pub fn existing(&self) -> impl Iterator<Item = &Link> {
        self.iter().filter(|link| self.graph[link.slot.node].exists())
    }

    /// The links of one block, which has several if it holds several instances of the role.
    pub fn of(&self, node: Node) -> &[Link] {
        let start = self.links.partition_point(|link| link.slot.node < node);
        &self.links[start..self.links.partition_point(|link| link.slot.node <= node)]
    }

    pub fn all(&self) -> &[Node] {
        self.group.members()
    }

    pub fn nodes<'s>(&'s self, subset: &'s Subset) -> impl Iterator<Item = Node> + 's {
        self.group.nodes(subset)
    }

    pub fn subset(&self, nodes: impl IntoIterator<Item = Node>) -> Subset {
        self.group.subset(nodes)
    }

    pub fn such(&self, is_wanted: impl Fn(Node) -> bool) -> Subset {
        self.group.such(is_wanted)
    }

    /// Those that may exist together with the block of `with`, and may belong to the same instance
    /// of the role.
    pub fn sharing(&self, with: &Link) -> Subset {
        let links = self.particular.iter().map(|at| &self.links[*at]);
        let sharing = links.filter(|link| {
            link.keys.overlap(&with.keys)
                && self.graph[link.slot.node].exists_with(&self.graph[with.slot.node])
        });
        self.subset(sharing.map(|link| link.slot.node)).or(&self.universal)
    }

    /// Those of [`Self::sharing`] that can come first, as they do not depend on the block.
    pub fn able_to_precede(&self, link: &Link) -> Subset {
        self.sharing(link).without(&self.maybe_after(link.slot.node))
    }

    pub fn before(&self, node: Node) -> Subset {
        self.group.before(&self.graph.order, node, Edge::Certain)
    }

    pub fn after(&self, node: Node) -> Subset {
        self.group.after(&self.graph.order, node, Edge::Certain)
    }

    /// As [`Self::before`], if each unread module passes order from its inputs to its outputs.
    pub fn maybe_before(&self, node: Node) -> Subset {
        self.group.before(&self.graph.order, node, Edge::Possible)
    }

    pub fn maybe_after(&self, node: Node) -> Subset {
        self.group.after(&self.graph.order, node, Edge::Possible)
    }
}
