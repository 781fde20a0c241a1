//! Carries a change of address, package name or version into every example and page.

use serde_json::Value;

use xtask::names::{NPM_PACKAGE, PYTHON_PACKAGE, REPOSITORY, TERRAFORM_SOURCE, VERSION};
use xtask::workspace::root;

/// Each old address that has changed, with its new one.
pub struct Moves(Vec<(String, &'static str)>);

impl Moves {
    /// The old addresses are the ones that the generated files still hold.
    pub fn since_last_run() -> Self {
        let read = |path: &str| std::fs::read_to_string(root().join(path)).unwrap_or_default();
        let index = read("docs/index.md");
        let source = index.split("iamready = { source = \"").nth(1);
        let source = source.and_then(|rest| rest.split('"').next());
        let schema: Value = serde_json::from_str(&read("schema.json")).unwrap_or_default();
        let repository = schema["repository"].as_str();
        let package = |language: &str| schema["language"][language]["packageName"].as_str();
        let pairs = [
            (repository, REPOSITORY),
            (repository.map(go_path), go_path(REPOSITORY)),
            (package("nodejs"), NPM_PACKAGE),
            (package("python"), PYTHON_PACKAGE),
            (source, TERRAFORM_SOURCE),
        ];
        let moved = pairs.into_iter().filter_map(|(old, new)| {
            Some((old.filter(|old| !old.is_empty() && *old != new)?.to_owned(), new))
        });
        Self(moved.collect())
    }

    pub fn apply(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, (old, new)| replace_whole(&text, old, new))
    }
}

/// Where a page pins the provider in `required_providers`, it pins this version.
pub fn pinned(page: &str) -> String {
    let start = format!("source = \"{TERRAFORM_SOURCE}\", version = \"");
    let mut pieces = page.split(&start);
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces
        .fold(first, |text, piece| text + &start + VERSION + piece.trim_start_matches(|c| c != '"'))
}

/// What Go's imports of the SDK start with.
fn go_path(repository: &str) -> &str {
    repository.trim_start_matches("https://")
}

/// Leaves `old` alone inside a longer name: `acme/iamready` is not `example.com/acme/iamready`,
/// nor `@acme/iamready`.
fn replace_whole(text: &str, old: &str, new: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let (mut result, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(old) {
        let end = start + old.len();
        if !text[..start].ends_with(|c| in_name(c) || "./@".contains(c))
            && !text[end..].starts_with(in_name)
        {
            result.extend([&text[copied..start], new]);
            copied = end;
        }
    }
    result + &text[copied..]
}
