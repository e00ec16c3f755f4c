//! Lets one build of a project write at a time, by the system's lock on the stamp's file.

use super::manifest::DEFAULT_OUT_DIR;
use super::outcome::Observer;
use super::project::Project;
use super::stamp::Stamp;
use crate::error::{Error, Result};
use crate::files;
use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, Write};
use std::path::Path;

/// The right to write a project's outputs, until it is dropped.
pub struct WriteAccess {
    stamp_file: File,
}

impl WriteAccess {
    /// Waits for any other build, and then makes the project's folders ready for writing.
    pub fn acquire(project: &Project, observer: &dyn Observer) -> Result<Self> {
        let out_dir = project.out_dir();
        fs::create_dir_all(&out_dir).map_err(Error::io("create", &out_dir))?;
        let path = Stamp::path(project);
        let opened = File::options().write(true).create(true).truncate(false).open(&path);
        let stamp_file = opened.map_err(Error::io("write", &path))?;
        // Any other error means a file system with no locks, where each file is still written whole.
        if let Err(TryLockError::WouldBlock) = stamp_file.try_lock() {
            observer.waiting();
            stamp_file.lock().map_err(Error::io("lock", &path))?;
        }

        let gitignore = out_dir.join(".gitignore");
        if project.manifest.out_dir == DEFAULT_OUT_DIR && !gitignore.exists() {
            files::replace(&gitignore, b"*\n")?;
        }
        remove_temporary_files(&out_dir);
        remove_temporary_files(&project.tree.path(&project.manifest.snapshot_dir));
        remove_temporary_files(&project.tree.path(""));
        Ok(Self { stamp_file })
    }

    /// Writes the stamp, and lets the next build start.
    pub fn finish(mut self, stamp: &Stamp) {
        // If this fails, the next build is merely slower.
        let _ = self.write_stamp(stamp);
    }

    /// Writes in place, because a new file would not have the lock that other builds wait for.
    fn write_stamp(&mut self, stamp: &Stamp) -> io::Result<()> {
        let bytes = serde_json::to_vec(stamp).unwrap_or_default();
        self.stamp_file.set_len(0)?;
        self.stamp_file.rewind()?;
        self.stamp_file.write_all(&bytes)
    }
}

/// Removes what a build that was killed has left in `folder`, as far as that is possible.
fn remove_temporary_files(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else { return };
    for entry in entries.flatten() {
        let path = entry.path();
        if sgc_runtime::internal::is_temporary(&path) {
            let _ = fs::remove_file(path);
        }
    }
}
