//! Describes a tree's resources for the graph.

use std::collections::BTreeMap;
use std::rc::Rc;

use itertools::Itertools;

use super::churn::churn;
use super::conditions::conditions;
use super::edges::{CALL_ARGUMENTS, triggered_actions};
use super::flow::{Evaluator, Flow};
use super::module::{Declaration, Kind, Module};
use super::resolve::Providers;
use super::syntax::{Body, Entry, Expr};
use super::tree::Tree;
use crate::scan::address::Address;
use crate::scan::catalog::{Class, is_sleep_command};
use crate::scan::graph::{Conditions, IgnoreComment, Input, Interface, Mode, Resource, Scope};
use crate::scan::order::Node;
use crate::scan::value::{Presence, Value};

const META_ARGUMENTS: [&str; 7] =
    ["count", "for_each", "depends_on", "provider", "lifecycle", "provisioner", "connection"];

const INVOCATION: &str = "aws_lambda_invocation";

/// How many conditions a module takes over from the calls around it.
const MAX_INHERITED: usize = 16;

pub fn scopes(tree: &Tree) -> Vec<Scope> {
    let mut scopes: Vec<Scope> = Vec::new();
    for (scope, instance) in tree.instances.iter().enumerate() {
        scopes.push(tree.call(scope).map_or_else(Scope::default, |(caller, call)| {
            let own_call = || tree.instances[caller].module.place(call.header);
            let outer = scopes[caller].installed_at.clone();
            let installed_at = outer.or_else(|| instance.is_installed.then(own_call));
            let call = Some(Address::new(scopes[caller].call.as_ref(), &call.name));
            Scope { call, installed_at }
        }));
    }
    scopes
}

pub fn resources(tree: &Tree, providers: &Providers, flow: &Flow<'_>) -> BTreeMap<Node, Resource> {
    let mut resources = BTreeMap::new();
    // A comment on a call silences all that is in the module.
    let mut ignored: Vec<Vec<Rc<IgnoreComment>>> = Vec::new();
    let mut inherited: Vec<Conditions> = Vec::new();
    for (scope, instance) in tree.instances.iter().enumerate() {
        let call = tree.call(scope);
        inherited.push(call.map_or_else(Conditions::default, |(caller, call)| {
            let mut all = conditions(tree, flow, caller, call).within(&inherited[caller]);
            all.known.truncate(MAX_INHERITED);
            all
        }));
        ignored
            .push(call.map(|(caller, call)| silenced(&ignored[caller], call)).unwrap_or_default());
        if let Some((caller, call)) = call.filter(|_| !instance.is_read) {
            let outputs = Resource::new(call.name.clone(), String::new(), Mode::Unread, None);
            let mut evaluator = flow.inside(caller, call);
            let arguments = call.body.0.iter().filter(|it| !CALL_ARGUMENTS.contains(&&*it.name));
            let given = Value::list(arguments.map(|it| evaluator.value(&it.value))).sources();
            resources
                .insert(instance.unread_outputs(), Resource { scope: caller, given, ..outputs });
        }
        for (index, block) in instance.module.declarations.iter().enumerate() {
            let node = instance.node(index);
            let Some(mut resource) = describe(&instance.module, block) else { continue };
            read_commands(flow, scope, block, &mut resource);
            resource.scope = scope;
            resource.presence = flow.presence(node);
            if resource.mode == Mode::Action && !is_triggered(&instance.module, index) {
                resource.presence = Presence::Empty;
            }
            resource.ignored = silenced(&ignored[scope], block);
            if block.kind != Kind::Provider {
                resource.provider = providers.find(scope, &block.provider_name());
            }
            let class = Class::of(&resource);
            if !matches!(class, Class::Other | Class::Document) {
                resource.conditions =
                    conditions(tree, flow, scope, block).within(&inherited[scope]);
            }
            // Any argument of a data source may be what it looks its resource up by.
            let looks_up = resource.mode == Mode::Lookup && class.can_hold_a_role();
            let is_read = |it: &&Entry| {
                !META_ARGUMENTS.contains(&&*it.name) && (looks_up || class.reads(&it.name))
            };
            let entries: Vec<&Entry> = arguments(block).0.iter().filter(is_read).collect();
            if !entries.is_empty() {
                let evaluator = flow.inside(scope, block);
                let mut reader = Inputs {
                    module: &instance.module,
                    class,
                    evaluator,
                    doubts: 0,
                    found: Vec::new(),
                };
                entries.into_iter().for_each(|entry| reader.add(&entry.name, entry, &entry.value));
                resource.inputs = reader.found;
            }
            if matches!(class, Class::Policy(_)) {
                resource.churn = churn(tree, scope, block, &resource);
                let instances = flow.value(node).sources();
                resource.keys =
                    instances.iter().filter_map(|it| it.keys.of(node).cloned()).collect();
            }
            resources.insert(node, resource);
        }
    }
    resources
}

pub fn interface(tree: &Tree, flow: &Flow<'_>) -> Interface {
    let root = &tree.instances[0];
    let is_optional = |(_, variable): &(usize, &Declaration)| {
        let default = variable.body.get("default").map(|it| Evaluator::new(flow, 0).value(it));
        default.is_some_and(|it| it.is_blank() == Some(true) || it == Value::Bool(false))
    };
    let optional = root.module.of_kind(Kind::Variable).filter(is_optional);
    // A module that configures a provider is deployed as it is, and has no callers.
    let is_deployed = root.module.of_kind(Kind::Provider).next().is_some();
    let outputs = root.module.of_kind(Kind::Output).filter(|_| !is_deployed);
    Interface {
        optional: optional.map(|(index, _)| root.node(index)).collect(),
        handed_out: outputs.flat_map(|(index, _)| flow.value(root.node(index)).sources()).collect(),
    }
}

fn silenced(around: &[Rc<IgnoreComment>], block: &Declaration) -> Vec<Rc<IgnoreComment>> {
    around.iter().chain(&block.ignored).unique_by(|it| &it.rule).cloned().collect()
}

fn describe(module: &Module, block: &Declaration) -> Option<Resource> {
    let (mode, kind) = match (block.kind, block.type_name()) {
        (Kind::Resource, kind) => (Mode::Managed, kind),
        (Kind::Data, INVOCATION) => (Mode::Invocation, INVOCATION),
        (Kind::Data, "aws_lambda_invoke") => (Mode::Action, INVOCATION),
        (Kind::Data, kind) => (Mode::Lookup, kind),
        (Kind::Provider, name) => (Mode::Provider, name),
        _ => return None,
    };
    let (kind, place) = (kind.to_owned(), Some(module.place(block.header)));
    // The engines take any constant expression.
    let creates_first = |lifecycle: &Body| match lifecycle.get("create_before_destroy") {
        None | Some(Expr::Bool(false)) => false,
        Some(other) => other.as_text() != Some("false"),
    };
    Some(Resource {
        has_policy: ["policy", "repository_policy"].iter().any(|it| block.body.get(it).is_some()),
        is_repeated: block.repetition().is_some(),
        sleeps: kind == "time_sleep" && block.body.get("create_duration").is_some(),
        creates_first: block.body.blocks("lifecycle").any(creates_first),
        ..Resource::new(block.name.clone(), kind, mode, place)
    })
}

/// An action has its arguments in a `config` block.
fn arguments(block: &Declaration) -> &Body {
    let config = block.name.starts_with("action.").then(|| block.body.blocks("config").next());
    config.flatten().unwrap_or(&block.body)
}

/// An action that nothing triggers is run by hand, after the apply.
fn is_triggered(module: &Module, action: usize) -> bool {
    module.declarations.iter().any(|block| triggered_actions(module, block).contains(&action))
}

/// Notes what the provisioners that run when the resource is made do, and what they are given.
fn read_commands(flow: &Flow<'_>, scope: usize, block: &Declaration, resource: &mut Resource) {
    for provisioner in block.body.blocks("provisioner") {
        // In JSON, the provisioner's type is one more level.
        let body = provisioner.blocks("local-exec").next().unwrap_or(provisioner);
        if body.get("when").and_then(Expr::as_name).is_some_and(|when| when == "destroy") {
            continue;
        }
        let mut evaluator = flow.inside(scope, block);
        let [command, environment] = ["command", "environment"]
            .map(|name| body.get(name).map_or(Value::Null, |it| evaluator.value(it)));
        resource.sleeps |= command.spellings().any(|it| is_sleep_command(&it.written("_")));
        resource.given.extend(Value::list([command, environment]).sources());
    }
}

struct Inputs<'a> {
    module: &'a Module,
    class: Class,
    evaluator: Evaluator<'a>,
    /// How many of the `dynamic` blocks around the current argument may be empty.
    doubts: usize,
    found: Vec<Input>,
}

impl<'a> Inputs<'a> {
    /// Adds each argument within `value`, which is all or part of `entry`.
    fn add(&mut self, name: &str, entry: &'a Entry, value: &'a Expr) {
        // A statement's fields belong together, so a document's blocks stay whole.
        let is_whole = matches!(self.class, Class::Document);
        match value {
            Expr::Block(body) if !is_whole => {
                body.0.iter().for_each(|inner| self.add(name, inner, &inner.value))
            }
            Expr::List(blocks) if !is_whole && matches!(blocks.first(), Some(Expr::Block(_))) => {
                blocks.iter().for_each(|block| self.add(name, entry, block));
            }
            Expr::Dynamic(each) => {
                let elements = self.evaluator.value(&each.collection).elements();
                if elements.presence() != Presence::Empty {
                    let doubt = usize::from(elements.presence() == Presence::Unknown);
                    self.evaluator.bind_element(&each.value_name, elements);
                    self.doubts += doubt;
                    self.add(name, entry, &each.value);
                    self.doubts -= doubt;
                    self.evaluator.unbind();
                }
            }
            _ => {
                let mut value = self.evaluator.value(value).bounded();
                if matches!(self.class, Class::Gate) && name == "role" {
                    value = Value::either(value.alternatives().iter().map(arn_of));
                }
                if value.is_blank() != Some(true) {
                    self.found.push(Input {
                        name: name.to_owned(),
                        field: entry.name.to_string(),
                        place: Some(self.module.place(entry.value_span)),
                        is_conditional: self.doubts > 0,
                        value,
                    });
                }
            }
        }
    }
}

/// A gate that is given an object, such as a module with several roles, takes the role in its `arn`.
fn arn_of(role: &Value) -> Value {
    if let Value::Map(_) = role { role.attribute("arn") } else { role.clone() }
}
