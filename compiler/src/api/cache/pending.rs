//! The compiles that are under way, so that callers who want the same key share one.

use super::entry::CacheEntry;
use super::key::CacheKey;
use crate::base::{Diagnostic, Interrupt};
use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

/// How often a caller that waits looks at its own interrupt. It bounds the delay of a cancel.
const POLL: Duration = Duration::from_millis(10);

/// Where a compile leaves its entry. It stays empty if the compile fails.
type SharedEntry = Arc<OnceLock<Arc<CacheEntry>>>;

#[derive(Default)]
pub(super) struct PendingCompiles {
    by_key: Mutex<HashMap<CacheKey, SharedEntry>>,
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
    result: SharedEntry,
}

impl PendingCompiles {
    /// Claims `key`, or waits for the end of the compile that has claimed it.
    pub fn join(&self, key: &CacheKey, interrupt: &Interrupt) -> Result<Joined<'_>, Diagnostic> {
        let mut by_key = self.lock();
        let Some(result) = by_key.get(key).cloned() else {
            let result = SharedEntry::default();
            by_key.insert(CacheKey::clone(key), Arc::clone(&result));
            let claim = CompileClaim { pending: self, key: CacheKey::clone(key), result };
            return Ok(Joined::First(claim));
        };
        // A third caller may claim the key before this one wakes, so the key alone does not tell.
        while by_key.get(key).is_some_and(|current| Arc::ptr_eq(current, &result)) {
            interrupt.check()?;
            let woken = self.ended.wait_timeout(by_key, POLL);
            (by_key, _) = woken.unwrap_or_else(PoisonError::into_inner);
        }
        Ok(Joined::Waited(result.get().cloned()))
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<CacheKey, SharedEntry>> {
        self.by_key.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl CompileClaim<'_> {
    /// Hands `entry` to the callers that wait.
    pub fn finish(self, entry: Arc<CacheEntry>) {
        self.result.get_or_init(|| entry);
    }
}

impl Drop for CompileClaim<'_> {
    fn drop(&mut self) {
        self.pending.lock().remove(&self.key);
        self.pending.ended.notify_all();
    }
}
