//! `iamready scan`: its flags, its formats and its exit code.

mod arguments;
mod baseline;
mod fix;
mod github;
mod json;
mod repository;
mod sarif;
mod text;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anstream::{AutoStream, ColorChoice};

use arguments::Format;
pub use arguments::{Arguments, Explain};
use fix::Outcome;
use github::inert;
use repository::Repository;

use crate::policy::escape;
use crate::scan::{self, Baseline, Notice, Options, Place, Report, Severity};

pub fn run(arguments: &Arguments) -> io::Result<ExitCode> {
    // Signals can be held off only within the runtime.
    let runtime = tokio::runtime::Handle::current();
    scan::on_a_deep_stack(|| {
        let _within = runtime.enter();
        match baseline::open(arguments) {
            Ok(baseline) => scan(arguments, &arguments.options(baseline)),
            Err(error) => show(&Report::failed(error), None, None, arguments),
        }
    })?
}

pub fn explain(&Explain { rule }: &Explain) -> io::Result<ExitCode> {
    print(&format!("# {}\n\n{}", rule.name, rule.page())).map(|()| ExitCode::SUCCESS)
}

fn scan(arguments: &Arguments, options: &Options) -> io::Result<ExitCode> {
    let report = match (arguments.fix || arguments.diff, &arguments.paths[..]) {
        (false, [path]) if path.as_os_str() == "-" => {
            scan::scan_pulumi("stdin", io::stdin().lock(), options)
        }
        (false, [path]) => scan::scan(path, options),
        (false, folders) => scan::scan_folders(folders, options),
        (true, [path]) => match Outcome::prepare(path, options, &arguments.settings()) {
            Ok(outcome) => return edit(outcome, arguments),
            Err(error) => Report::failed(error),
        },
        (true, paths) => Report::failed(Notice::error(
            Place::Named(paths[1].to_string_lossy().into_owned(), None),
            "`--fix` and `--diff` take one folder, which holds the modules and their callers."
                .to_owned(),
        )),
    };
    // A broken file may hide findings, so it leaves the old baseline as it is.
    match options.baseline.as_ref().zip(arguments.write_baseline.as_ref()) {
        Some((baseline, file)) if !report.has_errors() => {
            print(&inert(baseline::save(baseline, file)?)).map(|()| ExitCode::SUCCESS)
        }
        Some(_) => show(&report, None, None, arguments),
        None => show(&report, None, options.baseline.as_ref(), arguments),
    }
}

fn edit(mut outcome: Outcome, arguments: &Arguments) -> io::Result<ExitCode> {
    if arguments.diff {
        let patch = outcome.patch(&arguments.paths[0])?;
        // A patch must be exact, except where it is only read.
        let shown = |line: &str| escape(&line.replace('\t', "  ")) + "\n";
        print(&if io::stdout().is_terminal() {
            patch.lines().map(shown).collect()
        } else {
            github::without_commands(patch)
        })?;
    } else {
        outcome.write()?;
    }
    show(outcome.report(), Some(&outcome), None, arguments)
}

fn show(
    report: &Report,
    outcome: Option<&Outcome>,
    hidden: Option<&Baseline>,
    arguments: &Arguments,
) -> io::Result<ExitCode> {
    let summary = hidden.map(|it| baseline::summary(it, report));
    let edits = outcome.map(Outcome::text).or(summary).unwrap_or_default();
    let repository = || Repository::around(&arguments.paths[0]);
    // Stdout holds one document, so a patch or SARIF leaves the rest to stderr.
    match arguments.format {
        _ if arguments.diff => {
            let _ =
                write!(io::stderr(), "{}", inert(text::notices(report, Severity::Error) + &edits));
        }
        Format::Text => {
            let gap = if edits.is_empty() { "" } else { "\n" };
            print(&inert(text::render(report, is_coloured()) + gap + &edits))?;
            let may_have_an_edit = report.findings.iter().any(|it| it.rule.is_fixable);
            let is_read_by_a_person = outcome.is_none() && io::stderr().is_terminal();
            if may_have_an_edit && is_read_by_a_person && arguments.paths[0].is_dir() {
                let _ = writeln!(io::stderr(), "{}", fix::HINT);
            }
        }
        Format::Json => {
            let mut document = json::report(report);
            outcome.inspect(|outcome| outcome.add_to(&mut document));
            if let Some((found, gone)) = hidden.map(Baseline::counts) {
                document["baseline"] = serde_json::json!({"hidden": found, "gone": gone});
            }
            print(&json::print(&document))?;
        }
        Format::Github => print(&inert(github::render(report, &repository()) + &edits))?,
        Format::Sarif => {
            print(&json::print(&sarif::report(report, &repository())))?;
            let causes = text::notices(report, Severity::Warning) + &text::summary(report);
            let _ = write!(io::stderr(), "{}", inert(format!("{causes}\n{edits}")));
        }
    }
    Ok(exit_code(report, arguments))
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
    let fails = report.gravest().is_some_and(|it| arguments.fail_on.is_reached_by(it));
    ExitCode::from(if report.has_errors() { 2 } else { fails.into() })
}
