//! The `cargo xtask` commands that need the product's code. `xtask` builds this and hands over.

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Demo,
    Bench(rig::bench::Arguments),
    Faults(rig::faults::Arguments),
    Fuzz(rig::fuzz::Arguments),
    Codegen {
        /// Fail if any generated file is stale, and write nothing
        #[arg(long)]
        check: bool,
    },
    Live(rig::live::Arguments),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => rig::demo::run(),
        Task::Bench(arguments) => rig::bench::run(arguments),
        Task::Faults(arguments) => rig::faults::run(arguments),
        Task::Fuzz(arguments) => rig::fuzz::run(arguments),
        Task::Codegen { check } => rig::codegen::run(check),
        Task::Live(arguments) => rig::live::run(arguments),
    }
}
