//! Pulumi's values: camelCase names, and markers for secrets and unknowns at any depth.

use prost_types::value::Kind as Wire;
use prost_types::{ListValue, Struct};

use crate::resource::{Attribute, Inputs, Kind, Object, Value};
use crate::wording::Spelling;

const SIGNATURE_KEY: &str = "4dabf18193072939515e22adb298388d";
const SECRET_SIGNATURE: &str = "1b47061264138c4ac30d75fd1eb44270";

/// For a string, a boolean, a number, an array, an object, an asset and an archive.
const UNKNOWNS: [&str; 7] = [
    "04da6b54-80e4-46f7-96ec-b56ff0331ba9",
    "1c4a061d-8072-4f0a-a4cb-0ff528b18fe7",
    "3eeb2bf0-c639-47a8-9e75-3b44932eb421",
    "6a19a0b0-7e62-4c92-b797-7f8e31da9cc2",
    "dd056dcd-154b-4c76-9bd3-c8f88648b5ff",
    "030794c1-ac77-496b-92df-f27374a8bd58",
    "e48ece36-62e2-4504-bad9-02848725956a",
];

pub fn name(attribute: &str) -> String {
    Spelling::Pulumi.bare(attribute)
}

/// Reads properties by `table`. Names that begin with `__` are the engine's own.
pub fn decode(table: &[Attribute], properties: &Struct) -> Inputs {
    let mut inputs = Inputs::default();
    for (key, wire) in properties.fields.iter().filter(|(key, _)| !key.starts_with("__")) {
        let Some(attribute) = table.iter().find(|attribute| name(attribute.name) == *key) else {
            inputs.strays.push(key.clone());
            continue;
        };
        let mut is_secret = false;
        let mut value = unmark(plain(wire), &mut is_secret);
        // Provider settings that are not strings come as JSON inside one.
        if let (Value::Text(text), false) =
            (&value, matches!(attribute.kind, Kind::Text | Kind::Choice(..) | Kind::Document))
            && let Ok(json) = serde_json::from_str::<serde_json::Value>(text)
        {
            value = unmark(json.into(), &mut is_secret);
        }
        if is_secret {
            inputs.secrets.insert(attribute.name.to_owned());
        }
        inputs
            .values
            .insert(attribute.name.to_owned(), rename(attribute, value, &mut inputs.strays));
    }
    inputs
}

fn plain(wire: &prost_types::Value) -> Value {
    match &wire.kind {
        None | Some(Wire::NullValue(_)) => Value::Null,
        Some(Wire::BoolValue(flag)) => Value::Bool(*flag),
        Some(Wire::NumberValue(number)) => Value::Number(*number),
        Some(Wire::StringValue(text)) => Value::Text(text.clone()),
        Some(Wire::ListValue(list)) => Value::List(list.values.iter().map(plain).collect()),
        Some(Wire::StructValue(object)) => Value::Map(
            object.fields.iter().map(|(key, value)| (key.clone(), plain(value))).collect(),
        ),
    }
}

/// Lifts off secret wrappers, noting that there was one, and recognises unknowns.
fn unmark(value: Value, is_secret: &mut bool) -> Value {
    match value {
        Value::Text(text) if UNKNOWNS.contains(&text.as_str()) => Value::Unknown,
        Value::List(items) => {
            Value::List(items.into_iter().map(|item| unmark(item, is_secret)).collect())
        }
        Value::Map(mut fields) if is_wrapper(&fields) => {
            *is_secret = true;
            unmark(fields.remove("value").unwrap_or_default(), is_secret)
        }
        Value::Map(fields) => Value::Map(
            fields.into_iter().map(|(key, value)| (key, unmark(value, is_secret))).collect(),
        ),
        scalar => scalar,
    }
}

fn is_wrapper(fields: &Object) -> bool {
    Value::field(fields, SIGNATURE_KEY).text().as_deref() == Some(SECRET_SIGNATURE)
}

/// Gives nested objects Terraform's names and shape, in which even a single block is a list.
fn rename(attribute: &Attribute, value: Value, strays: &mut Vec<String>) -> Value {
    let items = match value {
        Value::List(items) if !attribute.fields().is_empty() => items,
        object @ Value::Map(_) if !attribute.fields().is_empty() => vec![object],
        other => return other,
    };
    let rename_item = |item| {
        let Value::Map(fields) = item else { return item };
        let mut renamed = Object::new();
        for (key, value) in fields.into_iter().filter(|(key, _)| !key.starts_with("__")) {
            match attribute.fields().iter().find(|field| name(field.name) == key) {
                Some(field) => drop(renamed.insert(field.name.to_owned(), value)),
                None => strays.push(format!("{}.{key}", name(attribute.name))),
            }
        }
        Value::Map(renamed)
    };
    Value::List(items.into_iter().map(rename_item).collect())
}

pub fn encode(value: Value) -> prost_types::Value {
    let kind = match value {
        Value::Null => Wire::NullValue(0),
        Value::Unknown => Wire::StringValue(UNKNOWNS[0].to_owned()),
        Value::Bool(flag) => Wire::BoolValue(flag),
        Value::Number(number) => Wire::NumberValue(number),
        Value::Text(text) => Wire::StringValue(text),
        Value::List(items) => {
            Wire::ListValue(ListValue { values: items.into_iter().map(encode).collect() })
        }
        Value::Map(fields) => Wire::StructValue(Struct {
            fields: fields.into_iter().map(|(key, value)| (key, encode(value))).collect(),
        }),
    };
    prost_types::Value { kind: Some(kind) }
}

/// Marks a property secret, unless it is unset, unknown or marked already.
pub fn conceal(properties: &mut Struct, attribute: &str) {
    let Some(wire) = properties.fields.get_mut(&name(attribute)) else { return };
    match plain(wire) {
        Value::Null => {}
        Value::Text(text) if UNKNOWNS.contains(&text.as_str()) => {}
        Value::Map(fields) if is_wrapper(&fields) => {}
        value => {
            *wire = encode(Value::Map(
                [
                    (SIGNATURE_KEY.to_owned(), Value::Text(SECRET_SIGNATURE.to_owned())),
                    ("value".to_owned(), value),
                ]
                .into(),
            ))
        }
    }
}

/// Marks every property that is sensitive, or has a sensitive field set. A program can pass
/// one as a plain string, and the engine would save it as that.
pub fn conceal_sensitive(table: &[Attribute], inputs: &Inputs, properties: &mut Struct) {
    for attribute in table {
        let holds_one = |item: &Value| matches!(item, Value::Map(fields) if attribute.fields().iter().any(|f| f.sensitive && *Value::field(fields, f.name) != Value::Null));
        if attribute.sensitive
            || matches!(Value::field(&inputs.values, attribute.name), Value::List(items) if items.iter().any(holds_one))
        {
            conceal(properties, attribute.name);
        }
    }
}
