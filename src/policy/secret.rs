//! Keeps secrets out of messages: those that are known, and text that only looks like one.

use std::path::Path;

use super::quote;

/// What a message shows in place of a secret.
pub const REDACTED: &str = "[redacted]";

/// `text` without `secrets`. A secret that holds another must come before it.
pub fn redact<'a>(text: &str, secrets: impl IntoIterator<Item = &'a str>) -> String {
    // A search costs the length of the secret too, and a secret can be a whole document.
    let fitting = secrets.into_iter().filter(|secret| (2..=text.len()).contains(&secret.len()));
    // A stand-in that no secret can match keeps one secret from being found in another's mark.
    fitting.fold(text.to_owned(), |text, secret| hide(&text, secret)).replace('\0', REDACTED)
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

/// Quotes a value that turned out to be wrong, unless a key or a token may have been put there.
pub fn shown(value: &str) -> String {
    match could_be_secret(value) {
        true => "(not shown, as it could be a secret)".to_owned(),
        false => quote(value),
    }
}

/// [`shown`] for a file's name, which is no secret if it has an extension or a folder that exists.
pub fn shown_file(name: &str, exists: impl Fn(&Path) -> bool) -> String {
    let path = Path::new(name);
    let has_extension = path.extension().is_some_and(|extension| {
        extension.len() <= 8 && extension.as_encoded_bytes().iter().all(u8::is_ascii_alphabetic)
    });
    let is_real = path.ancestors().take(2).any(|path| path.file_name().is_some() && exists(path));
    if has_extension || is_real { quote(name) } else { shown(name) }
}

/// Keys and tokens are long, and have capitals or more digits than an account id. Some harmless
/// names are like that too, and withholding those costs little.
fn could_be_secret(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    value.len() >= 16 && (digits > 12 || value.contains(|c: char| c.is_ascii_uppercase()))
        || value.len() > 100
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_and_tokens_are_withheld_and_slips_are_shown() {
        let as_file = |name| shown_file(name, |path| path == Path::new("/Tokens"));
        for secret in [
            "AKIAMADEUPKEYMADEUPK",
            "/adeUp/secretKey+madeUpSecretKeyMadeUpSe",
            "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln",
            "0f8fad5b-d9cb-469f-a165-70867728950e",
            "eu-west-1 aws_secret_access_key = madeUp",
        ] {
            assert!(!shown(secret).contains(secret) && as_file(secret) == shown(secret));
        }
        for slip in ["EU-WEST-1", "yes", "production-111122223333", "/run/secrets/absent/token"] {
            assert_eq!([shown(slip), as_file(slip)], [quote(slip), quote(slip)]);
        }
        for file in ["/Tokens/NoSuchTokenFile", "NoSuchServicePolicy.json"] {
            assert_eq!(as_file(file), quote(file));
        }
    }
}
