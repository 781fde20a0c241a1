//! `cargo xtask`.

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the pinned tools, then check format, lints and generated files, and run the tests
    Test {
        /// Also run the slow tests: packaging, installing and long runs
        #[arg(long)]
        full: bool,
    },
    /// Write schema.json and the generated pages
    Codegen {
        /// Fail if any is stale, and write nothing
        #[arg(long)]
        check: bool,
    },
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { full } => xtask::test::run_all(full),
        Task::Codegen { check } => xtask::codegen::run(check),
    }
}
