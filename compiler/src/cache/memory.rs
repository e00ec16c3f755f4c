//! The memory tier: entries in order of last use, within a limit on their bytes.

use super::Policy;
use super::entry::Entry;
use super::key::Key;
use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::Instant;

#[derive(Default)]
pub(super) struct Memory {
    slots: HashMap<Key, Slot>,
    /// The keys by the number of their last use.
    order: BTreeMap<u64, Key>,
    uses: u64,
    bytes: usize,
}

struct Slot {
    entry: Arc<Entry>,
    bytes: usize,
    last_use: u64,
    used_at: Instant,
}

impl Memory {
    pub fn get(&mut self, key: &Key, policy: &Policy) -> Option<Arc<Entry>> {
        self.evict(policy);
        let slot = self.slots.get_mut(key)?;
        let key = self.order.remove(&slot.last_use)?;
        self.uses += 1;
        (slot.last_use, slot.used_at) = (self.uses, Instant::now());
        self.order.insert(self.uses, key);
        Some(Arc::clone(&slot.entry))
    }

    pub fn insert(&mut self, key: &Key, entry: &Arc<Entry>, policy: &Policy) {
        self.remove(key);
        let bytes = key.len() + entry.size();
        if bytes <= policy.memory_limit {
            self.uses += 1;
            self.bytes += bytes;
            let (entry, used_at) = (Arc::clone(entry), Instant::now());
            self.slots.insert(Key::clone(key), Slot { entry, bytes, last_use: self.uses, used_at });
            self.order.insert(self.uses, Key::clone(key));
            self.evict(policy);
        }
    }

    /// The entries and their bytes.
    pub fn usage(&self) -> (usize, usize) {
        (self.slots.len(), self.bytes)
    }

    fn evict(&mut self, policy: &Policy) {
        while let Some(oldest) = self.order.values().next().cloned()
            && (self.bytes > policy.memory_limit
                || self.slots[&oldest].used_at.elapsed() >= policy.expiry)
        {
            self.remove(&oldest);
        }
    }

    fn remove(&mut self, key: &Key) {
        if let Some(slot) = self.slots.remove(key) {
            self.order.remove(&slot.last_use);
            self.bytes -= slot.bytes;
        }
    }
}
