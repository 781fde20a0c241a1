//! Writes every changed file, or none.

use std::fs;
use std::io;
use std::path::Path;

use tempfile::TempPath;

use super::changes::Change;
use crate::policy::{list, quote};
use crate::scan::staging::stage;

#[derive(Debug, thiserror::Error)]
#[error("{} cannot be written, {}: {error}", quote(file), outcome(left))]
pub struct WriteError {
    file: String,
    error: io::Error,
    /// The files that were changed, and could not be put back.
    left: Vec<String>,
}

/// The caller must hold off signals, which would stop this halfway.
pub fn write(changes: &[&Change]) -> Result<(), WriteError> {
    write_by(changes, |file, path| file.persist(path).map_err(|failure| failure.error))
}

fn write_by(
    changes: &[&Change],
    mut rename: impl FnMut(TempPath, &Path) -> io::Result<()>,
) -> Result<(), WriteError> {
    let fail = |change: &Change, error, left| WriteError { file: change.name.clone(), error, left };
    // The old text is staged too, so that putting it back needs no room on the disk.
    let prepare = |change: &Change| {
        check(&change.path, change.before.as_deref())?;
        let old = change.before.as_ref().map(|text| stage(&change.path, text)).transpose()?;
        Ok((stage(&change.path, &change.after)?, old))
    };
    let staged = changes.iter().map(|it| prepare(it).map_err(|error| fail(it, error, Vec::new())));
    let mut done = Vec::new();
    for (change, (new, old)) in changes.iter().zip(staged.collect::<Result<Vec<_>, _>>()?) {
        let result = check(&change.path, change.before.as_deref());
        let Err(error) = result.and_then(|()| rename(new, &change.path)) else {
            done.push((change, old));
            continue;
        };
        let put_back = |(done, old): (&&Change, Option<TempPath>)| {
            let result = check(&done.path, Some(&done.after)).and_then(|()| match old {
                Some(old) => rename(old, &done.path),
                None => fs::remove_file(&done.path),
            });
            result.err().map(|_| done.name.clone())
        };
        return Err(fail(change, error, done.into_iter().filter_map(put_back).collect()));
    }
    Ok(())
}

/// Fails unless a file has this text, or with `None` is not there.
fn check(path: &Path, expected: Option<&str>) -> io::Result<()> {
    let is_same = match expected {
        Some(text) => fs::read(path)? == text.as_bytes(),
        None => path.symlink_metadata().is_err(),
    };
    if is_same { Ok(()) } else { Err(io::Error::other("it has changed since it was read")) }
}

fn outcome(left: &[String]) -> String {
    match left {
        [] => "so no file was changed".to_owned(),
        _ => format!("and the edits to {} could not be undone", list(left)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Writes three files, of which the first is new. The renames with these numbers fail.
    fn write_failing(failing: &[usize]) -> (String, Vec<String>) {
        let folder = tempfile::tempdir().unwrap();
        let change = |(name, before): (&str, Option<&str>)| {
            let (path, before) = (folder.path().join(name), before.map(str::to_owned));
            before.iter().for_each(|text| fs::write(&path, text).unwrap());
            Change { path, name: name.to_owned(), before, after: "new".to_owned() }
        };
        let changes = [("a", None), ("b", Some("old")), ("c", Some("old"))].map(change);
        let mut count = 0;
        let result = write_by(&changes.each_ref(), |file, path| {
            count += 1;
            if failing.contains(&count) {
                Err(io::Error::other("no"))
            } else {
                Ok(file.persist(path)?)
            }
        });
        let read =
            |entry: io::Result<fs::DirEntry>| fs::read_to_string(entry.unwrap().path()).unwrap();
        let mut texts: Vec<String> = fs::read_dir(folder.path()).unwrap().map(read).collect();
        texts.sort();
        (result.unwrap_err().to_string(), texts)
    }

    #[test]
    fn a_failed_rename_undoes_those_before_it() {
        let (message, texts) = write_failing(&[3]);
        assert_eq!(message, "`c` cannot be written, so no file was changed: no");
        assert_eq!(texts, ["old", "old"]);
    }

    #[test]
    fn a_rollback_that_fails_names_what_is_left() {
        let (message, texts) = write_failing(&[3, 4]);
        assert_eq!(message, "`c` cannot be written, and the edits to `b` could not be undone: no");
        assert_eq!(texts, ["new", "old"]);
    }
}
