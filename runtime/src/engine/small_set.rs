//! A set that neither hashes nor allocates while it is small, as it nearly always is.

use rustc_hash::FxHashSet;
use std::hash::Hash;

/// How many keys are kept in an array. More would allocate less often, but take longer to search.
const INLINE_KEYS: usize = 16;

#[derive(Default)]
pub struct SmallSet<K> {
    /// The first keys, of which `inline_count` are in use.
    inline: [K; INLINE_KEYS],
    inline_count: usize,
    overflow: FxHashSet<K>,
}

impl<K: Eq + Hash> SmallSet<K> {
    #[inline]
    pub fn clear(&mut self) {
        self.inline_count = 0;
        if !self.overflow.is_empty() {
            self.overflow.clear();
        }
    }

    /// Adds `key`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, key: K) -> bool {
        if self.inline[..self.inline_count].contains(&key) {
            return false;
        }
        if self.inline_count == INLINE_KEYS {
            return self.overflow.insert(key);
        }
        self.inline[self.inline_count] = key;
        self.inline_count += 1;
        true
    }
}
