//! `unordered`: a consumer that needs permissions when it is made, or starts work at once, and is
//! not ordered after all of its role's policies.
//!
//! A reference to a role orders a consumer after the role alone, so it is made alongside the role's
//! policies. A provider's retry does not help one that starts and then fails. The least remedy is
//! `depends_on`; a gate also waits until the policies have arrived.

use super::{Case, Words};
use crate::scan::catalog::Need;
use crate::scan::report::Explanation;
use crate::scan::wiring::{Role, Use, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    let order = &wiring.graph.order;
    let case = |used: &Use| {
        let mut policies = wiring.able_to_precede(&role.policies, used);
        policies.retain(|policy| !order.may_precede(*policy, used.consumer()));
        // What a gate could wait for is left to the rules about gates.
        if wiring.is_gated(role, used) {
            let gates = wiring.sharing(&role.gates, &used.link);
            policies.retain(|policy| gates.iter().all(|gate| order.precedes(*gate, *policy)));
        }
        (!policies.is_empty()).then(|| Case::of_consumer(used).with_policies(policies))
    };
    let uses = wiring.uses(role).filter(|used| matches!(used.need, Need::Permissions | Need::Work));
    uses.filter_map(case).collect()
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let mut uses = words.role.uses.iter().filter(|used| used.consumer() == case.subject);
    let outcome = match uses.any(|used| used.need == Need::Work) {
        true => "it can start work without its permissions",
        false => "AWS can refuse to make it for lack of a permission",
    };
    let gate = match words.is_terraform() {
        true => "`iamready scan --fix` writes a gate, which also waits for them to take effect.",
        false => "A `ReadyRole` with these `policies` also waits for them to take effect.",
    };
    Explanation {
        message: format!(
            "{} can start before its role has all its policies",
            words.name(case.subject)
        ),
        risk: format!(
            "Nothing makes it wait until {} has {}, so {outcome}.",
            words.role(),
            words.list(&case.policies)
        ),
        remedy: format!("{}\n{gate}", words.order_after(case.subject, &case.policies)),
    }
}
