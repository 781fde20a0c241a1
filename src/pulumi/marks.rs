//! How Pulumi marks a value as secret, as unknown, or as a reference to a resource.

use crate::resource::{Object, Value};

const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";
const SECRET: &str = "1b47061264138c4ac30d75fd1eb44270";
const REFERENCE: &str = "5cf8f73096256a8f31e491e813e4eb8e";

/// For a string, a boolean, a number, an array, an object, an asset and an archive.
pub const UNKNOWNS: [&str; 7] = [
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];

/// Lifts off secret wrappers at any depth, noting that there was one, and recognises unknowns.
pub fn unmark(value: Value, is_secret: &mut bool) -> Value {
    let (value, was_wrapped) = peel(value);
    *is_secret |= was_wrapped;
    match value {
        Value::Text(text) if UNKNOWNS.contains(&text.as_str()) => Value::Unknown,
        other => map_children(other, |child| unmark(child, is_secret)),
    }
}

/// The same for a provider's setting that is not a string, which may come as JSON inside one.
pub fn unmark_json(value: Value, is_secret: &mut bool) -> Value {
    let value = unmark(value, is_secret);
    match &value {
        Value::Text(text) => serde_json::from_str::<serde_json::Value>(text)
            .map_or(value, |json| unmark(json.into(), is_secret)),
        _ => value,
    }
}

/// The value without the secret wrappers around it, and whether there were any.
pub fn peel(value: Value) -> (Value, bool) {
    match value {
        Value::Map(mut fields) if is_signed(&fields, SECRET) => {
            (peel(fields.remove("value").unwrap_or_default()).0, true)
        }
        other => (other, false),
    }
}

/// The value, in a secret wrapper if it is to be secret.
pub fn wrap(value: Value, is_secret: bool) -> Value {
    if !is_secret {
        return value;
    }
    let signature = (SIGNATURE_KEY.to_owned(), Value::Text(SECRET.to_owned()));
    Value::Map([signature, ("value".to_owned(), peel(value).0)].into())
}

/// The URN of the resource that this value refers to, if it is a reference.
pub fn referent(value: &Value) -> Option<String> {
    match value {
        Value::Map(fields) if is_signed(fields, REFERENCE) => Value::field(fields, "urn").text(),
        _ => None,
    }
}

/// Turns each reference into what the engine gives a plugin that takes none: the resource's id,
/// or a component's URN. A resource that is yet to be made has an empty id.
pub fn references_as_ids(value: Value) -> Value {
    match value {
        Value::Map(mut fields) if is_signed(&fields, REFERENCE) => match fields.remove("id") {
            Some(Value::Text(id)) if id.is_empty() => Value::Unknown,
            id => id.or(fields.remove("urn")).unwrap_or_default(),
        },
        other => map_children(other, references_as_ids),
    }
}

fn is_signed(fields: &Object, signature: &str) -> bool {
    matches!(Value::field(fields, SIGNATURE_KEY), Value::Text(text) if text == signature)
}

fn map_children(value: Value, mut change: impl FnMut(Value) -> Value) -> Value {
    match value {
        Value::List(items) => Value::List(items.into_iter().map(change).collect()),
        Value::Map(fields) => {
            Value::Map(fields.into_iter().map(|(key, value)| (key, change(value))).collect())
        }
        scalar => scalar,
    }
}
