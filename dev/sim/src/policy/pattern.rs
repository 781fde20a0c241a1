//! IAM's wildcards and policy variables.

use super::Context;

/// Whether `text` fits `pattern`, in which `*` is any run of characters and `?` is any one.
pub(crate) fn fits(pattern: &str, text: &str, ignore_case: bool) -> bool {
    let (pattern, text) = (pattern.as_bytes(), text.as_bytes());
    let (mut p, mut t) = (0, 0);
    // Only the latest star ever needs to take more, which bounds the loop at length × length.
    let mut star = None;
    while t < text.len() {
        if p < pattern.len() && pattern[p] == b'*' {
            p += 1;
            if p == pattern.len() {
                return true;
            }
            star = Some((p, t));
        } else if p < pattern.len()
            && (pattern[p] == text[t]
                || pattern[p] == b'?'
                || ignore_case && pattern[p].eq_ignore_ascii_case(&text[t]))
        {
            p += 1;
            t += 1;
        } else if let Some((after_star, taken)) = star {
            (p, t) = (after_star, taken + 1);
            star = Some((p, t));
        } else {
            return false;
        }
    }
    pattern[p..].iter().all(|&byte| byte == b'*')
}

/// Fills in each `${key}` or `${key, 'default'}`. With a key that has no value, the text matches
/// nothing. The escapes `${*}` and `${?}` become ordinary wildcards.
pub(super) fn expand(text: &str, context: Context) -> Option<String> {
    let mut expanded = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once("${") {
        let (variable, after) = after.split_once('}')?;
        let (key, default) = match variable.split_once(',') {
            Some((key, default)) => (key.trim(), Some(default.trim().trim_matches('\''))),
            None if matches!(variable, "*" | "?" | "$") => (variable, Some(variable)),
            None => (variable, None),
        };
        expanded += before;
        expanded += &context(key).into_iter().next().or(default.map(str::to_owned))?;
        rest = after;
    }
    Some(expanded + rest)
}

/// The keys of the variables in `text`, with a default or without.
pub(super) fn variables(text: &str) -> impl Iterator<Item = &str> {
    let keys = text.split("${").skip(1).filter_map(|rest| rest.split([',', '}']).next());
    keys.map(str::trim).filter(|key| key.len() > 1)
}
