//! The one question that a plan asks of its own source: can `create_before_destroy` pass through a
//! gate to a role's policies?

use std::cell::LazyCell;
use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::catalog::{Argument, Class, GATE};
use super::graph::{Churn, Graph, Mode, Resource};
use super::on_a_deep_stack;
use super::order::Node;
use super::terraform::churn::awaited;
use super::terraform::flow::Flow;
use super::terraform::{Engine, Root, Workspace};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Inheritance {
    pub reach: Reach,
    pub losses: Vec<Loss>,
    /// An inline policy that inherits the setting takes its name from a resource or a data source.
    pub computes_names: bool,
    /// A policy that inherits it takes its role from a data source which a plan may put off.
    pub defers_roles: bool,
}

/// Whether the setting reaches any gate.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Reach {
    RuledOut,
    /// The source is missing, broken or over a limit, or has no gate.
    #[default]
    Possible,
    /// The addresses of resources that set it.
    From(Vec<String>),
}

/// A policy that an ordinary edit would strip, and that inherits the setting only through a gate.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Loss {
    pub policy: String,
    pub set_by: String,
    pub cause: Cause,
    /// A gate has the resource in `policies`, and so sees a plan make it again.
    pub is_listed: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// It takes its identity from a list, by `count.index`.
    Position,
    /// It takes its identity from the data source at this address, which a plan may put off.
    Deferred(String),
}

/// Reads the root module in `root` and all that it calls. `data_folder` is `TF_DATA_DIR`.
pub fn read(root: &Path, data_folder: Option<PathBuf>) -> Inheritance {
    let read_as = |engine| {
        let workspace = Workspace::new(Some(engine), data_folder.clone()).at(root).ok()?;
        Root::read(&workspace, workspace.folders.first()?).ok()
    };
    // A provider is not told which engine runs it. They read the same unless there is a `.tofu` file.
    let answer = on_a_deep_stack(|| {
        let of_tofu = read_as(Engine::OpenTofu)?;
        let answer = Inheritance::of(&of_tofu);
        if !has_tofu_files(&of_tofu) {
            return Some(answer);
        }
        // Terraform cannot be the engine if it would find no gate.
        let of_terraform = read_as(Engine::Terraform).filter(|it| !gates(&it.graph).is_empty());
        Some(of_terraform.iter().map(Inheritance::of).fold(answer, Inheritance::or))
    });
    answer.ok().flatten().unwrap_or_default()
}

impl Inheritance {
    fn of(root: &Root) -> Self {
        let graph = &root.graph;
        let origins = graph.creates_first(|_| false);
        let heirs = graph.resources.iter().filter(|(node, it)| {
            it.exists() && origins.contains_key(node) && matches!(Class::of(it), Class::Policy(_))
        });
        Self {
            reach: reach(root, &origins),
            losses: losses(root, &origins),
            computes_names: heirs.clone().any(|(node, _)| computes_name(root, *node)),
            defers_roles: heirs.clone().any(|(_, policy)| defers_role(root, policy)),
        }
    }

    /// What holds if either is the source that the engine reads.
    fn or(self, other: Self) -> Self {
        Self {
            reach: match (self.reach, other.reach) {
                (Reach::From(one), Reach::From(other)) => {
                    Reach::From(one.into_iter().chain(other).unique().collect())
                }
                (Reach::RuledOut, reach) | (reach @ Reach::From(_), _) => reach,
                (Reach::Possible, Reach::RuledOut) => Reach::Possible,
                (Reach::Possible, reach) => reach,
            },
            losses: self
                .losses
                .into_iter()
                .chain(other.losses)
                .unique_by(|it| it.policy.clone())
                .collect(),
            computes_names: self.computes_names || other.computes_names,
            defers_roles: self.defers_roles || other.defers_roles,
        }
    }
}

fn reach(Root { graph, tree, .. }: &Root, origins: &HashMap<Node, Node>) -> Reach {
    let gates = gates(graph);
    let setters: BTreeSet<Node> = gates.iter().filter_map(|it| origins.get(it).copied()).collect();
    if !setters.is_empty() {
        Reach::From(setters.into_iter().map(|node| graph.address(node)).collect())
    } else if gates.is_empty() || tree.instances.iter().any(|module| !module.is_read) {
        // The engine has read every module, and one that was not read here may hold a gate.
        Reach::Possible
    } else {
        Reach::RuledOut
    }
}

fn losses(root: &Root, origins: &HashMap<Node, Node>) -> Vec<Loss> {
    let graph = &root.graph;
    let without_gates = graph.creates_first(|node| is_gate(graph, node));
    let policies = graph
        .resources
        .iter()
        .filter(|(node, it)| it.exists() && !without_gates.contains_key(node));
    let entries = LazyCell::new(|| entries(root));
    // A module that was not read may hand a policy on.
    let may_be = |entry: Node, policy: Node| {
        entry == policy
            || graph[entry].mode == Mode::Unread && graph.order.may_precede(policy, entry)
    };
    let loss = |(&node, policy): (&Node, &Resource)| {
        let cause = match policy.churn? {
            Churn::Position | Churn::Twin => Cause::Position,
            Churn::Deferred(data) => Cause::Deferred(graph.address(data)),
        };
        let set_by = graph.address(*origins.get(&node)?);
        let is_listed = entries.iter().any(|entry| may_be(*entry, node));
        Some(Loss { policy: graph.address(node), set_by, cause, is_listed })
    };
    policies.filter_map(loss).collect()
}

/// The resources that some gate has in `policies` with their `id`, which shows them being made again.
fn entries(Root { graph, tree, .. }: &Root) -> BTreeSet<Node> {
    let flow = Flow::new(tree, &graph.order);
    let sources = |gate: Node| {
        let block = tree.declaration(gate).filter(|_| graph[gate].exists())?;
        Some(flow.inside(graph[gate].scope, block).value(block.body.get("policies")?).sources())
    };
    let whole = gates(graph).into_iter().filter_map(sources).flatten().filter(|source| {
        graph[source.node].mode == Mode::Unread
            || source.attribute.as_deref().is_none_or(|attribute| attribute == "id")
    });
    whole.map(|source| source.node).collect()
}

/// Whether an inline policy's name can be unknown in a plan that keeps its role.
fn computes_name(root: &Root, node: Node) -> bool {
    let (Root { graph, tree, .. }, policy) = (root, &root.graph[node]);
    let Some(name) = policy.input(Argument::Name) else { return false };
    // The value shows through a `terraform_data`, whose output is unknown all the same.
    let written = tree.declaration(node).and_then(|block| block.body.get("name"));
    let references = written.into_iter().flat_map(|name| name.references());
    let direct = references.filter_map(|it| Some(tree.resolve(policy.scope, it)?.node));
    let mut origins = name.value.sources().into_iter().map(|source| source.node).chain(direct);
    let is_remade =
        |it: &Resource| it.mode == Mode::Managed && !matches!(Class::of(it), Class::Role);
    policy.kind == "aws_iam_role_policy"
        && origins.any(|it| {
            is_deferred(root, policy, it) || graph.resources.get(&it).is_some_and(is_remade)
        })
}

fn defers_role(root: &Root, policy: &Resource) -> bool {
    let roles = policy.inputs.iter().filter(|input| Class::of(policy).takes_role(&input.name));
    roles.flat_map(|input| input.value.sources()).any(|it| is_deferred(root, policy, it.node))
}

/// Whether `origin` is a data source of this policy's that a plan may put off.
fn is_deferred(Root { graph, tree, .. }: &Root, policy: &Resource, origin: Node) -> bool {
    let is_lookup = graph.resources.get(&origin).is_some_and(|it| it.mode == Mode::Lookup);
    policy.churn == Some(Churn::Deferred(origin)) || is_lookup && !awaited(tree, origin).is_empty()
}

fn has_tofu_files(root: &Root) -> bool {
    let mut files = root.tree.instances.iter().flat_map(|instance| &instance.module.files);
    files.any(|file| file.name.trim_end_matches(".json").ends_with(".tofu"))
}

fn gates(graph: &Graph) -> Vec<Node> {
    graph.resources.keys().copied().filter(|node| is_gate(graph, *node)).collect()
}

fn is_gate(graph: &Graph, node: Node) -> bool {
    graph.resources.get(&node).is_some_and(|it| it.kind == GATE)
}
