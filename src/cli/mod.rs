//! The command line: `iamready wait` and `iamready check`.

mod arguments;
mod files;
mod render;

use std::io;
use std::process::ExitCode;

pub use arguments::Arguments;
use arguments::Command;
use clap::Parser;

use crate::process::Signals;
use crate::readiness::{Connect, Spelling};
use crate::resource::{Applied, Options, Provider};

pub async fn run(connect: Connect) -> io::Result<ExitCode> {
    let mut signals = Signals::new()?;
    let (gate, settle, once) = match Arguments::try_parse().map(|arguments| arguments.command) {
        Ok(Command::Wait { gate, settle }) => (gate, settle, false),
        Ok(Command::Check { gate }) => (gate, None, true),
        Err(error) => return Ok(render::usage(&error)),
    };
    let provider = Provider::new(Spelling::Cli, connect);
    provider.configure(gate.settings());
    let (inputs, mut problems) = gate.inputs(settle);
    if !problems.is_empty() {
        problems.extend(provider.validate(&inputs));
        return Ok(render::end(&Applied { outputs: Err(problems), report: None }, gate.json, once));
    }
    let progress = render::Progress::new(once);
    let status = |line: &str| progress.show(line);
    let stop_on_signal = async {
        signals.next().await;
        provider.stop();
        std::future::pending().await
    };
    let applied = tokio::select! {
        applied = provider.wait(&inputs, Options { once, limit: None, status: Some(&status) }) => applied,
        never = stop_on_signal => never,
    };
    progress.clear();
    Ok(render::end(&applied, gate.json, once))
}
