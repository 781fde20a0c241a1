//! Terraform's MessagePack and JSON values.

use rmpv::Value as Packed;

use crate::resource::{Object, Value};

/// Counted as rmpv counts, which is two for each level of nesting.
const MAX_DEPTH: usize = 64;

/// An object, or `None` for null. Engines fill one of the two encodings.
pub fn decode(msgpack: &[u8], json: &[u8]) -> Result<Option<Object>, String> {
    let value = match (msgpack, json) {
        ([], []) => Value::Null,
        ([], json) => serde_json::from_slice::<serde_json::Value>(json)
            .map_err(|error| format!("it is not JSON: {error}"))?
            .into(),
        (mut bytes, _) => unpack(
            rmpv::decode::read_value_with_max_depth(&mut bytes, MAX_DEPTH)
                .map_err(|error| format!("it is not MessagePack: {error}"))?,
        )?,
    };
    match value {
        Value::Null => Ok(None),
        Value::Map(object) => Ok(Some(object)),
        _ => Err("it is not an object".to_owned()),
    }
}

pub fn encode(object: Option<Object>) -> Vec<u8> {
    let mut bytes = Vec::new();
    // Writing to memory cannot fail.
    let _ = rmpv::encode::write_value(&mut bytes, &pack(object.map_or(Value::Null, Value::Map)));
    bytes
}

fn unpack(packed: Packed) -> Result<Value, String> {
    let text = |packed: Packed| match packed {
        Packed::String(text) => text.into_str().ok_or("a string is not UTF-8"),
        _ => Err("a key is not a string"),
    };
    Ok(match packed {
        Packed::Nil => Value::Null,
        // A plain unknown is extension 0, and one with known bounds is extension 12.
        Packed::Ext(..) => Value::Unknown,
        Packed::Boolean(flag) => Value::Bool(flag),
        Packed::Integer(_) | Packed::F32(_) | Packed::F64(_) => {
            Value::Number(packed.as_f64().ok_or("a number is out of range")?)
        }
        // A number that no float holds comes as a string too, and goes back as it came.
        Packed::String(_) => Value::Text(text(packed)?),
        Packed::Array(items) => {
            Value::List(items.into_iter().map(unpack).collect::<Result<_, _>>()?)
        }
        Packed::Map(fields) => Value::Map(
            fields
                .into_iter()
                .map(|(key, value)| Ok((text(key)?, unpack(value)?)))
                .collect::<Result<_, String>>()?,
        ),
        Packed::Binary(_) => return Err("it holds binary data".to_owned()),
    })
}

fn pack(value: Value) -> Packed {
    match value {
        Value::Null => Packed::Nil,
        Value::Unknown => Packed::Ext(0, vec![0]),
        Value::Bool(flag) => flag.into(),
        Value::Number(number) => number.into(),
        Value::Text(text) => text.into(),
        Value::List(items) => Packed::Array(items.into_iter().map(pack).collect()),
        Value::Map(fields) => {
            Packed::Map(fields.into_iter().map(|(key, value)| (key.into(), pack(value))).collect())
        }
    }
}
