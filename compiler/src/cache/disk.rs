//! The disk tier: one file an entry, named by its key's hash.
//!
//! A file is a thin artifact, a JSON record with the whole key, the artifact's length and a
//! checksum of all that. It is written under another name and renamed, so processes need no lock,
//! and one that does not check out is a miss. Its modification time is its last use. Only files
//! with this module's names are ever removed.

use super::entry::Entry;
use super::key::{Key, Read};
use super::{CacheStats, Policy};
use crate::Diagnostic;
use sgc_runtime::internal::{is_temporary, replace};
use sgc_runtime::{Artifact, ArtifactWriter, Vocabulary};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Seek, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, SystemTime};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128};

const EXTENSION: &str = "sgc-entry";
const COUNTS: &str = "sgc-counts.json";
/// A temporary file this old belongs to a process that was killed.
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

pub(super) struct Disk {
    folder: PathBuf,
    /// The folder's size when it was last pruned, plus what this process has added since.
    used: Mutex<Option<u64>>,
    warned: AtomicBool,
}

struct Listed {
    age: Duration,
    bytes: u64,
    path: PathBuf,
    is_entry: bool,
}

/// A warning's code, message, file, span, pointer and fix.
type Warning =
    (String, String, Option<String>, Option<(usize, usize)>, Option<String>, Option<String>);

impl Disk {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, used: Mutex::default(), warned: AtomicBool::new(false) }
    }

    fn path(&self, key: &Key) -> PathBuf {
        self.folder.join(format!("{:032x}.{EXTENSION}", xxh3_128(key.as_bytes())))
    }

    pub fn load(&self, key: &Key, vocabulary: &Vocabulary, policy: &Policy) -> Option<Entry> {
        let path = self.path(key);
        if age(&path.metadata().ok()?) >= policy.expiry {
            return None;
        }
        let entry = decode(fs::read(&path).ok()?, key, vocabulary)?;
        if !policy.read_only {
            // An entry that cannot be touched is still right.
            let file = File::options().append(true).open(&path);
            let _ = file.and_then(|file| file.set_modified(SystemTime::now()));
        }
        Some(entry)
    }

    /// Gives a warning the first time that it fails.
    pub fn store(&self, key: &Key, entry: &Entry, policy: &Policy) -> Option<Diagnostic> {
        let error = self.write(key, entry, policy).err()?;
        let message = format!("cannot write to the cache in {}: {error}", self.folder.display());
        (!self.warned.swap(true, Ordering::Relaxed)).then(|| {
            Diagnostic::new("cache-unwritable", message).with_help("SGC_CACHE_DIR moves the cache")
        })
    }

    fn write(&self, key: &Key, entry: &Entry, policy: &Policy) -> io::Result<()> {
        let bytes = encode(key, entry)?;
        let (size, limit) = (bytes.len() as u64, policy.disk_limit);
        if size > limit {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        let before = match *used {
            Some(used) if used + size <= limit => used,
            // Freeing a tenth keeps a full cache from being listed for every new entry.
            _ => self.prune((limit - size).min(limit / 10 * 9), policy.expiry)?,
        };
        *used = Some(before + size);
        drop(used);
        replace(&self.path(key), &bytes)
    }

    /// Gives the bytes that remain.
    pub fn prune(&self, limit: u64, expiry: Duration) -> io::Result<u64> {
        let mut files = self.list()?;
        files.sort_by_key(|file| file.age);
        let (mut kept, mut is_full) = (0, false);
        for Listed { age, bytes, path, is_entry } in files {
            is_full |= is_entry && (age >= expiry || kept + bytes > limit);
            let is_unwanted = if is_entry { is_full } else { age >= ABANDONED };
            if is_unwanted {
                absent_is_fine(fs::remove_file(path))?;
            } else {
                kept += bytes;
            }
        }
        Ok(kept)
    }

    pub fn clear(&self) -> io::Result<()> {
        let paths = self.list()?.into_iter().map(|file| file.path);
        paths.chain([self.folder.join(COUNTS)]).try_for_each(|p| absent_is_fine(fs::remove_file(p)))
    }

    pub fn usage(&self) -> io::Result<DiskUsage> {
        let sizes = self.list()?.into_iter().filter(|file| file.is_entry).map(|file| file.bytes);
        let (entries, bytes) = sizes.fold((0, 0), |(count, sum), size| (count + 1, sum + size));
        let counts = File::open(self.folder.join(COUNTS)).and_then(|file| read_counts(&file));
        let [hits, misses, micros] = counts.unwrap_or_default();
        Ok(DiskUsage { entries, bytes, hits, misses, compile_time: Duration::from_micros(micros) })
    }

    pub fn add_counts(&self, stats: &CacheStats) -> io::Result<()> {
        if stats.hits + stats.misses == 0 {
            return Ok(());
        }
        let path = self.folder.join(COUNTS);
        let mut file =
            File::options().read(true).write(true).create(true).truncate(false).open(path)?;
        let mut counts = read_counts(&file)?;
        let added = [stats.hits, stats.misses, stats.compile_time.as_micros() as u64];
        counts.iter_mut().zip(added).for_each(|(count, more)| *count = count.saturating_add(more));
        file.set_len(0)?;
        file.rewind()?;
        file.write_all(&serde_json::to_vec(&counts)?)
    }

    fn list(&self) -> io::Result<Vec<Listed>> {
        let mut files = Vec::new();
        for item in absent_is_fine(fs::read_dir(&self.folder).map(Some))?.into_iter().flatten() {
            let path = item?.path();
            let is_entry = path.extension().is_some_and(|extension| extension == EXTENSION);
            // Another process may have removed it since it was listed.
            if (is_entry || is_temporary(&path))
                && let Ok(metadata) = path.metadata()
            {
                files.push(Listed { age: age(&metadata), bytes: metadata.len(), path, is_entry });
            }
        }
        Ok(files)
    }
}

/// Locks the file until it is closed. Counts that are damaged start again.
fn read_counts(file: &File) -> io::Result<[u64; 3]> {
    file.lock()?;
    Ok(serde_json::from_reader(io::BufReader::new(file)).unwrap_or_default())
}

fn age(metadata: &fs::Metadata) -> Duration {
    metadata.modified().ok().and_then(|time| time.elapsed().ok()).unwrap_or_default()
}

fn absent_is_fine<T: Default>(result: io::Result<T>) -> io::Result<T> {
    result.or_else(|e| if e.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(e) })
}

fn encode(key: &Key, entry: &Entry) -> io::Result<Vec<u8>> {
    let mut writer = ArtifactWriter::new(entry.grammar.vocabulary()).thin(true);
    writer.add(&entry.grammar).map_err(io::Error::other)?;
    let mut bytes = writer.to_bytes();
    let length = bytes.len() as u64;
    let warnings = entry.warnings.iter().map(|w| {
        let span = w.span().map(|span| (span.start, span.end));
        (w.code(), w.message(), w.file(), span, w.pointer(), w.help())
    });
    serde_json::to_writer(&mut bytes, &(&**key, &entry.reads, warnings.collect::<Vec<_>>()))?;
    bytes.extend(length.to_le_bytes());
    bytes.extend(xxh3_64(&bytes).to_le_bytes());
    Ok(bytes)
}

fn decode(mut bytes: Vec<u8>, key: &Key, vocabulary: &Vocabulary) -> Option<Entry> {
    let (checked, _) =
        bytes.split_last_chunk().filter(|(rest, sum)| xxh3_64(rest).to_le_bytes() == **sum)?;
    let (contents, length) = checked.split_last_chunk()?;
    let length = u64::from_le_bytes(*length).try_into().ok()?;
    let (found, reads, warnings): (String, Vec<Read>, Vec<Warning>) =
        serde_json::from_slice(contents.get(length..)?).ok()?;
    if found != **key {
        return None;
    }
    bytes.truncate(length);
    let artifact = Artifact::from_bytes(bytes).ok()?.with_vocabulary(vocabulary).ok()?;
    let grammar = artifact.grammar(artifact.names().next()?).ok()?;
    Some(Entry { grammar, reads, warnings: warnings.into_iter().map(warning).collect() })
}

fn warning((code, message, file, span, pointer, help): Warning) -> Diagnostic {
    let mut warning = Diagnostic::new(&code, message);
    warning = file.into_iter().fold(warning, Diagnostic::in_file);
    warning = span.into_iter().fold(warning, |warning, (start, end)| warning.at(start..end));
    warning = pointer.into_iter().fold(warning, Diagnostic::at_pointer);
    help.into_iter().fold(warning, Diagnostic::with_help)
}
