//! Runs the rules over a graph, and turns what they find into a report. There is a file for each rule.
//! The rules do no I/O, and know neither engine.

mod case;
mod gate_bypassed;
mod gate_misses_policy;
mod misplaced_sleep;
mod no_wait;
mod other_settings;
mod policy_loss;
mod sleep;
mod unordered;
mod words;

use std::collections::BTreeSet;

pub use case::Case;
use words::Words;

use super::graph::Graph;
use super::order::Node;
use super::report::{Explanation, Finding, Report};
use super::rule::{Ignore, Rule, Severity};
use super::source::Place;
use super::wiring::{Role, Wiring};

type Check = fn(&Wiring<'_>, &Role) -> Vec<Case>;
type Explain = fn(&Words<'_>, &Case) -> Explanation;

fn definition(rule: Rule) -> (Check, Explain) {
    match rule {
        Rule::GateBypassed => (gate_bypassed::check, gate_bypassed::explain),
        Rule::GateMissesPolicy => (gate_misses_policy::check, gate_misses_policy::explain),
        Rule::Unordered => (unordered::check, unordered::explain),
        Rule::NoWait => (no_wait::check, no_wait::explain),
        Rule::MisplacedSleep => (misplaced_sleep::check, misplaced_sleep::explain),
        Rule::PolicyLoss => (policy_loss::check, policy_loss::explain),
        Rule::OtherSettings => (other_settings::check, other_settings::explain),
        Rule::Sleep => (sleep::check, sleep::explain),
    }
}

pub fn judge(graph: &Graph, ignores: &[Ignore]) -> Report {
    let wiring = Wiring::new(graph);
    let mut findings = Vec::new();
    for role in wiring.roles.values() {
        for rule in Rule::ALL {
            findings.extend(finding(&wiring, role, rule, cases(&wiring, role, rule, ignores)));
        }
    }
    Report { roles: wiring.roles.len(), findings, unread: wiring.untraced() }
}

/// What a rule finds about a role, less what the user has silenced.
pub fn cases(wiring: &Wiring<'_>, role: &Role, rule: Rule, ignores: &[Ignore]) -> Vec<Case> {
    let is_ignored = |node: Node| {
        let mut flags = ignores.iter().filter(|ignore| ignore.rule == rule);
        wiring.graph[node].ignored.contains(rule)
            || flags.any(|ignore| ignore.covers(|| wiring.graph.address(node)))
    };
    let mut cases = definition(rule).0(wiring, role);
    let mut seen = BTreeSet::new();
    cases.retain_mut(|case| {
        let had_policies = !case.policies.is_empty();
        case.policies.retain(|policy| !is_ignored(*policy));
        let mut blocks = [role.node, case.subject].into_iter().chain(case.cause);
        had_policies != case.policies.is_empty()
            && !blocks.any(is_ignored)
            && !case.consumer.is_some_and(is_ignored)
            && seen.insert((case.subject, case.consumer, case.policies.clone()))
    });
    cases
}

fn finding(wiring: &Wiring<'_>, role: &Role, rule: Rule, mut cases: Vec<Case>) -> Option<Finding> {
    let graph = wiring.graph;
    cases.sort_by_key(|case| std::cmp::Reverse(severity(graph, role, rule, case)));
    let first = cases.first()?;
    let words = Words { graph, role };
    let mut explanation = definition(rule).1(&words, first);
    let others = distinct(cases.iter().map(|case| case.subject).filter(|it| *it != first.subject));
    if !others.is_empty() {
        explanation.remedy += &format!("\nThe same goes for {}.", words.list(&others));
    }
    let call = graph.installed_at(first.subject);
    if call.is_some() {
        explanation.remedy = words.for_an_installed_module(first.subject);
    }
    let own_place = first.place(graph);
    let place = call.or(own_place).cloned();
    let policies = distinct(cases.iter().flat_map(|case| case.policies.iter().copied()));
    let addresses = |nodes: &[Node]| nodes.iter().map(|node| graph.locate(*node)).collect();
    let declared = |node: Node| {
        let place = graph.installed_at(node).or(graph[node].place.as_ref());
        (place.map(Place::key), &graph[node].name)
    };
    Some(Finding {
        rule,
        severity: severity(graph, role, rule, first),
        root: graph.root.clone(),
        role: graph.locate(role.node),
        consumers: addresses(&distinct(cases.iter().filter_map(|case| case.consumer))),
        policies: addresses(&policies),
        related: related(graph, first),
        identity: format!("{:?}", (rule, declared(role.node), declared(first.subject))),
        place,
        explanation,
    })
}

fn severity(graph: &Graph, role: &Role, rule: Rule, case: &Case) -> Severity {
    let is_installed = |node| graph.installed_at(node).is_some();
    let has_gate = role.gates.iter().any(|gate| graph[gate.slot.node].exists());
    if is_installed(case.subject) && is_installed(role.node) && !has_gate {
        Severity::Note
    } else if case.is_foreign {
        rule.severity().min(Severity::Warning)
    } else {
        rule.severity()
    }
}

fn related(graph: &Graph, case: &Case) -> Vec<(Place, String)> {
    let policies = case.policies.iter().map(|policy| (*policy, "not waited for"));
    let cause = case.cause.map(|cause| (cause, case.cause_label));
    let parts = cause.into_iter().chain(policies);
    let parts =
        parts.filter(|(node, _)| *node != case.subject && graph.installed_at(*node).is_none());
    parts.filter_map(|(node, label)| Some((graph[node].place.clone()?, label.to_owned()))).collect()
}

fn distinct(nodes: impl Iterator<Item = Node>) -> Vec<Node> {
    let mut seen = BTreeSet::new();
    nodes.filter(|node| seen.insert(*node)).collect()
}
