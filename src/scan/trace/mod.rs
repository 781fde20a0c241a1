//! Follows each input back to the roles that it holds, through whatever passes a role on.

mod names;

use std::collections::HashMap;

use names::{Fit, Names};

use super::catalog::{Class, is_for_a_role};
use super::graph::{Graph, Input, Mode, Resource};
use super::order::Node;
use super::value::{Keys, Source, Value};

/// One input of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub node: Node,
    pub input: usize,
}

/// A role that an input holds, and how it got there.
#[derive(Clone, Debug)]
pub struct Trace {
    /// The role's resource. A gate on a role that is made elsewhere stands for that role.
    pub role: Node,
    pub keys: Keys,
    /// What the input refers to, unless it only spells the role's name.
    pub source: Option<Source>,
    /// The input of that source which holds the role in turn.
    pub from: Option<Slot>,
    /// It is false for an ARN whose account is not known to be the role's.
    pub is_certain: bool,
}

pub struct Traces<'a> {
    graph: &'a Graph,
    names: Names<'a>,
    found: HashMap<Slot, Vec<Trace>>,
}

/// One text or reference in an input, with the names that lead to it from the top of its block.
pub struct Leaf<'a> {
    pub holder: &'a Resource,
    pub path: Vec<&'a str>,
    pub value: &'a Value,
}

impl<'a> Traces<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let mut traces = Self { graph, names: Names::new(graph), found: HashMap::new() };
        // What a resource refers to comes before it. A profile that it only names need not, and is
        // known by the second pass.
        let sequence = graph.order.sequence();
        let again = if traces.names.has_profiles() { sequence } else { &[] };
        for &node in sequence.iter().chain(again) {
            let Some(resource) = graph.resources.get(&node) else { continue };
            for (index, input) in resource.inputs.iter().enumerate() {
                let leaves = Leaf::all(resource, input);
                let mut found: Vec<Trace> =
                    leaves.iter().flat_map(|it| traces.follow(it)).collect();
                found.sort_by(|a, b| (a.role, &a.keys).cmp(&(b.role, &b.keys)));
                found.dedup_by(|a, b| (a.role, &a.keys) == (b.role, &b.keys));
                if !found.is_empty() {
                    traces.found.insert(Slot { node, input: index }, found);
                }
            }
        }
        traces
    }

    pub fn at(&self, slot: Slot) -> &[Trace] {
        self.found.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// Every role that a resource is given.
    pub fn of(&self, node: Node) -> impl Iterator<Item = (Slot, &Trace)> {
        let slots = (0..self.graph[node].inputs.len()).map(move |input| Slot { node, input });
        slots.flat_map(|slot| self.at(slot).iter().map(move |trace| (slot, trace)))
    }

    /// The inputs that `role` passes on its way to `slot`, from there back to the role.
    pub fn path(&self, slot: Slot, role: Node) -> Vec<(Slot, &Trace)> {
        let step = |slot| Some((slot, self.at(slot).iter().find(|trace| trace.role == role)?));
        std::iter::successors(step(slot), |(_, trace)| step(trace.from?)).collect()
    }

    /// `slot`, and each input from which it has the role directly. A task definition can have it in two.
    pub fn with_origins(&self, slot: Slot, role: Node) -> impl Iterator<Item = Slot> {
        let from = self.at(slot).iter().filter(move |it| it.role == role).filter_map(|it| it.from);
        let holders =
            from.flat_map(|from| self.of(from.node)).filter(move |(_, it)| it.role == role);
        std::iter::once(slot).chain(holders.map(|(slot, _)| slot))
    }

    fn follow(&self, leaf: &Leaf<'_>) -> Vec<Trace> {
        let sources = leaf.value.sources();
        let mut found: Vec<Trace> =
            sources.iter().flat_map(|it| self.by_reference(leaf, it)).collect();
        if found.is_empty() && leaf.takes_role() {
            found = self.by_end_of_arn(leaf).unwrap_or_default();
        }
        if found.is_empty() && leaf.takes_role() {
            found = self.by_name(leaf).unwrap_or_default();
        }
        found
    }

    fn by_reference(&self, leaf: &Leaf<'_>, source: &Source) -> Vec<Trace> {
        let origin = &self.graph[source.node];
        let passed = self
            .of(source.node)
            .filter(|(slot, _)| leaf.gets(origin, source, &origin.inputs[slot.input]));
        let through = |(slot, trace): (Slot, &Trace)| Trace {
            source: Some(source.clone()),
            from: Some(slot),
            ..trace.clone()
        };
        let mut found: Vec<Trace> = passed.map(through).collect();
        // A gate's instance is taken to be on the role's instance of the same key, if there is one.
        let key = source.keys.of(source.node).filter(|_| matches!(Class::of(origin), Class::Gate));
        let has_the_key = |trace: &Trace| key.is_some() && trace.keys.of(trace.role) == key;
        if found.iter().any(has_the_key) {
            found.retain(has_the_key);
        }
        if found.is_empty() && matches!(Class::of(origin), Class::Role) && leaf.is_handed(source) {
            let (role, keys, source) = (source.node, source.keys.clone(), Some(source.clone()));
            found.push(Trace { role, keys, source, from: None, is_certain: true });
        }
        found
    }

    /// As in `"arn:aws:iam::${local.account}:role/${aws_iam_role.app.name}"`.
    fn by_end_of_arn(&self, leaf: &Leaf<'_>) -> Option<Vec<Trace>> {
        let Value::Template(parts) = leaf.value else { return None };
        let [.., Value::Text(before), name] = &parts[..] else { return None };
        let arn = leaf
            .value
            .spelling()
            .filter(|it| it.contains(":role/") || it.contains(":instance-profile/"))?;
        let path = [&leaf.path[..], &["role"]].concat();
        let named = Leaf { value: name, path, ..*leaf };
        let sources = if before.ends_with('/') { name.sources() } else { Vec::new() };
        let traces = sources.iter().flat_map(|source| self.by_reference(&named, source));
        let in_account = |trace: Trace| {
            let fit = self.names.fit(&arn, trace.role, leaf.holder, leaf.stays_in_account());
            (fit > Fit::Other).then_some(Trace { is_certain: fit == Fit::Certain, ..trace })
        };
        Some(traces.filter_map(in_account).collect())
    }

    fn by_name(&self, leaf: &Leaf<'_>) -> Option<Vec<Trace>> {
        let (class, field, text) = (Class::of(leaf.holder), leaf.field(), leaf.value.spelling()?);
        let is_for_a_profile = leaf.path.iter().any(|name| name.contains("instance_profile"));
        if is_for_a_profile && matches!(class, Class::Consumer(_)) {
            let traces = self.of(self.names.profile(&text, leaf.holder)?);
            return Some(
                traces.map(|(_, it)| Trace { source: None, from: None, ..it.clone() }).collect(),
            );
        }
        let takes_names = match class {
            // Other providers have roles of their own, such as GitHub's `admin` or a database's.
            Class::Foreign => {
                field.contains("role_name")
                    && (leaf.holder.kind.contains("aws") || field.contains("aws"))
            }
            _ => is_for_a_role(field) && !is_for_a_profile,
        };
        let is_arn = text.contains(":role/") && !text.contains(" ");
        let (role, fit) = (takes_names || is_arn)
            .then(|| self.names.role(&text, leaf.holder, leaf.stays_in_account()))??;
        let is_certain = fit == Fit::Certain;
        Some(vec![Trace { role, keys: Keys::default(), source: None, from: None, is_certain }])
    }
}

impl<'a> Leaf<'a> {
    /// None, unless a role in the input can be the resource's own.
    pub fn all(holder: &'a Resource, input: &'a Input) -> Vec<Self> {
        // Any argument of a data source may be what it looks its resource up by.
        let class = Class::of(holder);
        if !(holder.mode == Mode::Lookup && class.can_hold_a_role()
            || class.takes_role(&input.name))
        {
            return Vec::new();
        }
        let mut path = vec![&*input.name, &*input.field];
        path.dedup();
        let (mut leaves, mut open) = (Vec::new(), vec![Self { holder, path, value: &input.value }]);
        while let Some(leaf) = open.pop() {
            let inner = |name: Option<&'a str>, value| Self {
                holder,
                path: leaf.path.iter().copied().chain(name).collect(),
                value,
            };
            match leaf.value {
                Value::Map(pairs) => {
                    open.extend(pairs.iter().map(|(key, it)| inner(Some(key), it)))
                }
                Value::List(_) | Value::Either(_) | Value::Many(..) => {
                    open.extend(leaf.value.parts().map(|it| inner(None, it)));
                }
                _ => leaves.push(leaf),
            }
        }
        leaves
    }

    pub fn field(&self) -> &'a str {
        self.path.last().copied().unwrap_or_default()
    }

    pub fn takes_role(&self) -> bool {
        self.holder.mode == Mode::Lookup || Class::of(self.holder).takes_role_at(&self.path)
    }

    fn stays_in_account(&self) -> bool {
        Class::of(self.holder).stays_in_account(&self.path)
    }

    /// Whether `source` gives it the role that `origin` has in `kept`.
    fn gets(&self, origin: &Resource, source: &Source, kept: &Input) -> bool {
        let attribute = source.attribute.as_deref();
        let is_kept = attribute == Some(&kept.name) && !source.is_computed && self.takes_role();
        match (Class::of(origin), Class::of(self.holder)) {
            (Class::Role | Class::InstanceProfile | Class::Gate, _) => {
                attribute == Some("role") && is_kept || self.is_handed(source)
            }
            (Class::Sleep, _) => self.takes_role(),
            (Class::Consumer(from), Class::Consumer(to)) => {
                let is_lookup = from.kind == to.kind && self.holder.mode == Mode::Lookup;
                to.through.contains(&from.kind) && Class::Foreign.takes_role_at(&self.path)
                    || is_lookup
                    || is_kept
            }
            // As in `aws_iam_role_policy_attachment.logs.role`.
            _ => is_kept && is_for_a_role(&kept.name),
        }
    }

    /// Whether this attribute of a role, a profile or a gate hands it over, and not only mentions it.
    fn is_handed(&self, source: &Source) -> bool {
        let class = Class::of(self.holder);
        // What takes only a name may cut it out of the ARN.
        let cuts_name = !matches!(self.value, Value::Template(_) | Value::Json(_))
            && (self.holder.mode == Mode::Lookup
                || matches!(class, Class::Policy(_) | Class::InstanceProfile));
        self.takes_role()
            && match source.attribute.as_deref() {
                None | Some("arn" | "role_arn") => !source.is_computed || cuts_name,
                Some(
                    "name" | "id" | "role_name" | "instance_profile" | "instance_profile_name",
                ) => {
                    !source.is_computed
                        && (!matches!(class, Class::Foreign) || is_for_a_role(self.field()))
                }
                Some(_) => false,
            }
    }
}
