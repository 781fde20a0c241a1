//! Keeps secrets out of messages: those that are known, and text that only looks like one.

use std::path::Path;

use super::quote;

/// What a message shows in place of a secret.
pub const REDACTED: &str = "[redacted]";

/// Where a text may hold the letters of a secret by chance. To blank them there would spoil the
/// text, and whoever knows how it reads would learn the secret.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Chance {
    /// Inside a longer name, or as an ordinary word of a sentence. The other two include this.
    Words,
    /// Inside an ARN, which is public. This is for keys, tokens and external ids.
    Arns,
    /// Anywhere in a sentence. This is for our own text, which quotes every value that it shows.
    Sentences,
}

/// `text` without `secrets`. A secret that holds another must come before it.
pub fn redact<'a>(
    text: &str,
    secrets: impl IntoIterator<Item = &'a str>,
    chance: Chance,
) -> String {
    // A search costs the length of the secret too, and a secret can be a whole document.
    let fitting = secrets.into_iter().filter(|secret| (2..=text.len()).contains(&secret.len()));
    // A stand-in that no secret can match keeps one secret from being found in another's mark.
    let hidden = fitting.fold(text.to_owned(), |text, secret| hide(&text, secret, chance));
    hidden.replace('\0', REDACTED)
}

fn hide(text: &str, secret: &str, chance: Chance) -> String {
    let (mut hidden, mut done) = (String::new(), 0);
    for (start, _) in text.match_indices(secret) {
        let end = start + secret.len();
        if !chance.explains(&text[..start], secret, &text[end..]) {
            hidden.extend([&text[done..start], "\0"]);
            done = end;
        }
    }
    hidden + &text[done..]
}

impl Chance {
    fn explains(self, before: &str, secret: &str, after: &str) -> bool {
        let in_name = |c: char| c.is_alphanumeric() || c == '-' || c == '_';
        let in_arn = |c: char| in_name(c) || ":/.@+".contains(c);
        let is_in_arn = || {
            let run = before.rsplit(|c| !in_arn(c)).next().unwrap_or_default();
            run.contains("arn:") || secret == "arn"
        };
        let is_word = secret.chars().skip(1).all(|c| c.is_ascii_lowercase());
        let is_unquoted = before.is_empty() && !after.is_empty() || before.ends_with([' ', '\n']);
        match self {
            Self::Arns if is_in_arn() => true,
            _ if could_be_secret(secret) => false,
            _ if before.ends_with(in_name) || after.starts_with(in_name) => true,
            _ => is_unquoted && (is_word || self == Self::Sentences),
        }
    }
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
pub fn could_be_secret(value: &str) -> bool {
    let digits = value.bytes().filter(u8::is_ascii_digit).count();
    value.len() >= 16 && (digits > 12 || value.contains(|c: char| c.is_ascii_uppercase()))
        || value.len() > 100
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_secret_is_blanked_where_it_is_repeated_and_not_where_its_letters_occur_by_chance() {
        use Chance::{Arns, Sentences, Words};
        const KEY: &str = "AKIAMADEUPKEYMADEUPK";
        #[rustfmt::skip]
        let cases = [
            (Arns,      "prod",         "Value '#' at 'externalId', for arn:aws:iam::111122223333:role/production-app"),
            (Arns,      "prod",         "RoleArn=arn:aws:iam::111122223333:role/prod&ExternalId=#"),
            (Arns,      "111122223333", "# is refused for arn:aws:iam::111122223333:role/app"),
            (Arns,      "authorized",   "User: ann is not authorized, with \"#\""),
            (Arns,      "User",         "User: ann sent '#'"),
            (Arns,      KEY,            "Credential=#/20260101, or x#x"),
            (Words,     "production",   "`#` is not `production-app` or `preproduction`"),
            (Words,     "ci",           "the policies of `arn:aws:sts::111122223333:assumed-role/#/run`"),
            (Words,     "eu-west-1",    "no answer in # from `https://sts.#.amazonaws.com`"),
            (Words,     "prod",         "#"),
            (Sentences, "eu-west-1",    "`#` is elsewhere: write it like eu-west-1."),
        ];
        for (chance, secret, text) in cases {
            let redacted = redact(&text.replace('#', secret), [secret], chance);
            assert_eq!(redacted, text.replace('#', REDACTED));
        }
    }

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
