//! `sleep`: a well-placed sleep that a gate could replace.
//!
//! A sleep is too long on most days and too short on a slow one. A gate waits for evidence, and says
//! why when the role is wrong rather than late.

use super::misplaced_sleep::judge_sleep;
use super::{Case, Words};
use crate::scan::report::Explanation;
use crate::scan::wiring::{Role, Wiring};

pub fn check(wiring: &Wiring<'_>, role: &Role) -> Vec<Case> {
    let cases = wiring.uses(role).filter_map(|used| judge_sleep(wiring, role, used));
    cases.filter(|case| case.policies.is_empty()).collect()
}

pub fn explain(words: &Words<'_>, case: &Case) -> Explanation {
    let consumer = words.name(case.consumer.unwrap_or(case.subject));
    Explanation {
        message: format!("A gate could replace the sleep in {}", words.name(case.subject)),
        risk: format!("On a slow day it ends before {consumer} can use {}.", words.role()),
        remedy: format!(
            "Put a gate with the role and its policies in its place, and give {consumer} the \
             gate's {}.",
            words.input("role_arn")
        ),
    }
}
