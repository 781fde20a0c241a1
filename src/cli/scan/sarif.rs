//! A scan's report as SARIF 2.1.0, as GitHub's code scanning takes it.

use std::path::Path;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};
use url::Url;

use super::repository::Repository;
use crate::scan::{Finding, Notice, Place, Report, Rule, rules};

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn report(report: &Report, repository: &Repository) -> Value {
    let rule = |rule: &Rule| {
        json!({
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.why},
            "help": {"text": rule.page(), "markdown": rule.page()},
            "defaultConfiguration": {"level": rule.severity.name()},
        })
    };
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {
                "name": "iamready",
                "version": env!("CARGO_PKG_VERSION"),
                "rules": rules::all().map(rule).collect::<Value>(),
            }},
            "invocations": [{
                "executionSuccessful": report.roots > 0,
                "toolExecutionNotifications": report.notices.iter().chain(report.unmatched()).map(|it| notification(it, repository)).collect::<Value>(),
            }],
            "results": report.findings.iter().map(|it| result(it, repository)).collect::<Value>(),
        }],
    })
}

fn result(finding: &Finding, repository: &Repository) -> Value {
    // It holds no line and no file's name, so it outlives an edit above the finding, and a move.
    let (path, id) = (repository.path(finding.place.as_ref()), &finding.id);
    let folder = path.rsplit_once('/').map_or(".", |(folder, _)| folder);
    let fingerprint = [id.rule, folder, &id.role.name, &finding.least_subject].join(" ");
    let related = finding.related.iter().enumerate().map(|(id, (place, label))| {
        json!({"id": id, "physicalLocation": physical(Some(place), repository), "message": message(label)})
    });
    json!({
        "ruleId": finding.rule.name,
        "ruleIndex": rules::all().position(|rule| rule == finding.rule),
        "level": finding.severity.name(),
        "message": message(&finding.in_full()),
        "partialFingerprints": {"iamready/v1": fingerprint},
        "locations": [{
            "physicalLocation": physical(finding.place.as_ref(), repository),
            "logicalLocations": [{"fullyQualifiedName": finding.role.to_string(), "kind": "resource"}],
        }],
        "relatedLocations": related.collect::<Value>(),
    })
}

fn notification(notice: &Notice, repository: &Repository) -> Value {
    let locations = notice
        .place
        .iter()
        .map(|place| json!({"physicalLocation": physical(Some(place), repository)}));
    json!({
        "level": notice.severity().name(),
        "message": message(&notice.message),
        "locations": locations.collect::<Value>(),
    })
}

fn physical(place: Option<&Place>, repository: &Repository) -> Value {
    let path = repository.path(place);
    let absolute = Url::from_file_path(Path::new(&path)).map(String::from);
    let uri =
        absolute.unwrap_or_else(|()| utf8_percent_encode(&path, ESCAPED_IN_PATHS).to_string());
    json!({"artifactLocation": {"uri": uri}, "region": {"startLine": place.and_then(Place::line).unwrap_or(1)}})
}

/// In SARIF's plain text, brackets make links and braces make placeholders.
fn message(text: &str) -> Value {
    let escapes = [("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")];
    json!({"text": escapes.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to))})
}
