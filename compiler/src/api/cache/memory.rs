//! The memory tier: entries in order of last use, within a limit on their bytes.

use super::Policy;
use super::entry::CacheEntry;
use super::key::CacheKey;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

#[derive(Default)]
pub(super) struct MemoryTier {
    held: HashMap<CacheKey, HeldEntry>,
    /// The keys by the number of their last use, so the first is the least recently used.
    order: BTreeMap<u64, CacheKey>,
    /// How many uses there have been, which numbers the next one.
    uses: u64,
    bytes: usize,
}

struct HeldEntry {
    entry: Arc<CacheEntry>,
    bytes: usize,
    last_use: u64,
    used_at: Instant,
}

impl MemoryTier {
    pub fn get(&mut self, key: &CacheKey, policy: &Policy) -> Option<Arc<CacheEntry>> {
        self.evict(policy);
        let held = self.held.get_mut(key)?;
        let key = self.order.remove(&held.last_use)?;
        self.uses += 1;
        held.last_use = self.uses;
        held.used_at = Instant::now();
        self.order.insert(self.uses, key);
        Some(Arc::clone(&held.entry))
    }

    pub fn insert(&mut self, key: &CacheKey, entry: &Arc<CacheEntry>, policy: &Policy) {
        self.remove(key);
        let bytes = key.len() + entry.size();
        if bytes > policy.memory_limit {
            return;
        }
        self.uses += 1;
        self.bytes += bytes;
        let entry = Arc::clone(entry);
        let held = HeldEntry { entry, bytes, last_use: self.uses, used_at: Instant::now() };
        self.held.insert(CacheKey::clone(key), held);
        self.order.insert(self.uses, CacheKey::clone(key));
        self.evict(policy);
    }

    pub fn entries(&self) -> usize {
        self.held.len()
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Drops the least recently used entries while they have expired or take too much room.
    fn evict(&mut self, policy: &Policy) {
        while let Some(oldest) = self.order.values().next().cloned() {
            let has_expired = self.held[&oldest].used_at.elapsed() >= policy.expiry;
            if !has_expired && self.bytes <= policy.memory_limit {
                break;
            }
            self.remove(&oldest);
        }
    }

    fn remove(&mut self, key: &CacheKey) {
        if let Some(held) = self.held.remove(key) {
            self.order.remove(&held.last_use);
            self.bytes -= held.bytes;
        }
    }
}
