//! A section's arrays. Each is a `u64` length in bytes, the items, and zeros up to the alignment.

use super::Flaw;
use super::buffer::{ALIGNMENT, SharedSlice};
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// The most bytes that an array takes beside its items: its length, and its padding.
const MAX_OVERHEAD: usize = size_of::<u64>() + ALIGNMENT;

/// Lays out a section of `arrays`, each given as its bytes.
pub fn write(arrays: &[&[u8]]) -> SharedSlice<u8> {
    let capacity = arrays.iter().map(|array| array.len() + MAX_OVERHEAD).sum();
    let mut section = Vec::with_capacity(capacity);
    for array in arrays {
        section.extend_from_slice((array.len() as u64).as_bytes());
        section.extend_from_slice(array);
        section.resize(section.len().next_multiple_of(ALIGNMENT), 0);
    }
    SharedSlice::from_vec(section)
}

/// Takes a section's arrays in order.
pub struct ArrayReader<'a> {
    section: &'a SharedSlice<u8>,
    /// Where the next array's length is.
    offset: usize,
}

impl<'a> ArrayReader<'a> {
    pub fn new(section: &'a SharedSlice<u8>) -> Self {
        Self { section, offset: 0 }
    }

    /// The next array.
    pub fn array<T: FromBytes + Immutable>(&mut self) -> Result<SharedSlice<T>, Flaw> {
        self.array_if_it_fits().ok_or("has an array that does not fit")
    }

    fn array_if_it_fits<T: FromBytes + Immutable>(&mut self) -> Option<SharedSlice<T>> {
        let rest = self.section.get(self.offset..)?;
        let (length, _) = u64::read_from_prefix(rest).ok()?;
        let start = self.offset + size_of::<u64>();
        let end = start.checked_add(usize::try_from(length).ok()?)?;
        let array = self.section.view(start..end)?;
        self.offset = end.next_multiple_of(ALIGNMENT);
        Some(array)
    }
}
