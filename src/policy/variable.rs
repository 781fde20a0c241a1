//! Policy variables: `${key}`, `${key, 'default'}` and the escapes `${*}`, `${?}` and `${$}`.

use super::pattern::Token;
use super::truth::Truth;
use super::{Context, Key};

/// A policy's text with its variables filled in, as far as the context allows.
pub(super) struct Filled {
    /// A variable whose value is unknown is here as a wildcard.
    pub tokens: Vec<Token>,
    pub is_whole: bool,
}

impl Filled {
    /// `None` when a variable is known to have no value, as the text then matches nothing.
    /// `token` says whether the text's own `*` and `?` are wildcards. A value's never are.
    pub fn new(text: &str, context: &Context, token: fn(char) -> Token) -> Option<Self> {
        let (mut tokens, mut is_whole, mut rest) = (Vec::new(), true, text);
        while let Some((before, variable, after)) = split(rest) {
            tokens.extend(before.chars().map(token));
            let (key, default) = parts(variable);
            let value = match context.values(key) {
                _ if is_escape(key) => Some(key),
                Some([]) => Some(default?),
                Some([value]) => Some(value.as_str()),
                _ => None,
            };
            match value {
                Some(value) => tokens.extend(value.chars().map(Token::Char)),
                None => tokens.push(Token::Run),
            }
            is_whole &= value.is_some();
            rest = after;
        }
        tokens.extend(rest.chars().map(token));
        Some(Self { tokens, is_whole })
    }

    pub fn covers(&self, text: &str) -> Truth {
        match super::pattern::fits(self.tokens.iter().copied(), text) {
            true if !self.is_whole => Truth::Maybe,
            fits => fits.into(),
        }
    }

    /// The plain text, if every variable has its value.
    pub fn text(&self) -> Option<String> {
        let plain = |token: &Token| if let Token::Char(c) = token { Some(*c) } else { None };
        self.tokens.iter().map(plain).collect()
    }
}

/// The keys that the variables in `text` stand for.
pub(super) fn keys(text: &str) -> impl Iterator<Item = Key> {
    let variables = std::iter::successors(split(text), |(_, _, after)| split(after));
    variables.map(|(_, variable, _)| parts(variable).0).filter(|key| !is_escape(key)).map(Key::new)
}

/// `text` written so that nothing in it is taken for a variable.
pub(super) fn literal(text: &str) -> String {
    text.replace("${", "${$}{")
}

/// What is before the first variable, inside its braces, and after it.
fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (variable, after) = rest.split_once('}')?;
    Some((before, variable, after))
}

fn parts(variable: &str) -> (&str, Option<&str>) {
    match variable.split_once(',') {
        Some((key, default)) => (key.trim(), Some(default.trim().trim_matches('\''))),
        None => (variable.trim(), None),
    }
}

fn is_escape(key: &str) -> bool {
    matches!(key, "*" | "?" | "$")
}
