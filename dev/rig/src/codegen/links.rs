//! Links between the pages. In a clone with no owner they are all relative, as its address leads
//! nowhere. Once it has an owner, a link that a registry could not follow is absolute: registries
//! publish a few pages of `docs/`, and rewrite no link.

use std::collections::BTreeSet;
use std::ops::Range;

use anyhow::Result;
use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};
use xtask::workspace::{files, root};

/// A registry shows these at an address of its own, so no relative link works from them.
const FRONT_PAGES: [&str; 3] =
    ["docs/index.md", "docs/_index.md", "docs/installation-configuration.md"];

/// The Terraform and OpenTofu registries publish these pages side by side.
fn is_inner_page(path: &str) -> bool {
    let folder = path.rsplit_once('/').map(|(folder, _)| folder);
    path.ends_with(".md") && matches!(folder, Some("docs/guides" | "docs/resources"))
}

/// The text of the file at `page`, as it should be. Only a published page changes.
pub fn rewritten(page: &str, text: &str, repository: &str) -> String {
    if !is_inner_page(page) && !FRONT_PAGES.contains(&page) {
        return text.to_owned();
    }
    let mut text = text.to_owned();
    for span in targets(&text).into_iter().rev() {
        if let Some(target) = written(page, &text[span.clone()], repository) {
            text.replace_range(span, &target);
        }
    }
    text
}

/// Each link that leads to no file or to no heading, once the pages are written for `repository`.
pub fn dead(repository: &str) -> Result<Vec<String>> {
    let mut dead = Vec::new();
    for file in files(&root())?.iter().filter(|file| file.extension().is_some_and(|e| e == "md")) {
        let page = file.strip_prefix(root())?.to_string_lossy().replace('\\', "/");
        if page.contains("/templates/") {
            continue;
        }
        let text = rewritten(&page, &std::fs::read_to_string(file)?, repository);
        let targets = targets(&text).into_iter().map(|span| &text[span]);
        dead.extend(
            targets
                .filter(|target| is_dead(&page, target, repository))
                .map(|target| format!("{page}: {target}")),
        );
    }
    Ok(dead)
}

fn is_dead(page: &str, target: &str, repository: &str) -> bool {
    let Some((path, anchor)) = resolve(page, target, repository) else { return false };
    let file = root().join(path);
    let has_anchor =
        || std::fs::read_to_string(&file).is_ok_and(|it| anchors(&it).contains(anchor));
    target.starts_with(repository) && !has_owner(repository)
        || !file.exists()
        || !anchor.is_empty() && !has_anchor()
}

fn has_owner(repository: &str) -> bool {
    !repository.contains(".invalid/")
}

fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS)
}

/// Where the target of each link and image stands, in order.
fn targets(text: &str) -> Vec<Range<usize>> {
    let parser = parser(text).into_offset_iter();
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
    let place = |(span, target): (Range<usize>, String)| {
        let start = span.start + text[span].rfind(&target)?;
        Some(start..start + target.len())
    };
    let mut places: Vec<_> = links.into_iter().filter_map(place).collect();
    places.sort_by_key(|place| place.start);
    places
}

/// The anchor of each heading, as GitHub makes it.
fn anchors(text: &str) -> BTreeSet<String> {
    let (mut anchors, mut heading) = (BTreeSet::new(), String::new());
    for event in parser(text) {
        match event {
            Event::Start(Tag::Heading { .. }) => heading.clear(),
            Event::Text(words) | Event::Code(words) => heading += &words.to_lowercase(),
            Event::End(TagEnd::Heading(_)) => {
                heading.retain(|c| c.is_alphanumeric() || " -_".contains(c));
                anchors.insert(heading.replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

/// The path from the top of the clone and the anchor, unless `target` leads outside the clone.
fn resolve<'a>(page: &str, target: &'a str, repository: &str) -> Option<(String, &'a str)> {
    let (file, anchor) = target.split_once('#').unwrap_or((target, ""));
    if let Some(rest) = file.strip_prefix(repository) {
        return Some((rest.split_once("/main/")?.1.to_owned(), anchor));
    }
    if file.is_empty() || file.contains(':') {
        return file.is_empty().then(|| (page.to_owned(), anchor));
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
    Some((parts.join("/"), anchor))
}

/// `None` for a target that works as it is.
fn written(page: &str, target: &str, repository: &str) -> Option<String> {
    let (path, anchor) = resolve(page, target, repository).filter(|(path, _)| path != page)?;
    let anchor = if anchor.is_empty() { String::new() } else { format!("#{anchor}") };
    if !has_owner(repository) || is_inner_page(page) && is_inner_page(&path) {
        return target.starts_with(repository).then(|| relative(page, &path) + &anchor);
    }
    let view = if [".svg", ".png", ".gif", ".jpg"].iter().any(|kind| path.ends_with(kind)) {
        "raw"
    } else if root().join(&path).is_dir() {
        "tree"
    } else {
        "blob"
    };
    Some(format!("{repository}/{view}/main/{path}{anchor}"))
}

fn relative(page: &str, path: &str) -> String {
    let (from, to): (Vec<_>, Vec<_>) = (page.split('/').collect(), path.split('/').collect());
    let shared = from.iter().zip(&to[..to.len() - 1]).take_while(|(a, b)| a == b).count();
    "../".repeat(from.len() - 1 - shared) + &to[shared..].join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEPT: &str = "[a](install.md#systems) [b](../resources/role_readiness.md) [c](#top) \
        [d](https://example.com/a) `[e](../../LICENSE)`\n\n```\n[f](../../LICENSE)\n```\n";
    const RELATIVE: [&str; 4] =
        ["../../LICENSE", "../../examples", "../waiting.svg", "../releasing.md#a"];
    const ABSOLUTE: [&str; 4] = [
        "blob/main/LICENSE",
        "tree/main/examples",
        "raw/main/docs/waiting.svg",
        "blob/main/docs/releasing.md#a",
    ];

    fn page([file, folder, chart, page]: [&str; 4]) -> String {
        format!(
            "{KEPT}[`../../LICENSE`]({file}) [g]({folder} \"h\") ![i]({chart}) [j]\n\n[j]: {page}\n"
        )
    }

    fn absolute(repository: &str) -> String {
        page(ABSOLUTE.map(|path| format!("{repository}/{path}")).each_ref().map(String::as_str))
    }

    #[test]
    fn with_an_owner_a_link_that_a_registry_cannot_follow_becomes_absolute_and_no_other() {
        let repository = "https://example.com/owner/repository";
        for text in [page(RELATIVE), absolute(repository)] {
            assert_eq!(rewritten("docs/guides/new.md", &text, repository), absolute(repository));
        }
        assert_eq!(rewritten("docs/new.md", &page(RELATIVE), repository), page(RELATIVE));
    }

    #[test]
    fn with_no_owner_every_link_is_relative() {
        let repository = "https://example.invalid/owner/repository";
        for text in [page(RELATIVE), absolute(repository)] {
            assert_eq!(rewritten("docs/guides/new.md", &text, repository), page(RELATIVE));
        }
    }

    #[test]
    fn a_link_is_dead_without_its_file_its_heading_or_an_owner() {
        let (owned, unowned) = ("https://example.com/r", "https://example.invalid/r");
        for (target, repository, expected) in [
            ("../README.md#limits", unowned, false),
            ("../README.md#no-such-heading", unowned, true),
            ("#no-such-heading", unowned, true),
            ("README.md", unowned, true),
            ("https://example.com/r/blob/main/README.md#limits", owned, false),
            ("https://example.com/r/blob/main/missing.md", owned, true),
            ("https://example.invalid/r/blob/main/README.md", unowned, true),
        ] {
            assert_eq!(is_dead("docs/releasing.md", target, repository), expected, "{target}");
        }
    }

    #[test]
    fn a_heading_has_the_anchor_that_github_gives_it() {
        let found =
            anchors("---\ntitle: a\n---\n# `wait` and *check*: a role's `time_sleep`\nText");
        assert_eq!(Vec::from_iter(found), ["wait-and-check-a-roles-time_sleep"]);
    }
}
