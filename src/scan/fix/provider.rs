//! Gives a new gate a provider with the settings of its role's, in each module on the way to the root.

use super::edit::Edits;
use super::layout::indented;
use super::refusal::Refusal;
use super::settings;
use super::shape::Shape;
use super::site::Site;
use crate::scan::terraform::module::{Kind, Module};
use crate::scan::terraform::syntax::{Entry, Expr, Span, is_json};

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
    require(role.module, anchor, edits);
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
        if let Some(outer) = outer {
            let ours = counterpart(&outer)?;
            match passed.iter().find(|(inner, _)| inner == "iamready") {
                Some((_, given)) if *given != ours => return Err(Refusal::UnclearProvider),
                Some(_) => {}
                None => pass(site.editable(call)?, &ours, edits)?,
            }
            name = outer;
        }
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
    if is_json(&module.files[span.file()]) {
        return Err(Refusal::UneditableFile);
    }
    let body =
        settings::copy(module, &aws.block.body, name.split_once('.').map(|(_, alias)| alias))?;
    if body.is_empty() {
        return Ok(());
    }
    // A file that is linked into several modules must not configure what only this one requires.
    let spans = module.declarations.iter().map(|it| it.span);
    let mut places = std::iter::once(span).chain(spans.rev());
    let after = places.find(|it| !module.files[it.file()].path.is_symlink()).unwrap_or(span);
    edits.add_block_after(module, after, &format!("provider \"iamready\" {{\n{body}\n}}"));
    require(module, after, edits);
    Ok(())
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
    require(call.module, span, edits);
    Ok(())
}

/// Adds to `required_providers`, of which a module has at most one. `near` is in a file that can
/// take a new `terraform` block.
fn require(module: &Module, near: Span, edits: &mut Edits) {
    if !edits.is_first_requirement(module) {
        return;
    }
    let entries = module.settings.iter().flat_map(|block| &block.body.0);
    let lists: Vec<&Entry> = entries.filter(|entry| *entry.name == *"required_providers").collect();
    let nested = format!("required_providers {{\n{}\n}}", indented(REQUIREMENT, "  "));
    let is_hcl = |span: Span| !is_json(&module.files[span.file()]);
    let edited = if let Some(Entry { span, value: Expr::Block(body), .. }) = lists.first() {
        if module
            .settings
            .iter()
            .flat_map(|it| it.body.blocks("required_providers"))
            .any(|it| it.entry("iamready").is_some())
        {
            return;
        }
        edits.add_to_block(module, *span, body, REQUIREMENT);
        *span
    } else if let Some(block) = module.settings.iter().find(|block| is_hcl(block.span)) {
        edits.add_to_block(module, block.span, &block.body, &nested);
        block.span
    } else {
        let block = format!("terraform {{\n{}\n}}\n\n", indented(&nested, "  "));
        return edits.insert(&module.files[near.file()], top_of(module, near), block);
    };
    // Another module that links to this file may have its one `required_providers` elsewhere.
    if !lists.is_empty() {
        edits.allow_sharing(&module.files[edited.file()]);
    }
}

/// The top of a span's file, below a heading of comments that stands apart.
fn top_of(module: &Module, span: Span) -> usize {
    let file = &module.files[span.file()];
    let blocks = module.declarations.iter().filter(|it| it.span.file() == span.file());
    let first = blocks.min_by_key(|it| it.span).filter(|it| it.kind != Kind::Local);
    let above = &file.text[..first.map_or(0, |it| it.span.range().start)];
    let is_heading =
        |text: &&str| text.lines().all(|line| line.trim().is_empty() || line.starts_with('#'));
    let gap = ["\n\n", "\n\r\n"].iter().filter_map(|gap| Some(above.find(gap)? + gap.len())).min();
    gap.map(|end| &above[..end]).filter(is_heading).map_or(0, str::len)
}
