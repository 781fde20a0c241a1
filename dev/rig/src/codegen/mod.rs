//! Writes every generated file, or checks that each is current.

mod addresses;
mod pages;
mod pulumi_package;
mod pulumi_schema;
mod reference;

use anyhow::{Result, ensure};

use addresses::Moves;
use xtask::workspace::{root, write};

/// A path from the top of the clone, and what the file must hold.
type Generated = (String, String);

pub fn run(check: bool) -> Result<()> {
    let moves = Moves::since_last_run();
    let mut generated = pages::all(&moves)?;
    generated.push(("schema.json".to_owned(), pulumi_schema::schema()?));
    // The generated files record the old addresses, so they go last: a cut-off run can be repeated.
    let mut files = moves.rewritten_files()?;
    files.retain(|(path, _)| generated.iter().all(|(other, _)| other != path));
    files.extend(generated);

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
