//! Environment variables, on their own and inside a file's name.

use std::env::VarError;
use std::path::{Path, PathBuf};

/// An empty variable counts as unset: CI systems set those that they have no value for.
pub fn variable(name: &str) -> Result<Option<String>, String> {
    match std::env::var(name) {
        Ok(value) => Ok(Some(value.trim().to_owned()).filter(|value| !value.is_empty())),
        Err(VarError::NotPresent) => Ok(None),
        Err(VarError::NotUnicode(_)) => Err(format!("`{name}` is set, but is not valid UTF-8.")),
    }
}

/// The value that is given, or else the first of these variables to be set.
pub fn given_or(given: Option<&str>, names: &[&str]) -> Result<Option<String>, String> {
    match given {
        Some(value) => Ok(Some(value.to_owned())),
        None => names.iter().find_map(|name| variable(name).transpose()).transpose(),
    }
}

/// The path, with `$NAME`, `${NAME}` and a leading `~` replaced. An unset name stays as it is.
pub fn expand(path: &str) -> PathBuf {
    let path = shellexpand::env_with_context_no_errors(path, |name| std::env::var(name).ok());
    let path = Path::new(path.as_ref());
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
