//! Carries a change of address in `names.rs` into every example and page.

use anyhow::Result;
use serde_json::Value;

use super::Generated;
use xtask::names::{REPOSITORY, TERRAFORM_SOURCE};
use xtask::workspace::{files, root};

const EXTENSIONS: [&str; 4] = ["go", "md", "mod", "tf"];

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
        let pairs = [
            (repository, REPOSITORY),
            (repository.map(go_path), go_path(REPOSITORY)),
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

    /// Every example and page that holds an old address, as it should be.
    pub fn rewritten_files(&self) -> Result<Vec<Generated>> {
        let mut rewritten = Vec::new();
        for file in files(&root())? {
            if file.extension().is_some_and(|found| EXTENSIONS.iter().any(|each| found == *each))
                && let Ok(text) = std::fs::read_to_string(&file)
                && self.apply(&text) != text
            {
                let path = file.strip_prefix(root())?.to_string_lossy().replace('\\', "/");
                rewritten.push((path, self.apply(&text)));
            }
        }
        Ok(rewritten)
    }
}

/// What Go's imports of the SDK start with.
fn go_path(repository: &str) -> &str {
    repository.trim_start_matches("https://")
}

/// Leaves `old` alone inside a longer name: `acme/iamready` is not `example.com/acme/iamready`.
fn replace_whole(text: &str, old: &str, new: &str) -> String {
    let in_name = |c: char| c.is_alphanumeric() || "-_".contains(c);
    let (mut result, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(old) {
        let end = start + old.len();
        if !text[..start].ends_with(|c| in_name(c) || "./".contains(c))
            && !text[end..].starts_with(in_name)
        {
            result.extend([&text[copied..start], new]);
            copied = end;
        }
    }
    result + &text[copied..]
}
