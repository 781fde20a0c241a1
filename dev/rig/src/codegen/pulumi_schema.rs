//! The attribute tables as Pulumi's package schema.

use anyhow::{Context, Result};
use iamready::pulumi::RESOURCE_TOKEN;
use iamready::resource::{Attribute, DESCRIPTION, GATE, Kind, SETTINGS, Usage};
use iamready::wording::Spelling;
use serde_json::{Map, Value, json};

use xtask::workspace::root;

/// Under each title, a file of `examples/pulumi/` for each language. An SDK shows its own.
const EXAMPLES: [(&str, [(&str, &str); 2]); 2] = [
    (
        "An App Runner service and its access role",
        [("typescript", "app-runner-ts/index.ts"), ("go", "app-runner-go/main.go")],
    ),
    ("A role made elsewhere", [("python", "python/__main__.py"), ("yaml", "yaml/Pulumi.yaml")]),
];

/// Each choice's type, its word and what that means.
#[rustfmt::skip]
const MEANINGS: [(&str, &str, &str); 9] = [
    ("Mode", "auto", "Read the role from IAM, and assume it where its trust policy admits the caller."),
    ("Mode", "iam_only", "Only read the role from IAM, and never try to assume it."),
    ("Mode", "sts_only", "Only try to assume the role, and never call IAM."),
    ("ArrivalCheck", "auto", "Ask KMS about a new role, and open without its answer if there is none."),
    ("ArrivalCheck", "required", "Always ask KMS, and fail unless it or STS confirms the role."),
    ("ArrivalCheck", "off", "Never ask KMS."),
    ("Evidence", "configured", "IAM showed the role and all that was named, and still did after `settle`."),
    ("Evidence", "assumed", "STS, in each region, repeatedly issued working credentials for this very role."),
    ("Evidence", "exercised", "Also, each entry of `permissions` that has a harmless probe succeeded as the role."),
];

/// Outputs that state from an earlier release lacks, so that no SDK may count on them.
const ADDED_OUTPUTS: [&str; 1] = ["arrived_in"];

pub fn schema() -> Result<String> {
    let inputs = || GATE.iter().filter(|attribute| attribute.usage != Usage::Output);
    let always_set = GATE
        .iter()
        .filter(|attribute| matches!(attribute.usage, Usage::Required | Usage::Output))
        .filter(|attribute| !ADDED_OUTPUTS.contains(&attribute.name));
    let types = GATE.iter().chain(SETTINGS).filter_map(|each| named_type(each).transpose());
    let contents = json!({
        "config": {"variables": properties(SETTINGS)},
        "provider": {
            "description": "Its settings have the AWS provider's names, and it inherits none of them.",
            "inputProperties": properties(SETTINGS),
        },
        "resources": {RESOURCE_TOKEN: {
            "description": format!("{DESCRIPTION}\n\n{}", examples()?),
            "inputProperties": properties(inputs()),
            "requiredInputs": required(GATE),
            "properties": properties(GATE),
            "required": names(always_set),
        }},
        "types": types.collect::<Result<Map<_, _>>>()?,
    });
    let mut schema = super::pulumi_package::metadata();
    schema.extend(contents.as_object().into_iter().flatten().map(|(k, v)| (k.clone(), v.clone())));
    Ok(serde_json::to_string_pretty(&schema)? + "\n")
}

fn examples() -> Result<String> {
    let mut text = "{{% examples %}}\n## Example Usage\n".to_owned();
    for (title, files) in EXAMPLES {
        text += &format!("{{{{% example %}}}}\n### {title}\n\n");
        for (language, file) in files {
            let source = std::fs::read_to_string(root().join("examples/pulumi").join(file))
                .with_context(|| format!("cannot read the example {file}"))?;
            text += &format!("```{language}\n{source}```\n");
        }
        text += "{{% /example %}}\n";
    }
    Ok(text + "{{% /examples %}}")
}

fn properties<'a>(table: impl IntoIterator<Item = &'a Attribute>) -> Value {
    let property = |attribute: &Attribute| {
        let mut property = type_of(attribute.kind);
        property["description"] = iamready::resource::describe(attribute, Spelling::Pulumi).into();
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
        Kind::Count => json!({"type": "integer"}),
        Kind::Set | Kind::List | Kind::Documents => list(text),
        Kind::Map => json!({"type": "object", "additionalProperties": text}),
        Kind::MapOfLists => json!({"type": "object", "additionalProperties": list(text)}),
        Kind::Choice(name, _) | Kind::Block(name, _) => reference(name),
        Kind::Objects(name, _) | Kind::Blocks(name, _) => list(reference(name)),
    }
}

fn named_type(attribute: &Attribute) -> Result<Option<(String, Value)>> {
    Ok(match attribute.kind {
        Kind::Choice(name, words) => {
            let values =
                words.iter().map(|word| enum_value(name, word)).collect::<Result<Value>>()?;
            Some((token(name), json!({"type": "string", "enum": values})))
        }
        Kind::Objects(name, fields) | Kind::Blocks(name, fields) | Kind::Block(name, fields) => {
            let object = json!({
                "type": "object",
                "description": iamready::resource::describe(attribute, Spelling::Pulumi),
                "properties": properties(fields),
                "required": required(fields),
            });
            Some((token(name), object))
        }
        _ => None,
    })
}

fn enum_value(choice: &str, word: &str) -> Result<Value> {
    let meaning = MEANINGS.iter().find(|(of, known, _)| (*of, *known) == (choice, word));
    let (.., meaning) = meaning.with_context(|| format!("describe `{word}` in `MEANINGS`"))?;
    // Without a name, SDKs would call `iam_only` `Iam_only`.
    let name: String = word.split('_').map(|part| part[..1].to_uppercase() + &part[1..]).collect();
    Ok(json!({"name": name, "value": word, "description": meaning}))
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
