//! Makes a link absolute where a registry could not follow it: registries publish a few pages of
//! `docs/`, and rewrite no link.

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag};
use xtask::names::REPOSITORY;
use xtask::workspace::root;

/// A registry shows these at an address of its own, so no relative link works from them.
const FRONT_PAGES: [&str; 3] =
    ["docs/index.md", "docs/_index.md", "docs/installation-configuration.md"];

/// The Terraform and OpenTofu registries publish these pages side by side.
fn is_inner_page(path: &str) -> bool {
    let folder = path.rsplit_once('/').map(|(folder, _)| folder);
    path.ends_with(".md") && matches!(folder, Some("docs/guides" | "docs/resources"))
}

/// The text of the file at `page`, as it should be. Only a published page changes.
pub fn made_absolute(page: &str, text: &str) -> String {
    if !is_inner_page(page) && !FRONT_PAGES.contains(&page) {
        return text.to_owned();
    }
    let parser = Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter();
    let definitions = parser.reference_definitions().iter();
    let mut links: Vec<_> =
        definitions.map(|(_, link)| (link.span.clone(), link.dest.to_string())).collect();
    links.extend(parser.filter_map(|(event, span)| match event {
        Event::Start(
            Tag::Link { link_type: LinkType::Inline, dest_url, .. }
            | Tag::Image { link_type: LinkType::Inline, dest_url, .. },
        ) => Some((span, dest_url.to_string())),
        _ => None,
    }));
    let edit = |(span, target): (std::ops::Range<usize>, String)| {
        let start = span.start + text[span].rfind(&target)?;
        Some((start, start + target.len(), absolute(page, &target)?))
    };
    let mut edits: Vec<_> = links.into_iter().filter_map(edit).collect();
    edits.sort();
    let mut text = text.to_owned();
    for (start, end, address) in edits.into_iter().rev() {
        text.replace_range(start..end, &address);
    }
    text
}

/// `None` for a target that works as it is.
fn absolute(page: &str, target: &str) -> Option<String> {
    let (file, anchor) = target.split_at(target.find('#').unwrap_or(target.len()));
    if file.is_empty() || file.contains(':') {
        return None;
    }
    let mut parts: Vec<&str> = page.split('/').collect();
    parts.truncate(if file.starts_with('/') { 0 } else { parts.len() - 1 });
    for part in file.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            name => parts.push(name),
        }
    }
    let path = parts.join("/");
    if is_inner_page(page) && is_inner_page(&path) {
        return None;
    }
    let view = if [".svg", ".png", ".gif", ".jpg"].iter().any(|kind| path.ends_with(kind)) {
        "raw"
    } else if root().join(&path).is_dir() {
        "tree"
    } else {
        "blob"
    };
    Some(format!("{REPOSITORY}/{view}/main/{path}{anchor}"))
}
