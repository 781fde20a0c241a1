//! The backstop that keeps secrets out of finished text. A secret can still come in words that are
//! not ours, such as AWS's errors and a policy's statements.

use std::cmp::Reverse;

use super::{Failure, Note, Report, Words};
use crate::policy::{Arn, quote, redact};

pub struct Redactor {
    /// Longest first, so that a secret inside another does not leave the rest of it.
    secrets: Vec<String>,
}

impl Redactor {
    pub fn new<'a>(secrets: impl IntoIterator<Item = &'a str>) -> Self {
        let mut redactor = Self { secrets: Vec::new() };
        secrets.into_iter().for_each(|secret| redactor.add(secret));
        redactor.secrets.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
        redactor.secrets.dedup();
        redactor
    }

    /// A secret also shows as messages quote it, and an ARN through its name.
    fn add(&mut self, text: &str) {
        let quoted = quote(text).trim_matches(['`', '…']).to_owned();
        self.secrets.extend([
            text.to_owned(),
            text.to_ascii_lowercase(),
            text.trim_end_matches('/').to_owned(),
            quoted,
        ]);
        self.secrets.extend(
            Arn::parse(text)
                .and_then(|arn| arn.resource.rsplit(['/', ':']).next())
                .map(str::to_owned),
        );
    }

    pub fn text(&self, text: &str) -> String {
        redact(text, self.secrets.iter().map(String::as_str))
    }

    pub fn failures(&self, mut failures: Vec<Failure>) -> Vec<Failure> {
        failures
            .iter_mut()
            .for_each(|failure| self.all([&mut failure.summary, &mut failure.detail]));
        failures
    }

    /// All but `role_arn`, which only the CLI prints and which is the user's own input there.
    pub fn report(&self, report: &mut Report) {
        if let Err(failure) = &mut report.result {
            self.all([&mut failure.summary, &mut failure.detail]);
        }
        let note = |note: &mut Note| self.all([&mut note.sentence, &mut note.more]);
        report.warnings.iter_mut().for_each(note);
        let trust = report.role.iter_mut().flat_map(|role| &mut role.trust).flatten();
        for condition in trust.flat_map(|statement| &mut statement.conditions) {
            condition.values = condition.values.iter().map(|value| self.text(value)).collect();
        }
        for line in &mut report.checks {
            match &mut line.words {
                Words::Note(words) => note(words),
                Words::Explanation(p) => {
                    self.all([&mut p.headline, &mut p.expected, &mut p.seen, &mut p.advice])
                }
            }
        }
    }

    pub fn all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        texts.into_iter().for_each(|text| *text = self.text(text));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_secrets_are_hidden_where_they_fit_and_cost_nothing_elsewhere() {
        let documents: Vec<String> =
            (0..100).map(|n| format!("{n:03}Secret").repeat(3400)).collect();
        let redactor = Redactor::new(documents.iter().map(String::as_str).chain(["ci"]));
        assert_eq!(redactor.text(&documents[7]), "[redacted]");
        for n in 0..200 {
            assert_eq!(
                redactor.text(&format!("{n} policies of ci")),
                format!("{n} policies of [redacted]")
            );
        }
    }
}
