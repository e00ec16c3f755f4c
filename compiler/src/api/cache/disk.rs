//! The disk tier: one file an entry, named by its key's hash.
//!
//! An [entry's file](super::entry_file) is written under another name and then renamed, so
//! processes need no lock, and a damaged one is a miss. Its modification time is its last use. Only
//! files with this module's names are ever removed.

use super::entry::CacheEntry;
use super::key::CacheKey;
use super::{CacheStats, Policy, entry_file};
use crate::base::{Code, Diagnostic};
use sgc_runtime::Vocabulary;
use sgc_runtime::internal::{is_temporary, replace};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use xxhash_rust::xxh3::xxh3_128;

/// The extension of an entry's file.
const EXTENSION: &str = "sgc-entry";
/// The file in which the caches that have used the folder add up their [`Counts`].
const COUNTS_FILE: &str = "sgc-counts.json";
/// No write takes this long, so a temporary file of this age belongs to a process that was killed.
const ABANDONED: Duration = Duration::from_mins(10);

/// What a cache's folder holds, and what the caches that used it had done when they were dropped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DiskUsage {
    /// The grammars in it.
    pub entries: usize,
    /// The bytes that they take.
    pub bytes: u64,
    /// The requests answered without compiling.
    pub hits: u64,
    /// The requests that were compiled.
    pub misses: u64,
    /// The time spent on those.
    pub compile_time: Duration,
}

pub(super) struct DiskTier {
    folder: PathBuf,
    /// The bytes that this process may add before it prunes the folder again.
    room: Mutex<u64>,
    /// Whether a compile has been told that the folder cannot be written.
    has_warned: AtomicBool,
}

/// An entry's file, or a temporary one that will become an entry's.
struct ListedFile {
    age: Duration,
    bytes: u64,
    path: PathBuf,
    is_entry: bool,
}

/// Hits, misses and microseconds of compiling, in that order.
type Counts = [u64; 3];

impl DiskTier {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, room: Mutex::default(), has_warned: AtomicBool::new(false) }
    }

    fn path(&self, key: &CacheKey) -> PathBuf {
        self.folder.join(format!("{:032x}.{EXTENSION}", xxh3_128(key.as_bytes())))
    }

    pub fn load(
        &self,
        key: &CacheKey,
        vocabulary: &Vocabulary,
        policy: &Policy,
    ) -> Option<CacheEntry> {
        let path = self.path(key);
        if age(&path.metadata().ok()?) >= policy.expiry {
            return None;
        }
        let entry = entry_file::decode(fs::read(&path).ok()?, key, vocabulary)?;
        if !policy.read_only {
            // An entry that cannot be touched is still right.
            let file = File::options().append(true).open(&path);
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(entry)
    }

    /// Gives a warning the first time that it fails.
    pub fn store(&self, key: &CacheKey, entry: &CacheEntry, policy: &Policy) -> Option<Diagnostic> {
        let error = self.write(key, entry, policy).err()?;
        if self.has_warned.swap(true, Ordering::Relaxed) {
            return None;
        }
        let message = format!("cannot write to the cache in {}: {error}", self.folder.display());
        let warning = Diagnostic::new(Code::CacheUnwritable, message);
        Some(warning.with_help("SGC_CACHE_DIR moves the cache"))
    }

    fn write(&self, key: &CacheKey, entry: &CacheEntry, policy: &Policy) -> io::Result<()> {
        let bytes = entry_file::encode(key, entry)?;
        let size = bytes.len() as u64;
        if size > policy.disk_limit {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        self.make_room(size, policy)?;
        replace(&self.path(key), &bytes)
    }

    /// Frees a tenth of the limit at a time. So the folder is not listed for every new entry, and
    /// each further process that shares it can take it over its limit by only that much.
    fn make_room(&self, size: u64, policy: &Policy) -> io::Result<()> {
        let limit = policy.disk_limit;
        let mut room = self.room.lock().unwrap_or_else(PoisonError::into_inner);
        if size > *room {
            let freed = size.max(limit / 10);
            self.prune(limit - freed, policy.expiry)?;
            *room = freed;
        }
        *room -= size;
        Ok(())
    }

    /// Keeps the newest entries that have not expired and fit `limit`. Gives the bytes that remain.
    pub fn prune(&self, limit: u64, expiry: Duration) -> io::Result<u64> {
        let mut files = self.list()?;
        files.sort_by_key(|file| file.age);
        let mut kept = 0;
        let mut is_full = false;
        for file in files {
            let is_unwanted = if file.is_entry {
                is_full |= file.age >= expiry || kept + file.bytes > limit;
                is_full
            } else {
                file.age >= ABANDONED
            };
            if is_unwanted {
                remove(&file.path)?;
            } else {
                kept += file.bytes;
            }
        }
        Ok(kept)
    }

    pub fn clear(&self) -> io::Result<()> {
        for file in self.list()? {
            remove(&file.path)?;
        }
        remove(&self.folder.join(COUNTS_FILE))
    }

    pub fn usage(&self) -> io::Result<DiskUsage> {
        let mut entries = self.list()?;
        entries.retain(|file| file.is_entry);
        let counts = File::open(self.folder.join(COUNTS_FILE)).and_then(|file| read_counts(&file));
        let [hits, misses, micros] = counts.unwrap_or_default();
        Ok(DiskUsage {
            entries: entries.len(),
            bytes: entries.iter().map(|file| file.bytes).sum(),
            hits,
            misses,
            compile_time: Duration::from_micros(micros),
        })
    }

    pub fn add_counts(&self, stats: &CacheStats) -> io::Result<()> {
        if stats.hits + stats.misses == 0 {
            return Ok(());
        }
        let path = self.folder.join(COUNTS_FILE);
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let [hits, misses, micros] = read_counts(&file)?;
        let counts: Counts = [
            hits.saturating_add(stats.hits),
            misses.saturating_add(stats.misses),
            micros.saturating_add(stats.compile_time.as_micros() as u64),
        ];
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&serde_json::to_vec(&counts)?)
    }

    fn list(&self) -> io::Result<Vec<ListedFile>> {
        let listing = match fs::read_dir(&self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            listing => listing?,
        };
        let mut files = Vec::new();
        for item in listing {
            let path = item?.path();
            let is_entry = path.extension().is_some_and(|extension| extension == EXTENSION);
            // Another process may have removed it since it was listed.
            if (is_entry || is_temporary(&path))
                && let Ok(metadata) = path.metadata()
            {
                files.push(ListedFile {
                    age: age(&metadata),
                    bytes: metadata.len(),
                    path,
                    is_entry,
                });
            }
        }
        Ok(files)
    }
}

/// Locks the file until it is closed. Counts that are damaged start again.
fn read_counts(file: &File) -> io::Result<Counts> {
    file.lock()?;
    Ok(serde_json::from_reader(io::BufReader::new(file)).unwrap_or_default())
}

/// The time since a file was modified. One from the future counts as new.
fn age(metadata: &fs::Metadata) -> Duration {
    let Ok(modified) = metadata.modified() else { return Duration::ZERO };
    modified.elapsed().unwrap_or_default()
}

/// Removes a file, unless another process has done so first.
fn remove(path: &Path) -> io::Result<()> {
    match fs::remove_file(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        result => result,
    }
}
