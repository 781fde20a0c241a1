//! Pulumi's values: their wire form, and their camelCase names.

use prost_types::value::Kind as Wire;
use prost_types::{ListValue, Struct};

use super::marks::{UNKNOWNS, references_as_ids, unmark, unmark_json, wrap};
use crate::resource::{Attribute, Inputs, Kind, Object, Value};
use crate::wording::Spelling;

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
        let value = references_as_ids(plain(wire));
        let value = match attribute.kind {
            Kind::Text | Kind::Choice(..) | Kind::Document => unmark(value, &mut is_secret),
            _ => unmark_json(value, &mut is_secret),
        };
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
        Some(Wire::StructValue(object)) => Value::Map(from_struct(object)),
    }
}

/// With Pulumi's own names and marks.
pub fn from_struct(object: &Struct) -> Object {
    object.fields.iter().map(|(key, value)| (key.clone(), plain(value))).collect()
}

pub fn to_struct(object: Object) -> Struct {
    Struct { fields: object.into_iter().map(|(key, value)| (key, encode(value))).collect() }
}

/// Gives nested objects Terraform's names and shape, in which even a single block is a list.
fn rename(attribute: &Attribute, value: Value, strays: &mut Vec<String>) -> Value {
    let mut rename_item = |item| {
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
    match (value, attribute.kind) {
        (value, _) if attribute.fields().is_empty() => value,
        (object, Kind::Resource(_)) => rename_item(object),
        (Value::List(items), _) => Value::List(items.into_iter().map(rename_item).collect()),
        (object @ Value::Map(_), _) => Value::List(vec![rename_item(object)]),
        (other, _) => other,
    }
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
        Value::Map(fields) => Wire::StructValue(to_struct(fields)),
    };
    prost_types::Value { kind: Some(kind) }
}

/// Marks a property secret, unless it is unset or unknown.
pub fn conceal(properties: &mut Struct, attribute: &str) {
    let Some(wire) = properties.fields.get_mut(&name(attribute)) else { return };
    match plain(wire) {
        Value::Null => {}
        Value::Text(text) if UNKNOWNS.contains(&text.as_str()) => {}
        value => *wire = encode(wrap(value, true)),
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
