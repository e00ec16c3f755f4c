//! A section's arrays: each is a `u64` byte length, the items, and zeros up to the alignment.

use super::Flaw;
use super::buffer::{ALIGNMENT, Slice};
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// Lays out `arrays`, each given as its bytes.
pub fn write(arrays: &[&[u8]]) -> Slice<u8> {
    let mut out = Vec::with_capacity(arrays.iter().map(|array| array.len() + 16).sum());
    for array in arrays {
        out.extend_from_slice((array.len() as u64).as_bytes());
        out.extend_from_slice(array);
        out.resize(out.len().next_multiple_of(ALIGNMENT), 0);
    }
    Slice::from_vec(out)
}

/// Takes a section's arrays in order.
pub struct Reader<'a> {
    section: &'a Slice<u8>,
    at: usize,
}

impl<'a> Reader<'a> {
    pub fn new(section: &'a Slice<u8>) -> Self {
        Self { section, at: 0 }
    }

    pub fn array<T: FromBytes + Immutable>(&mut self) -> Result<Slice<T>, Flaw> {
        let mut next = || {
            let (length, _) = u64::read_from_prefix(self.section.get(self.at..)?).ok()?;
            let start = self.at + size_of::<u64>();
            let end = start.checked_add(length.try_into().ok()?)?;
            let array = self.section.view(start..end)?;
            self.at = end.next_multiple_of(ALIGNMENT);
            Some(array)
        };
        next().ok_or("has an array that does not fit")
    }
}
