//! Stores each distinct slice once, with all their items in one list.

use super::{Id, IdVec};
use hashbrown::HashTable;
use hashbrown::hash_table::Entry;
use rustc_hash::FxBuildHasher;
use std::hash::{BuildHasher, Hash};
use std::ops::{Index, Range};

/// Numbers slices in the order in which they are first seen. Unlike an
/// [`Interner`](super::Interner) of lists, it allocates nothing for each.
pub(crate) struct SlicePool<I, T> {
    items: Vec<T>,
    slices: IdVec<I, StoredSlice>,
    ids: HashTable<I>,
}

#[derive(Clone, Copy)]
struct StoredSlice {
    start: u32,
    end: u32,
    hash: u64,
}

impl StoredSlice {
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

impl<I, T> Default for SlicePool<I, T> {
    fn default() -> Self {
        Self { items: Vec::new(), slices: IdVec::default(), ids: HashTable::new() }
    }
}

impl<I: Id, T: Copy + Eq + Hash> SlicePool<I, T> {
    /// A pool with space for so many slices, and so many items in all.
    pub fn with_capacity(slices: usize, items: usize) -> Self {
        Self {
            items: Vec::with_capacity(items),
            slices: Vec::with_capacity(slices).into(),
            ids: HashTable::with_capacity(slices),
        }
    }

    /// The id of `slice`, which is added if it is new.
    #[inline]
    pub fn intern(&mut self, slice: &[T]) -> I {
        self.intern_with_hash(slice, FxBuildHasher.hash_one(slice))
    }

    /// The id in this pool of a slice of another.
    #[inline]
    pub fn intern_from(&mut self, other: &Self, id: I) -> I {
        self.intern_with_hash(&other[id], other.slices[id].hash)
    }

    /// The id of `slice`, if it has been added.
    #[inline]
    pub fn find(&self, slice: &[T]) -> Option<I> {
        self.ids.find(FxBuildHasher.hash_one(slice), |&id| self[id] == *slice).copied()
    }

    #[inline]
    fn intern_with_hash(&mut self, slice: &[T], hash: u64) -> I {
        let Self { items, slices, ids } = self;
        let is_same = |&id: &I| slices[id].hash == hash && items[slices[id].range()] == *slice;
        match ids.entry(hash, is_same, |&id| slices[id].hash) {
            Entry::Occupied(known) => *known.get(),
            Entry::Vacant(vacant) => {
                let start = items.len() as u32;
                items.extend_from_slice(slice);
                let id = slices.push(StoredSlice { start, end: items.len() as u32, hash });
                *vacant.insert(id).get()
            }
        }
    }
}

impl<I: Id, T> SlicePool<I, T> {
    pub fn len(&self) -> usize {
        self.slices.len()
    }

    /// Every id, in order.
    pub fn ids(&self) -> impl ExactSizeIterator<Item = I> + use<I, T> {
        self.slices.ids()
    }

    /// Where a slice lies in the [items](Self::items).
    #[inline]
    pub fn range(&self, id: I) -> Range<usize> {
        self.slices[id].range()
    }

    /// The slice that holds the item at `position`.
    pub fn id_at(&self, position: usize) -> I {
        I::from_index(self.slices.partition_point(|slice| slice.end as usize <= position))
    }

    /// The items of all slices, one slice after another.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    pub fn into_items(self) -> Vec<T> {
        self.items
    }

    /// The bytes that it holds, roughly.
    pub fn size(&self) -> usize {
        size_of_val(&*self.items) + size_of_val(&*self.slices) + size_of::<I>() * self.len()
    }
}

impl<I: Id, T> Index<I> for SlicePool<I, T> {
    type Output = [T];

    #[inline]
    fn index(&self, id: I) -> &[T] {
        &self.items[self.range(id)]
    }
}
