//! `gate-bypassed`: a consumer of a gated role that is not ordered after a gate on it.
//!
//! A gate holds back only what depends on it. A consumer that still reads `aws_iam_role.app.arn`
//! starts as if there were no gate. The remedy is to read the gate's `role_arn`.

use super::{Case, Words};
use crate::scan::report::Explanation;
use crate::scan::wiring::{Role, Use, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    let case = |used: &Use| {
        let mut all = wiring.sharing(&role.gates, &used.link).into_iter();
        if all.any(|gate| wiring.graph.order.may_precede(gate, used.consumer())) {
            return None;
        }
        let gate = *wiring.able_to_precede(&role.gates, used).first()?;
        Some(Case::of_consumer(used).caused_by(gate, "the gate"))
    };
    wiring.uses(role).filter_map(case).collect()
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let (consumer, gate) = (case.subject, case.cause.unwrap_or(case.subject));
    let order = words.order_after(consumer, &[gate]);
    Explanation {
        message: format!("{} does not wait for the gate on its role", words.name(consumer)),
        risk: format!(
            "It is made while {} is still waiting, so AWS may refuse {} or run it without its \
             permissions.",
            words.name(gate),
            words.role()
        ),
        remedy: format!(
            "Take the role from the gate's {}, or else order it by hand. {order}",
            words.input("role_arn")
        ),
    }
}
