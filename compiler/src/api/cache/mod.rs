//! The compile cache: a bounded memory tier, and optionally a folder that processes share.
//!
//! A request is looked up by its key, first in memory, then among the compiles under way,
//! then on disk. Keys are compared whole, so no hash collision can give a wrong grammar. A hit is
//! the same grammar, byte for byte, that a compile of that request would give.

mod disk;
mod entry;
mod entry_file;
mod key;
mod memory;
mod pending;
#[cfg(test)]
mod tests;

pub use disk::DiskUsage;

use crate::api::compiler::{Compiled, Compiler};
use crate::base::{Diagnostic, Interrupt, Options};
use crate::frontend::source::Source;
use disk::DiskTier;
use entry::{CacheEntry, FileRead};
use key::{CacheKey, CompileJob};
use memory::MemoryTier;
use pending::{Joined, PendingCompiles};
use sgc_runtime::{Artifact, Grammar};
use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

/// Compiled grammars, found again by what their sources mean.
///
/// Titles, descriptions, comments and formatting do not count. Property order, referenced files,
/// the vocabulary, every option and the compiler's build do. Threads may share one cache, and
/// processes one folder.
///
/// ```
/// use sgc_compiler::{Cache, Compiler, Format, Options, Source};
///
/// let (cache, compiler) = (Cache::new(), Compiler::without_tokenizer());
/// for text in [r#"{"type":"boolean"}"#, r#"{"title": "Flag", "type": "boolean"}"#] {
///     let source = Source::new("flag", Format::JsonSchema, text);
///     cache.compile(&compiler, &source, &Options::default())?;
/// }
/// assert_eq!((cache.stats().misses, cache.stats().hits), (1, 1));
/// # Ok::<(), sgc_compiler::Diagnostic>(())
/// ```
pub struct Cache {
    policy: Policy,
    disk: Option<DiskTier>,
    state: Mutex<CacheState>,
    pending: PendingCompiles,
}

#[derive(Clone, Copy)]
struct Policy {
    memory_limit: usize,
    disk_limit: u64,
    expiry: Duration,
    read_only: bool,
}

#[derive(Default)]
struct CacheState {
    memory: MemoryTier,
    /// Several may share a key, if their sources refer to different files.
    prebuilt: HashMap<CacheKey, Vec<Arc<CacheEntry>>>,
    stats: CacheStats,
}

/// An entry that has answered a job, and its answer.
struct Hit {
    entry: Arc<CacheEntry>,
    compiled: Compiled,
}

/// What one [`Cache`] has done.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheStats {
    /// The requests answered without compiling.
    pub hits: u64,
    /// The requests that were compiled, with or without success.
    pub misses: u64,
    /// The time spent on those.
    pub compile_time: Duration,
    /// The grammars in the memory tier.
    pub memory_entries: usize,
    /// The bytes that they take.
    pub memory_bytes: usize,
}

impl Default for Cache {
    fn default() -> Self {
        Self::new()
    }
}

impl Cache {
    /// A cache of 256 MiB in memory, whose entries expire 24 hours after their last use.
    pub fn new() -> Self {
        let policy = Policy {
            memory_limit: 256 << 20,
            disk_limit: 2 << 30,
            expiry: Duration::from_hours(24),
            read_only: false,
        };
        Self { policy, disk: None, state: Mutex::default(), pending: PendingCompiles::default() }
    }

    /// The folder that the `sgc` command uses: `SGC_CACHE_DIR`, or `sgc` among the user's caches.
    pub fn default_directory() -> Option<PathBuf> {
        if let Some(directory) = directory_in("SGC_CACHE_DIR") {
            return Some(directory);
        }
        let in_home = |folder| Some(std::env::home_dir()?.join(folder));
        let caches = match std::env::consts::OS {
            "windows" => directory_in("LOCALAPPDATA"),
            "macos" => in_home("Library/Caches"),
            _ => directory_in("XDG_CACHE_HOME").or_else(|| in_home(".cache")),
        };
        Some(caches?.join("sgc"))
    }

    /// Also keeps entries in `directory`, which is made when needed. If it cannot be written, one
    /// compile gets the warning `cache-unwritable`.
    pub fn with_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.disk = Some(DiskTier::new(directory.into()));
        self
    }

    /// Bounds the memory tier, from which the least recently used entries go first.
    pub fn with_memory_limit(mut self, bytes: usize) -> Self {
        self.policy.memory_limit = bytes;
        self
    }

    /// Bounds the folder likewise. The default is 2 GiB.
    pub fn with_disk_limit(mut self, bytes: u64) -> Self {
        self.policy.disk_limit = bytes;
        self
    }

    /// Sets how long an entry lasts after its last use.
    pub fn with_expiry(mut self, expiry: Duration) -> Self {
        self.policy.expiry = expiry;
        self
    }

    /// Whether look-ups and compiles leave the folder exactly as it is.
    pub fn read_only(mut self, read_only: bool) -> Self {
        self.policy.read_only = read_only;
        self
    }

    /// Makes an artifact's grammars answer the requests that match their recorded source and
    /// options, and gives their number. They never expire and count towards no limit.
    ///
    /// Give the artifact the compiler's vocabulary first, with [`Artifact::with_vocabulary`].
    pub fn preload(&self, artifact: &Artifact) -> Result<usize, Diagnostic> {
        for name in artifact.names() {
            self.preload_grammar(artifact.grammar(name)?)?;
        }
        Ok(artifact.names().len())
    }

    pub(crate) fn preload_grammar(&self, grammar: Grammar) -> Result<(), Diagnostic> {
        let info = grammar.info()?;
        let (source, options) = Source::recorded(&info)?;
        let mut compilers = vec![Compiler::new(grammar.vocabulary())];
        // An artifact does not record whether its vocabulary was a tokenizer's.
        let without_tokenizer = Compiler::without_tokenizer();
        if without_tokenizer.vocabulary().fingerprint() == grammar.vocabulary().fingerprint() {
            compilers.push(without_tokenizer);
        }
        let reads = info.files.iter().map(|(path, text)| FileRead::new(path, Some(text)));
        let entry = Arc::new(CacheEntry { grammar, reads: reads.collect(), warnings: Vec::new() });
        let interrupt = &Interrupt::default();
        for compiler in &compilers {
            let key =
                CompileJob { source: &source, options: &options, compiler, interrupt }.key()?;
            self.lock().prebuilt.entry(key).or_default().push(Arc::clone(&entry));
        }
        Ok(())
    }

    /// As [`Compiler::compile`], unless the cache has the result.
    pub fn compile(
        &self,
        compiler: &Compiler,
        source: &Source,
        options: &Options,
    ) -> Result<Compiled, Diagnostic> {
        self.compile_until(compiler, source, options, &Interrupt::default())
    }

    /// As [`Compiler::compile_until`], unless the cache has the result. Requests for one key wait
    /// for the first to finish; if that one fails or is cancelled, the next takes its place.
    pub fn compile_until(
        &self,
        compiler: &Compiler,
        source: &Source,
        options: &Options,
        interrupt: &Interrupt,
    ) -> Result<Compiled, Diagnostic> {
        let job = CompileJob { source, options, compiler, interrupt };
        let key = job.key()?;
        let claim = loop {
            match self.pending.join(&key, interrupt)? {
                Joined::First(claim) => break claim,
                Joined::Waited(entry) => {
                    if let Some(hit) = entry.and_then(|entry| self.serve(entry, &job)) {
                        return Ok(hit.compiled);
                    }
                }
            }
        };
        if let Some(hit) = self.find(&key, &job) {
            claim.finish(hit.entry);
            return Ok(hit.compiled);
        }
        let entry = self.compile_into_memory(&key, &job)?;
        // Those that wait need not wait for the disk too.
        claim.finish(Arc::clone(&entry));
        let mut warnings = entry.warnings.clone();
        if let Some(disk) = self.writable_disk() {
            warnings.extend(disk.store(&key, &entry, &self.policy));
        }
        Ok(Compiled { grammar: entry.grammar.clone(), warnings })
    }

    /// The cached result, if there is one. This never compiles, and never waits for a compile.
    pub fn get(&self, compiler: &Compiler, source: &Source, options: &Options) -> Option<Compiled> {
        let interrupt = &Interrupt::default();
        let job = CompileJob { source, options, compiler, interrupt };
        let key = job.key().ok()?;
        Some(self.find(&key, &job)?.compiled)
    }

    /// What this value has done since it was made.
    pub fn stats(&self) -> CacheStats {
        let state = self.lock();
        let memory = &state.memory;
        CacheStats { memory_entries: memory.entries(), memory_bytes: memory.bytes(), ..state.stats }
    }

    /// What the folder holds, and what the caches that used it have done.
    pub fn disk_usage(&self) -> io::Result<DiskUsage> {
        match &self.disk {
            Some(disk) => disk.usage(),
            None => Ok(DiskUsage::default()),
        }
    }

    /// Removes the folder's expired entries, and then the oldest until it is within its limit.
    /// Compiles do this themselves when they add to it.
    pub fn prune(&self) -> io::Result<()> {
        if let Some(disk) = &self.disk {
            disk.prune(self.policy.disk_limit, self.policy.expiry)?;
        }
        Ok(())
    }

    /// Removes every entry but the preloaded ones, and resets the folder's counts.
    pub fn clear(&self) -> io::Result<()> {
        self.lock().memory = MemoryTier::default();
        if let Some(disk) = &self.disk {
            disk.clear()?;
        }
        Ok(())
    }

    /// Looks among the prebuilt entries, then in memory, then on disk.
    fn find(&self, key: &CacheKey, job: &CompileJob<'_>) -> Option<Hit> {
        let mut state = self.lock();
        let mut entries = state.prebuilt.get(key).cloned().unwrap_or_default();
        entries.extend(state.memory.get(key, &self.policy));
        drop(state);
        if let Some(hit) = entries.into_iter().find_map(|entry| self.serve(entry, job)) {
            return Some(hit);
        }
        let entry = self.disk.as_ref()?.load(key, job.compiler.vocabulary(), &self.policy)?;
        let hit = self.serve(Arc::new(entry), job)?;
        self.lock().memory.insert(key, &hit.entry, &self.policy);
        Some(hit)
    }

    fn serve(&self, entry: Arc<CacheEntry>, job: &CompileJob<'_>) -> Option<Hit> {
        let compiled = entry.serve(job)?;
        self.lock().stats.hits += 1;
        Some(Hit { entry, compiled })
    }

    fn compile_into_memory(
        &self,
        key: &CacheKey,
        job: &CompileJob<'_>,
    ) -> Result<Arc<CacheEntry>, Diagnostic> {
        let start = Instant::now();
        let result = CacheEntry::compile(job);
        let mut state = self.lock();
        state.stats.misses += 1;
        state.stats.compile_time += start.elapsed();
        let entry = Arc::new(result?);
        state.memory.insert(key, &entry, &self.policy);
        Ok(entry)
    }

    fn writable_disk(&self) -> Option<&DiskTier> {
        if self.policy.read_only { None } else { self.disk.as_ref() }
    }

    fn lock(&self) -> MutexGuard<'_, CacheState> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A text that is equal for two compiles exactly if one may answer the other.
pub fn cache_key(
    compiler: &Compiler,
    source: &Source,
    options: &Options,
    interrupt: &Interrupt,
) -> Result<Arc<str>, Diagnostic> {
    CompileJob { source, options, compiler, interrupt }.key()
}

/// The folder that an environment variable names, unless it is unset or empty.
fn directory_in(variable: &str) -> Option<PathBuf> {
    let value = std::env::var_os(variable)?;
    if value.is_empty() { None } else { Some(value.into()) }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if let Some(disk) = self.writable_disk() {
            // Counts that cannot be saved are no reason to fail.
            let _ = disk.add_counts(&self.stats());
        }
    }
}

impl std::fmt::Debug for Cache {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Cache").field(&self.stats()).finish()
    }
}
