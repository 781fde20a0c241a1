//! Reads a policy document from JSON. Errors name the place and never quote a value.

use std::collections::BTreeSet;

use itertools::Itertools;
use jsonc_parser::{ast, parse_to_ast};
use serde_json::{Map, Value};

use super::{Document, Effect, Element, MAX_DOCUMENT_BYTES, Statement, Wording};
use crate::policy::principal::{Kind, account_of};
use crate::policy::{Condition, Key, ParseError, variable};

const MAX_DEPTH: usize = 64;

type Object = Map<String, Value>;

impl Document {
    /// Reads a user's document.
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        if text.len() > MAX_DOCUMENT_BYTES {
            return Err("it is larger than 128 KiB".into());
        }
        let document = Self::parse_stored(text)?;
        let lost = "is a key twice in one object, so its first value would be lost";
        let tree = parse_to_ast(text, &Default::default(), &Default::default()).ok();
        let key = tree.as_ref().and_then(|tree| repeated_key(tree.value.as_ref()?));
        key.map_or(Ok(document), |key| Err(ParseError::about(key, lost)))
    }

    /// Why `text` cannot be parsed, if it has a policy's outline, so that IAM may have accepted it.
    pub fn unjudgeable(text: &str) -> Option<ParseError> {
        let has_outline = || {
            text.len() <= MAX_DOCUMENT_BYTES
                && serde_json::from_str::<Object>(text)
                    .is_ok_and(|top| top.contains_key("Statement"))
        };
        Self::parse(text).err().filter(|_| has_outline())
    }

    /// Reads a document from IAM, where some of AWS's own are larger than a user's may be.
    pub fn parse_stored(text: &str) -> Result<Self, ParseError> {
        let too_deep = || format!("it is nested more than {MAX_DEPTH} levels deep");
        let json: Value = serde_json::from_str(text).map_err(|error| {
            match error.to_string().starts_with("recursion limit") {
                true => too_deep(),
                false => format!("it is not JSON: {error}"),
            }
        })?;
        if depth(&json) > MAX_DEPTH {
            return Err(too_deep().into());
        }
        let top = json.as_object().ok_or("it must be a JSON object with a `Statement`")?;
        only_keys(top, &["Version", "Id", "Statement"])?;
        let statements = one_or_many(top.get("Statement").ok_or("it has no `Statement`")?);
        let has_variables = json["Version"] == "2012-10-17";
        let statements = statements.iter().enumerate().map(|(index, json)| {
            statement(json, has_variables)
                .map_err(|why| why.at(&format!("in statement {}", index + 1)))
        });
        Ok(Self { statements: statements.collect::<Result<_, _>>()? })
    }
}

/// A key that one object has twice. `serde_json` keeps the last and says nothing.
fn repeated_key<'a>(json: &'a ast::Value<'_>) -> Option<&'a str> {
    let Some(ast::Object { properties, .. }) = json.as_object() else {
        return json.as_array()?.elements.iter().find_map(repeated_key);
    };
    let own = properties.iter().map(|it| it.name.as_str()).duplicates().next();
    own.or_else(|| properties.iter().find_map(|it| repeated_key(&it.value)))
}

fn depth(json: &Value) -> usize {
    match json {
        Value::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Value::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn statement(json: &Value, has_variables: bool) -> Result<Statement, ParseError> {
    let fields = json.as_object().ok_or("a JSON object is expected")?;
    only_keys(
        fields,
        &[
            "Sid",
            "Effect",
            "Principal",
            "NotPrincipal",
            "Action",
            "NotAction",
            "Resource",
            "NotResource",
            "Condition",
        ],
    )?;
    let effect = match json["Effect"].as_str() {
        Some("Allow") => Effect::Allow,
        Some("Deny") => Effect::Deny,
        _ => return Err("`Effect` must be `Allow` or `Deny`".into()),
    };
    let Element { negated, entries: actions } =
        element(fields, "Action", strings)?.ok_or("`Action` is missing")?;
    let entries = actions.iter().map(|action| action.to_ascii_lowercase()).collect();
    let values = |json: &Value| match has_variables {
        true => strings(json),
        false => Some(strings(json)?.iter().map(|text| variable::literal(text)).collect()),
    };
    let conditions = fields
        .get("Condition")
        .map_or(Some(Vec::new()), |json| conditions(json, values))
        .ok_or("`Condition` must map operators to keys and their values")?;
    Ok(Statement {
        effect,
        principals: element(fields, "Principal", principals)?,
        actions: Element { negated, entries },
        resources: element(fields, "Resource", values)?,
        wording: Wording::of(json, actions.into_iter().collect(), &conditions),
        conditions: conditions.into_iter().collect(),
    })
}

fn only_keys(fields: &Object, known: &[&str]) -> Result<(), ParseError> {
    match fields.keys().find(|key| !known.contains(&key.as_str())) {
        Some(key) => Err(ParseError::about(
            key,
            format!("is not a policy element; expected one of {}", known.join(", ")),
        )),
        None => Ok(()),
    }
}

fn element<T>(
    fields: &Object,
    name: &str,
    read: impl Fn(&Value) -> Option<BTreeSet<T>>,
) -> Result<Option<Element<T>>, String> {
    let (negated, json) = match (fields.get(name), fields.get(&format!("Not{name}"))) {
        (None, None) => return Ok(None),
        (Some(json), None) => (false, json),
        (None, Some(json)) => (true, json),
        (Some(_), Some(_)) => return Err(format!("`{name}` and `Not{name}` are both set")),
    };
    let entries =
        read(json).ok_or_else(|| format!("`{name}` has a form that IAM does not accept"))?;
    Ok(Some(Element { negated, entries }))
}

fn principals(json: &Value) -> Option<BTreeSet<(Kind, String)>> {
    if json == "*" {
        return Some(BTreeSet::from([(Kind::Aws, "*".to_owned())]));
    }
    let mut principals = BTreeSet::new();
    for (kind, entries) in json.as_object()? {
        let kind = match kind.as_str() {
            "AWS" | "*" => Kind::Aws,
            "Service" => Kind::Service,
            "Federated" => Kind::Federated,
            "CanonicalUser" => Kind::CanonicalUser,
            _ => return None,
        };
        for entry in strings(entries)? {
            principals.insert((kind, account_of(&entry).unwrap_or(&entry).to_owned()));
        }
    }
    Some(principals)
}

fn conditions(
    json: &Value,
    read: impl Fn(&Value) -> Option<BTreeSet<String>>,
) -> Option<Vec<Condition>> {
    let mut conditions = Vec::new();
    for (operator, keys) in json.as_object()? {
        for (key, values) in keys.as_object()? {
            conditions.push(Condition {
                operator: operator.clone(),
                key: Key::new(key),
                values: read(values)?,
            });
        }
    }
    Some(conditions)
}

/// IAM reads a number or a boolean as its text.
fn strings(json: &Value) -> Option<BTreeSet<String>> {
    let text = |json: &Value| match json {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(json.to_string()),
        _ => None,
    };
    one_or_many(json).iter().map(text).collect()
}

fn one_or_many(json: &Value) -> &[Value] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}
