//! The note that a finished build leaves in its output folder, so that the next can see, without
//! loading a tokenizer or a grammar, that there is nothing to do.
//!
//! It lists the digest of every file that the build read or wrote, taken when it did so. It is
//! private to one `sgc` binary: a stamp that cannot be read only means a full build.

use super::digest::{Digests, digest};
use super::outcome::{ArtifactSummary, Observer};
use super::plan::Plan;
use super::project::Project;
use super::snapshots;
use crate::error::Result;
use crate::warnings::Levels;
use serde::{Deserialize, Serialize};
use sgc_tokenizer::Tokenizer;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

const FILE: &str = ".sgc-stamp";

/// A file's real path, size and time of change, or `None` if it is absent. This takes the place of
/// a digest for files that are too large to read in every build.
type FileIdentity = Option<String>;

fn file_identity(path: &Path) -> FileIdentity {
    let metadata = path.metadata().ok()?;
    let real_path = path.canonicalize().ok()?;
    let modified = metadata.modified().ok()?;
    Some(format!("{real_path:?} {} {modified:?}", metadata.len()))
}

fn artifact_identities(project: &Project) -> Vec<FileIdentity> {
    let names = project.manifest.tokenizers.keys();
    names.map(|name| file_identity(&project.artifact_path(name))).collect()
}

/// What a build depends on, apart from the contents of the sources, the snapshots and the lock.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Inputs {
    /// This program, and the tokenizers' files.
    tools: Vec<FileIdentity>,
    /// The sources' paths.
    sources: BTreeSet<String>,
    manifest: Digests,
    warning_flags: Levels,
}

impl Inputs {
    /// Call it while the project has read only the manifest, and what it needed to list the sources.
    pub fn of(project: &Project, observer: &dyn Observer) -> Result<Self> {
        let mut paths = Vec::from_iter(crate::program_file());
        for config in project.manifest.tokenizers.values() {
            paths.extend(Tokenizer::files(&project.open_tokenizer(config, observer)?)?);
        }
        let tools = paths.iter().map(|path| file_identity(path)).collect();
        Ok(Self {
            tools,
            sources: project.paths.clone(),
            manifest: project.tree.reads(),
            warning_flags: project.warning_flags.clone(),
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Stamp {
    inputs: Inputs,
    files: Digests,
    artifacts: Vec<FileIdentity>,
    pub built: Vec<ArtifactSummary>,
    /// The warnings about sources, as plain text.
    pub warnings: Vec<String>,
}

impl Stamp {
    pub fn path(project: &Project) -> PathBuf {
        project.out_dir().join(FILE)
    }

    /// `written` has the digests of the files that the build changed after it read them.
    pub fn new(project: &Project, inputs: Inputs, written: Digests, plan: &Plan) -> Self {
        let mut files = project.tree.reads();
        files.extend(written);
        Self {
            inputs,
            files,
            artifacts: artifact_identities(project),
            built: plan.summaries.clone(),
            warnings: plan.warnings.clone(),
        }
    }

    /// The last build's stamp, if nothing has changed since.
    pub fn read_if_fresh(project: &Project, inputs: &Inputs) -> Option<Self> {
        let bytes = fs::read(Self::path(project)).ok()?;
        let stamp: Self = serde_json::from_slice(&bytes).ok()?;
        if stamp.inputs != *inputs || stamp.artifacts != artifact_identities(project) {
            return None;
        }
        for (path, old_digest) in &stamp.files {
            let contents = fs::read(project.tree.path(path)).ok();
            if contents.as_deref().map(digest) != *old_digest {
                return None;
            }
        }
        // A snapshot that has appeared since may have to be removed.
        let folder = &project.manifest.snapshot_dir;
        for name in snapshots::names(&project.tree, folder).ok()? {
            if !stamp.files.contains_key(&snapshots::path(folder, &name)) {
                return None;
            }
        }
        Some(stamp)
    }
}
