//! `misplaced-sleep`: a sleep that does not follow the role's policies.
//!
//! A sleep that depends on the role alone runs while the policies are still being written, and gives
//! them no time to arrive. The remedy is to make it depend on them, or to use a gate.

use super::{Case, Words};
use crate::scan::catalog::Need;
use crate::scan::order::Node;
use crate::scan::report::Explanation;
use crate::scan::wiring::{Role, Use, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    let cases = wiring.uses(role).filter_map(|used| judge_sleep(wiring, role, used));
    cases.filter(|case| !case.policies.is_empty()).collect()
}

/// The sleep that a consumer relies on for its role, with the policies that no sleep follows.
pub fn judge_sleep(wiring: &Wiring<'_>, role: &Role, used: &Use) -> Option<Case> {
    if used.need == Need::Unknown || wiring.is_gated(role, used) {
        return None;
    }
    let sleeps = wiring.sleeps(role, used);
    let sleep = *sleeps.iter().find(|sleep| is_meant_for(wiring, role, **sleep))?;
    let mut policies = wiring.able_to_precede(&role.policies, used);
    let follows = |sleep: &Node, policy: Node| {
        *sleep == policy || wiring.graph.order.may_precede(policy, *sleep)
    };
    policies.retain(|policy| !sleeps.iter().any(|sleep| follows(sleep, *policy)));
    Some(Case::of(sleep).affecting(used).with_policies(policies))
}

/// A sleep after a cluster also follows the cluster's role, but is not there for it.
fn is_meant_for(wiring: &Wiring<'_>, role: &Role, sleep: Node) -> bool {
    let passes_order_on = |node| !wiring.graph.resources.contains_key(&node);
    let mut nearest = wiring.graph.order.search_back(sleep, role.node, passes_order_on);
    nearest.push(sleep);
    let mut parts = role.policies.iter().chain(&role.profiles);
    nearest.contains(&role.node) || parts.any(|link| nearest.contains(&link.slot.node))
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let (sleep, consumer) = (case.subject, case.consumer.unwrap_or(case.subject));
    let mut policies = case.policies.iter();
    let remedy = match policies.any(|policy| words.graph.order.precedes(sleep, *policy)) {
        true => words.add_a_gate(consumer),
        false => words.order_after(sleep, &case.policies) + "\nA gate can take the sleep's place.",
    };
    Explanation {
        message: format!("The sleep in {} does not follow the role's policies", words.name(sleep)),
        risk: format!(
            "It can end before {} has {}, so {} gets no time for them to take effect.",
            words.role(),
            words.list(&case.policies),
            words.name(consumer)
        ),
        remedy,
    }
}
