//! A scan's output in a GitHub Actions workflow: annotations, and no other command.

use super::repository::Repository;
use super::text;
use crate::policy::escape;
use crate::scan::{Finding, Notice, Place, Report, Severity};

pub fn render(report: &Report, repository: &Repository) -> String {
    let annotation = |severity, title: &str, place: Option<&Place>, message: &str| {
        let level = if severity == Severity::Note { "notice" } else { Severity::name(severity) };
        let file = place.map(|_| format!("file={},", property(&escape(&repository.path(place)))));
        let line = place.and_then(Place::line).map(|line| format!("line={line},"));
        let place = file.into_iter().chain(line).collect::<String>();
        format!("::{level} {place}title={}::{}\n", property(title), data(message))
    };
    let finding = |it: &Finding| {
        annotation(
            it.severity,
            &format!("iamready {}", it.rule.name),
            it.place.as_ref(),
            &it.in_full(),
        )
    };
    let notice =
        |it: &Notice| annotation(it.severity(), "iamready", it.place.as_ref(), &it.message);
    let notices = report.notices.iter().chain(report.unmatched()).map(notice);
    let annotations: String = report.findings.iter().map(finding).chain(notices).collect();
    annotations + &text::summary(report) + "\n"
}

/// `##[` starts a command anywhere in a line.
pub fn inert(text: String) -> String {
    text.replace("##[", "##\\[")
}

/// Switches workflow commands off around a patch that could start one. A patch must be exact, and
/// the tools that apply it skip the lines around it.
pub fn without_commands(patch: String) -> String {
    let is_command = |line: &str| line.trim_start().starts_with("::") || line.contains("##[");
    if !patch.split(['\n', '\r']).any(is_command) {
        return patch;
    }
    let token = format!("{:032x}", fastrand::u128(..));
    format!("::stop-commands::{token}\n{patch}::{token}::\n")
}

/// One line, so that no text can start a command of its own.
fn data(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
