//! Follows each input back to the roles that it holds, through whatever passes a role on.

use std::collections::HashMap;

use super::catalog::{Class, is_for_a_role};
use super::graph::{Graph, Input, Keys, Mode, Resource, Source, UNKNOWN_TEXT};
use super::order::Node;

/// One input of one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Slot {
    pub node: Node,
    pub input: usize,
}

#[derive(Clone, Debug)]
pub struct Held {
    /// The role's resource. A gate on a role that is made elsewhere stands for that role.
    pub role: Node,
    pub keys: Keys,
    /// What the input refers to, unless it only spells the role's name.
    pub source: Option<Source>,
    /// The input of that source which holds the role in turn.
    pub from: Option<Slot>,
}

pub struct Traces<'a> {
    graph: &'a Graph,
    held: HashMap<Slot, Vec<Held>>,
    roles: HashMap<&'a str, Vec<Node>>,
    profiles: HashMap<&'a str, Vec<Node>>,
}

impl<'a> Traces<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let (held, roles, profiles) = Default::default();
        let mut traces = Self { graph, held, roles, profiles };
        traces.index_names();
        // What a resource refers to comes before it. A profile that it only names need not, and is
        // known by the second pass.
        let sequence = graph.order.sequence();
        for &node in sequence.iter().chain(sequence) {
            let Some(resource) = graph.resources.get(&node) else { continue };
            let class = Class::of(resource);
            for (index, input) in resource.inputs.iter().enumerate() {
                if resource.mode == Mode::Lookup
                    || class.takes_role(&input.name) && !class.only_mentions(&input.field)
                {
                    let mut held = traces.by_reference(resource, input);
                    if held.is_empty() {
                        held = traces.by_name(node, class, input);
                    }
                    if held.is_empty() && matches!(class, Class::Consumer(_)) {
                        held = traces.by_profile_name(resource, input);
                    }
                    traces.held.insert(Slot { node, input: index }, held);
                }
            }
        }
        traces
    }

    pub fn held(&self, slot: Slot) -> &[Held] {
        self.held.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// Every role that a resource is given.
    pub fn held_by(&self, node: Node) -> impl Iterator<Item = (Slot, &Held)> {
        let slots = (0..self.graph[node].inputs.len()).map(move |input| Slot { node, input });
        slots.flat_map(|slot| self.held(slot).iter().map(move |held| (slot, held)))
    }

    /// The inputs that `role` passes on its way to `slot`, from there back to the role.
    pub fn path(&self, slot: Slot, role: Node) -> Vec<(Slot, &Held)> {
        let step = |slot| Some((slot, self.held(slot).iter().find(|held| held.role == role)?));
        std::iter::successors(step(slot), |(_, held)| step(held.from?)).collect()
    }

    fn index_names(&mut self) {
        let existing = || self.graph.resources.iter().filter(|(_, resource)| resource.exists());
        let names = |resource: &'a Resource| {
            let inputs = resource.inputs.iter().filter(|input| input.name.ends_with("name"));
            inputs.flat_map(|input| &input.texts).filter_map(|text| role_name(text))
        };
        for (&node, resource) in existing() {
            let index = match Class::of(resource) {
                Class::Role => &mut self.roles,
                Class::InstanceProfile => &mut self.profiles,
                _ => continue,
            };
            for name in names(resource) {
                let named = index.entry(name).or_default();
                named.extend((named.last() != Some(&node)).then_some(node));
            }
        }
        for (&node, gate) in existing().filter(|(_, it)| matches!(Class::of(it), Class::Gate)) {
            let inputs = gate.inputs.iter().filter(|input| Class::Gate.takes_role(&input.name));
            let has_role = |input: &Input| {
                let mut sources = input.sources.iter().map(|source| &self.graph[source.node]);
                sources.any(|source| !matches!(Class::of(source), Class::Other))
            };
            for input in inputs.filter(|input| !has_role(input)) {
                for name in input.texts.iter().filter_map(|text| role_name(text)) {
                    self.roles.entry(name).or_insert_with(|| vec![node]);
                }
            }
        }
    }

    fn by_reference(&self, holder: &Resource, input: &Input) -> Vec<Held> {
        let mut found: Vec<Held> = Vec::new();
        for source in &input.sources {
            let origin = &self.graph[source.node];
            let attribute = source.attribute.as_deref();
            let passed = self.held_by(source.node).filter(|(slot, _)| {
                passes_on(origin, &origin.inputs[slot.input], attribute, holder, input)
            });
            let before = found.len();
            found.extend(passed.map(|(slot, held)| Held {
                source: Some(source.clone()),
                from: Some(slot),
                ..held.clone()
            }));
            let is_role = matches!(Class::of(origin), Class::Role);
            if is_role && found.len() == before && identifies(attribute, holder, input) {
                let (role, keys) = (source.node, source.keys.clone());
                found.push(Held { role, keys, source: Some(source.clone()), from: None });
            }
        }
        found.sort_by(|a, b| (a.role, &a.keys).cmp(&(b.role, &b.keys)));
        found.dedup_by(|a, b| (a.role, &a.keys) == (b.role, &b.keys));
        found
    }

    /// A name counts only if one role has it, as each account may have its own of that name.
    fn by_name(&self, node: Node, holder: Class, input: &Input) -> Vec<Held> {
        // Other providers have roles of their own, such as GitHub's `admin` or a database's.
        let is_aws = self.graph[node].kind.contains("aws") || input.field.contains("aws");
        let takes_names = match holder {
            Class::Foreign => is_aws && input.field.contains("role_name"),
            _ => is_for_a_role(&input.field) && !input.field.contains("instance_profile"),
        };
        let texts = input.texts.iter().filter(|text| takes_names || text.contains(":role/"));
        let role = |name| {
            let is_candidate = |role: &&Node| {
                let (role, resource) = (&self.graph[**role], &self.graph[node]);
                matches!(holder, Class::Gate | Class::Foreign | Class::Provider)
                    || matches!(Class::of(role), Class::Gate)
                    || role.provider == resource.provider
            };
            let mut roles = self.roles.get(name)?.iter().filter(is_candidate);
            let role = *roles.next().filter(|_| roles.next().is_none())?;
            Some(Held { role, keys: Keys::default(), source: None, from: None })
        };
        texts.filter_map(|text| role(role_name(text)?)).collect()
    }

    fn by_profile_name(&self, holder: &Resource, input: &Input) -> Vec<Held> {
        let is_for_one =
            [&input.name, &input.field].iter().any(|it| it.contains("instance_profile"));
        let profile = |text: &str| {
            let named = self.profiles.get(role_name(text)?)?.iter();
            let mut profiles = named.filter(|it| self.graph[**it].provider == holder.provider);
            profiles.next().filter(|_| profiles.next().is_none())
        };
        let profiles = input.texts.iter().filter(|_| is_for_one).filter_map(|text| profile(text));
        let held = profiles.flat_map(|profile| self.held_by(*profile));
        held.map(|(_, held)| Held { source: None, from: None, ..held.clone() }).collect()
    }
}

/// Whether `attribute` of `origin` gives `holder` the role that `origin` has in `kept`.
fn passes_on(
    origin: &Resource,
    kept: &Input,
    attribute: Option<&str>,
    holder: &Resource,
    input: &Input,
) -> bool {
    match (Class::of(origin), Class::of(holder)) {
        (Class::Role | Class::InstanceProfile | Class::Gate, _) => {
            attribute == Some("role") || identifies(attribute, holder, input)
        }
        (Class::Sleep, _) => true,
        (Class::Consumer(from), Class::Consumer(to)) => {
            let is_lookup = from.kind == to.kind && holder.mode == Mode::Lookup;
            to.through.contains(&from.kind) || is_lookup || attribute == Some(&kept.name)
        }
        // As in `aws_iam_role_policy_attachment.logs.role`.
        _ => attribute == Some(&kept.name) && is_for_a_role(&kept.name),
    }
}

/// Whether this attribute of a role, a profile or a gate hands it over, and not only names it.
fn identifies(attribute: Option<&str>, holder: &Resource, input: &Input) -> bool {
    match attribute {
        None | Some("arn" | "role_arn") => true,
        Some("name" | "id" | "role_name" | "instance_profile" | "instance_profile_name") => {
            !matches!(Class::of(holder), Class::Foreign) || is_for_a_role(&input.field)
        }
        Some(_) => false,
    }
}

/// The last part of an ARN, or a bare name, if all of it is known or comes from variables.
fn role_name(text: &str) -> Option<&str> {
    let name = text.rsplit('/').next().filter(|name| !name.is_empty())?;
    Some(name).filter(|name| !name.contains(UNKNOWN_TEXT))
}
