//! The note that a finished build leaves in its output folder, so that the next can see, without
//! loading a tokenizer or a grammar, that there is nothing to do.
//!
//! It lists the digest of every file that the build read or wrote, taken when it did so. It is
//! private to one `sgc` binary: a note that cannot be read only means a full build. The same file
//! is the lock that makes builds of one project take turns.

use super::Built;
use super::project::Project;
use super::{manifest, snapshots};
use crate::error::{Error, Result};
use crate::input;
use crate::output::Output;
use serde::{Deserialize, Serialize};
use sgc_tokenizer::Tokenizer;
use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, File, TryLockError};
use std::io::{Seek, Write};
use std::path::Path;

const FILE: &str = ".sgc-stamp";

/// By path. A file that is absent has none.
pub type Digests = BTreeMap<String, Option<String>>;

pub fn digest(bytes: &[u8]) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(bytes))
}

/// For files too large to read every time: the real path, size and time of change.
fn file_identity(path: &Path) -> Option<String> {
    let metadata = path.metadata().ok()?;
    Some(format!(
        "{:?} {} {:?}",
        path.canonicalize().ok()?,
        metadata.len(),
        metadata.modified().ok()?
    ))
}

/// What a build depends on, apart from the contents of the project's files.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// This program, and the tokenizers' files.
    tools: Vec<Option<String>>,
    sources: BTreeSet<String>,
    manifest: Digests,
}

impl Inputs {
    /// Call it when only the manifest has been read.
    pub fn of(project: &Project, out: &Output) -> Result<Self> {
        let mut paths: Vec<_> = std::env::current_exe().into_iter().collect();
        for target in project.manifest.tokenizers.values() {
            let repository = input::repository(&project.tokenizer(&target.source), out)?;
            paths.extend(Tokenizer::files(&repository)?);
        }
        let tools = paths.iter().map(|path| file_identity(path)).collect();
        Ok(Self { tools, sources: project.paths.clone(), manifest: project.tree.reads() })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    inputs: Inputs,
    files: Digests,
    artifacts: Vec<Option<String>>,
    pub built: Vec<Built>,
    pub warnings: Vec<String>,
}

fn artifacts(project: &Project) -> Vec<Option<String>> {
    project.manifest.tokenizers.keys().map(|name| file_identity(&project.artifact(name))).collect()
}

impl Stamp {
    /// `written` has the digests of the files that the build changed after it read them.
    pub fn new(
        project: &Project,
        inputs: Inputs,
        written: Digests,
        built: Vec<Built>,
        warnings: Vec<String>,
    ) -> Self {
        let files = project.tree.reads().into_iter().chain(written).collect();
        Self { inputs, files, artifacts: artifacts(project), built, warnings }
    }

    /// The last build's stamp, if nothing has changed since.
    pub fn fresh(project: &Project, inputs: &Inputs) -> Option<Self> {
        let Project { tree, manifest, .. } = project;
        let bytes = fs::read(tree.path(&manifest.out_dir).join(FILE)).ok()?;
        let stamp: Self = serde_json::from_slice(&bytes).ok()?;
        let is_same = |(path, old): (&String, &Option<String>)| {
            fs::read(tree.path(path)).ok().as_deref().map(digest) == *old
        };
        let is_known = |name: String| {
            stamp.files.contains_key(&snapshots::path(&manifest.snapshot_dir, &name))
        };
        let is_fresh = stamp.inputs == *inputs
            && stamp.artifacts == artifacts(project)
            && stamp.files.iter().all(is_same)
            && snapshots::names(tree, &manifest.snapshot_dir).ok()?.all(is_known);
        is_fresh.then_some(stamp)
    }
}

/// The right to write a project's outputs, until it is dropped.
pub struct Turn(File);

impl Turn {
    pub fn take(project: &Project, out: &Output) -> Result<Self> {
        let Project { tree, manifest, .. } = project;
        let folder = tree.path(&manifest.out_dir);
        fs::create_dir_all(&folder).map_err(Error::io("create", &folder))?;
        let path = folder.join(FILE);
        let file = File::options().write(true).create(true).truncate(false).open(&path);
        let file = file.map_err(Error::io("write", &path))?;
        // On a file system with no locks, writes are still whole.
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            out.status("Waiting", "for another build of this project");
            file.lock().map_err(Error::io("lock", &path))?;
        }
        let ignore = folder.join(".gitignore");
        if manifest.out_dir == manifest::DEFAULT_OUT_DIR && !ignore.exists() {
            crate::files::replace(&ignore, b"*\n")?;
        }
        // A build that was killed may have left a temporary file.
        for folder in [folder, tree.path(&manifest.snapshot_dir), tree.path("")] {
            let paths =
                fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            paths
                .filter(|path| sgc_runtime::internal::is_temporary(path))
                .for_each(|path| _ = fs::remove_file(path));
        }
        Ok(Self(file))
    }

    /// If this fails, the next build is merely slower.
    pub fn finish(mut self, stamp: &Stamp) {
        let bytes = serde_json::to_vec(stamp).unwrap_or_default();
        let _ = self
            .0
            .set_len(0)
            .and_then(|()| self.0.rewind())
            .and_then(|()| self.0.write_all(&bytes));
    }
}
