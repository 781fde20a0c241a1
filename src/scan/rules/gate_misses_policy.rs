//! `gate-misses-policy`: a gate that is not ordered after a policy of its role, and is not held for
//! it by `min_policies` or `permissions`.
//!
//! A gate sees only its own inputs, so it opens without an attachment that was added later and left
//! out of `policies`. The remedy is to list it.

use super::{Case, Words};
use crate::scan::graph::Presence;
use crate::scan::order::Node;
use crate::scan::report::Explanation;
use crate::scan::wiring::{Link, Role, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    let (graph, order) = (wiring.graph, &wiring.graph.order);
    let mut ungated: Vec<Node> = wiring.uses(role).map(|used| used.consumer()).collect();
    ungated.retain(|it| !role.gates.iter().any(|gate| order.precedes(gate.slot.node, *it)));
    let case = |link: &Link| {
        let gate = link.slot.node;
        // A policy that needs a consumer to exist cannot come before that consumer's gate.
        let mut later = ungated.clone();
        later.retain(|consumer| !order.precedes(*consumer, gate));
        later.push(gate);
        let mut policies = wiring.sharing(&role.policies, link);
        policies.retain(|policy| !later.iter().any(|node| order.may_precede(*node, *policy)));
        if is_held(wiring, role, link, &policies) {
            return None;
        }
        policies.retain(|policy| !order.may_precede(*policy, gate));
        (!policies.is_empty()).then(|| Case::of(gate).with_policies(policies))
    };
    role.gates.iter().filter(|link| graph[link.slot.node].exists()).filter_map(case).collect()
}

/// `min_policies` holds the gate unless the role certainly has more policies than that.
fn is_held(wiring: &Wiring<'_>, role: &Role, link: &Link, policies: &[Node]) -> bool {
    let gate = &wiring.graph[link.slot.node];
    let is_certain = |node: &&Node| {
        let policy = &wiring.graph[**node];
        let mut links = role.policies.iter();
        policy.presence == Presence::Certain
            && !policy.kind.ends_with("_exclusive")
            && links.any(|other| other.slot.node == **node && other.keys == link.keys)
    };
    let least = policies.iter().filter(is_certain).count().max(1);
    let is_enough = |given: &str| given.parse::<usize>().map_or(true, |given| given >= least);
    gate.input("permissions").is_some()
        || gate.input("min_policies").is_some_and(|input| input.literal().is_none_or(is_enough))
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let (gate, policies) = (words.name(case.subject), words.list(&case.policies));
    let is_repeated = case.policies.iter().any(|policy| words.graph[*policy].is_repeated);
    let counted = words.graph[case.subject].input("min_policies").is_some();
    let remedy = match words.references(case.subject, &case.policies) {
        Some(_) if is_repeated => format!(
            "Add each instance of {policies} to the gate's `policies`. `iamready scan --fix` does so."
        ),
        Some(list) => format!("Add to the gate's `policies`:\n  {list}"),
        None if counted => format!("Raise `min_policies`, so that it counts {policies} too."),
        None => format!(
            "Pass {policies} to the gate's `policies`. If a module hides them, set `min_policies` \
             or `permissions` on the gate."
        ),
    };
    Explanation {
        message: format!("{gate} does not wait for every policy of its role"),
        risk: format!(
            "It can open before {} has {policies}, and its consumers then start without those \
             permissions.",
            words.role()
        ),
        remedy,
    }
}
