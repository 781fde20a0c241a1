//! Applies Terraform scenarios in one named AWS account, removes them, and prints the delays seen.
//! With `--samples` it measures new roles there instead.

mod interrupt;
mod samples;
mod scenario;
mod stack;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};

use interrupt::Interrupt;
use scenario::Scenario;
use stack::Stack;
use xtask::workspace;

#[derive(clap::Parser)]
pub struct Arguments {
    /// The account to write to. Credentials for any other are refused
    #[arg(long, value_name = "ID", value_parser = account)]
    account: String,
    /// Where resources are made and live checks run
    #[arg(long)]
    region: String,
    /// A folder of examples/terraform to apply too; its resources may cost money (repeatable)
    #[arg(long = "example", value_name = "NAME")]
    examples: Vec<String>,
    /// A variable that an example needs (repeatable)
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = variable)]
    variables: Vec<(String, String)>,
    /// The iamready executable [default: build it]
    #[arg(long, value_name = "FILE")]
    executable: Option<PathBuf>,
    /// Where state is kept until its resources are gone [default: the temporary folder]
    #[arg(long, value_name = "FOLDER")]
    state_in: Option<PathBuf>,
    #[command(flatten)]
    sampling: samples::Options,
}

/// Makes the command for a program, and so decides its credentials and endpoints.
pub type Launcher<'a> = &'a dyn Fn(&Path) -> Command;

pub fn run(arguments: Arguments) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let interrupt = &runtime.block_on(async { interrupt::catch() })?;
    let report = &mut std::io::stdout();
    let Arguments { account, region, sampling: options, .. } = &arguments;
    let Some(count) = options.samples else {
        return apply(&arguments, &|program| Command::new(program), interrupt, report);
    };
    let prefix = &announce(&arguments, report)?;
    let run = samples::Run { options, account, region, prefix, interrupt };
    runtime.block_on(run.sample(count, report))
}

/// The Terraform scenarios, with nothing run but through `launch`.
pub fn run_with(arguments: &Arguments, launch: Launcher, report: &mut dyn Write) -> Result<()> {
    // Sampling calls AWS from this process, where `launch` could not confine it.
    ensure!(arguments.sampling.samples.is_none(), "`--samples` needs a process of its own");
    apply(arguments, launch, &Interrupt::new(), report)
}

/// Stops at the first scenario that fails. The delays seen until then still go to `report`.
/// Ctrl-C reaches Terraform too, which stops by itself.
fn apply(
    arguments: &Arguments,
    launch: Launcher,
    interrupt: &Interrupt,
    report: &mut dyn Write,
) -> Result<()> {
    let scenarios = Scenario::choose(&arguments.examples, &arguments.variables)?;
    let executable = match &arguments.executable {
        Some(file) => {
            file.canonicalize().with_context(|| format!("cannot find {}", file.display()))?
        }
        None => workspace::build("iamready", &["--workspace"])?,
    };
    let prefix = announce(arguments, report)?;

    let mut rows = Vec::new();
    let outcome = scenarios.iter().enumerate().try_for_each(|(index, scenario)| {
        let name = format!("{prefix}-{index}");
        let stack = Stack::prepare(arguments, scenario, &name, &executable, launch)?;
        // Output may be a pipe that Ctrl-C has closed, which must not stop the removal.
        let _ = writeln!(report, "Applying `{}` in {}", scenario.name, stack.folder.display());
        let applied = if interrupt.is_cancelled() {
            Err(anyhow::anyhow!("interrupted"))
        } else {
            stack.apply()
        };
        // State that cannot be read fails the removal, which says so.
        for gate in stack.gates().unwrap_or_default() {
            let waited = format!("{:.1} s", gate.waited_seconds);
            rows.push(row([&scenario.name, &gate.name, &gate.evidence, &waited]));
        }
        let _ = writeln!(report, "Removing `{}`", scenario.name);
        match (applied, stack.remove(interrupt)) {
            (Ok(()), removed) => removed,
            (Err(error), Ok(())) => {
                bail!("`{}` failed, and what it made was removed: {error:#}", scenario.name)
            }
            (Err(error), Err(left)) => bail!("`{}` failed: {error:#}\n{left:#}", scenario.name),
        }
    });
    if !rows.is_empty() {
        write!(report, "\n{}{}", row(["Scenario", "Gate", "Evidence", "Waited"]), rows.concat())?;
    }
    outcome
}

/// Chooses the start of every name, and says it before anything is made.
fn announce(arguments: &Arguments, report: &mut dyn Write) -> Result<String> {
    let prefix = format!("iamready-live-{:08x}", fastrand::u32(..));
    let Arguments { account, region, .. } = arguments;
    writeln!(report, "Account {account}, region {region}. Every name starts with {prefix}.")?;
    Ok(prefix)
}

fn row([scenario, gate, evidence, waited]: [&str; 4]) -> String {
    format!("{scenario:<16} {gate:<12} {evidence:<11} {waited:>8}\n")
}

fn account(text: &str) -> Result<String> {
    ensure!(
        text.len() == 12 && text.bytes().all(|byte| byte.is_ascii_digit()),
        "an account id is 12 digits"
    );
    Ok(text.to_owned())
}

fn variable(text: &str) -> Result<(String, String)> {
    let (name, value) = text.split_once('=').context("write it as NAME=VALUE")?;
    ensure!(name != "name", "names are chosen by this command, so that it touches only its own");
    Ok((name.to_owned(), value.to_owned()))
}
