//! The attribute tables as Pulumi's package schema.

use anyhow::{Context, Result};
use iamready::pulumi::{COMPONENT_TOKEN, RESOURCE_TOKEN, SETTINGS, component};
use iamready::resource::{Attribute, DESCRIPTION, GATE, INPUTS, Kind, Usage};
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
const MEANINGS: [(&str, &str, &str); 12] = [
    ("Mode", "auto", "Read the role from IAM, and assume it where its trust policy admits the caller."),
    ("Mode", "iam_only", "Only read the role from IAM, and never try to assume it."),
    ("Mode", "sts_only", "Only try to assume the role, and never call IAM."),
    ("ArrivalCheck", "auto", "Ask KMS about a new role, and open without its answer if there is none."),
    ("ArrivalCheck", "required", "Always ask KMS, and fail unless it or STS confirms the role."),
    ("ArrivalCheck", "off", "Never ask KMS."),
    ("Enforcement", "enforce", "Fail if the role is not ready."),
    ("Enforcement", "warn", "Wait as usual, and open with a warning if the role is not ready."),
    ("Enforcement", "off", "Open at once with a warning, and call nothing."),
    ("Evidence", "configured", "IAM showed the role and all that was named, and still did after `settle`."),
    ("Evidence", "assumed", "STS, in each region, repeatedly issued working credentials for this very role."),
    ("Evidence", "exercised", "Also, each entry of `permissions` that has a harmless probe succeeded as the role."),
];

/// Outputs that state from an earlier release lacks, so that no SDK may count on them.
const ADDED_OUTPUTS: [&str; 1] = ["arrived_in"];

const COMPONENT: &str = "It takes the role and its policies as resources. Unless it is given an iamready provider, it uses the settings of the AWS provider in its scope, or else the stack's `aws:` configuration.";

/// A reference to one of pulumi-aws's types would need that plugin to generate an SDK.
const ANY: &str = "pulumi.json#/Any";

pub fn schema() -> Result<String> {
    let gate = plain_gate();
    let inputs = gate.iter().filter(|attribute| attribute.usage != Usage::Output);
    let always_set = names(
        gate.iter()
            .filter(|attribute| matches!(attribute.usage, Usage::Required | Usage::Output))
            .filter(|attribute| !ADDED_OUTPUTS.contains(&attribute.name)),
    );
    let component_always_set =
        component::outputs().filter(|output| output.usage != Usage::Optional);
    let types = GATE.iter().chain(SETTINGS).filter_map(|each| named_type(each).transpose());
    let contents = json!({
        "config": {"variables": properties(SETTINGS)},
        "provider": {
            "description": "Its settings have the AWS provider's names, and it inherits none of them. A `ReadyRole` takes them from the AWS provider if it is given no iamready provider, or one with `inheritAwsSettings`.",
            "inputProperties": properties(SETTINGS),
        },
        "resources": {RESOURCE_TOKEN: {
            "description": format!("{DESCRIPTION} `ReadyRole` is the same gate for whole resources, and has the examples."),
            "inputProperties": properties(inputs),
            "requiredInputs": required(&gate),
            "properties": properties(&gate),
            "required": always_set,
        }, COMPONENT_TOKEN: {
            "isComponent": true,
            "description": format!("{DESCRIPTION} {COMPONENT}\n\n{}", examples()?),
            "inputProperties": component_inputs(),
            "properties": properties(component::outputs()),
            "required": names(component_always_set),
        }},
        "types": types.collect::<Result<Map<_, _>>>()?,
    });
    let mut schema = super::pulumi_package::metadata();
    schema.extend(contents.as_object().into_iter().flatten().map(|(k, v)| (k.clone(), v.clone())));
    Ok(serde_json::to_string_pretty(&schema)? + "\n")
}

/// The attributes of `RoleReadiness`. A resource that is passed to it arrives as its id, so whole
/// resources are the component's alone.
pub fn plain_gate() -> Vec<Attribute> {
    let plain =
        GATE.iter().filter(|row| !matches!(row.kind, Kind::Resource(_) | Kind::Resources(_)));
    let usage =
        |row: &Attribute| if row.usage == Usage::Derivable { Usage::Required } else { row.usage };
    plain.map(|row| Attribute { usage: usage(row), ..*row }).collect()
}

/// A document may also be an object here.
fn component_inputs() -> Value {
    let mut inputs = properties(INPUTS);
    for input in INPUTS {
        let property = &mut inputs[Spelling::Pulumi.bare(input.name)];
        match input.kind {
            Kind::Document => {
                *property = json!({"$ref": ANY, "description": property["description"]})
            }
            Kind::Documents => property["items"] = json!({"$ref": ANY}),
            _ => {}
        }
    }
    inputs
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
    table.into_iter().filter(|attribute| attribute.is_published()).map(property).collect()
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
        Kind::Resource(_) => json!({"$ref": ANY}),
        Kind::Resources(_) => list(json!({"$ref": ANY})),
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
