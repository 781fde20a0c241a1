//! What is wrong in a root module, in a form that can be compared before and after an edit.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use super::site::{RoleBlock, place, ungated};
use crate::scan::graph::{Graph, Mode};
use crate::scan::order::Node;
use crate::scan::rule::Rule;
use crate::scan::rules::{Ignore, Judge, subjects};
use crate::scan::source::Place;
use crate::scan::terraform::churn::awaited;
use crate::scan::terraform::{Root, Workspace};
use crate::scan::wiring::Wiring;

/// A root module, with what is wrong in it.
pub struct Scanned {
    pub root: Root,
    pub faults: HashMap<Key, Fault>,
}

/// A fault by its addresses, so that two versions of a root can be compared.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    pub kind: Kind,
    pub root: String,
    pub role: String,
    pub subject: String,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Finding(&'static Rule),
    /// A consumer with a race, which no gate of its role can serve.
    Ungated,
    /// A data source that a plan puts off while the role's gate has a change.
    Deferral,
    /// A data source that a plan puts off while the role or its policies are being made.
    DeferralByRole,
    /// A policy or a gate that is in a cycle, if an unread module passes order on.
    Loop,
}

#[derive(Clone)]
pub struct Fault {
    pub block: RoleBlock,
    /// The subject's address in its own module.
    pub subject_name: String,
}

impl Key {
    pub fn new(graph: &Graph, kind: Kind, role: Node, subject: Node) -> Self {
        let [role, subject] = [role, subject].map(|node| graph.address(node));
        Self { kind, root: graph.root.clone(), role, subject }
    }
}

impl Scanned {
    pub fn new(root: Root, ignores: &[Ignore]) -> Self {
        Self { faults: faults(&root, ignores), root }
    }

    /// Each resource's place, by its address.
    pub fn places(&self) -> HashMap<String, Place> {
        let graph = &self.root.graph;
        graph.resources.keys().map(|node| (graph.address(*node), place(graph, *node))).collect()
    }
}

/// Each of these modules as a root of its own.
pub fn alone(
    workspace: &Workspace,
    modules: &BTreeSet<&PathBuf>,
    ignores: &[Ignore],
) -> Vec<Scanned> {
    let roots = modules.iter().filter_map(|folder| Root::read(workspace, folder).ok());
    roots.map(|root| Scanned::new(root, ignores)).collect()
}

fn faults(root: &Root, ignores: &[Ignore]) -> HashMap<Key, Fault> {
    let (graph, wiring) = (&root.graph, Wiring::new(&root.graph));
    let (order, judge) = (&graph.order, Judge::new(&wiring, ignores));
    let (waiting, mut faults) = (waiting_data(root), HashMap::new());
    let has_unread = root.tree.instances.iter().any(|it| !it.is_read);
    let may_loop =
        |node: &Node| has_unread && order.before(*node).any(|it| order.may_precede(*node, it));
    for role in wiring.roles.values() {
        let findings = subjects(&judge, role).into_iter();
        let mut found = Vec::from_iter(findings.map(|(rule, node)| (Kind::Finding(rule), node)));
        found.extend(ungated(judge, role).iter().map(|it| (Kind::Ungated, it.consumer())));
        let gates = || role.gates.existing().map(|link| link.slot.node);
        let awaited = role.policies.all().iter().copied().chain(gates());
        found.extend(awaited.filter(may_loop).map(|node| (Kind::Loop, node)));
        for (data, targets) in &waiting {
            let defers = |node| targets.iter().any(|it| order.precedes(node, *it));
            found.extend(gates().any(defers).then_some((Kind::Deferral, *data)));
            let mut own = role.policies.all().iter().copied().chain([role.node]);
            found.extend(own.any(defers).then_some((Kind::DeferralByRole, *data)));
        }
        let block = RoleBlock::of(root, role.node);
        for (kind, subject) in found {
            let fault = Fault { block: block.clone(), subject_name: graph[subject].name.clone() };
            faults.insert(Key::new(graph, kind, role.node, subject), fault);
        }
    }
    faults
}

/// A data source waits for all that is behind a module in a `depends_on`, and for all that is behind
/// itself if it has a precondition or a postcondition. This gives each such one, with those nodes.
fn waiting_data(root: &Root) -> Vec<(Node, Vec<Node>)> {
    let (graph, mut found) = (&root.graph, Vec::new());
    for (&data, resource) in &graph.resources {
        if !resource.exists() || !matches!(resource.mode, Mode::Lookup | Mode::Unread) {
            continue;
        }
        let mut targets = awaited(&root.tree, data);
        targets.retain(|it| !graph.resources.contains_key(it));
        let block = root.tree.declaration(data);
        targets.extend(block.and_then(|it| it.body.entry("lifecycle")).map(|_| data));
        found.extend((!targets.is_empty()).then_some((data, targets)));
    }
    found
}
