//! The layout of the cache folder, which Hugging Face's own clients read and write too.
//!
//! ```text
//! .locks/models--owner--name/ETAG.lock   held by the process that is downloading that blob
//! models--owner--name/
//!     blobs/ETAG                         a file's content, named by the hub's tag for it
//!     snapshots/COMMIT/FILE              a relative link to a blob
//!     refs/REVISION                      the commit that a branch or tag last stood for
//!     .no_exist/COMMIT/FILE              an empty file: the commit has no FILE
//!     listings/COMMIT.json               the names of all the commit's files
//!     trees/COMMIT.json                  the same from `huggingface_hub`, with hashes; only read
//! ```
//!
//! The server chooses tags, commits and file names. Each reaches the disk only as a
//! [`RelativePath`], so no reply can lead out of these folders.

use super::environment;
use serde_json::{Map, Value, json};
use std::fs::{self, File};
use std::io;
use std::path::{Component, Path, PathBuf};

/// The folders with lists of files: this client's own, and that of `huggingface_hub`.
const OWN_LISTINGS: &str = "listings";
const OTHER_LISTINGS: &str = "trees";

/// Names joined by `/` that stay inside whatever folder they are appended to.
#[derive(Clone)]
pub(super) struct RelativePath(String);

impl RelativePath {
    pub(super) fn new(path: &str) -> Option<Self> {
        path.split('/').all(is_plain_name).then(|| Self(path.to_owned()))
    }

    /// A path of just one name.
    pub(super) fn single(name: &str) -> Option<Self> {
        is_plain_name(name).then(|| Self(name.to_owned()))
    }

    pub(super) fn as_str(&self) -> &str {
        &self.0
    }
}

impl AsRef<Path> for RelativePath {
    fn as_ref(&self) -> &Path {
        Path::new(&self.0)
    }
}

/// Whether this system reads `name` as one entry of a folder, and not as `..`, a root or a drive.
fn is_plain_name(name: &str) -> bool {
    Path::new(name).components().eq([Component::Normal(name.as_ref())])
}

/// The part of the cache that belongs to one revision of one model.
pub(super) struct ModelCache {
    model_folder: PathBuf,
    lock_folder: PathBuf,
    revision: RelativePath,
}

impl ModelCache {
    /// Gives `None` for a revision such as `../x`, which no model can have.
    pub(super) fn new(id: &str, revision: &str) -> Option<Self> {
        let root = environment::cache_folder();
        let folder_name = format!("models--{}", id.replace('/', "--"));
        Some(Self {
            model_folder: root.join(&folder_name),
            lock_folder: root.join(".locks").join(&folder_name),
            revision: RelativePath::new(revision)?,
        })
    }

    /// The commit that the revision last stood for. With no record, the revision may be a commit.
    pub(super) fn last_known_commit(&self) -> Option<RelativePath> {
        match fs::read_to_string(self.ref_path()) {
            Ok(commit) => RelativePath::single(commit.trim()),
            Err(_) => Some(self.revision.clone()),
        }
    }

    /// Records that the revision stands for `commit`, so that it can be found offline.
    pub(super) fn record_commit(&self, commit: &RelativePath) -> io::Result<()> {
        if self.last_known_commit().is_some_and(|known| known.as_str() == commit.as_str()) {
            return Ok(());
        }
        let path = self.ref_path();
        create_parent(&path)?;
        sgc_runtime::internal::replace(&path, commit.as_str().as_bytes())
    }

    fn ref_path(&self) -> PathBuf {
        self.model_folder.join("refs").join(&self.revision)
    }

    /// The names of all the commit's files, if this client or another has recorded them.
    pub(super) fn listing(&self, commit: &RelativePath) -> Option<Vec<String>> {
        [OWN_LISTINGS, OTHER_LISTINGS].into_iter().find_map(|folder| {
            let text = fs::read(self.listing_path(folder, commit)).ok()?;
            let listing: Value = serde_json::from_slice(&text).ok()?;
            Some(listing["files"].as_object()?.keys().cloned().collect())
        })
    }

    /// Records the commit's files, so that offline one that is not cached can be told from one that
    /// does not exist. The record has the shape of `huggingface_hub`'s, without the hashes.
    pub(super) fn record_listing(&self, commit: &RelativePath, names: &[String]) -> io::Result<()> {
        let files: Map<String, Value> =
            names.iter().map(|name| (name.clone(), json!({}))).collect();
        let listing = json!({"files": files}).to_string();
        let path = self.listing_path(OWN_LISTINGS, commit);
        if fs::read_to_string(&path).is_ok_and(|recorded| recorded == listing) {
            return Ok(());
        }
        create_parent(&path)?;
        sgc_runtime::internal::replace(&path, listing.as_bytes())
    }

    fn listing_path(&self, folder: &str, commit: &RelativePath) -> PathBuf {
        self.model_folder.join(folder).join(format!("{}.json", commit.as_str()))
    }

    pub(super) fn snapshot_folder(&self, commit: &RelativePath) -> PathBuf {
        self.model_folder.join("snapshots").join(commit)
    }

    /// The path of a commit's file, if it has been downloaded.
    pub(super) fn find(&self, commit: &RelativePath, name: &RelativePath) -> Option<PathBuf> {
        let path = self.snapshot_folder(commit).join(name);
        path.is_file().then_some(path)
    }

    pub(super) fn is_known_missing(&self, commit: &RelativePath, name: &RelativePath) -> bool {
        self.missing_marker(commit, name).exists()
    }

    pub(super) fn record_missing(
        &self,
        commit: &RelativePath,
        name: &RelativePath,
    ) -> io::Result<()> {
        let marker = self.missing_marker(commit, name);
        create_parent(&marker)?;
        fs::write(marker, [])?;
        self.record_commit(commit)
    }

    fn missing_marker(&self, commit: &RelativePath, name: &RelativePath) -> PathBuf {
        self.model_folder.join(".no_exist").join(commit).join(name)
    }

    /// Waits until no other thread or process is working on the blob with this tag.
    pub(super) fn lock_blob(&self, etag: &RelativePath) -> io::Result<LockedBlob<'_>> {
        fs::create_dir_all(&self.lock_folder)?;
        let lock = File::create(self.lock_folder.join(format!("{}.lock", etag.as_str())))?;
        lock.lock()?;
        Ok(LockedBlob { cache: self, path_in_model: Path::new("blobs").join(etag), _lock: lock })
    }
}

/// The sole right to write a blob and the links to it, until this is dropped.
pub(super) struct LockedBlob<'a> {
    cache: &'a ModelCache,
    /// `blobs/ETAG`.
    path_in_model: PathBuf,
    _lock: File,
}

impl LockedBlob<'_> {
    fn path(&self) -> PathBuf {
        self.cache.model_folder.join(&self.path_in_model)
    }

    pub(super) fn exists(&self) -> bool {
        self.path().is_file()
    }

    /// Creates the blob with what `write` writes. The content goes to another name first, so that
    /// a failed or killed download never looks like a whole file.
    pub(super) fn create<E: From<io::Error>>(
        &self,
        write: impl FnOnce(&mut File) -> Result<(), E>,
    ) -> Result<(), E> {
        let partial_path = self.path().with_added_extension("incomplete");
        create_parent(&partial_path)?;
        let written = write(&mut File::create(&partial_path)?);
        if written.is_err() {
            // The error of the write is the one worth reporting.
            _ = fs::remove_file(&partial_path);
            return written;
        }
        Ok(fs::rename(partial_path, self.path())?)
    }

    /// Makes the blob the content of a commit's file, and gives that file's path.
    pub(super) fn link(&self, commit: &RelativePath, name: &RelativePath) -> io::Result<PathBuf> {
        let link = self.cache.snapshot_folder(commit).join(name);
        if link.is_file() {
            return Ok(link);
        }
        create_parent(&link)?;
        // A link whose blob was deleted may still be there.
        _ = fs::remove_file(&link);
        #[cfg(unix)]
        {
            // The way up leads out of the folders in `name`, then `COMMIT` and `snapshots`.
            let depth = name.as_str().matches('/').count() + 2;
            let target = Path::new(&"../".repeat(depth)).join(&self.path_in_model);
            std::os::unix::fs::symlink(target, &link)?;
        }
        // Windows lets few users make links.
        #[cfg(not(unix))]
        fs::copy(self.path(), &link)?;
        Ok(link)
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    match path.parent() {
        Some(parent) => fs::create_dir_all(parent),
        None => Ok(()),
    }
}
