//! The product's tables as Markdown.

use iamready::readiness::Input;
use iamready::readiness::probe::{Authorised, RECIPES, Recipe};
use iamready::resource::{Attribute, GATE, Kind, Usage};
use iamready::wording::Spelling;

/// The gate's inputs, with those that most gates need first, and then its outputs.
pub fn gate(spelling: Spelling) -> String {
    let (inputs, outputs) = GATE.split_at(Input::ALL.len());
    let groups = GROUPS.map(|title| {
        let members = inputs.iter().zip(Input::ALL).filter(|(_, input)| group(**input) == title);
        section(title, members.map(|(attribute, _)| attribute), spelling)
    });
    groups.concat() + &section("Outputs", [&ROLE_ARN].into_iter().chain(outputs), spelling)
}

fn section<'a>(
    title: &str,
    members: impl Iterator<Item = &'a Attribute>,
    spelling: Spelling,
) -> String {
    let items: String = members.map(|attribute| item(attribute, spelling, 0)).collect();
    format!("### {title}\n\n{items}\n")
}

const GROUPS: [&str; 5] = [USUAL, PURPOSE, TIMING, LIVE, PARTS];
const USUAL: &str = "What most gates need";
const PURPOSE: &str = "What the role is for";
const TIMING: &str = "When and how long to wait";
const LIVE: &str = "Live checks";
const PARTS: &str = "In place of whole resources";

fn group(input: Input) -> &'static str {
    use Input::*;
    match input {
        Role | Policies | TrustedServices => USUAL,
        TrustedPrincipals | TrustContext | TrustActions | Permissions | InstanceProfile => PURPOSE,
        Settle | Timeout | Triggers => TIMING,
        Regions | ExternalId | SessionName | Mode | ArrivalCheck | MinEvidence => LIVE,
        RoleArn | RoleUniqueId | TrustPolicy | PolicyArns | InlinePolicyNames | PolicyDocuments
        | MinPolicies => PARTS,
    }
}

/// The table has it once, as an input.
const ROLE_ARN: Attribute = Attribute::new(
    Input::RoleArn.name(),
    Kind::Text,
    "The role's ARN. Give this to the role's consumers, so that they wait for the gate.",
);

/// None of a provider's settings is required.
pub fn settings(table: &[Attribute], spelling: Spelling) -> String {
    table.iter().map(|setting| item(setting, spelling, 0)).collect()
}

fn item(attribute: &Attribute, spelling: Spelling, depth: usize) -> String {
    let mut notes = vec![type_name(attribute.kind, spelling)];
    notes.extend((depth > 0 && attribute.usage == Usage::Required).then_some("required"));
    notes.extend(attribute.sensitive.then_some(spelling.pick("sensitive", "secret", "secret")));
    let fields = attribute
        .fields()
        .iter()
        .filter(|field| field.is_published())
        .map(|field| item(field, spelling, depth + 1));
    format!(
        "{}- `{}` ({}) {}\n{}",
        "  ".repeat(depth),
        spelling.bare(attribute.name),
        notes.join(", "),
        iamready::resource::describe(attribute, spelling),
        fields.collect::<String>()
    )
}

fn type_name(kind: Kind, spelling: Spelling) -> &'static str {
    let is_terraform = spelling == Spelling::Terraform;
    match kind {
        Kind::Text | Kind::Choice(..) => "string",
        Kind::Document => "JSON string",
        Kind::Bool => "boolean",
        Kind::Number => "number",
        Kind::Count => "whole number",
        Kind::Set if is_terraform => "set of strings",
        Kind::Set | Kind::List => "list of strings",
        Kind::Documents => "list of JSON strings",
        Kind::Map => "map of strings",
        Kind::MapOfLists => "map of lists of strings",
        Kind::Blocks(..) if is_terraform => "repeatable block",
        Kind::Blocks(..) | Kind::Objects(..) => "list of objects",
        Kind::Resource(_) => "resource or object",
        Kind::Resources(_) => "list of resources or objects",
        Kind::Block(..) if is_terraform => "block",
        Kind::Block(..) => "object",
    }
}

pub fn probes() -> String {
    let row = |recipe: &Recipe| {
        let Recipe { action, target, call, authorised, needs_control, .. } = recipe;
        let control = if *needs_control { "Yes" } else { "No" };
        format!("| `{action}` | {target} | {call} | {} | {control} |\n", answer(authorised))
    };
    let head = "| Action | Resource | What is sent | Counts as authorised | Control |\n|---|---|---|---|---|\n";
    head.to_owned() + &RECIPES.iter().map(row).collect::<String>()
}

fn answer(authorised: &Authorised) -> String {
    match authorised {
        Authorised::Success(mark) => format!("HTTP 200 with `{mark}`"),
        Authorised::Error(codes) => format!("`{}`", codes.join("` or `")),
        Authorised::ErrorNaming(code, text) => format!("`{code}` that names `{text}`"),
    }
}
