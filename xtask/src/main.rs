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
    /// Show a deploy fail, fail behind a sleep, and succeed behind the gate, against the simulator
    Demo,
    /// Measure waiting, scale and start-up
    Bench(xtask::bench::Arguments),
    /// Run the wait under seeded faults, in virtual time
    Faults(xtask::faults::Arguments),
    /// Fuzz the ARN, duration and policy parsers and both wire decoders
    Fuzz(xtask::fuzz::Arguments),
    /// Write schema.json and the generated pages
    Codegen {
        /// Fail if any is stale, and write nothing
        #[arg(long)]
        check: bool,
    },
    /// Write the release archives, a private registry and a network mirror to dist/
    Dist(xtask::dist::Arguments),
    /// Build iamready and install it for this user, for Terraform, OpenTofu and Pulumi
    Install(xtask::install::Arguments),
    /// Generate the Pulumi SDKs into sdk/
    Sdk(xtask::sdk::Arguments),
    /// Measure delays in a real AWS account, with the Terraform scenarios or a sample of new roles
    Live(xtask::live::Arguments),
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { full } => xtask::test::run_all(full),
        Task::Demo => xtask::demo::run(),
        Task::Bench(arguments) => xtask::bench::run(arguments),
        Task::Faults(arguments) => xtask::faults::run(arguments),
        Task::Fuzz(arguments) => xtask::fuzz::run(arguments),
        Task::Codegen { check } => xtask::codegen::run(check),
        Task::Dist(arguments) => xtask::dist::run(arguments),
        Task::Install(arguments) => xtask::install::run(arguments),
        Task::Sdk(arguments) => xtask::sdk::run(arguments),
        Task::Live(arguments) => xtask::live::run(arguments),
    }
}
