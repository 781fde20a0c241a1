//! The product's tables as Markdown.

use iamready::readiness::probe::{Authorised, RECIPES, Recipe};
use iamready::resource::{Attribute, Kind, Usage};
use iamready::wording::Spelling;

/// A list for each usage, with an object's fields nested under it.
pub fn attributes(table: &[Attribute], spelling: Spelling) -> String {
    let sections: [(&str, &[Usage]); 3] = [
        ("Required", &[Usage::Required]),
        ("Optional", &[Usage::Derivable, Usage::Optional]),
        (spelling.pick("Read-only", "Outputs", "Outputs"), &[Usage::Output]),
    ];
    let section = |(title, usages): (&str, &[Usage])| {
        let members = table.iter().filter(|attribute| usages.contains(&attribute.usage));
        let items: String = members.map(|attribute| item(attribute, spelling, 0)).collect();
        (!items.is_empty()).then(|| format!("### {title}\n\n{items}\n"))
    };
    sections.into_iter().filter_map(section).collect()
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
