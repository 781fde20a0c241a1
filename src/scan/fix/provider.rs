//! Gives a new gate a provider with the settings of its role's, in each module on the way to the root.

use super::edit::{Edits, Gap};
use super::files::{is_editable, is_in_own_file};
use super::layout::{below_heading, indented};
use super::refusal::Refusal;
use super::settings;
use super::shape::Shape;
use super::site::Site;
use crate::scan::terraform::module::{Kind, Module, is_override};
use crate::scan::terraform::syntax::{Block, Entry, Expr, Span};

/// The entry for `required_providers`. It is a file so that a change of address reaches it.
const REQUIREMENT: &str = include_str!("requirement.hcl");

/// Gives the gate's `provider` argument, if it needs one. `anchor` is where the gate goes.
pub fn provide(
    site: &Site<'_>,
    anchor: Span,
    edits: &mut Edits,
) -> Result<Option<String>, Refusal> {
    let tree = &site.root.tree;
    let role = site.shape(site.role.node);
    let mut name = role.block.provider_name();
    let own = counterpart(&name)?;
    let mut scope = site.scope(site.role.node);
    require(role.module, anchor, edits)?;
    // A block of the module at `scope`.
    let mut near = anchor;
    // Each step goes from a module to its caller, until one of them configures the provider.
    loop {
        let instance = &tree.instances[scope];
        let configured =
            instance.module.find(&format!("provider.{name}")).map(|it| instance.node(it));
        if let Some(node) =
            configured.filter(|it| site.root.graph[site.role.node].provider == Some(*it))
        {
            configure(site.editable(node)?, &counterpart(&name)?, edits)?;
            break;
        }
        let Some(call) = tree.start(scope) else {
            // An alias that nothing configures is one that an unseen caller must pass.
            return if name.contains('.') { Err(Refusal::UnclearProvider) } else { Ok(None) };
        };
        let passed = site.shape(call).block.passed_providers();
        let outer = passed.iter().find(|(inner, _)| *inner == name).map(|(_, outer)| outer.clone());
        if name.contains('.') {
            return Err(Refusal::UnclearProvider);
        }
        let ours = counterpart(outer.as_ref().unwrap_or(&name))?;
        match passed.iter().find(|(inner, _)| inner == "iamready") {
            Some((_, given)) if *given != ours => return Err(Refusal::UnclearProvider),
            None if outer.is_some() => {
                // Without this, a module that only hands the provider down takes it for HashiCorp's.
                require(&instance.module, near, edits)?;
                pass(site.editable(call)?, &ours, edits)?;
            }
            _ => {}
        }
        (name, near) = (outer.unwrap_or(name), site.shape(call).block.span);
        scope = site.scope(call);
    }
    Ok(own.contains('.').then_some(own))
}

/// `iamready.east` for `aws.east`.
fn counterpart(name: &str) -> Result<String, Refusal> {
    let alias = name.strip_prefix("aws").filter(|rest| rest.is_empty() || rest.starts_with('.'));
    alias.map(|alias| format!("iamready{alias}")).ok_or(Refusal::UnclearProvider)
}

fn configure(aws: Shape<'_>, name: &str, edits: &mut Edits) -> Result<(), Refusal> {
    let (module, span) = (aws.module, aws.block.span);
    if module.find(&format!("provider.{name}")).is_some() {
        return Ok(());
    }
    if !is_editable(&module.files[span.file()]) {
        return Err(Refusal::UneditableFile);
    }
    let body =
        settings::copy(module, &aws.block.body, name.split_once('.').map(|(_, alias)| alias))?;
    if body.is_empty() {
        return Ok(());
    }
    // A file that is linked into several modules must not configure what only this one requires.
    let blocks = module.declarations.iter().filter(|it| it.kind != Kind::Local);
    let mut places = std::iter::once(span).chain(blocks.rev().map(|it| it.span));
    let after = places.find(|it| is_in_own_file(module, *it)).unwrap_or(span);
    edits.add_block_after(module, after, &format!("provider \"iamready\" {{\n{body}\n}}"));
    require(module, after, edits)
}

/// Adds to the `providers` of a call.
fn pass(call: Shape<'_>, ours: &str, edits: &mut Edits) -> Result<(), Refusal> {
    let span = call.block.body.entry("providers").ok_or(Refusal::UnclearProvider)?.value_span;
    let (file, brace) = (&call.module.files[span.file()], span.range().end - 1);
    let last_line = file.line_at(brace).1.start;
    let indent = &file.text[last_line..brace];
    if indent.trim().is_empty() {
        edits.insert(file, last_line, format!("\n{indent}  iamready = {ours}\n"));
    } else {
        let end = file.text[..brace].trim_end().trim_end_matches(',').len();
        edits.insert(file, end, format!(", iamready = {ours}"));
    }
    require(call.module, span, edits)
}

/// Adds to `required_providers`, of which a module has at most one. `near` is in a file that can
/// take a new `terraform` block.
fn require(module: &Module, near: Span, edits: &mut Edits) -> Result<(), Refusal> {
    let mut blocks: Vec<&Block> = module.settings.iter().collect();
    blocks.retain(|block| !is_override(&module.files[block.span.file()]));
    let mut lists = blocks.iter().flat_map(|it| it.body.blocks("required_providers"));
    if lists.any(|it| it.entry("iamready").is_some()) || !edits.is_first_requirement(module) {
        return Ok(());
    }
    if let Some(Entry { span, value, .. }) =
        blocks.iter().find_map(|block| block.body.entry("required_providers"))
    {
        let file = &module.files[span.file()];
        let (Expr::Block(body), true) = (value, is_editable(file)) else {
            return Err(Refusal::UneditableFile);
        };
        edits.add_to_block(module, *span, body, REQUIREMENT, Gap::None);
        edits.allow_sharing(file);
        return Ok(());
    }
    // Another module that links to a file may have its one `required_providers` elsewhere.
    blocks.retain(|block| is_in_own_file(module, block.span));
    let nested = format!("required_providers {{\n{}\n}}", indented(REQUIREMENT, "  "));
    match blocks.into_iter().min_by_key(|block| block.body.entry("required_version").is_none()) {
        Some(block) => edits.add_to_block(module, block.span, &block.body, &nested, Gap::BlankLine),
        None => {
            let file = &module.files[near.file()];
            let block = format!("terraform {{\n{}\n}}\n\n", indented(&nested, "  "));
            edits.insert(file, below_heading(&file.text), block);
        }
    }
    Ok(())
}
