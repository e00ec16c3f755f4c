//! A set that is nearly always tiny.

use rustc_hash::FxHashSet;

const FEW: usize = 16;

/// Remembers keys: the first few in an array, and any more in a hash set.
#[derive(Default)]
pub struct Seen {
    few: [u64; FEW],
    count: usize,
    many: FxHashSet<u64>,
}

impl Seen {
    #[inline]
    pub fn clear(&mut self) {
        self.count = 0;
        if !self.many.is_empty() {
            self.many.clear();
        }
    }

    /// Adds `key`, and says whether it is new.
    #[inline]
    pub fn insert(&mut self, key: u64) -> bool {
        if self.few[..self.count].contains(&key) {
            return false;
        }
        if self.count == FEW {
            return self.many.insert(key);
        }
        self.few[self.count] = key;
        self.count += 1;
        true
    }
}
