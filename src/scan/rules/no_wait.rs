//! `no-wait`: a consumer that needs its role when it is made, with no gate, no sleep and no retry by
//! its provider.
//!
//! A new role takes seconds or minutes to reach other services, so the first deploy can fail however
//! well it is ordered. The remedy is a gate.

use super::{Case, Words};
use crate::scan::catalog::Need;
use crate::scan::graph::Mode;
use crate::scan::report::Explanation;
use crate::scan::wiring::{Role, Use, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    if wiring.graph[role.node].mode == Mode::Lookup {
        return Vec::new();
    }
    let is_exposed = |used: &&Use| {
        used.need != Need::Unknown
            && !used.is_retried
            && !wiring.is_gated(role, used)
            && !wiring.may_pause(role, used)
    };
    wiring.uses(role).filter(is_exposed).map(Case::of_consumer).collect()
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let retry = match case.is_foreign {
        true => "its provider is not known to try again",
        false => "its provider does not try again",
    };
    Explanation {
        message: format!("{} uses a new role without waiting for it", words.name(case.subject)),
        risk: format!(
            "AWS may not know {} yet, and {retry}, so the first deploy can fail.",
            words.role()
        ),
        remedy: words.add_a_gate(case.subject),
    }
}
