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
use crate::readiness::{Connect, Failure, Spelling};
use crate::resource::{Applied, Options, Provider};

pub async fn run(connect: Connect) -> io::Result<ExitCode> {
    let mut signals = Signals::new()?;
    let (gate, settle, once) = match Arguments::try_parse().map(|arguments| arguments.command) {
        Ok(Command::Wait { gate, settle }) => (gate, settle, false),
        Ok(Command::Check { gate }) => (gate, None, true),
        Err(error) => return Ok(render::usage(&error)),
    };
    let as_json = gate.json;
    let provider = Provider::new(Spelling::Cli, connect);
    provider.configure(gate.settings());
    let progress = render::Progress::new(once);
    let status = |line: &str| progress.show(line);
    let work = async {
        let read = files::in_time(gate.timeout.clone(), move || gate.inputs(settle));
        let (inputs, mut problems) = match read.await {
            Ok(read) => read,
            Err(failure) => return Applied::failed(vec![failure]),
        };
        if problems.is_empty() {
            let options = Options { once, limit: None, status: Some(&status) };
            return provider.wait(&inputs, options).await;
        }
        problems.extend(provider.validate(&inputs, None));
        Applied::failed(problems)
    };
    let applied = tokio::select! {
        applied = work => applied,
        () = signals.next() => Applied::failed(vec![Failure::interrupted()]),
    };
    progress.clear();
    Ok(render::end(&applied, as_json, once))
}
