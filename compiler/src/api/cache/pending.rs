//! The compiles that are under way, so that callers who want the same key share one.

use super::entry::CacheEntry;
use super::key::CacheKey;
use crate::base::{Diagnostic, Interrupt};
use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

/// How often a caller that waits looks at its own interrupt. It bounds the delay of a cancel.
const POLL: Duration = Duration::from_millis(10);

/// One compile under way.
struct PendingCompile {
    /// The process that runs it. A forked child inherits this record, but not the compile.
    process: u32,
    /// Where it leaves its entry. This stays empty if it fails.
    entry: OnceLock<Arc<CacheEntry>>,
}

#[derive(Default)]
pub(super) struct PendingCompiles {
    by_key: Mutex<HashMap<CacheKey, Arc<PendingCompile>>>,
    /// Signalled whenever one of them ends.
    ended: Condvar,
}

/// What a caller gets when it asks to compile a key.
pub(super) enum Joined<'a> {
    /// Nobody else is compiling it.
    First(CompileClaim<'a>),
    /// Another caller has compiled it meanwhile, with this result, or has failed.
    Waited(Option<Arc<CacheEntry>>),
}

/// The right to compile one key. Dropping it, even in a panic, wakes those that wait.
pub(super) struct CompileClaim<'a> {
    pending: &'a PendingCompiles,
    key: CacheKey,
    compile: Arc<PendingCompile>,
}

impl PendingCompiles {
    /// Claims `key`, or waits for the end of the compile that has claimed it.
    pub fn join(&self, key: &CacheKey, interrupt: &Interrupt) -> Result<Joined<'_>, Diagnostic> {
        let process = std::process::id();
        let mut by_key = self.lock();
        let Some(compile) = by_key.get(key).filter(|it| it.process == process).cloned() else {
            let compile = Arc::new(PendingCompile { process, entry: OnceLock::new() });
            by_key.insert(CacheKey::clone(key), Arc::clone(&compile));
            let claim = CompileClaim { pending: self, key: CacheKey::clone(key), compile };
            return Ok(Joined::First(claim));
        };
        // A third caller may claim the key before this one wakes, so the key alone does not tell.
        while by_key.get(key).is_some_and(|current| Arc::ptr_eq(current, &compile)) {
            drop(self.ended.wait_timeout(by_key, POLL));
            interrupt.check()?;
            by_key = self.lock();
        }
        Ok(Joined::Waited(compile.entry.get().cloned()))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<CacheKey, Arc<PendingCompile>>> {
        self.by_key.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CompileClaim<'_> {
    /// Hands `entry` to the callers that wait.
    pub fn finish(self, entry: Arc<CacheEntry>) {
        self.compile.entry.get_or_init(|| entry);
    }
}

impl Drop for CompileClaim<'_> {
    fn drop(&mut self) {
        self.pending.lock().remove(&self.key);
        self.pending.ended.notify_all();
    }
}
