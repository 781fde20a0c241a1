//! `other-settings`: a gate whose provider plainly has another region, profile or role than its
//! consumer's.
//!
//! The iamready provider inherits nothing from the AWS provider, so such a gate waits in the wrong
//! region or looks in the wrong account. The remedy is to give both providers the same settings.

use super::{Case, Words};
use crate::scan::catalog::is_among;
use crate::scan::graph::{Graph, Input, Language, Mode};
use crate::scan::order::Node;
use crate::scan::report::Explanation;
use crate::scan::wiring::{Role, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    let graph = wiring.graph;
    let mut cases = Vec::new();
    for used in wiring.uses(role).filter(|used| !used.is_foreign) {
        let mut gates = wiring.sharing(&role.gates, &used.link);
        gates.retain(|gate| graph.order.precedes(*gate, used.consumer()));
        let differs = |gate: &Node| difference(graph, *gate, used.consumer()).is_some();
        if let Some(gate) = gates.first().filter(|_| gates.iter().all(differs)) {
            let case = Case::of(*gate).affecting(used);
            cases.push(case.caused_by(used.consumer(), "waits for the gate"));
        }
    }
    cases
}

/// The setting that differs. One that is unset may come from the environment, and so may be equal.
fn difference(graph: &Graph, gate: Node, consumer: Node) -> Option<&'static str> {
    let setting = |node: Node, name| graph[graph[node].provider?].input(name);
    let differ = |ours: Option<&Input>, theirs: Option<&Input>| {
        let literals = ours.and_then(Input::literal).zip(theirs.and_then(Input::literal));
        literals.is_some_and(|(ours, theirs)| ours != theirs)
    };
    let region = graph[consumer].input("region").or(setting(consumer, "region"));
    let (ours, theirs) = (assumed_role(graph, gate), assumed_role(graph, consumer));
    // Pulumi's component hands the AWS provider's settings to its gate unseen. A role that this
    // configuration makes is in the gate's own account.
    let assumes_alone = graph.language == Language::Terraform
        && ours.is_none()
        && theirs.is_some_and(|role| {
            role.sources.iter().all(|source| graph[source.node].mode != Mode::Managed)
        });
    if graph[gate].input("regions").is_none() && differ(setting(gate, "region"), region) {
        Some("region")
    } else if differ(setting(gate, "profile"), setting(consumer, "profile")) {
        Some("profile")
    } else {
        (assumes_alone || differ(ours, theirs)).then_some("assume_role")
    }
}

fn assumed_role(graph: &Graph, node: Node) -> Option<&Input> {
    let mut inputs = graph[graph[node].provider?].inputs.iter();
    inputs.rfind(|input| is_among(&input.name, &["assume_role"]) && input.field == "role_arn")
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let consumer = case.consumer.unwrap_or(case.subject);
    let setting = difference(words.graph, case.subject, consumer).unwrap_or("region");
    let (gate, consumer) = (words.name(case.subject), words.name(consumer));
    let risk = match setting {
        "region" => format!("It can open before the role has reached the region of {consumer}."),
        _ => format!("It may look for the role in another account than that of {consumer}."),
    };
    let setting = words.input(setting);
    Explanation {
        message: format!("The provider of {gate} has another {setting} than its consumer's"),
        risk,
        remedy: format!(
            "Give the gate's iamready provider the same {setting} as the provider of {consumer}."
        ),
    }
}
