//! Words a call that brought no answer.

use crate::readiness::{Fault, Meaning, Problem, Spec, Trouble};

pub fn no_usable_answer(spec: &Spec, trouble: &Trouble) -> Problem {
    let Trouble { action, fault, .. } = trouble;
    let is_iam = action.starts_with("iam:");
    let need = if is_iam { need_for_iam(spec) } else { String::new() };
    let mut problem = Problem {
        headline: format!("No usable answer to `{action}`"),
        expected: format!("an answer to `{action}`{need}"),
        seen: fault.to_string(),
        advice: fault.advice(spec.spelling),
    };
    if matches!(fault, Fault::Credentials { .. }) {
        problem.headline = "The caller's credentials cannot be loaded".to_owned();
        problem.expected = "credentials for the caller".to_owned();
    } else if fault.meaning() == Meaning::BadKey {
        problem.headline = "AWS rejects the caller's credentials".to_owned();
    } else if is_iam && fault.meaning() == Meaning::Denied {
        problem.headline = format!("The caller may not call `{action}`");
        problem.advice = format!("Allow the caller `{action}`, or name only what STS can verify.");
    }
    problem
}

/// Completes a sentence about reading IAM with who needs that.
pub fn need_for_iam(spec: &Spec) -> String {
    let names: Vec<String> =
        spec.needing_iam().into_iter().map(|name| spec.spelling.of(name)).collect();
    if names.is_empty() {
        String::new()
    } else {
        format!(", since only IAM can verify {}", names.join(", "))
    }
}
