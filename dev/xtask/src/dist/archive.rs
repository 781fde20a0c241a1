//! Archives whose bytes depend only on their entries: no clock, owner or umask gets in.

use std::io::{Cursor, Write};

use anyhow::Result;
use flate2::Compression;
use flate2::write::GzEncoder;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, System, ZipWriter};

/// The start of 1980, the earliest time that a zip can hold.
pub const TIMESTAMP: u64 = 315_532_800;

pub struct Entry<'a> {
    pub name: String,
    pub mode: u32,
    pub bytes: &'a [u8],
}

pub fn zip(entries: &[Entry<'_>], level: u8) -> Result<Vec<u8>> {
    let options =
        SimpleFileOptions::default().last_modified_time(DateTime::default()).system(System::Unix);
    let options = match level {
        0 => options.compression_method(CompressionMethod::Stored),
        _ => options
            .compression_method(CompressionMethod::Deflated)
            .compression_level(Some(level.into())),
    };
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for entry in entries {
        archive.start_file(&entry.name, options.unix_permissions(entry.mode))?;
        archive.write_all(entry.bytes)?;
    }
    Ok(archive.finish()?.into_inner())
}

pub fn tar_gz(entries: &[Entry<'_>], level: u8) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::new(level.into())));
    for entry in entries {
        let mut header = tar::Header::new_gnu();
        header.set_entry_type(tar::EntryType::Regular);
        header.set_size(entry.bytes.len() as u64);
        header.set_mode(entry.mode);
        header.set_mtime(TIMESTAMP);
        header.set_uid(0);
        header.set_gid(0);
        archive.append_data(&mut header, &entry.name, entry.bytes)?;
    }
    Ok(archive.into_inner()?.finish()?)
}
