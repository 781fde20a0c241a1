//! A scan's report as a person reads it. All that comes from a file is escaped.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};

use crate::policy::{escape, shorten};
use crate::scan::{Finding, Notice, Place, Report, Severity};

const MAX_LINE_CHARS: usize = 200;
const MAX_RELATED: usize = 4;

pub fn render(report: &Report, is_coloured: bool) -> String {
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    let (errors, unread): (Vec<_>, Vec<_>) = report.notices.iter().partition(|it| it.is_error());
    let mut parts: Vec<String> = report.findings.iter().map(|it| finding(it, &renderer)).collect();
    let lists = [
        ("Unread, so not judged:", unread),
        ("Ignored for nothing:", report.unmatched().collect()),
    ];
    for (heading, notices) in lists.into_iter().filter(|(_, notices)| !notices.is_empty()) {
        parts.push(
            notices.into_iter().fold(heading.to_owned(), |text, it| text + "\n  " + &notice(it)),
        );
    }
    let error = |it| renderer.render(&[Group::with_title(Level::ERROR.primary_title(notice(it)))]);
    parts.extend(errors.into_iter().map(error));
    parts.push(summary(report));
    parts.join("\n\n") + "\n"
}

/// Those at or above a severity, a line each.
pub fn notices(report: &Report, least: Severity) -> String {
    let grave = report.notices.iter().filter(|it| it.severity() >= least);
    grave.map(|it| format!("{}: {}\n", it.severity().name(), notice(it))).collect()
}

fn finding(finding: &Finding, renderer: &Renderer) -> String {
    let level = match finding.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let words = &finding.explanation;
    let own = finding.place.iter().map(|place| excerpt(place, AnnotationKind::Primary, None));
    let related = finding.related.iter().take(MAX_RELATED);
    let related = related.filter(|(place, _)| matches!(place, Place::Span(..)));
    let group = level
        .primary_title(&words.message)
        .id(finding.rule.name)
        .elements(own)
        .elements(
            related.map(|(place, label)| excerpt(place, AnnotationKind::Context, Some(label))),
        )
        .element(Level::NOTE.with_name("risk").message(&words.risk))
        .elements(finding.where_called().map(|calls| Level::NOTE.message(calls)))
        .element(Level::HELP.message(&words.remedy));
    renderer.render(&[group])
}

/// The first line of a place, or only its name if the file was not read.
fn excerpt<'a>(place: &Place, kind: AnnotationKind, label: Option<&'a str>) -> Element<'a> {
    let Place::Span(file, span) = place else {
        let origin = Origin::path(escape(place.file()));
        return place.line().into_iter().fold(origin, Origin::line).into();
    };
    let (number, line) = file.line_at(span.start);
    let show = |range: Range<usize>| {
        let part = file.text.get(range).unwrap_or_default();
        let end = part.floor_char_boundary(4 * MAX_LINE_CHARS + 4);
        shorten(&part[..end].replace('\t', " "), MAX_LINE_CHARS)
    };
    let end = span.end.min(line.end);
    let [before, marked, after] =
        [line.start..span.start, span.start..end, end..line.end].map(show);
    let mark = kind.span(before.len()..before.len() + marked.len()).label(label);
    let snippet = Snippet::source(before + &marked + &after).line_start(number);
    snippet.path(escape(&file.name)).annotation(mark).into()
}

fn notice(notice: &Notice) -> String {
    let place = notice.place.as_ref().map(|place| format!("{}: ", position(place)));
    place.unwrap_or_default() + &notice.message
}

pub fn position(place: &Place) -> String {
    let line = place.line().map(|line| format!(":{line}"));
    // A line that starts with two colons is a command to GitHub Actions.
    let lead = if place.file().trim_start().starts_with("::") { "./" } else { "" };
    format!("{lead}{}{}", escape(place.file()), line.unwrap_or_default())
}

pub fn summary(report: &Report) -> String {
    let of = |severity: Severity| {
        let found = report.findings.iter().filter(|finding| finding.severity == severity).count();
        (found > 0).then(|| count(found, severity.name()))
    };
    let kinds: Vec<String> =
        [Severity::Error, Severity::Warning, Severity::Note].into_iter().filter_map(of).collect();
    let kinds = if kinds.is_empty() { String::new() } else { format!(" ({})", kinds.join(", ")) };
    let (roles, findings) = (count(report.roles, "role"), count(report.findings.len(), "finding"));
    format!("{roles}, {findings}{kinds}, {} unread.", report.notices.len())
}

pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}
