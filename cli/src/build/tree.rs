//! A project's files: as they are on disk, or as they were at a git commit.
//!
//! Paths are `/`-separated and start from the manifest's folder.

use super::stamp::{Digests, digest};
use crate::error::{Error, Result};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError};

#[derive(Clone)]
pub struct Tree {
    root: PathBuf,
    commit: Option<String>,
    /// The digest of each file as it was read.
    reads: Arc<Mutex<Digests>>,
}

impl Tree {
    pub fn on_disk(root: &Path) -> Self {
        Self { root: root.into(), commit: None, reads: Arc::default() }
    }

    /// The same folder at a branch, tag or commit.
    pub fn at(&self, reference: &str) -> Result<Self> {
        let commit = format!("{reference}^{{commit}}");
        let id =
            self.git(&["rev-parse", "--verify", "--end-of-options", &commit], "").map_err(|e| {
                Error::new("git", format!("cannot find the commit `{reference}`: {e}"))
                    .with_help("in a shallow clone, fetch it first")
            })?;
        let commit = Some(String::from_utf8_lossy(&id).trim().into());
        Ok(Self { commit, ..Self::on_disk(&self.root) })
    }

    /// The path on disk, from the current folder.
    pub fn path(&self, path: &str) -> PathBuf {
        Some(self.root.join(path)).filter(|path| path != "").unwrap_or(".".into())
    }

    /// The path as messages show it.
    pub fn shown(&self, path: &str) -> String {
        match &self.commit {
            Some(commit) => format!("{commit:.10}:{path}"),
            None => self.path(path).display().to_string(),
        }
    }

    pub fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        let Some(commit) = &self.commit else {
            let bytes = std::fs::read(self.path(path));
            let mut reads = self.reads.lock().unwrap_or_else(PoisonError::into_inner);
            reads.entry(path.into()).or_insert_with(|| bytes.as_deref().ok().map(digest));
            return bytes;
        };
        let request = format!("{commit}:./{path}\n");
        let reply =
            self.git(&["cat-file", "--batch=%(objecttype)", "--follow-symlinks"], &request)?;
        let contents = reply.strip_prefix(b"blob\n").and_then(|rest| rest.strip_suffix(b"\n"));
        contents.map(Into::into).ok_or(io::ErrorKind::NotFound.into())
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

    pub fn reads(&self) -> Digests {
        self.reads.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// The files under `folder`, at most `depth` levels down and not hidden. A file lists itself.
    pub fn list(&self, folder: &str, depth: usize) -> Result<Vec<String>> {
        let start = self.path(folder);
        let Some(commit) = &self.commit else {
            if !start.exists() {
                return Ok(Vec::new());
            }
            let walk = walkdir::WalkDir::new(&start).max_depth(depth).follow_links(true);
            let is_hidden = |name: &std::ffi::OsStr| name.as_encoded_bytes().starts_with(b".");
            let walk =
                walk.into_iter().filter_entry(|e| e.depth() == 0 || !is_hidden(e.file_name()));
            let mut files = Vec::new();
            for entry in walk {
                let path = match entry {
                    Ok(entry) if entry.file_type().is_dir() => continue,
                    Ok(entry) => entry.into_path(),
                    // Reading it will fail, if it turns out to be a source.
                    Err(error) if error.path().is_some_and(Path::is_symlink) => {
                        error.path().map(Into::into).unwrap_or_default()
                    }
                    Err(error) => return Err(Error::io("list", &start)(error)),
                };
                let below = path.strip_prefix(&start).unwrap_or(&path).iter();
                let parts =
                    [folder.into()].into_iter().chain(below.map(|part| part.to_string_lossy()));
                files.push(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("/"));
            }
            return Ok(files);
        };
        // The folder may be a link, which `ls-tree` would not follow.
        let find = ["cat-file", "--batch-check=%(objecttype) %(objectname)", "--follow-symlinks"];
        let found = self.git(&find, &format!("{commit}:./{folder}\n")).unwrap_or_default();
        let found = String::from_utf8_lossy(&found);
        let tree = found.trim().strip_prefix("tree ").filter(|_| !folder.is_empty());
        let scope = if folder.is_empty() { "." } else { folder };
        let (what, prefix) = match tree {
            Some(tree) => (vec!["--full-tree", tree], format!("{folder}/")),
            None => (vec![commit, "--", scope], String::new()),
        };
        let names = self.git(&[&["ls-tree", "-r", "-z", "--name-only"], &what[..]].concat(), "");
        let names = names.map_err(Error::io("list", self.shown(folder).as_ref()))?;
        let is_listed = |path: &String| {
            let below = path.strip_prefix(folder).unwrap_or(path);
            !below.split('/').any(|part| part.starts_with('.'))
        };
        let names = String::from_utf8_lossy(&names);
        Ok(names
            .split_terminator('\0')
            .map(|path| format!("{prefix}{path}"))
            .filter(is_listed)
            .collect())
    }

    fn git(&self, arguments: &[&str], input: &str) -> io::Result<Vec<u8>> {
        let mut command = Command::new("git");
        command.args(arguments).current_dir(self.path(""));
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child =
            command.spawn().map_err(|e| io::Error::other(format!("cannot run git: {e}")))?;
        let sent = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()));
        let output = child.wait_with_output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim()));
        }
        sent.map(|()| output.stdout)
    }
}
