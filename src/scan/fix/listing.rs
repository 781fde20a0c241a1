//! Brings a policy's entries to a gate, from the gate's own module or from another.

use super::draft::Draft;
use super::edit::{Edit, Item, list};
use super::layout::arguments;
use super::policies::{self, Instance};
use super::refusal::{Cause, Refusal};
use super::route::{self, Channel};
use super::shape::Shape;
use super::site::{Call, Site, Sites};
use crate::scan::catalog::Class;
use crate::scan::order::Node;
use crate::scan::terraform::syntax::Expr;
use crate::scan::value::Value;

/// A gate that lists policies, whether or not it is written yet.
pub struct Lister<'g, 'a> {
    pub call: Call<'a>,
    pub name: &'g str,
    /// The instance of the role that it names outright, if it does.
    pub instance: Option<&'g Instance<'a>>,
    pub has_at_most_one: bool,
}

/// Adds these policies to a gate that is there.
pub fn complete<'a>(
    draft: &mut Draft<'_, '_>,
    site: &Site<'a>,
    sites: &Sites<'a>,
    node: Node,
    missed: impl Iterator<Item = Node>,
) -> Result<(), Refusal> {
    let (gate, call, instance) = (site.editable(node)?, site.call(node), instance_of(site, node));
    if let Some(suite) = draft.estate.suites.unprepared(call) {
        return Err(Cause::Tests.at(suite.clone()));
    }
    let has_at_most_one = gate.has_at_most_one();
    let lister = Lister { call, name: gate.name(), instance: instance.as_ref(), has_at_most_one };
    let (count, mut items) = (draft.edits.len(), Vec::new());
    for policy in missed {
        match &instance {
            Some(instance) if policy == site.role.node => items.extend(policies::within(instance)),
            None if policy == site.role.node => return Err(gate.refuse(Cause::Unlistable)),
            _ => items.extend(entries(draft, site, sites, policy, &lister)?),
        }
    }
    let listed = listed(gate);
    items.retain(|item| !listed.contains(&item.code));
    draft.edits.extend(items.into_iter().map(|item| Edit::listing(gate, "policies", item)));
    if draft.edits.len() > count { Ok(()) } else { Err(gate.refuse(Cause::Unlistable)) }
}

/// A policy's entries, as code beside the gate.
pub fn entries<'a>(
    draft: &mut Draft<'_, '_>,
    site: &Site<'a>,
    sites: &Sites<'a>,
    policy: Node,
    gate: &Lister<'_, 'a>,
) -> Result<Vec<Item>, Refusal> {
    let origin = site.call(policy);
    if origin.instance().is_installed {
        return Err(site.refuse(Cause::HiddenPolicy, policy));
    }
    if origin.scope == gate.call.scope && gate.instance.is_some() {
        return policies::items(site, policy, gate.instance);
    }
    let meeting = origin.above(gate.call);
    if !is_wholly_for(site, sites, policy, gate, meeting) {
        return Err(site.refuse(Cause::UnclearInstances, policy));
    }
    let (mut items, mut source) = (policies::items(site, policy, None)?, site.shape(policy));
    let up = meeting.down_to(origin).unwrap_or_default();
    for (depth, call) in up.iter().enumerate().rev() {
        // A root's outputs are shown, and must not hold a document that may be sensitive.
        let folder = &call.module().folder;
        if draft.estate.callers.is_root(folder) || draft.estate.suites.run(folder) {
            return Err(site.refuse(Cause::UnclearInstances, policy));
        }
        let channel = Channel::entries(&up[depth + 1..], site.shape(policy));
        let value = list(&items);
        let name = if value.contains('\n') { "value" } else { "value      " };
        let label = route::output(draft, source, &channel, &arguments(&[(name, value)], ""))?;
        source = call.caller().map_or(source, |(_, block)| block);
        let [_, one] = route::from_one(source, &label);
        let all = || format!("flatten([for it in {} : it.{label}])", source.name());
        items = vec![Item::many(if source.has_at_most_one() { one } else { all() })];
    }
    let down = meeting.down_to(gate.call).unwrap_or_default();
    for (depth, call) in down.iter().enumerate() {
        let channel = Channel::for_listing(&down[depth + 1..], gate.name);
        items = vec![Item::many(route::variable(draft, *call, &channel, items)?)];
    }
    Ok(items)
}

/// Whether every instance of a policy is for the one role of the one gate, whoever calls the module
/// that holds them all. The entries then need no filter, which could not name the role.
fn is_wholly_for<'a>(
    site: &Site<'a>,
    sites: &Sites<'a>,
    policy: Node,
    gate: &Lister<'_, 'a>,
    meeting: Call<'a>,
) -> bool {
    let (role, top) = (site.role.node, meeting.above(site.call(site.role.node)));
    let mut calls =
        [gate.call, site.call(role)].into_iter().filter_map(|it| top.down_to(it)).flatten();
    let is_single = gate.has_at_most_one
        && site.shape(role).has_at_most_one()
        && calls.all(|it| it.caller().is_some_and(|(_, block)| block.has_at_most_one()));
    // The policy's entries are written in the meeting module, so each call of that must be this one's twin.
    let is_shared =
        top.scope != meeting.scope && sites.calls_like(meeting).len() > sites.calls_like(top).len();
    is_single
        && !is_shared
        && sites.calls_like(top).iter().all(|other| {
            let twins = top.twin(policy, *other).zip(top.twin(role, *other));
            twins.is_some_and(|(policy, role)| takes_just(*other, policy, role))
        })
}

fn takes_just(call: Call<'_>, policy: Node, role: Node) -> bool {
    let (graph, traces) = (&call.root().graph, &call.wiring().traces);
    let Class::Policy(argument) = Class::of(&graph[policy]) else { return false };
    let is_one_role = |value: &Value| {
        let mut leaves = value.leaves();
        leaves.retain(|it| **it != Value::Absent && it.is_blank() != Some(true));
        matches!(leaves[..], [only] if matches!(only, Value::Source(_)) || only.sources().is_empty())
            // A list of roles can be empty while the policy exists.
            && (argument != "roles" || value.is_blank() == Some(false))
    };
    let mut inputs = graph[policy].inputs.iter().filter(|it| it.name == argument);
    let mut roles = traces.of(policy).map(|(_, trace)| trace.role).peekable();
    !graph[policy].exists()
        || !graph[role].exists()
        || roles.peek().is_some()
            && roles.all(|it| it == role)
            && inputs.all(|it| is_one_role(&it.value))
}

/// The entries that a gate has written out.
fn listed(gate: Shape<'_>) -> Vec<String> {
    let (mut codes, mut open) = (Vec::new(), Vec::from_iter(gate.block.body.get("policies")));
    while let Some(value) = open.pop() {
        match value {
            Expr::List(items) => open.extend(items),
            Expr::Call(call) if matches!(call.function.as_str(), "concat" | "flatten") => {
                open.extend(&call.arguments);
            }
            Expr::Call(call) => {
                if let [Expr::Reference(it)] = &call.arguments[..] {
                    codes.push(format!("{}({})", call.function, gate.module.text(it.span)));
                }
            }
            Expr::Reference(it) => codes.push(gate.module.text(it.span).to_owned()),
            _ => {}
        }
    }
    codes
}

/// The instance of the role that a gate names, if it names it outright.
pub fn instance_of<'a>(site: &Site<'a>, node: Node) -> Option<Instance<'a>> {
    let (gate, role) = (site.shape(node), site.shape(site.role.node));
    if site.call(node).scope != site.call(site.role.node).scope {
        return None;
    }
    let given = gate.block.body.get("role").or(gate.block.body.get("role_arn"))?;
    let reference = match given {
        Expr::Object(pairs) => &pairs.iter().find(|(key, _)| key.as_text() == Some("arn"))?.1,
        other => other,
    };
    let Expr::Reference(reference) = reference else { return None };
    let text = gate.module.text(reference.span).trim_end_matches(".arn");
    let is_over_it =
        gate.block.body.get("for_each").and_then(Expr::as_name).as_deref() == Some(role.name());
    let index = match text {
        "each.value" if is_over_it => "[each.key]",
        _ => {
            text.strip_prefix(role.name()).filter(|_| role.steps_after_name(reference).is_some())?
        }
    };
    Some(Instance { role, index: index.to_owned() })
}
