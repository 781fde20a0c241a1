//! The files that `--fix` changes: as a patch, or written so that none is ever half done.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use similar::TextDiff;
use tempfile::NamedTempFile;

use super::refusal::Refusal;
use crate::scan::source::SourceFile;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct Change {
    /// The file itself, and not a link to it.
    pub path: PathBuf,
    pub name: String,
    before: String,
    after: String,
}

impl Change {
    /// A file that is not changed yet. Fails unless it can be written back byte for byte.
    pub fn open(file: &SourceFile, path: PathBuf, name: String) -> Result<Self, Refusal> {
        let is_writable = fs::metadata(&path).is_ok_and(|it| !it.permissions().readonly());
        let before = fs::read_to_string(&path).ok().filter(|_| is_writable);
        let before =
            before.filter(|it| it.strip_prefix(BYTE_ORDER_MARK).unwrap_or(it) == file.text);
        let before = before.ok_or(Refusal::UneditableFile)?;
        Ok(Self { path, name, after: before.clone(), before })
    }

    pub fn set_text(&mut self, text: &str) {
        let mark = if self.before.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        self.after = format!("{mark}{text}");
    }

    /// A unified diff, with the file's path from `folder`.
    pub fn diff(&self, folder: &Path) -> String {
        let path = pathdiff::diff_paths(&self.path, folder).unwrap_or_else(|| self.path.clone());
        let name = path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/");
        // Git's lines end only at a line feed.
        let [before, after] =
            [&self.before, &self.after].map(|it| Vec::from_iter(it.split_inclusive('\n')));
        let diff = TextDiff::configure().newline_terminated(true).diff_slices(&before, &after);
        diff.unified_diff().header(&git_path("a", &name), &git_path("b", &name)).to_string()
    }

    fn stage(&self, text: &str) -> io::Result<NamedTempFile> {
        let mut file = NamedTempFile::new_in(self.path.parent().unwrap_or(&self.path))?;
        file.write_all(text.as_bytes())?;
        let original = fs::metadata(&self.path)?;
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and root in a container is who would take it over.
            let _ = fchown(file.as_file(), Some(original.uid()), Some(original.gid()));
        }
        file.as_file().set_permissions(original.permissions())?;
        file.as_file().sync_all()?;
        Ok(file)
    }
}

/// Git takes a path with unusual characters only as a C string.
fn git_path(side: &str, name: &str) -> String {
    let is_unusual = |c: char| c.is_ascii_control() || matches!(c, '"' | '\\');
    let escape =
        |c: char| if is_unusual(c) { format!("\\{:03o}", u32::from(c)) } else { c.to_string() };
    match name.contains(is_unusual) {
        true => format!("\"{side}/{}\"", String::from_iter(name.chars().map(escape))),
        false => format!("{side}/{name}"),
    }
}

/// Replaces every file, or none. The error has the change that failed.
pub fn write(changes: &[Change]) -> Result<(), (&Change, io::Error)> {
    let stage = |change: &Change| {
        if fs::read_to_string(&change.path)? != change.before {
            return Err(io::Error::other("it has changed since it was read"));
        }
        // A path holds no file open, however many there are.
        Ok(change.stage(&change.after)?.into_temp_path())
    };
    let staged = changes.iter().map(|change| stage(change).map_err(|error| (change, error)));
    for (index, file) in staged.collect::<Result<Vec<_>, _>>()?.into_iter().enumerate() {
        if let Err(failure) = file.persist(&changes[index].path) {
            for done in &changes[..index] {
                let _ = done.stage(&done.before).and_then(|old| Ok(old.persist(&done.path)?));
            }
            return Err((&changes[index], failure.error));
        }
    }
    Ok(())
}
