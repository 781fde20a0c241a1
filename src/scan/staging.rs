//! The first half of replacing a file whole or not at all. The second is a rename.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, TempPath};

/// A hidden file beside `path`, with its owner and permissions. A path holds no file open.
pub fn stage(path: &Path, text: &str) -> io::Result<TempPath> {
    // Unlike the library's own, such a file has the usual permissions for a new one.
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = Builder::new().make_in(path.parent().unwrap_or(path), create)?;
    if let Ok(original) = fs::metadata(path) {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root can give a file away, and root in a container is who would take it over.
            let _ = fchown(file.as_file(), Some(original.uid()), Some(original.gid()));
        }
        file.as_file().set_permissions(original.permissions())?;
    }
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    Ok(file.into_temp_path())
}
