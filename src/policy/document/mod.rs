//! Policy documents, held in a form in which equal meaning is plain equality.

mod parse;
mod render;

use std::collections::BTreeSet;

use super::condition::{Condition, Context};
use super::pattern;
use super::principal::{Kind, Principal};
use super::truth::Truth;

pub const MAX_DOCUMENT_BYTES: usize = 128 * 1024;

/// A policy, without what carries no meaning: order, repeats, `Id`, `Sid`, one value against
/// a list of one, the case of actions and condition keys, and an account's two spellings.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Document {
    statements: BTreeSet<Statement>,
    /// `Version` matters only in that it switches `${…}` variables on.
    uses_variables: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Statement {
    pub effect: Effect,
    pub(super) principals: Option<Element<(Kind, String)>>,
    actions: Element<String>,
    resources: Option<Element<String>>,
    pub(super) conditions: BTreeSet<Condition>,
    wording: Wording,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    Allow,
    Deny,
}

/// An element that has a `Not…` twin.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Element<T> {
    pub negated: bool,
    pub entries: BTreeSet<T>,
}

/// A statement as its author wrote it, made fit for messages. All wordings compare equal.
#[derive(Clone, Debug)]
struct Wording(Box<str>);

impl Document {
    pub fn statements(&self) -> impl Iterator<Item = &Statement> {
        self.statements.iter()
    }

    /// The statements of this document that `other` lacks.
    pub fn without<'a>(&'a self, other: &'a Self) -> impl Iterator<Item = &'a Statement> {
        self.statements.difference(&other.statements)
    }

    /// Every entry that an Allow statement lists under `Principal`.
    pub fn allowed_principals(&self) -> BTreeSet<&str> {
        self.statements()
            .filter(|statement| statement.effect == Effect::Allow)
            .filter_map(|statement| {
                statement.principals.as_ref().filter(|element| !element.negated)
            })
            .flat_map(|element| element.entries.iter().map(|(_, entry)| entry.as_str()))
            .collect()
    }
}

impl Statement {
    pub fn covers_action(&self, action: &str) -> bool {
        let action = action.to_ascii_lowercase();
        self.actions.entries.iter().any(|entry| pattern::matches(entry, &action))
            != self.actions.negated
    }

    /// Whether it covers `resource` for some value of its policy variables.
    pub fn may_cover_resource(&self, resource: &str) -> bool {
        self.resources.as_ref().is_some_and(|element| {
            let fits = |entry: &String| match element.negated {
                true => pattern::matches(entry, resource),
                false => pattern::matches(&pattern::variables_as_wildcards(entry), resource),
            };
            element.entries.iter().any(fits) != element.negated
        })
    }

    /// Whether its conditions could hold, given what is known.
    pub fn may_hold(&self, context: &Context) -> bool {
        self.conditions.iter().all(|condition| condition.holds(context) != Truth::No)
    }

    /// The keys that its conditions test, in lower case.
    pub fn condition_keys(&self) -> impl Iterator<Item = &str> {
        self.conditions.iter().map(|condition| condition.key.as_str())
    }

    /// The keys that its policy variables stand for.
    pub fn variables(&self) -> impl Iterator<Item = &str> {
        let resources = self.resources.iter().flat_map(|element| &element.entries);
        let values = self.conditions.iter().flat_map(|condition| &condition.values);
        resources.chain(values).flat_map(|text| pattern::variables(text))
    }

    /// What the statement lists under `Resource`.
    pub fn resources(&self) -> impl Iterator<Item = &str> {
        let listed = self.resources.iter().filter(|element| !element.negated);
        listed.flat_map(|element| element.entries.iter().map(String::as_str))
    }

    /// Whether it is an Allow that names `principal`, whatever its actions and conditions.
    pub fn allows_principal(&self, principal: &Principal) -> bool {
        let named = self.principals.iter().filter(|element| !element.negated);
        let mut entries = named.flat_map(|element| &element.entries);
        self.effect == Effect::Allow
            && entries.any(|(kind, entry)| principal.covered_by(*kind, entry).is_some())
    }

    pub fn has_principal(&self) -> bool {
        self.principals.is_some()
    }
}

impl PartialEq for Wording {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Wording {}

impl PartialOrd for Wording {
    fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Wording {
    fn cmp(&self, _: &Self) -> std::cmp::Ordering {
        std::cmp::Ordering::Equal
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn policy(statement: Value) -> String {
        json!({"Version": "2012-10-17", "Statement": [statement]}).to_string()
    }

    #[test]
    fn a_change_of_meaning_is_a_difference() {
        let base = json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": "arn:aws:s3:::b/${aws:username}", "Condition": {"StringEquals": {"s3:prefix": "a"}}});
        let text = policy(base);
        let edits = [
            ("Allow", "Deny"),
            ("\"Action", "\"NotAction"),
            ("\"Resource", "\"NotResource"),
            (":::b", ":::B"),
            ("\"a\"", "\"A\""),
            ("StringEquals", "StringLike"),
            ("2012", "2008"),
        ];
        for (from, to) in edits {
            assert_ne!(
                Document::parse(&text).unwrap(),
                Document::parse(&text.replace(from, to)).unwrap(),
                "{from} to {to}"
            );
        }
        let plain = policy(json!({"Effect": "Allow", "Action": "s3:GetObject", "Resource": "*"}));
        assert_eq!(
            Document::parse(&plain).unwrap(),
            Document::parse(&plain.replace("\"Effect", "\"Sid\":\"x\",\"Effect")).unwrap()
        );
    }
}
