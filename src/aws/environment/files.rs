//! Reads the files that settings name. Any of them may be a pipe that never ends.

use std::fs::File;
use std::io::{self, Read};

use super::variables::expand;
use crate::policy::shown_file;

const MAX_FILE_BYTES: u64 = 16 * 1024 * 1024;

/// Runs work that may block on another thread, so that timeouts and signals are still noticed.
pub async fn unblocked<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(result) => result,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The work is cancelled only when the runtime is shutting down.
        Err(Err(_)) => std::future::pending().await,
    }
}

/// The file as UTF-8, or as its byte-order mark says. Other bytes become U+FFFD. It blocks.
pub fn read_text(name: &str) -> io::Result<String> {
    let mut bytes = Vec::new();
    File::open(expand(name))?.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Err(io::Error::other("it is larger than 16 MiB"));
    }
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into_owned())
}

/// A file's name, as a message may show it. It blocks.
pub fn shown_path(name: &str) -> String {
    shown_file(name, |path| expand(&path.to_string_lossy()).exists())
}
