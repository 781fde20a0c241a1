//! Puts text from users and from AWS into messages, so that it cannot act on a terminal.

use std::fmt::Write;

/// Longer text is cut, so that a hostile or mistaken value cannot flood a message.
const MAX_QUOTED_CHARS: usize = 300;

/// `text` in backticks, escaped and cut to a readable length.
pub fn quote(text: &str) -> String {
    format!("`{}`", shorten(text, MAX_QUOTED_CHARS))
}

/// `text` escaped, and cut after `limit` characters.
pub fn shorten(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => escape(&text[..end]) + "…",
        None => escape(text),
    }
}

/// The items quoted and joined, or `none`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    const SHOWN: usize = 20;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(SHOWN);
    let shown: Vec<String> = shown.map(|item| quote(item.as_ref())).collect();
    match (shown.is_empty(), items.count()) {
        (true, _) => "none".to_owned(),
        (false, 0) => shown.join(", "),
        (false, more) => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Spells out control characters, line breaks and marks that reorder text.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            let _ = write!(escaped, "{}", c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}
