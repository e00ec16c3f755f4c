//! A project's files: as they are on disk, or as they were at a git commit.
//!
//! Paths are `/`-separated and start from the manifest's folder.

use super::digest::{Digests, digest};
use super::git::Commit;
use crate::error::{Code, Error, Result};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use walkdir::{DirEntry, WalkDir};

#[derive(Clone)]
pub struct Tree {
    root: PathBuf,
    commit: Option<Commit>,
    /// The digest of each file on disk as it was first read, by this tree or by a clone.
    reads: Arc<Mutex<Digests>>,
}

impl Tree {
    pub fn on_disk(root: &Path) -> Self {
        Self { root: root.into(), commit: None, reads: Arc::default() }
    }

    /// The same folder at a branch, tag or commit.
    pub fn at(&self, reference: &str) -> Result<Self> {
        let commit = Commit::find(self.path(""), reference).map_err(|cause| {
            Error::new(Code::Git, format!("cannot find the commit `{reference}`: {cause}"))
                .with_help("in a shallow clone, fetch it first")
        })?;
        Ok(Self { commit: Some(commit), ..Self::on_disk(&self.root) })
    }

    /// The path on disk, from the current folder.
    pub fn path(&self, path: &str) -> PathBuf {
        let path = self.root.join(path);
        if path.as_os_str().is_empty() { ".".into() } else { path }
    }

    /// The path as messages show it.
    pub fn shown(&self, path: &str) -> String {
        match &self.commit {
            Some(commit) => commit.shown(path),
            None => self.path(path).display().to_string(),
        }
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        if let Some(commit) = &self.commit {
            return commit.read(path);
        }
        let bytes = std::fs::read(self.path(path));
        let mut reads = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
        reads.entry(path.into()).or_insert_with(|| bytes.as_deref().ok().map(digest));
        bytes
    }

    /// The text of a file, with no byte order mark and with `\n` line endings, if there is one.
    pub fn text(&self, path: &str) -> Result<Option<String>> {
        let bytes = match self.read(path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            bytes => bytes.map_err(Error::io("read", self.shown(path).as_ref()))?,
        };
        let text = String::from_utf8_lossy(&bytes);
        Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n")))
    }

    /// The digests of the files that have been read from disk so far.
    pub fn reads(&self) -> Digests {
        self.reads.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The files under `folder` that are not hidden. A file lists itself. On disk, the search goes
    /// at most `depth` levels down.
    pub fn list(&self, folder: &str, depth: usize) -> Result<Vec<String>> {
        match &self.commit {
            Some(commit) => {
                commit.list(folder).map_err(Error::io("list", self.shown(folder).as_ref()))
            }
            None => self.list_on_disk(folder, depth),
        }
    }

    fn list_on_disk(&self, folder: &str, depth: usize) -> Result<Vec<String>> {
        let start = self.path(folder);
        if !start.exists() {
            return Ok(Vec::new());
        }
        let walk = WalkDir::new(&start).max_depth(depth).follow_links(true);
        let mut files = Vec::new();
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
            let path = match entry {
                Ok(entry) if entry.file_type().is_dir() => continue,
                Ok(entry) => entry.into_path(),
                Err(error) => match error.path() {
                    // A broken link is listed. If it turns out to be a source, reading it fails.
                    Some(path) if path.is_symlink() => path.to_owned(),
                    _ => return Err(Error::io("list", &start)(error)),
                },
            };
            let mut parts = vec![folder.into()];
            for part in path.strip_prefix(&start).unwrap_or(&path) {
                parts.push(part.to_string_lossy());
            }
            parts.retain(|part| !part.is_empty());
            files.push(parts.join("/"));
        }
        Ok(files)
    }
}

/// The folder that a search starts in was asked for by name, so it never counts as hidden.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}
