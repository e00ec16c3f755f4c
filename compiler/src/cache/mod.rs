//! The compile cache: a bounded memory tier, and optionally a folder that processes share.
//!
//! A request is looked up by its key, first in memory, then among the compiles under way,
//! then on disk. Keys are compared whole, so no hash collision can give a wrong grammar. A hit is
//! the same grammar, byte for byte, that a compile of that request would give.

mod disk;
mod entry;
mod key;
mod memory;
#[cfg(test)]
mod tests;

pub use disk::DiskUsage;

use crate::{Compiled, Compiler, Diagnostic, Interrupt, Options, Source};
use disk::Disk;
use entry::Entry;
use key::{Key, Request};
use memory::Memory;
use sgc_runtime::Artifact;
use std::collections::HashMap;
use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// How often a request that waits for another's compile looks at its own interrupt.
const POLL: Duration = Duration::from_millis(10);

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
    disk: Option<Disk>,
    state: Mutex<State>,
    /// Signalled when a flight ends.
    landed: Condvar,
}

#[derive(Clone, Copy)]
struct Policy {
    memory_limit: usize,
    disk_limit: u64,
    expiry: Duration,
    read_only: bool,
}

#[derive(Default)]
struct State {
    memory: Memory,
    prebuilt: HashMap<Key, Vec<Arc<Entry>>>,
    /// The keys being compiled or read, each with a place for the result.
    flights: HashMap<Key, Arc<OnceLock<Arc<Entry>>>>,
    stats: CacheStats,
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
        Self { policy, disk: None, state: Mutex::default(), landed: Condvar::new() }
    }

    /// The folder that the `sgc` command uses: `SGC_CACHE_DIR`, or `sgc` among the user's caches.
    pub fn default_directory() -> Option<PathBuf> {
        let var = |name| std::env::var_os(name).filter(|v| !v.is_empty()).map(PathBuf::from);
        let caches = match std::env::consts::OS {
            "windows" => var("LOCALAPPDATA"),
            "macos" => std::env::home_dir().map(|home| home.join("Library/Caches")),
            _ => var("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache"))),
        };
        var("SGC_CACHE_DIR").or(caches.map(|caches| caches.join("sgc")))
    }

    /// Also keeps entries in `directory`, which is made when needed. If it cannot be written, one
    /// compile gets the warning `cache-unwritable`.
    pub fn with_directory(mut self, directory: impl Into<PathBuf>) -> Self {
        self.disk = Some(Disk::new(directory.into()));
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
            let grammar = artifact.grammar(name)?;
            let info = grammar.info()?;
            let (source, options) = Source::recorded(&info)?;
            let interrupt = &Interrupt::default();
            let compiler = &Compiler::new(grammar.vocabulary());
            let key = Request { source: &source, options: &options, compiler, interrupt }.key()?;
            let reads = info.files.iter().map(|(path, text)| key::read(path, Some(text))).collect();
            let entry = Arc::new(Entry { grammar, reads, warnings: Vec::new() });
            self.lock().prebuilt.entry(key).or_default().push(entry);
        }
        Ok(artifact.names().len())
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
        let request = Request { source, options, compiler, interrupt };
        let key = request.key()?;
        let flight = loop {
            match self.join(&key, interrupt)? {
                Role::Leader(flight) => break flight,
                Role::Follower(result) => {
                    if let Some(hit) = result.and_then(|entry| self.serve(&entry, &request)) {
                        return Ok(hit);
                    }
                }
            }
        };
        if let Some((entry, hit)) = self.find(&key, &request) {
            flight.result.get_or_init(|| entry);
            return Ok(hit);
        }

        let start = Instant::now();
        let entry = Entry::compile(&request).map(Arc::new);
        let mut state = self.lock();
        state.stats.misses += 1;
        state.stats.compile_time += start.elapsed();
        let entry = entry?;
        state.memory.insert(&key, &entry, &self.policy);
        drop(state);
        flight.result.get_or_init(|| Arc::clone(&entry));
        drop(flight);

        let mut warnings = entry.warnings.clone();
        if let Some(disk) = self.disk.as_ref().filter(|_| !self.policy.read_only) {
            warnings.extend(disk.store(&key, &entry, &self.policy));
        }
        Ok(Compiled { grammar: entry.grammar.clone(), warnings })
    }

    /// The cached result, if there is one. This never compiles, and never waits for a compile.
    pub fn get(&self, compiler: &Compiler, source: &Source, options: &Options) -> Option<Compiled> {
        let interrupt = &Interrupt::default();
        let request = Request { source, options, compiler, interrupt };
        self.find(&request.key().ok()?, &request).map(|(_, hit)| hit)
    }

    /// What this value has done since it was made.
    pub fn stats(&self) -> CacheStats {
        let state = self.lock();
        let (memory_entries, memory_bytes) = state.memory.usage();
        CacheStats { memory_entries, memory_bytes, ..state.stats }
    }

    /// What the folder holds, and what the caches that used it have done.
    pub fn disk_usage(&self) -> io::Result<DiskUsage> {
        self.disk.as_ref().map_or(Ok(DiskUsage::default()), Disk::usage)
    }

    /// Removes the folder's expired entries, and then the oldest until it is within its limit.
    /// Compiles do this themselves when they add to it.
    pub fn prune(&self) -> io::Result<()> {
        let Policy { disk_limit, expiry, .. } = self.policy;
        self.disk.as_ref().map_or(Ok(()), |disk| disk.prune(disk_limit, expiry).map(drop))
    }

    /// Removes every entry but the preloaded ones, and resets the folder's counts.
    pub fn clear(&self) -> io::Result<()> {
        self.lock().memory = Memory::default();
        self.disk.as_ref().map_or(Ok(()), Disk::clear)
    }

    fn find(&self, key: &Key, request: &Request<'_>) -> Option<(Arc<Entry>, Compiled)> {
        let serve = |entry: Arc<Entry>| self.serve(&entry, request).map(|hit| (entry, hit));
        let mut state = self.lock();
        let mut near = state.prebuilt.get(key).cloned().unwrap_or_default();
        near.extend(state.memory.get(key, &self.policy));
        drop(state);
        near.into_iter().find_map(serve).or_else(|| {
            let entry =
                self.disk.as_ref()?.load(key, request.compiler.vocabulary(), &self.policy)?;
            let found = serve(Arc::new(entry))?;
            self.lock().memory.insert(key, &found.0, &self.policy);
            Some(found)
        })
    }

    fn serve(&self, entry: &Entry, request: &Request<'_>) -> Option<Compiled> {
        entry.serve(request).inspect(|_| self.lock().stats.hits += 1)
    }

    /// Starts the flight for `key`, or waits for the end of the one under way.
    fn join(&self, key: &Key, interrupt: &Interrupt) -> Result<Role<'_>, Diagnostic> {
        let mut state = self.lock();
        let Some(result) = state.flights.get(key).cloned() else {
            let result = Arc::clone(state.flights.entry(Key::clone(key)).or_default());
            return Ok(Role::Leader(Flight { cache: self, key: Key::clone(key), result }));
        };
        while state.flights.get(key).is_some_and(|current| Arc::ptr_eq(current, &result)) {
            interrupt.check()?;
            state = self.landed.wait_timeout(state, POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
        Ok(Role::Follower(result.get().cloned()))
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

enum Role<'a> {
    Leader(Flight<'a>),
    /// With the leader's result, unless it failed.
    Follower(Option<Arc<Entry>>),
}

/// The right to compile one key. Dropping it, by whatever path, wakes those that wait.
struct Flight<'a> {
    cache: &'a Cache,
    key: Key,
    result: Arc<OnceLock<Arc<Entry>>>,
}

impl Drop for Flight<'_> {
    fn drop(&mut self) {
        self.cache.lock().flights.remove(&self.key);
        self.cache.landed.notify_all();
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        if let Some(disk) = self.disk.as_ref().filter(|_| !self.policy.read_only) {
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
