//! Which needs of the catalog a role certainly has to meet.

use heck::ToSnakeCase;
use itertools::Itertools;

use super::Wiring;
use super::links::Link;
use super::role::{Role, Use};
use crate::scan::catalog::{Class, Path, PermissionNeed, Test, TrustNeed, is_among, service_of};
use crate::scan::graph::{Graph, Input, Resource};
use crate::scan::order::Node;
use crate::scan::trace::Slot;
use crate::scan::value::{Piece, Source, Value};

/// The attributes by which a resource is given to a consumer.
const ADDRESSES: [&str; 5] = ["arn", "stream_arn", "repository_url", "secret_arn", "name"];

/// A consumer that needs some actions of its role.
pub struct Demand<'a> {
    pub need: &'static PermissionNeed,
    /// The input that is given the role.
    pub holder: Slot,
    /// What starts to work as the role. For a task definition, that is its service.
    pub used: &'a Use,
}

impl Wiring<'_> {
    /// The inputs that are certainly given the role, each with the services of which it must trust one.
    pub fn trust_needs(&self, role: &Role<'_>) -> Vec<(Slot, &'static [&'static str])> {
        let needs = |link: &Link| {
            let (holder, path) =
                (&self.graph[link.slot.node], self.traces.path(link.slot, role.node));
            let Class::Consumer(row) = Class::of(holder) else { return Vec::new() };
            let first = path.iter().map(|(slot, _)| Class::of(&self.graph[slot.node]));
            if first.skip(1).take(1).any(|class| matches!(class, Class::InstanceProfile)) {
                return vec![(link.slot, &["ec2"][..])];
            }
            let needs = TrustNeed::of(row.kind)
                .iter()
                .filter(|it| is_at(&holder.inputs[link.slot.input], it.role));
            needs.map(|need| (link.slot, &need.services[..])).collect()
        };
        let holders = role.holders.iter().unique_by(|link| link.slot);
        holders.filter(|link| self.is_certain(role, link.slot)).flat_map(needs).collect()
    }

    pub fn demands<'r>(&self, role: &'r Role<'_>) -> Vec<Demand<'r>> {
        let mut demands = Vec::new();
        for used in role.uses().unique_by(|used| used.link.slot) {
            // A function's own needs are not also those of each mapping of it.
            let inputs = self.traces.with_origins(used.link.slot, role.node);
            let holders = inputs.filter(|slot| {
                *slot == used.link.slot || self.graph[slot.node].kind == "aws_ecs_task_definition"
            });
            for holder in holders.filter(|slot| self.is_certain(role, *slot)) {
                let resource = &self.graph[holder.node];
                let Class::Consumer(row) = Class::of(resource) else { continue };
                let needs = PermissionNeed::of(row.kind).iter().filter(|need| {
                    is_at(&resource.inputs[holder.input], need.role) && self.applies(need, resource)
                });
                demands.extend(needs.map(|need| Demand { need, holder, used }));
            }
        }
        demands
    }

    /// Whether an input can come about, and holds this role and no other that the scan cannot tell it from.
    fn is_certain(&self, role: &Role<'_>, slot: Slot) -> bool {
        let (holder, own) = (&self.graph[slot.node], &self.graph[role.node]);
        let choices = holder.inputs[slot.input].value.present().collect_vec();
        let is_written_out = |it: &&Value| {
            matches!(it, Value::Text(_) | Value::Template(_)) && it.is_blank() == Some(false)
        };
        holder.exists_with(own)
            && (choices.len() == 1 || !choices.iter().any(is_written_out))
            && !holder.conditions.may_be_false
            && self.traces.at(slot).iter().all(|trace| trace.role == role.node && trace.is_certain)
    }

    fn applies(&self, need: &PermissionNeed, resource: &Resource) -> bool {
        let mut targets = Vec::new();
        for (path, test) in &need.when {
            let mut values = values_at(resource, *path);
            values.retain(|value| {
                value.present().next().is_some()
                    && value.present().all(|it| passes(self.graph, it, *test))
            });
            if values.is_empty() {
                return false;
            }
            if let Test::IsOfService(_) = test {
                targets.extend(values.iter().flat_map(Value::sources).map(|source| source.node));
            }
        }
        !need.unless.iter().any(|(kind, by_policy)| self.may_stand_in(kind, *by_policy, &targets))
    }

    /// Whether a resource of this type may meet a need in the role's place. `targets` are what the
    /// need is about, if the program has them.
    fn may_stand_in(&self, kind: &str, by_policy: bool, targets: &[Node]) -> bool {
        let (graph, order) = (self.graph, &self.graph.order);
        let is_about = |node: Node| {
            let is_target =
                |target: &Node| *target == node || !by_policy && order.precedes(*target, node);
            targets.is_empty()
                || targets.iter().any(is_target)
                || !by_policy && order.before(node).next().is_none()
        };
        self.of_kind(kind)
            .iter()
            .any(|node| (!by_policy || graph[*node].has_policy) && is_about(*node))
    }
}

fn is_at(input: &Input, path: Path) -> bool {
    is_among(&input.name, &[path.input]) && input.field == path.field.unwrap_or(&input.name)
}

/// The values that are certainly at a path.
fn values_at(resource: &Resource, path: Path) -> Vec<Value> {
    let inputs =
        resource.inputs.iter().filter(|it| !it.is_conditional && is_among(&it.name, &[path.input]));
    let of_input = |input: &Input| match path.field.filter(|field| *field != input.field) {
        None => vec![input.value.clone()],
        Some(field) if input.field == input.name => fields_named(&input.value.decoded(), field),
        Some(_) => Vec::new(),
    };
    inputs.flat_map(of_input).collect()
}

fn fields_named(value: &Value, name: &str) -> Vec<Value> {
    match value.present().exactly_one() {
        Ok(Value::List(items)) => items.iter().flat_map(|item| fields_named(item, name)).collect(),
        Ok(Value::Map(fields)) => {
            let of_field = |(key, it): (&std::sync::Arc<str>, &Value)| match **key == *name
                || key.to_snake_case() == name
            {
                true => vec![it.clone()],
                false => fields_named(it, name),
            };
            fields.iter().flat_map(of_field).collect()
        }
        _ => Vec::new(),
    }
}

fn passes(graph: &Graph, value: &Value, test: Test) -> bool {
    match test {
        Test::IsSet => is_set(graph, value),
        Test::Is(text) => value.as_text().is_some_and(|own| *own == *text),
        Test::IsNot(text) => value.as_text().is_some_and(|own| *own != *text),
        Test::Contains(text) => contains(value, text),
        Test::IsOfService(service) => {
            let is_of = |source: &Source| {
                service_of(&graph[source.node].kind) == Some(service)
                    && source.attribute.as_deref().is_none_or(|it| ADDRESSES.contains(&it))
            };
            let first = if let Value::Template(parts) = value { &parts[0] } else { value };
            match first {
                Value::Text(text) => {
                    text.starts_with("arn:")
                        && value.spelling().is_some_and(|arn| {
                            arn.split(':').get(2).is_some_and(|own| own.written("*") == service)
                        })
                }
                _ => {
                    first
                        .sources()
                        .iter()
                        .map(|it| !it.is_computed && is_of(it))
                        .reduce(|a, b| a && b)
                        == Some(true)
                }
            }
        }
    }
}

/// A root module's variable counts as set, unless its default says otherwise.
fn is_set(graph: &Graph, value: &Value) -> bool {
    let is_optional = |piece: &Piece| matches!(piece, Piece::Symbol(it) if graph.interface.optional.contains(&it.node));
    match value {
        Value::Bool(flag) => *flag,
        Value::Many(..) | Value::Unknown(_) if !value.sources().is_empty() => true,
        Value::Unknown(_) => {
            value.spelling().is_some_and(|it| !it.pieces().iter().any(is_optional))
        }
        Value::Source(_) => true,
        _ => value.is_blank() == Some(false),
    }
}

/// Unlike [`Value::mentions`], it does not look into what may be left out.
fn contains(value: &Value, text: &str) -> bool {
    match value {
        Value::Text(own) => own.contains(text),
        Value::Either(_) => value.present().all(|one| contains(one, text)),
        Value::Many(..) => false,
        Value::Map(fields) if fields.contains_key(text) => true,
        _ => value.parts().any(|part| contains(part, text)),
    }
}
