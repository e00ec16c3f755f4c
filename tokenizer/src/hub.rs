//! Models on the Hugging Face hub, kept in the cache that its other clients use.
//!
//! One request gives the revision's commit and file list, so a model that is already cached costs
//! no other. When the hub cannot be reached, or `HF_HUB_OFFLINE` is set, the cache alone answers.

use crate::error::{Error, ErrorKind, Result};
use crate::repository::{Progress, Reporter, files_in};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClient, HFClientSync, HFError, HFRepositorySync, RepoTypeModel};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

pub(crate) struct Model {
    id: String,
    revision: String,
    snapshot: OnceLock<Result<Snapshot>>,
}

/// One commit of a model.
struct Snapshot {
    /// Where its files are once downloaded.
    folder: PathBuf,
    files: Vec<String>,
    /// `None` when working from the cache alone.
    remote: Option<HFRepositorySync<RepoTypeModel>>,
}

impl Model {
    pub(crate) fn new(id: &str, revision: &str) -> Self {
        Self { id: id.to_owned(), revision: revision.to_owned(), snapshot: OnceLock::new() }
    }

    pub(crate) fn files(&self) -> Result<Vec<String>> {
        Ok(self.snapshot()?.files.iter().filter(|name| !name.contains('/')).cloned().collect())
    }

    pub(crate) fn get(&self, name: &str, reporter: Option<Reporter>) -> Result<Option<PathBuf>> {
        let snapshot = self.snapshot()?;
        let cached = snapshot.folder.join(name);
        if cached.is_file() {
            return Ok(Some(cached));
        }
        let listed = snapshot.files.iter().any(|file| file == name);
        let Some(remote) = snapshot.remote.as_ref().filter(|_| listed) else { return Ok(None) };
        let progress =
            reporter.map(|report| Relay { file: name.to_owned(), report, ended: false.into() });
        let download = remote.download_file().filename(name).revision(&self.revision);
        match download.maybe_progress(progress).send() {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. }) => Ok(None),
            Err(error) => Err(self.explain(&error)),
        }
    }

    fn snapshot(&self) -> Result<&Snapshot> {
        let snapshot = self.snapshot.get_or_init(|| {
            if is_offline() {
                let cause = "no such file or folder, nor a cached model, and HF_HUB_OFFLINE is set";
                return self.cached().ok_or_else(|| Error::new(ErrorKind::NotFound, cause));
            }
            // With a copy to fall back on, an unreachable hub is not worth waiting for.
            let cached = self.cached();
            let retries = if cached.is_some() { 0 } else { 2 };
            self.listed(retries).or_else(|error| cached.ok_or_else(|| self.explain(&error)))
        });
        snapshot.as_ref().map_err(Error::clone)
    }

    fn listed(&self, retries: usize) -> std::result::Result<Snapshot, HFError> {
        let client = HFClient::builder().retry_max_attempts(retries).build()?;
        let (owner, name) = self.id.split_once('/').unwrap_or(("", &self.id));
        let remote = HFClientSync::from_inner(client)?.model(owner, name);
        let revision = Some(self.revision.clone()).filter(|revision| revision != "main");
        let info = remote.info().maybe_revision(revision).send()?;
        let commit = info.sha.as_deref().unwrap_or(&self.revision);
        Ok(Snapshot {
            folder: self.cache().join("snapshots").join(commit),
            files: info.siblings.into_iter().flatten().map(|file| file.rfilename).collect(),
            remote: Some(remote),
        })
    }

    fn cached(&self) -> Option<Snapshot> {
        let commit = std::fs::read_to_string(self.cache().join("refs").join(&self.revision));
        let commit = commit.as_deref().unwrap_or(&self.revision).trim();
        let folder = self.cache().join("snapshots").join(commit);
        Some(Snapshot { files: files_in(&folder).ok()?, folder, remote: None })
    }

    fn cache(&self) -> PathBuf {
        hf_hub::resolve_cache_dir().join(format!("models--{}", self.id.replace('/', "--")))
    }

    fn explain(&self, error: &HFError) -> Error {
        let not_found = |cause: &str| Error::new(ErrorKind::NotFound, cause);
        match error {
            HFError::RepoNotFound { .. } | HFError::RevisionNotFound { .. }
                if self.revision != "main" =>
            {
                not_found("no such file or folder, and no such model and revision on the hub")
            }
            HFError::RepoNotFound { .. } => {
                not_found("no such file or folder, and no such model on the hub")
            }
            HFError::AuthRequired { .. } | HFError::Forbidden { .. } => not_found(
                "no such file or folder, and the hub refused the model: check the id, and for a \
                 gated or private model set HF_TOKEN to a token that has access",
            ),
            _ => {
                Error::new(ErrorKind::Io, format!("not on disk, and the download failed: {error}"))
            }
        }
    }
}

fn is_offline() -> bool {
    let value = std::env::var("HF_HUB_OFFLINE").unwrap_or_default();
    ["1", "on", "yes", "true"].iter().any(|yes| value.eq_ignore_ascii_case(yes))
}

/// Passes the hub client's events on as [`Progress`].
struct Relay {
    file: String,
    report: Reporter,
    /// The client tells of a download's last byte more than once.
    ended: AtomicBool,
}

impl ProgressHandler for Relay {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        let (done, total) = match event {
            DownloadEvent::Start { total_bytes, .. } => (0, *total_bytes),
            DownloadEvent::AggregateProgress { bytes_completed, total_bytes, .. } => {
                (*bytes_completed, *total_bytes)
            }
            DownloadEvent::Progress { files } => match files.first() {
                Some(file) => (file.bytes_completed, file.total_bytes),
                None => return,
            },
            DownloadEvent::Complete => return,
        };
        if !self.ended.fetch_or(done >= total, Ordering::Relaxed) {
            (self.report)(Progress { file: &self.file, done, total });
        }
    }
}
