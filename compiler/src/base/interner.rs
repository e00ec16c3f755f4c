//! Stores each distinct value once, so that equal values have equal ids.

use super::Id;
use indexmap::{Equivalent, IndexSet};
use rustc_hash::FxBuildHasher;
use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;

/// Numbers values in the order in which they are first seen.
#[derive(Clone, Debug)]
pub(crate) struct Interner<I, T> {
    values: IndexSet<T, FxBuildHasher>,
    id: PhantomData<fn(I)>,
}

impl<I, T> Default for Interner<I, T> {
    fn default() -> Self {
        Self { values: IndexSet::default(), id: PhantomData }
    }
}

impl<I: Id, T: Eq + Hash> Interner<I, T> {
    /// The id of `value`, which is added if it is new.
    pub fn intern(&mut self, value: T) -> I {
        let (index, _) = self.values.insert_full(value);
        I::from_index(index)
    }

    /// As [`intern`](Self::intern), but copies `value` only if it is new.
    pub fn intern_ref<Q>(&mut self, value: &Q) -> I
    where
        Q: ToOwned<Owned = T> + Equivalent<T> + Hash + ?Sized,
    {
        self.find(value).unwrap_or_else(|| self.intern(value.to_owned()))
    }

    /// The id of `value`, if it has been added.
    pub fn find<Q: Equivalent<T> + Hash + ?Sized>(&self, value: &Q) -> Option<I> {
        self.values.get_index_of(value).map(I::from_index)
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Every id, in order.
    pub fn ids(&self) -> impl DoubleEndedIterator<Item = I> + ExactSizeIterator + use<I, T> {
        (0..self.len()).map(I::from_index)
    }

    /// Every value, in the order of the ids.
    pub fn values(&self) -> impl DoubleEndedIterator<Item = &T> + ExactSizeIterator {
        self.values.iter()
    }
}

impl<I: Id, T> Index<I> for Interner<I, T> {
    type Output = T;

    fn index(&self, id: I) -> &T {
        &self.values[id.index()]
    }
}
