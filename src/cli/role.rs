//! What `iamready check` prints of the role itself, as text and as JSON.

use serde_json::{Value as Json, json};

use crate::policy::{Condition, Effect, escape};
use crate::readiness::show_duration;
use crate::wording::{Description, Listed, Trusted};

const UNREAD: &str = "cannot be read";

pub fn text(role: &Description) -> String {
    let trust = role.trust.as_ref().map(|trust| trust.iter().flat_map(statement_lines).collect());
    let session =
        role.longest_session.map(|longest| vec![format!("up to {}", show_duration(longest))]);
    [
        rows("Trust:", trust),
        rows("Attached:", role.attached.clone()),
        rows("Inline:", role.inline.clone()),
        rows("Boundary:", Some(Vec::from_iter(role.boundary.clone()))),
        rows("Sessions:", session),
    ]
    .concat()
}

/// The label heads the first line, and the rest line up below it.
fn rows(label: &str, lines: Option<Vec<String>>) -> String {
    let lines = lines.unwrap_or(vec![UNREAD.to_owned()]);
    let lines = if lines.is_empty() { vec!["none".to_owned()] } else { lines };
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(lines).map(|(label, line)| format!("{label:<14}{}\n", escape(&line))).collect()
}

fn statement_lines(Trusted { effect, principals, actions, conditions }: &Trusted) -> Vec<String> {
    let listed = |Listed { entries, is_negated }: &Listed| {
        format!("{}{}", if *is_negated { "all but " } else { "" }, entries.join(", "))
    };
    let verb = if *effect == Effect::Allow { "allows" } else { "denies" };
    let conditions = conditions.iter().map(|Condition { operator, key, values }| {
        let values = Vec::from_iter(values.iter().map(String::as_str)).join(", ");
        format!("  if {} {operator} {values}", key.as_ref())
    });
    let first = format!("{verb} {}: {}", listed(principals), listed(actions));
    [first].into_iter().chain(conditions).collect()
}

pub fn to_json(role: &Description) -> Json {
    let statement = |Trusted { effect, principals, actions, conditions }: &Trusted| {
        let name = |plain: &str, listed: &Listed| {
            format!("{}{plain}", if listed.is_negated { "not_" } else { "" })
        };
        let condition = |Condition { operator, key, values }: &Condition| json!({"key": key.as_ref(), "operator": operator, "values": values});
        json!({
            "effect": if *effect == Effect::Allow { "Allow" } else { "Deny" },
            name("principals", principals): principals.entries,
            name("actions", actions): actions.entries,
            "conditions": conditions.iter().map(condition).collect::<Json>(),
        })
    };
    json!({
        "trust": role.trust.as_ref().map(|trust| trust.iter().map(statement).collect::<Json>()),
        "attached_policies": role.attached,
        "inline_policies": role.inline,
        "permissions_boundary": role.boundary,
        "max_session_seconds": role.longest_session.map(|longest| longest.as_secs()),
    })
}
