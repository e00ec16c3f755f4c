//! What a build has to say, as data: its outcome, and the news that cannot wait for it.

use crate::batch::JobProgress;
use crate::diff::ChangeSet;
use crate::error::{Result, Status};
use serde::{Deserialize, Serialize};
use sgc_compiler::Report;
use sgc_tokenizer::Progress;
use std::path::PathBuf;

/// How a build ended. Paths that are strings are as messages show them.
pub enum Outcome {
    /// Nothing has changed since the last build, so nothing was compiled.
    Fresh {
        /// The last build's warnings, as plain text.
        warnings: Vec<String>,
        artifacts: Vec<ArtifactOutcome>,
    },
    /// Some sources cannot be read or compiled. The observer was given their errors.
    Failed { failed: usize, sources: usize },
    /// The artifacts were written, and these files were brought up to date.
    Written { snapshots: Vec<String>, lock: Option<String> },
    /// `--check` wrote nothing.
    Checked {
        /// How the grammars differ from those in a stale lock. `--against` replaces this.
        since_lock: Option<ChangeSet>,
        stale: Vec<StaleFile>,
    },
}

impl Outcome {
    pub fn status(&self) -> Status {
        match self {
            Self::Fresh { .. } | Self::Written { .. } => Status::Success,
            Self::Failed { .. } => Status::Error,
            Self::Checked { stale, .. } => Status::finding_if(!stale.is_empty()),
        }
    }
}

/// The grammars of one tokenizer, all compiled.
pub struct ArtifactOutcome {
    /// Where the artifact is, if it was written.
    pub path: PathBuf,
    pub summary: ArtifactSummary,
}

/// The part of an [`ArtifactOutcome`] that a stamp keeps, which holds in any current folder.
#[derive(Clone, Serialize, Deserialize)]
pub struct ArtifactSummary {
    pub tokenizer: String,
    pub grammars: Vec<String>,
    /// How many of the grammars came from the cache.
    pub cached: usize,
    /// The artifact's size, if it was written.
    pub bytes: Option<usize>,
    pub seconds: f64,
}

/// A file that a build would change.
pub struct StaleFile {
    pub path: String,
    pub cause: StaleCause,
}

pub enum StaleCause {
    SnapshotMissing,
    SnapshotWithoutSource,
    /// `patch` is what a build would change, as a unified diff.
    SnapshotOutdated {
        patch: String,
    },
    LockMissing,
    LockOutdated,
}

pub type DownloadCallback = Box<dyn Fn(Progress<'_>) + Send + Sync>;

/// Follows a build while it runs.
pub trait Observer {
    /// Whether warnings in plain text will do. A skipped build has them in no other form.
    fn takes_plain_warnings(&self) -> bool;

    /// An error or a warning, after which the build goes on.
    fn diagnostic(&self, report: &Report);

    /// Another build of the project is running, and this one starts to wait for it.
    fn waiting(&self);

    /// A tokenizer is opened. The result is told of any downloads.
    fn downloads(&self) -> DownloadCallback;

    /// This many compiles start. The result is told of each.
    fn compiling(&self, jobs: usize) -> Box<dyn JobProgress>;

    /// One tokenizer is done. An error stops the build.
    fn compiled(&self, artifact: &ArtifactOutcome) -> Result<()>;
}
