//! `policy-loss`: a policy that is or inherits `create_before_destroy`, and that an ordinary edit can
//! replace by an equal one.
//!
//! Terraform passes the setting to all that a resource depends on. The new attachment is then written
//! first, which changes nothing in IAM, and deleting the old one detaches the policy. The apply
//! succeeds. The remedy is to give the policy an identity that such an edit leaves alone.

use super::{Case, Words};
use crate::scan::graph::Churn;
use crate::scan::report::Explanation;
use crate::scan::wiring::{Link, Role, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    let case = |link: &Link| {
        let node = link.slot.node;
        wiring.graph[node].churn.filter(|_| wiring.graph[node].exists())?;
        let origin = *wiring.creates_first.get(&node)?;
        let case = Case::of(node).with_policies(vec![node]);
        Some(case.caused_by(origin, "sets `create_before_destroy`"))
    };
    role.policies.iter().filter_map(case).collect()
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let setting = match case.cause.filter(|cause| *cause != case.subject) {
        Some(cause) => format!("inherits `create_before_destroy` from {}", words.name(cause)),
        None => "sets `create_before_destroy`".to_owned(),
    };
    let (edit, remedy) = match words.graph[case.subject].churn {
        Some(Churn::Deferred(data)) => (
            format!("a plan puts off reading {}", words.name(data)),
            format!(
                "Take the value from a resource, a variable or a literal, or remove the \
                 `depends_on` or reference that can put off {}.",
                words.name(data)
            ),
        ),
        _ => (
            "its list is reordered".to_owned(),
            "Use `for_each = toset(…)` in place of `count`, with a `moved` block for each instance."
                .to_owned(),
        ),
    };
    Explanation {
        message: format!("An ordinary edit can strip {} from its role", words.name(case.subject)),
        risk: format!(
            "It {setting}, so when {edit} an equal policy is written first and deleted last, and \
             {} is left without it.",
            words.role()
        ),
        remedy,
    }
}
