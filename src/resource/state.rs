//! Saved state: its version, and how any released version is opened.

use super::{Attribute, GATE, Object, Value};
use crate::readiness::FailureKind;
use crate::wording::Failure;

/// Raise it when an attribute changes its type or meaning, and migrate in [`upgrade`].
/// Adding an attribute needs neither.
pub const SCHEMA_VERSION: i64 = 1;

pub const IMPORT_REFUSAL: &str = "A gate cannot be imported, as an imported gate would have proved nothing. Just declare it: it creates nothing in AWS, and adding it changes no resource downstream.";

/// Gives saved state every attribute that this version has.
pub fn upgrade(version: i64, state: &Object) -> Result<Object, Failure> {
    if version > SCHEMA_VERSION {
        let detail = format!(
            "The state has format {version}, and this version of iamready reads up to {SCHEMA_VERSION}. Upgrade iamready."
        );
        return Err(Failure::new(
            FailureKind::Invalid,
            "The state was written by a newer version",
            detail,
        ));
    }
    Ok(conform(GATE, state))
}

/// Fills in null for every attribute of `table` that is missing, and drops any other.
pub(super) fn conform(table: &[Attribute], state: &Object) -> Object {
    let field = |attribute: &Attribute| match Value::field(state, attribute.name) {
        Value::List(items) if !attribute.fields().is_empty() => {
            let item = |item: &Value| match item {
                Value::Map(fields) => Value::Map(conform(attribute.fields(), fields)),
                other => other.clone(),
            };
            Value::List(items.iter().map(item).collect())
        }
        Value::Map(fields) if !attribute.fields().is_empty() => {
            Value::Map(conform(attribute.fields(), fields))
        }
        other => other.clone(),
    };
    table.iter().map(|attribute| (attribute.name.to_owned(), field(attribute))).collect()
}
