//! Words condition keys and their values, without a value that is or may be a secret.

use std::collections::BTreeSet;

use crate::policy::{Condition, Key, escape, list, quote};
use crate::readiness::Input;
use crate::readiness::checks::consumer::Unmet;
use crate::wording::Voice;

pub const SET_ADVICE: &str = "A multivalued key, such as `aws:TagKeys`, needs `ForAnyValue:` or `ForAllValues:` before its operator.";

/// Keys that a policy tests.
pub fn keys(voice: Voice<'_>, keys: &BTreeSet<Key>) -> String {
    if voice.hides_documents() {
        "a condition key of a secret policy".to_owned()
    } else {
        list(keys)
    }
}

/// A condition as the policy has it.
pub fn demand(voice: Voice<'_>, input: Input, condition: &Condition) -> String {
    let Condition { operator, key, values } = condition.redacted();
    match voice.hides_documents() {
        true => "a condition that is not shown, as the document is secret".to_owned(),
        false => {
            format!("{} {} {}", quote(key.as_ref()), escape(&operator), voice.list(input, values))
        }
    }
}

/// The values that a request has for a key, which may have come from `input`.
pub fn given(voice: Voice<'_>, input: Input, key: &Key, values: &[String]) -> String {
    match values {
        _ if voice.hides_documents() => "a value that is not shown".to_owned(),
        [] => format!("no {}", quote(key.as_ref())),
        _ => format!("{} = {}", quote(key.as_ref()), voice.list(input, key.shown(values))),
    }
}

/// What a request has, and what the conditions that it fails demand.
pub fn mismatch(voice: Voice<'_>, input: Input, unmet: &Unmet) -> (String, String) {
    let joined = |texts: BTreeSet<String>| Vec::from_iter(texts.into_iter().take(10)).join("; ");
    let request = unmet.iter().map(|(test, values)| given(voice, input, &test.key, values));
    let demands = unmet.iter().map(|(test, _)| demand(voice, input, test));
    (joined(request.collect()), joined(demands.collect()))
}

/// A further sentence of advice, if one of these conditions lacks its set operator.
pub fn set_advice<'a>(voice: Voice<'_>, mut tests: impl Iterator<Item = &'a Condition>) -> String {
    let is_due = !voice.hides_documents() && tests.any(Condition::lacks_set_operator);
    if is_due { format!(" {SET_ADVICE}") } else { String::new() }
}
