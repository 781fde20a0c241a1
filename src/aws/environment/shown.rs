//! Quotes a setting that turned out to be wrong, unless a key or a token may have been put there.

use std::path::Path;

use super::variables::expand;
use crate::policy::quote;

const WITHHELD: &str = "(not shown, as it could be a secret)";

pub fn shown(value: &str) -> String {
    if could_be_secret(value) { WITHHELD.to_owned() } else { quote(value) }
}

/// [`shown`] for a file's name, which is no secret if the file or its folder exists. It blocks.
pub fn shown_path(name: &str) -> String {
    let path = expand(name);
    let is_real = |path: &Path| path.file_name().is_some() && path.exists();
    if is_real(&path) || path.parent().is_some_and(is_real) { quote(name) } else { shown(name) }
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
        for secret in [
            "AKIAMADEUPKEYMADEUPK",
            "/adeUp/secretKey+madeUpSecretKeyMadeUpSe",
            "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln",
            "0f8fad5b-d9cb-469f-a165-70867728950e",
            "eu-west-1 aws_secret_access_key = madeUp",
        ] {
            assert_eq!([shown(secret), shown_path(secret)], [WITHHELD; 2]);
        }
        for slip in ["EU-WEST-1", "yes", "production-111122223333", "/run/secrets/absent/token"] {
            assert_eq!([shown(slip), shown_path(slip)], [quote(slip), quote(slip)]);
        }
        let beside = concat!(env!("CARGO_MANIFEST_DIR"), "/NoSuchTokenFile");
        assert_eq!(shown_path(beside), quote(beside));
    }
}
