//! The attribute tables as Terraform's schema.

use super::RESOURCE_TYPE;
use super::proto::{self, Markup, Nesting};
use crate::resource::{Attribute, DESCRIPTION, GATE, Kind, SCHEMA_VERSION, SETTINGS, Usage};

pub fn schema() -> proto::SchemaReply {
    let resource = proto::Schema { version: SCHEMA_VERSION, block: Some(block(GATE, DESCRIPTION)) };
    let about = "Waits for AWS IAM roles. Its settings have the AWS provider's names, and it inherits none of them.";
    proto::SchemaReply {
        provider: Some(proto::Schema { version: 0, block: Some(block(SETTINGS, about)) }),
        resource_schemas: [(RESOURCE_TYPE.to_owned(), resource)].into(),
        server_capabilities: Some(proto::Capabilities { get_provider_schema_optional: true }),
    }
}

fn block(table: &[Attribute], description: &str) -> proto::Block {
    let (blocks, attributes): (Vec<&Attribute>, Vec<_>) =
        table.iter().partition(|a| matches!(a.kind, Kind::Block(..) | Kind::Blocks(..)));
    let nested = |attribute: &Attribute| proto::NestedBlock {
        type_name: attribute.name.to_owned(),
        block: Some(block(attribute.fields(), attribute.description)),
        nesting: Nesting::List.into(),
        max_items: matches!(attribute.kind, Kind::Block(..)).into(),
    };
    proto::Block {
        attributes: attributes.into_iter().map(attribute).collect(),
        block_types: blocks.into_iter().map(nested).collect(),
        description: description.to_owned(),
        description_kind: Markup::Markdown.into(),
    }
}

fn attribute(row: &Attribute) -> proto::Attribute {
    let expression = match row.kind {
        Kind::Text | Kind::Choice(..) | Kind::Document => r#""string""#,
        Kind::Bool => r#""bool""#,
        Kind::Number | Kind::Count => r#""number""#,
        Kind::Set => r#"["set","string"]"#,
        Kind::List | Kind::Documents => r#"["list","string"]"#,
        Kind::Map => r#"["map","string"]"#,
        Kind::MapOfLists => r#"["map",["list","string"]]"#,
        Kind::Objects(..) | Kind::Blocks(..) | Kind::Block(..) => "",
        Kind::Resource(_) | Kind::Resources(_) => "",
    };
    let nested = || proto::NestedAttributes {
        attributes: row.fields().iter().map(attribute).collect(),
        nesting: if matches!(row.kind, Kind::Resource(_)) {
            Nesting::Single
        } else {
            Nesting::List
        }
        .into(),
    };
    proto::Attribute {
        name: row.name.to_owned(),
        r#type: expression.into(),
        nested_type: expression.is_empty().then(nested),
        description: row.description.to_owned(),
        description_kind: Markup::Markdown.into(),
        required: row.usage == Usage::Required,
        optional: !matches!(row.usage, Usage::Required | Usage::Output),
        computed: matches!(row.usage, Usage::Derivable | Usage::Output),
        sensitive: row.sensitive,
    }
}
