//! Replaces a file whole or not at all.
//!
//! The bytes go to a temporary file in the same folder, which is flushed to disk and then renamed.
//! So a reader sees either the old contents or the new, even if the writer is killed.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

/// How the name of a temporary file begins. The dot hides it from listings.
const TEMPORARY_PREFIX: &str = ".sgc-";
const TEMPORARY_SUFFIX: &str = ".tmp";

/// Makes `bytes` the contents of the file at `path`, which keeps its permissions. A link is
/// followed. A device or a pipe is written to, not replaced.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes);
    }
    let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
    let (temporary, file) = create_temporary_beside(&path)?;
    let result = write_and_close(file, bytes, existing).and_then(|()| fs::rename(&temporary, path));
    if result.is_err() {
        // If this fails too, the first error is still the one worth reporting.
        let _ = fs::remove_file(&temporary);
    }
    result
}

/// Whether this is one of [`replace`]'s temporary files, as a killed process leaves behind.
pub fn is_temporary(path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str());
    name.is_some_and(|name| name.starts_with(TEMPORARY_PREFIX) && name.ends_with(TEMPORARY_SUFFIX))
}

/// Creates a file that no other thread or process is writing.
fn create_temporary_beside(path: &Path) -> io::Result<(PathBuf, File)> {
    static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
    let process = std::process::id();
    loop {
        let serial = NEXT_SERIAL.fetch_add(1, Ordering::Relaxed);
        let name = format!("{TEMPORARY_PREFIX}{process}-{serial}{TEMPORARY_SUFFIX}");
        let temporary = path.with_file_name(name);
        match File::create_new(&temporary) {
            Ok(file) => return Ok((temporary, file)),
            // Another process with the same id has taken this name.
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
}

/// Writes `bytes` through to the disk, with the permissions of the file that is being `replaced`.
fn write_and_close(mut file: File, bytes: &[u8], replaced: Option<Metadata>) -> io::Result<()> {
    file.write_all(bytes)?;
    if let Some(replaced) = replaced {
        file.set_permissions(replaced.permissions())?;
    }
    file.sync_all()
}
