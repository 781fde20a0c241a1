//! What the command line prints. Results go to stdout; progress, warnings and errors to stderr.
//! A closed pipe is ignored, since the exit code still tells the outcome.

use std::io::{self, IsTerminal, Write, stderr, stdout};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use clap::error::{ContextKind, ErrorKind};
use clap_complete::Shell;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value as Json, json};

use super::role;
use crate::policy::{REDACTED, could_be_secret, escape, quote};
use crate::readiness::{Evidence, FailureKind, Verdict, show_duration};
use crate::resource::{Value, Waited};
use crate::wording::{Failure, Line, Report};

/// A spinner on a terminal, and one plain line per change elsewhere.
pub enum Progress {
    Spinner(ProgressBar),
    Lines(Instant),
    Silent,
}

impl Progress {
    pub fn new(once: bool) -> Self {
        if once {
            return Self::Silent;
        }
        let spinner = ProgressBar::new_spinner();
        if !stderr().is_terminal() || spinner.is_hidden() {
            return Self::Lines(Instant::now());
        }
        if let Ok(style) = ProgressStyle::with_template("{spinner} {elapsed:>4} {wide_msg}") {
            spinner.set_style(style);
        }
        spinner.enable_steady_tick(Duration::from_millis(100));
        Self::Spinner(spinner)
    }

    pub fn show(&self, line: &str) {
        match self {
            Self::Spinner(spinner) => spinner.set_message(line.to_owned()),
            Self::Lines(started) => {
                drop(writeln!(stderr(), "[{:5.1}s] {line}", started.elapsed().as_secs_f64()))
            }
            Self::Silent => {}
        }
    }

    pub fn clear(&self) {
        if let Self::Spinner(spinner) = self {
            spinner.finish_and_clear();
        }
    }
}

/// Prints help, or a mistake in the flags.
pub fn usage(error: &clap::Error) -> ExitCode {
    if !error.use_stderr() {
        return ExitCode::from(delivered(error.print()));
    }
    // clap repeats what the user typed.
    let mut text = error.render().to_string();
    if let Some(typed) = mistyped(error).filter(|typed| may_be_secret(typed)) {
        for lead in ["'", "'-- "] {
            text = text.replace(&format!("{lead}{typed}'"), &format!("{lead}{REDACTED}'"));
        }
    }
    let text: Vec<String> = text.lines().map(escape).collect();
    if std::env::args_os().any(|argument| argument == "--json") {
        let failure = Failure::new(FailureKind::Invalid, "Invalid arguments", text.join("\n"));
        return end(&Waited::failed(vec![failure]), true, false);
    }
    let _ = writeln!(stderr(), "{}", text.join("\n"));
    ExitCode::from(class(FailureKind::Invalid).0)
}

/// The word of the command line that clap did not understand.
fn mistyped(error: &clap::Error) -> Option<String> {
    let context = match error.kind() {
        ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        _ => ContextKind::InvalidValue,
    };
    error.get(context).map(ToString::to_string).filter(|typed| !typed.is_empty())
}

/// A space too many or too few parts an external id from its flag, or joins it to the flag's name.
fn may_be_secret(typed: &str) -> bool {
    let after_the_name = |text: &str| {
        let letters = text.to_ascii_lowercase().replace(['-', '_'], "");
        letters.split_once("externalid").map(|(_, rest)| rest.len())
    };
    let is_flag = typed.starts_with("--") && after_the_name(typed).unwrap_or(0) == 0;
    let has_id = std::env::args_os().any(|word| after_the_name(&word.to_string_lossy()).is_some());
    !is_flag && has_id || could_be_secret(typed)
}

pub fn completions(shell: Shell) -> ExitCode {
    // The generator panics when it cannot write, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut super::command(), "iamready", &mut script);
    ExitCode::from(delivered(stdout().write_all(&script)))
}

/// Prints the outcome, and gives the exit code.
pub fn end(outcome: &Waited, as_json: bool, once: bool) -> ExitCode {
    let failures = outcome.outputs.as_ref().err().map_or(&[][..], Vec::as_slice);
    let result = match &outcome.report {
        _ if as_json => format!("{:#}", to_json(outcome, once)).lines().map(json_safe).collect(),
        Some(report) if once => looked(report),
        Some(report) => waited(report),
        None => String::new(),
    };
    let code = delivered(write!(stdout(), "{result}"));
    for warning in outcome.warnings() {
        let _ = writeln!(stderr(), "warning: {warning}");
    }
    for failure in failures {
        let _ = writeln!(stderr(), "error: {failure}\n");
    }
    ExitCode::from(worst(failures).map_or(code, |failure| class(failure.kind).0))
}

/// The exit code of a success whose result was written to stdout: 0 unless the result was lost.
fn delivered(written: io::Result<()>) -> u8 {
    match written.and_then(|()| stdout().flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            let _ = writeln!(stderr(), "error: The result cannot be written: {error}.");
            class(FailureKind::CannotCheck).0
        }
        _ => 0,
    }
}

/// The exit code, and the `kind` in JSON.
fn class(kind: FailureKind) -> (u8, &'static str) {
    match kind {
        FailureKind::Contradicted => (1, "contradicted"),
        FailureKind::Invalid => (2, "invalid"),
        FailureKind::TimedOut => (3, "timed_out"),
        FailureKind::CannotCheck => (4, "cannot_check"),
        FailureKind::Interrupted => (130, "interrupted"),
    }
}

/// Invalid input outranks whatever else was found beside it.
fn worst(failures: &[Failure]) -> Option<&Failure> {
    failures.iter().min_by_key(|failure| failure.kind != FailureKind::Invalid)
}

fn waited(report: &Report) -> String {
    let Ok(evidence) = report.result else { return String::new() };
    let headline = format!(
        "Ready after {}: {} is {}.\n",
        show_duration(report.waited),
        quote(&report.role_arn),
        evidence.name()
    );
    report.checks.iter().map(check_line).fold(headline, |text, line| text + &line)
}

fn looked(report: &Report) -> String {
    let caller =
        report.caller.as_ref().map_or("not identified".to_owned(), |caller| escape(&caller.arn));
    let mut text = format!("Role:         {}\n", escape(&report.role_arn));
    text.extend(report.role.iter().map(role::text));
    text += &format!("Caller:       {caller}\nCredentials:  {}\n", report.credentials);
    text.extend(
        report
            .endpoints
            .iter()
            .map(|(service, url)| format!("Endpoint:     {service} {}\n", escape(url))),
    );
    text.extend(report.checks.iter().map(check_line));
    let unverified = match report.unverified().count() {
        1 => "1 thing stayed unverified".to_owned(),
        count => format!("{count} things stayed unverified"),
    };
    let ready =
        |evidence: &Evidence| format!("Ready: the role is {}; {unverified}.\n", evidence.name());
    text.extend(report.result.iter().map(ready));
    text
}

fn check_line(check: &Line) -> String {
    format!("  {:<12}  {}\n", verdict(check), check.words)
}

fn verdict(check: &Line) -> &'static str {
    match check.verdict {
        Verdict::Satisfied => "satisfied",
        Verdict::Unverifiable => "unverifiable",
        Verdict::Pending => "pending",
        Verdict::Contradicted => "contradicted",
    }
}

fn to_json(outcome: &Waited, once: bool) -> Json {
    let mut object = match &outcome.outputs {
        Ok(outputs) => {
            let mut object = Json::from(&Value::Map(outputs.clone()));
            object["role_arn"] =
                outcome.report.as_ref().map(|report| report.role_arn.as_str()).into();
            object
        }
        Err(failures) => {
            let (exit_code, kind) = worst(failures).map(|failure| class(failure.kind)).unzip();
            let message = failures.iter().map(Failure::to_string).collect::<Vec<_>>().join("\n\n");
            json!({"error": {"kind": kind, "exit_code": exit_code, "message": message}})
        }
    };
    if let Some(report) = outcome.report.as_ref().filter(|_| once) {
        let check = |check: &Line| json!({"attribute": check.input.name(), "verdict": verdict(check), "text": check.words.to_string()});
        object["checks"] = report.checks.iter().map(check).collect();
        object["role"] = report.role.as_ref().map(role::to_json).into();
        object["caller"] = report.caller.as_ref().map(|caller| caller.arn.as_str()).into();
        object["credentials"] = report.credentials.as_str().into();
        object["endpoints"] = report
            .endpoints
            .iter()
            .map(|(service, url)| json!({"service": service, "url": url}))
            .collect();
    }
    object
}

/// JSON leaves raw some control characters and the marks that reorder text, and it is often read on
/// a terminal.
fn json_safe(line: &str) -> String {
    let safe = line.chars().map(|c| match c.to_string() {
        plain if escape(&plain) == plain => plain,
        _ => format!("\\u{:04x}", c as u32),
    });
    safe.chain(["\n".to_owned()]).collect()
}
