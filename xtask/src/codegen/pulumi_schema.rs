//! The attribute tables as Pulumi's package schema.

use anyhow::Result;
use iamready::pulumi::RESOURCE_TOKEN;
use iamready::readiness::Spelling;
use iamready::resource::{Attribute, DESCRIPTION, GATE, Kind, SETTINGS, Usage};
use serde_json::{Map, Value, json};

use crate::names::{REPOSITORY, VERSION, plugin_download_url};

pub fn schema() -> Result<String> {
    let inputs = || GATE.iter().filter(|attribute| attribute.usage != Usage::Output);
    let always_set =
        GATE.iter().filter(|attribute| matches!(attribute.usage, Usage::Required | Usage::Output));
    let schema = json!({
        "name": "iamready",
        "displayName": "iamready",
        "version": VERSION,
        "description": "Waits until an AWS IAM role and its policies are usable.",
        "keywords": ["pulumi", "aws", "iam", "category/utility", "kind/native"],
        "license": "Apache-2.0",
        "repository": REPOSITORY,
        "pluginDownloadURL": plugin_download_url(),
        "config": {"variables": properties(SETTINGS)},
        "provider": {
            "description": "Its settings have the AWS provider's names, and it inherits none of them.",
            "inputProperties": properties(SETTINGS),
        },
        "resources": {RESOURCE_TOKEN: {
            "description": DESCRIPTION,
            "inputProperties": properties(inputs()),
            "requiredInputs": required(GATE),
            "properties": properties(GATE),
            "required": names(always_set),
        }},
        "types": GATE.iter().chain(SETTINGS).filter_map(named_type).collect::<Map<_, _>>(),
        "language": languages(),
    });
    Ok(serde_json::to_string_pretty(&schema)? + "\n")
}

/// No SDK is in a registry: each is generated, and used by its path. The Go and Java names follow
/// the repository's host, and the others are the ones that `pulumi package add` gives by default.
fn languages() -> Value {
    let repository = REPOSITORY.trim_start_matches("https://");
    let mut parts = repository.split('/');
    let (host, owner) = (parts.next().unwrap_or_default(), parts.next());
    let java_package = host.rsplit('.').chain(owner).collect::<Vec<_>>().join(".");
    json!({
        "csharp": {"respectSchemaVersion": true, "packageReferences": {"Pulumi": "3.*"}},
        "go": {"respectSchemaVersion": true, "importBasePath": format!("{repository}/sdk/go/iamready")},
        "java": {"basePackage": java_package.replace('-', "_"), "buildFiles": "gradle"},
        "nodejs": {"respectSchemaVersion": true},
        "python": {"respectSchemaVersion": true, "pyproject": {"enabled": true}},
    })
}

fn properties<'a>(table: impl IntoIterator<Item = &'a Attribute>) -> Value {
    let property = |attribute: &Attribute| {
        let mut property = type_of(attribute.kind);
        property["description"] = attribute.describe(Spelling::Pulumi).into();
        if attribute.sensitive {
            property["secret"] = true.into();
        }
        (Spelling::Pulumi.bare(attribute.name), property)
    };
    table.into_iter().map(property).collect()
}

fn type_of(kind: Kind) -> Value {
    let text = json!({"type": "string"});
    let list = |items: Value| json!({"type": "array", "items": items});
    let reference = |name: &str| json!({"$ref": format!("#/types/{}", token(name))});
    match kind {
        Kind::Text | Kind::Document => text,
        Kind::Bool => json!({"type": "boolean"}),
        Kind::Number => json!({"type": "number"}),
        Kind::Set | Kind::List | Kind::Documents => list(text),
        Kind::Map => json!({"type": "object", "additionalProperties": text}),
        Kind::MapOfLists => json!({"type": "object", "additionalProperties": list(text)}),
        Kind::Choice(name, _) | Kind::Block(name, _) => reference(name),
        Kind::Objects(name, _) | Kind::Blocks(name, _) => list(reference(name)),
    }
}

fn named_type(attribute: &Attribute) -> Option<(String, Value)> {
    Some(match attribute.kind {
        Kind::Choice(name, words) => (
            token(name),
            json!({"type": "string", "enum": words.iter().map(|word| json!({"value": word})).collect::<Value>()}),
        ),
        Kind::Objects(name, fields) | Kind::Blocks(name, fields) | Kind::Block(name, fields) => {
            let description = attribute.describe(Spelling::Pulumi);
            (
                token(name),
                json!({"type": "object", "description": description, "properties": properties(fields), "required": required(fields)}),
            )
        }
        _ => return None,
    })
}

fn token(name: &str) -> String {
    format!("iamready:index:{name}")
}

fn required(table: &[Attribute]) -> Value {
    names(table.iter().filter(|attribute| attribute.usage == Usage::Required))
}

fn names<'a>(attributes: impl Iterator<Item = &'a Attribute>) -> Value {
    attributes.map(|attribute| Spelling::Pulumi.bare(attribute.name)).collect()
}
