//! The command line: `iamready scan`, `explain`, `wait`, `check` and `completions`.

mod arguments;
mod files;
mod render;
mod role;
mod scan;

use std::io;
use std::process::ExitCode;

use clap::{ArgMatches, FromArgMatches};

use arguments::Gate;
pub use arguments::command;

use crate::process::Signals;
use crate::readiness::Connect;
use crate::resource::{Options, Provider, Waited};
use crate::wording::{Failure, Spelling};

pub async fn run(connect: Connect) -> io::Result<ExitCode> {
    let (name, flags) = match command().try_get_matches() {
        Ok(mut matches) => matches.remove_subcommand().unwrap_or_default(),
        Err(error) => return Ok(render::usage(&error)),
    };
    if let Ok(Some(shell)) = flags.try_get_one("shell") {
        return Ok(render::completions(*shell));
    }
    match name.as_str() {
        "scan" => return scan::run(&parsed(&flags)?),
        "explain" => return scan::explain(&parsed(&flags)?),
        _ => {}
    }
    let mut signals = Signals::new()?;
    let (gate, once) = (Gate(flags), name == "check");
    let as_json = gate.as_json();
    let provider = Provider::new(Spelling::Cli, connect);
    provider.configure(gate.settings());
    let progress = render::Progress::new(once);
    let status = |line: &str| progress.show(line);
    let work = async {
        let read = files::in_time(gate.timeout(), move || gate.inputs());
        let (inputs, mut failures) = match read.await {
            Ok(read) => read,
            Err(failure) => return Waited::failed(vec![failure]),
        };
        let options = Options { once, limit: None, status: Some(&status) };
        if failures.is_empty() {
            return provider.wait(&inputs, options).await;
        }
        failures.extend(provider.validate(&inputs, options));
        Waited::failed(failures)
    };
    let outcome = tokio::select! {
        outcome = work => outcome,
        () = signals.next() => Waited::failed(vec![Failure::interrupted()]),
    };
    progress.clear();
    Ok(render::end(&outcome, as_json, once))
}

fn parsed<T: FromArgMatches>(flags: &ArgMatches) -> io::Result<T> {
    T::from_arg_matches(flags).map_err(io::Error::other)
}
