//! `iamready scan`: its flags, its three formats and its exit code.

mod arguments;
mod json;
mod sarif;
mod text;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};
use clap::ArgMatches;

pub use arguments::command;
use arguments::{Arguments, Format};

use crate::scan::{self, Report};

/// The deepest input that is allowed needs more than a main thread has on Windows.
const STACK_BYTES: usize = 64 << 20;

pub fn run(flags: &ArgMatches) -> io::Result<ExitCode> {
    let arguments = Arguments::new(flags);
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || scan(&arguments))?;
    thread.join().map_err(|_| io::Error::other("this is a fault in iamready. Please report it"))?
}

fn scan(arguments: &Arguments) -> io::Result<ExitCode> {
    let report = match arguments.path.as_os_str() == "-" {
        true => scan::scan_pulumi("stdin", io::stdin().lock(), &arguments.options),
        false => scan::scan(&arguments.path, &arguments.options),
    };
    print(&match arguments.format {
        Format::Text => text::render(&report, is_coloured()),
        Format::Json => json::print(&json::report(&report)),
        Format::Sarif => json::print(&sarif::report(&report)),
    })?;
    Ok(exit_code(&report, arguments))
}

fn is_coloured() -> bool {
    io::stdout().is_terminal() && AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// A closed pipe is no error, since the exit code still tells the outcome.
fn print(text: &str) -> io::Result<()> {
    match AutoStream::always(io::stdout()).write_all(text.as_bytes()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

fn exit_code(report: &Report, arguments: &Arguments) -> ExitCode {
    let fails = |least| report.findings.iter().any(|finding| finding.severity >= least);
    ExitCode::from(if report.has_errors() { 2 } else { u8::from(arguments.fail_on.is_some_and(fails)) })
}
