//! Puts the provider's entry in a module's `required_providers`, of which there can be only one.

use std::sync::Arc;

use super::address::{Address, entries, field};
use super::draft::Draft;
use super::edit::{ALIASES, Edit, Form, Host, Inside};
use super::estate::Estate;
use super::files::{OWN_OVERRIDE, is_foreign_override, is_tofu_only};
use super::generate;
use super::origin::Hop;
use super::refusal::{Cause, Refusal};
use super::shape::Shape;
use crate::scan::source::SourceFile;
use crate::scan::terraform::module::{Module, is_override};
use crate::scan::terraform::syntax::{Expr, Span};

/// Modules share a provider's settings only if they name the same source.
pub fn check_source(estate: &Estate<'_>, module: &Module) -> Result<(), Refusal> {
    let other =
        entries(module).find(|it| !Address::of(it).is_some_and(|it| it.is_like(&estate.address)));
    other.map_or(Ok(()), |entry| Err(Cause::OtherSource.at(module.place(entry.span))))
}

/// An engine before 1.0 may know neither `source` nor the provider's protocol.
pub fn check_version(module: &Module) -> Result<(), Refusal> {
    let rules_out_one = |constraint: &str| {
        let constraint = constraint.replace(' ', "");
        let version = constraint.trim_start_matches(['~', '<', '>', '=', '!']);
        let is_one = version.trim_end_matches(".0") == "1";
        match &constraint[..constraint.len() - version.len()] {
            ">" | ">=" | "!=" => false,
            operator => version.starts_with("0.") || operator == "<" && is_one,
        }
    };
    let mut entries = module.settings.iter().filter_map(|it| it.body.entry("required_version"));
    let old =
        entries.find(|it| it.value.as_text().is_some_and(|it| it.split(',').any(rules_out_one)));
    old.map_or(Ok(()), |entry| Err(Cause::OldEngine.at(module.place(entry.span))))
}

/// Makes a module require iamready, and expect this alias if its caller is to pass it. `near` is
/// one of its blocks.
pub fn require(draft: &mut Draft<'_, '_>, ours: &Hop<'_>, near: Shape<'_>) -> Result<(), Refusal> {
    let (estate, module) = (draft.estate, ours.call.module());
    let aws = Hop { call: ours.call, name: ours.name.replacen("iamready", "aws", 1) };
    let is_passed = ours.alias().is_some() && aws.passed().is_some();
    let alias = if is_passed { ours.name.clone() } else { String::new() };
    let existing = entries(module).find(|it| !is_foreign_override(file(module, it.span)));
    let Some(entry) = existing.filter(|it| is_always_read(estate, module, it.span)) else {
        let edit = match draft.names.requirements.get(&module.folder) {
            Some(known) => known.clone(),
            None => place(estate, near)?,
        };
        if edit.file.path.ends_with(OWN_OVERRIDE) {
            generate::require_in_units(draft, module);
        }
        draft.names.requirements.insert(module.folder.clone(), edit.clone());
        draft.edits.push(Edit { item: alias.into(), ..edit });
        return Ok(());
    };
    let mut aliases = field(entry, ALIASES).into_iter().flat_map(Expr::items);
    if is_passed && !aliases.any(|it| it.as_name().as_ref() == Some(&alias)) {
        let form = Form::AddAliases(entry.value_span.range());
        draft.edits.push(Edit::new(file(module, entry.span), form, alias));
    }
    Ok(())
}

/// Where a new entry goes.
fn place(estate: &Estate<'_>, near: Shape<'_>) -> Result<Edit, Refusal> {
    let module = near.module;
    let edit = |file, host| {
        Ok(Edit::new(file, Form::Require(host, estate.address.arguments()), String::new()))
    };
    let blocks = || module.settings.iter().filter(|it| !is_override(file(module, it.span)));
    let list = blocks().find_map(|block| block.body.entry("required_providers"));
    if let Some(list) = list.filter(|it| is_always_read(estate, module, it.span)) {
        return match &list.value {
            Expr::Block(body) => {
                edit(file(module, list.span), Host::List(Inside::of(list.span, body)))
            }
            _ => Err(Cause::Json.at(module.place(list.span))),
        };
    }
    let mut generated = estate.units.of(&module.folder).flat_map(|unit| &unit.generated);
    if let Some(list) = list.filter(|it| is_tofu_only(module, file(module, it.span))) {
        return Err(Cause::TofuOnly.at(module.place(list.span)));
    }
    // A list that is left here is one that a unit writes over.
    if list.is_some() || generated.any(|it| it.may_require_providers()) {
        let path = module.folder.join(OWN_OVERRIDE);
        let new = Arc::new(SourceFile::new(estate.workspace.name(&path), path, String::new()));
        return edit(
            module.files.iter().find(|it| it.path == new.path).unwrap_or(&new.clone()),
            Host::File,
        );
    }
    // Another module that links to a file may have its one `required_providers` elsewhere.
    let good = blocks().filter(|block| estate.is_good(module, file(module, block.span)));
    match good.min_by_key(|block| block.body.entry("required_version").is_none()) {
        Some(block) => {
            edit(file(module, block.span), Host::Settings(Inside::of(block.span, &block.body)))
        }
        None => edit(estate.good_place(near)?.file(), Host::File),
    }
}

/// Whether both engines read a file, and no unit writes over it.
fn is_always_read(estate: &Estate<'_>, module: &Module, span: Span) -> bool {
    let file = file(module, span);
    !is_tofu_only(module, file)
        && !estate.units.of(&module.folder).any(|unit| unit.generates(&file.path))
}

fn file(module: &Module, span: Span) -> &Arc<SourceFile> {
    &module.files[span.file()]
}
