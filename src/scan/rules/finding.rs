//! Makes one finding of a rule's cases about one role.

use std::cmp::Reverse;

use itertools::Itertools;

use super::case::{Case, Judge, Subject};
use super::phrases::Phrases;
use crate::scan::baseline::RootBaseline;
use crate::scan::catalog::Class;
use crate::scan::graph::Graph;
use crate::scan::order::{Node, Subset};
use crate::scan::report::{BlockId, Call, Finding, FindingId};
use crate::scan::rule::Severity;
use crate::scan::source::Place;
use crate::scan::wiring::{Role, Wiring};

/// It explains the gravest case, and names the others.
pub fn finding<C: Case>(
    judge: &Judge<'_>,
    role: &Role<'_>,
    baseline: Option<RootBaseline<'_>>,
) -> Option<Finding> {
    let (wiring, graph, mut cases) = (judge.wiring, judge.wiring.graph, judge.cases::<C>(role));
    if let Some(baseline) = baseline {
        let address = |node| in_any_stack(&graph.address(node)).to_owned();
        cases.retain(|case| {
            let graver = C::REMAINS_OF.map(|rule| rule.name);
            let (role, consumer) = (address(role.node), case.consumer().map(address));
            !baseline.accepts(C::RULE.name, graver, role, consumer)
        });
    }
    cases.sort_by_cached_key(|case| Reverse(severity(wiring, role, case)));
    let first = cases.first()?;
    let (subject, phrases) = (first.subject().node(), Phrases { graph, wiring, role });
    let mut explanation = first.explain(&phrases);
    let others = cases.iter().map(|case| case.subject().node()).unique().skip(1).collect_vec();
    if !others.is_empty() {
        explanation.remedy += &format!("\nThe same goes for {}.", phrases.list(&others));
    }
    let call = graph.installed_at(subject);
    if call.is_some() && !C::IS_WRONG_ROLE {
        explanation.remedy = phrases.for_an_installed_module(subject);
    }
    let policies = cases.iter().filter_map(Case::policies).fold(Subset::default(), Subset::or);
    let policies =
        role.policies.nodes(&policies).chain(cases.iter().flat_map(Case::managed_policies));
    let consumers = cases.iter().filter_map(Case::consumer).unique().map(|it| graph.locate(it));
    let module = graph.scopes[graph[subject].scope].call.clone();
    let (root, consumers) = (graph.root.clone(), consumers.collect());
    let own = Call { root, module, role: graph.locate(role.node), consumers };
    let block = |node| block_id(graph, node);
    let subjects = others.iter().chain([&subject]).map(|it| in_any_stack(&graph[*it].name));
    Some(Finding {
        rule: C::RULE,
        severity: severity(wiring, role, first),
        root: own.root.clone(),
        role: own.role.clone(),
        consumers: own.consumers.clone(),
        calls: vec![own],
        is_wrong_role: C::IS_WRONG_ROLE,
        policies: policies.unique().map(|node| graph.locate(node)).collect(),
        place: call.or(first.subject().place(graph)).cloned(),
        related: related(graph, role, first),
        explanation,
        id: FindingId { rule: C::RULE.name, role: block(role.node), subject: block(subject) },
        least_subject: subjects.min()?.to_owned(),
    })
}

/// The blocks that take part in a rule's cases about a role.
pub fn involved<C: Case>(judge: &Judge<'_>, role: &Role<'_>) -> Vec<Node> {
    let cases = judge.cases::<C>(role);
    let policies = cases.iter().filter_map(Case::policies).fold(Subset::default(), Subset::or);
    let of_case = |case: &C| {
        let causes =
            case.causes().into_iter().map(|(cause, _)| cause).chain(case.managed_policies());
        causes.chain([role.node, case.subject().node()]).chain(case.consumer())
    };
    cases.iter().flat_map(of_case).chain(role.policies.nodes(&policies)).collect()
}

/// A block of an installed module stands at the user's own call.
fn block_id(graph: &Graph, node: Node) -> BlockId {
    let place = graph.installed_at(node).or(graph[node].place.as_ref());
    BlockId {
        position: place.map(Place::position),
        name: in_any_stack(&graph[node].name).to_owned(),
    }
}

/// A URN from its project on, or any other address as it is.
fn in_any_stack(address: &str) -> &str {
    let rest = address.strip_prefix("urn:pulumi:").and_then(|urn| urn.split_once("::"));
    rest.map_or(address, |(_stack, rest)| rest)
}

fn severity<C: Case>(wiring: &Wiring<'_>, role: &Role<'_>, case: &C) -> Severity {
    let graph = wiring.graph;
    let is_doubtful = match case.subject() {
        Subject::Input(slot) => {
            wiring.traces.at(slot).iter().any(|it| it.role == role.node && !it.is_certain)
        }
        Subject::Block(_) => false,
    };
    let is_installed = |node| graph.installed_at(node).is_some();
    let is_foreign = |node| matches!(Class::of(&graph[node]), Class::Foreign);
    let has_gate = || role.gates.existing().next().is_some();
    if is_installed(case.subject().node())
        && is_installed(role.node)
        && !has_gate()
        && !C::IS_WRONG_ROLE
    {
        Severity::Note
    } else if is_doubtful || case.consumer().is_some_and(is_foreign) {
        case.severity().min(Severity::Warning)
    } else {
        case.severity()
    }
}

fn related<C: Case>(graph: &Graph, role: &Role<'_>, case: &C) -> Vec<(Place, &'static str)> {
    let policies = case.policies().into_iter().flat_map(|subset| role.policies.nodes(subset));
    let parts = case
        .causes()
        .into_iter()
        .chain(policies.chain(case.managed_policies()).map(|it| (it, C::POLICY_LABEL)));
    let parts = parts
        .unique_by(|(node, _)| *node)
        .filter(|(node, _)| *node != case.subject().node() && graph.installed_at(*node).is_none());
    parts.filter_map(|(node, label)| Some((graph[node].place.clone()?, label))).collect()
}
