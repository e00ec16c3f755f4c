//! Models on the Hugging Face hub, kept in the cache that its other clients use.
//!
//! One request gives the revision's commit and its list of files, so a model that is already
//! cached costs no other. When the hub cannot be reached, or `HF_HUB_OFFLINE` is set, the cache
//! alone answers. A file that the model has and the cache lacks is then an error.
//!
//! | module          | job                                                       |
//! |-----------------|-----------------------------------------------------------|
//! | [`download`]    | brings one file into the cache, whole or not at all       |
//! | [`cache`]       | the layout of the cache folder                            |
//! | [`api`]         | the hub's three requests, and what their replies mean     |
//! | [`http`]        | sends a request: TLS, redirects and the token             |
//! | [`proxy`]       | chooses the proxy for a URL                               |
//! | [`forward`]     | speaks to a proxy about a plain `http://` URL             |
//! | [`environment`] | the hub's environment variables                           |
//! | [`error`]       | the ways in which a request fails, and which to try again |

mod api;
mod cache;
mod download;
mod environment;
mod error;
mod forward;
mod http;
mod proxy;

use crate::repository::{DEFAULT_REVISION, ProgressReporter};
use api::ModelApi;
use cache::{ModelCache, RelativePath};
use error::{HubError, with_retries};
use sgc_vocabulary::internal::file_names_in;
use sgc_vocabulary::{Error, ErrorKind};
use std::path::PathBuf;
use std::sync::{Once, OnceLock};

/// The file with a model's end tokens, which other clients skip when they load only its tokenizer.
/// In a cache with no list of files, it is the one that may not be taken for absent.
const GENERATION_CONFIG: &str = "generation_config.json";

/// One revision of a model on the hub.
pub(crate) struct HubModel {
    id: String,
    revision: String,
    /// Looked up when a file is first asked for.
    snapshot: OnceLock<Result<ModelSnapshot, Error>>,
}

/// The commit that a revision stands for.
struct ModelSnapshot {
    cache: ModelCache,
    commit: RelativePath,
    /// The commit's files: all of them if they are listed, and else those that are cached.
    file_names: Vec<String>,
    source: SnapshotSource,
}

/// Who has said which files a commit has.
enum SnapshotSource {
    /// The hub has. `recorded` notes that its answer is in the cache.
    Hub { api: Box<ModelApi>, recorded: Once },
    /// The cache has the hub's list from an earlier time.
    CachedListing,
    /// The cache has only some files.
    CachedFiles,
}

impl ModelSnapshot {
    fn lists(&self, name: &RelativePath) -> bool {
        self.file_names.iter().any(|listed| listed == name.as_str())
    }

    /// Records the hub's answer for use offline, even if another revision has brought the files.
    fn record(&self) {
        let SnapshotSource::Hub { recorded, .. } = &self.source else { return };
        // A cache that cannot be written still serves.
        recorded.call_once(|| {
            _ = self.cache.record_listing(&self.commit, &self.file_names);
            _ = self.cache.record_commit(&self.commit);
        });
    }
}

impl HubModel {
    pub(crate) fn new(id: &str, revision: &str) -> Self {
        Self { id: id.to_owned(), revision: revision.to_owned(), snapshot: OnceLock::new() }
    }

    /// The names of the files at the model's top level, sorted.
    pub(crate) fn names(&self) -> Result<Vec<String>, Error> {
        let mut names = self.snapshot()?.file_names.clone();
        names.retain(|name| !name.contains('/'));
        names.sort_unstable();
        Ok(names)
    }

    /// The path of a file in the cache, downloaded if need be, or `None` if the model has none.
    pub(crate) fn find(
        &self,
        name: &str,
        reporter: Option<&ProgressReporter>,
    ) -> Result<Option<PathBuf>, Error> {
        let snapshot = self.snapshot()?;
        let ModelSnapshot { cache, commit, .. } = snapshot;
        let Some(name) = RelativePath::new(name) else { return Ok(None) };
        let path = match cache.find(commit, &name) {
            Some(path) => Some(path),
            None => self.fetch(snapshot, &name, reporter)?,
        };
        // Until the commit has a file in the cache, an earlier commit is of more use offline.
        if cache.find(commit, &name).is_some() {
            snapshot.record();
        }
        Ok(path)
    }

    /// As [`find`](Self::find), for a file that is not in the cache.
    fn fetch(
        &self,
        snapshot: &ModelSnapshot,
        name: &RelativePath,
        reporter: Option<&ProgressReporter>,
    ) -> Result<Option<PathBuf>, Error> {
        let ModelSnapshot { cache, commit, source, .. } = snapshot;
        let fault = match source {
            SnapshotSource::Hub { api, .. } if snapshot.lists(name) => {
                let outcome = download::download(api, cache, name, reporter);
                return outcome.map_err(|error| self.explain(error));
            }
            _ if cache.is_known_missing(commit, name) => return Ok(None),
            SnapshotSource::CachedListing if snapshot.lists(name) => "the cache lacks the model's",
            SnapshotSource::CachedFiles if name.as_str() == GENERATION_CONFIG => {
                "the cache does not say whether the model has a"
            }
            _ => return Ok(None),
        };
        let obstacle = if environment::is_offline() {
            "HF_HUB_OFFLINE is set"
        } else {
            "the hub gave no answer"
        };
        let cause = format!("{fault} {}, and {obstacle}; load it once online", name.as_str());
        Err(Error::new(ErrorKind::NotFound, cause))
    }

    fn snapshot(&self) -> Result<&ModelSnapshot, Error> {
        self.snapshot.get_or_init(|| self.look_up()).as_ref().map_err(Error::clone)
    }

    fn look_up(&self) -> Result<ModelSnapshot, Error> {
        let cached = self.cached_snapshot();
        if environment::is_offline() {
            let cause = "no such file or folder, nor a cached model, and HF_HUB_OFFLINE is set";
            return cached.ok_or_else(|| Error::new(ErrorKind::NotFound, cause));
        }
        match cached {
            // With a copy to fall back on, an unreachable hub is not worth waiting for.
            Some(cached) => Ok(self.listed_snapshot().unwrap_or(cached)),
            None => with_retries(|| self.listed_snapshot()).map_err(|error| self.explain(error)),
        }
    }

    fn cached_snapshot(&self) -> Option<ModelSnapshot> {
        let cache = ModelCache::new(&self.id, &self.revision)?;
        let commit = cache.last_known_commit()?;
        let cached_names = file_names_in(&cache.snapshot_folder(&commit)).ok()?;
        let (file_names, source) = match cache.listing(&commit) {
            Some(listed_names) => (listed_names, SnapshotSource::CachedListing),
            None => (cached_names, SnapshotSource::CachedFiles),
        };
        Some(ModelSnapshot { cache, commit, file_names, source })
    }

    fn listed_snapshot(&self) -> Result<ModelSnapshot, HubError> {
        let cache = ModelCache::new(&self.id, &self.revision).ok_or(HubError::NotFound)?;
        let api = ModelApi::new(&self.id, &self.revision)?;
        let listing = api.list_files()?;
        Ok(ModelSnapshot {
            cache,
            commit: listing.commit,
            file_names: listing.file_names,
            source: SnapshotSource::Hub { api: Box::new(api), recorded: Once::new() },
        })
    }

    /// A name goes to the hub only if it is not on disk, so each message speaks of both places.
    fn explain(&self, error: HubError) -> Error {
        let not_found = |cause: &str| Error::new(ErrorKind::NotFound, cause);
        match error {
            HubError::NotFound if self.revision == DEFAULT_REVISION => {
                not_found("no such file or folder, and no such model on the hub")
            }
            HubError::NotFound => {
                not_found("no such file or folder, and no such model and revision on the hub")
            }
            HubError::Refused => not_found(
                "no such file or folder, and the hub refused the model: check the id, and for a \
                 gated or private model set HF_TOKEN to a token that has access",
            ),
            HubError::Temporary(cause) | HubError::Failed(cause) => {
                Error::new(ErrorKind::Io, format!("not on disk, and the download failed: {cause}"))
            }
        }
    }
}
