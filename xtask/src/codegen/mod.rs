//! Writes every generated file, or checks that each is current.

mod pulumi_schema;

use anyhow::{Result, ensure};

use crate::workspace::{root, write};

/// A path from the top of the clone, and what the file must hold.
type Generated = (String, String);

pub fn run(check: bool) -> Result<()> {
    let files: Vec<Generated> = vec![("schema.json".to_owned(), pulumi_schema::schema()?)];
    let is_stale = |(path, contents): &Generated| {
        std::fs::read_to_string(root().join(path)).ok().as_ref() != Some(contents)
    };
    let stale: Vec<Generated> = files.into_iter().filter(is_stale).collect();
    let names: Vec<&str> = stale.iter().map(|(path, _)| path.as_str()).collect();
    ensure!(
        !check || stale.is_empty(),
        "run `cargo xtask codegen`; these are stale: {}",
        names.join(", ")
    );
    stale.iter().try_for_each(|(path, contents)| write(&root().join(path), contents))
}
