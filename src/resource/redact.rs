//! Keeps secret inputs from leaving: in text, in outputs, or in what an engine prints.

use std::cmp::Reverse;

use super::{Attribute, GATE, Inputs, SETTINGS, Value};
use crate::policy::{Arn, quote};
use crate::readiness::{Failure, Report, Verdict};

pub struct Redactor {
    /// Longest first, so that a secret inside another does not leave the rest of it.
    secrets: Vec<String>,
}

impl Redactor {
    /// Knows every value that is sensitive by its table or that the user marked secret.
    pub fn new(sources: &[(&Inputs, &[Attribute])]) -> Self {
        let mut redactor = Self { secrets: Vec::new() };
        for (inputs, table) in sources {
            // Triggers never reach a message, and are often short enough to match by chance.
            for attribute in table.iter().filter(|attribute| attribute.name != "triggers") {
                redactor.learn(
                    attribute,
                    Value::field(&inputs.values, attribute.name),
                    inputs.secrets.contains(attribute.name),
                );
            }
        }
        redactor.secrets.retain(|secret| secret.len() > 1);
        redactor.secrets.sort_by(|a, b| (Reverse(a.len()), a).cmp(&(Reverse(b.len()), b)));
        redactor.secrets.dedup();
        redactor
    }

    fn learn(&mut self, attribute: &Attribute, value: &Value, is_secret: bool) {
        match value {
            Value::Text(text) if is_secret || attribute.sensitive => self.add(text),
            Value::List(items) => {
                items.iter().for_each(|item| self.learn(attribute, item, is_secret))
            }
            Value::Map(fields) => {
                for (key, value) in fields {
                    let field = attribute.fields().iter().find(|field| field.name == key);
                    self.learn(field.unwrap_or(attribute), value, is_secret);
                }
            }
            _ => {}
        }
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
        // A stand-in that no secret can match keeps one secret from being found in another's mark.
        let hidden = self.secrets.iter().fold(text.to_owned(), |text, secret| hide(&text, secret));
        hidden.replace('\0', "[redacted]")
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
        self.all(&mut report.warnings);
        for check in &mut report.checks {
            match &mut check.verdict {
                Verdict::Satisfied(sentence) | Verdict::Unverifiable(sentence) => {
                    self.all([sentence])
                }
                Verdict::Pending(p) | Verdict::Contradicted(p) => {
                    self.all([&mut p.headline, &mut p.expected, &mut p.seen, &mut p.advice])
                }
            }
        }
    }

    pub fn all<'a>(&self, texts: impl IntoIterator<Item = &'a mut String>) {
        texts.into_iter().for_each(|text| *text = self.text(text));
    }
}

/// A short secret is hidden only where it is a whole name: `ci` is not in "policies".
fn hide(text: &str, secret: &str) -> String {
    const SHORT: usize = 8;
    let joins = |c: char| secret.len() < SHORT && (c.is_alphanumeric() || c == '-' || c == '_');
    let (mut hidden, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        if !text[..start].ends_with(joins) && !text[end..].starts_with(joins) {
            hidden.extend([&text[done..start], "\0"]);
            done = end;
        }
    }
    hidden + &text[done..]
}

/// The outputs that derive from a secret input, and so are secret too. `prior` is the state
/// whose outputs are being kept, if any.
pub fn secret_outputs(inputs: &Inputs, prior: Option<&Inputs>) -> Vec<&'static str> {
    // The sentences never speak of these two.
    let is_spoken_of =
        inputs.secrets.iter().any(|name| name != "external_id" && name != "triggers");
    let was_secret = |output| prior.is_some_and(|prior| prior.secrets.contains(output));
    let in_sentences = is_spoken_of || was_secret("verified");
    let outputs = [
        ("verified", in_sentences),
        ("unverified", in_sentences),
        ("arrived_in", inputs.secrets.contains("regions") || was_secret("arrived_in")),
        ("role_name", inputs.secrets.contains("role_arn")),
    ];
    outputs.into_iter().filter_map(|(name, is_secret)| is_secret.then_some(name)).collect()
}

/// The attribute that an engine may point at for this failure. Engines then print its source or
/// its value, so they may not point at one that is sensitive.
pub fn pointable(failure: &Failure) -> Option<&'static str> {
    let is_sensitive = |name: &&str| {
        GATE.iter().chain(SETTINGS).any(|attribute| attribute.name == *name && attribute.sensitive)
    };
    failure.attribute.filter(|name| !is_sensitive(name))
}
