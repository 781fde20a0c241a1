//! Reads a policy file as people save them: UTF-8 or UTF-16, with or without a byte-order mark.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use encoding_rs::{UTF_8, UTF_16BE, UTF_16LE};

use crate::policy::{Document, MAX_DOCUMENT_BYTES, quote, shown_file};
use crate::readiness::{FailureKind, Input, Spec, parse_duration, show_duration};
use crate::wording::{Failure, Spelling};

/// UTF-16 takes up to two bytes for each byte of UTF-8, and two for its mark.
const MAX_FILE_BYTES: usize = 2 * MAX_DOCUMENT_BYTES + 2;

/// Runs `read` on another thread, for no longer than `timeout`: a file may be a pipe that stays open.
pub async fn in_time<T: Send + 'static>(
    timeout: Option<String>,
    read: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    // A timeout that is not valid is refused later, with the other inputs.
    let timeout = timeout.as_deref().and_then(parse_duration).unwrap_or(Spec::DEFAULT_TIMEOUT);
    let timeout = timeout.max(Duration::from_secs(1));
    let detail = match tokio::time::timeout(timeout, tokio::task::spawn_blocking(read)).await {
        Ok(Ok(result)) => return Ok(result),
        Ok(Err(_)) => "This is a fault in iamready. Please report it.".to_owned(),
        Err(_) => format!(
            "Reading took the whole timeout of {}. A file may be a pipe that nothing closes.",
            show_duration(timeout)
        ),
    };
    Err(Failure::new(FailureKind::CannotCheck, "The policy files cannot be read", detail))
}

/// The file's text, once it is known to be a policy, so that an error can name the file.
pub fn read_policy(path: &Path, attribute: Input) -> Result<String, Failure> {
    // The AWS CLI wants this prefix on a file's name, so fingers add it.
    let path = path.to_str().and_then(|path| path.strip_prefix("file://")).map_or(path, Path::new);
    let text = read(path).and_then(|text| {
        Document::parse(&text).map(|_| text).map_err(|parse_error| parse_error.to_string())
    });
    text.map_err(|why| {
        let name = path.to_string_lossy();
        // JSON in place of a file's name may hold an external id.
        let detail = match shown_file(&name, Path::exists) {
            _ if name.contains('{') => "It takes the name of a file, not JSON.".to_owned(),
            file if file == quote(&name) => format!("The file {file} cannot be used: {why}."),
            _ => format!("It takes the name of a file, and this is none: {why}."),
        };
        Failure::new(
            FailureKind::Invalid,
            format!("Invalid {}", Spelling::Cli.of(attribute)),
            detail,
        )
        .on(attribute)
    })
}

fn read(path: &Path) -> Result<String, String> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| error.to_string())?;
    if bytes.len() > MAX_FILE_BYTES {
        return Err("it is larger than 128 KiB".to_owned());
    }
    // JSON begins with an ASCII character, so without a mark a zero byte shows UTF-16.
    let unmarked = match bytes.as_slice() {
        [] => return Err("it is empty".to_owned()),
        [0, 0, ..] | [_, _, 0, 0, ..] => {
            return Err("it is UTF-32 or not text; save it as UTF-8".to_owned());
        }
        [0, _, ..] => UTF_16BE,
        [_, 0, ..] => UTF_16LE,
        _ => UTF_8,
    };
    match unmarked.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => {
            Err(format!("it is not valid {}; save it as UTF-8", encoding.name()))
        }
    }
}
