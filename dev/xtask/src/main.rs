//! `cargo xtask`.

use std::ffi::OsString;

use anyhow::Result;
use clap::Parser;

#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the pinned tools, then check format, lints and generated files, and run the tests
    Test {
        /// Also run the slow tests: every engine, packaging, other systems and long runs
        #[arg(long)]
        full: bool,
    },
    /// Show a deploy fail, fail behind a sleep, and succeed behind the gate, against the simulator
    Demo(InRig),
    /// Measure waiting, scale and start-up
    Bench(InRig),
    /// Run the wait under seeded faults, in virtual time
    Faults(InRig),
    /// Fuzz the ARN, duration and policy parsers and both wire decoders
    Fuzz(InRig),
    /// Write schema.json and the generated pages
    Codegen(InRig),
    /// Put a GitHub owner into the addresses and package names, everywhere
    Rename(xtask::rename::Arguments),
    /// Write the release archives, a private registry and a network mirror to dist/
    Dist(xtask::dist::Arguments),
    /// Build iamready and install it for this user, for Terraform, OpenTofu and Pulumi
    Install(xtask::install::Arguments),
    /// Generate the Pulumi SDKs into sdk/
    Sdk(xtask::sdk::Arguments),
    /// Measure delays in a real AWS account, with the Terraform scenarios or a sample of new roles
    Live(InRig),
}

/// The arguments of a command that `dev/rig` serves, which alone can read them.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
struct InRig {
    /// See the command's own --help
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Test { full } => xtask::test::run_all(full),
        Task::Dist(arguments) => xtask::dist::run(arguments),
        Task::Install(arguments) => xtask::install::run(arguments),
        Task::Rename(arguments) => xtask::rename::run(arguments),
        Task::Sdk(arguments) => xtask::sdk::run(arguments),
        Task::Demo(_) => {
            if let Some(notice) = xtask::needs::demo_notice() {
                eprintln!("{notice}\n");
            }
            hand_over(xtask::workspace::rig()?.args(std::env::args_os().skip(1)))
        }
        Task::Bench(_) | Task::Faults(_) => {
            hand_over(xtask::workspace::optimised_rig()?.args(std::env::args_os().skip(1)))
        }
        Task::Fuzz(_) | Task::Codegen(_) | Task::Live(_) => {
            hand_over(xtask::workspace::rig()?.args(std::env::args_os().skip(1)))
        }
    }
}

/// The rig takes this process's place, so that it alone decides what Ctrl-C does.
#[cfg(unix)]
fn hand_over(rig: &mut std::process::Command) -> Result<()> {
    Err(std::os::unix::process::CommandExt::exec(rig).into())
}

#[cfg(not(unix))]
fn hand_over(rig: &mut std::process::Command) -> Result<()> {
    std::process::exit(rig.status()?.code().unwrap_or(1))
}
