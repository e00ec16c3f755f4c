//! Typed views into an artifact's bytes that keep those bytes alive.
//!
//! A grammar outlives the artifact that it came from, and reading one of its arrays must cost no
//! more than reading a slice. So a view is a raw pointer beside a counted reference to the buffer.

use crate::ids::Id;
use memmap2::MmapMut;
use std::fs::File;
use std::io::{self, Read};
use std::marker::PhantomData;
use std::ops::{Deref, Index, Range};
use std::sync::Arc;
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// Every section and array starts on a multiple of this, which suits the widest stored integer.
pub const ALIGNMENT: usize = 8;
/// The size of a huge page of memory on x86-64 and on most ARM systems.
const HUGE_PAGE: usize = 2 << 20;

/// A shared, immutable `[T]` inside some buffer.
pub struct SharedSlice<T: 'static> {
    /// This points into `buffer`, so it is never lent out for longer than `self` lives.
    items: *const [T],
    /// Absent if the items are static.
    buffer: Option<Arc<dyn Send + Sync + std::panic::RefUnwindSafe>>,
}

// SAFETY: a `SharedSlice` is a `&[T]` together with a `Send + Sync` buffer.
unsafe impl<T: Sync> Send for SharedSlice<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for SharedSlice<T> {}

impl<T> Deref for SharedSlice<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `items` came from a reference to static memory or into `buffer`, which is alive,
        // sits still behind its `Arc` and is never mutated.
        unsafe { &*self.items }
    }
}

impl<T> Clone for SharedSlice<T> {
    fn clone(&self) -> Self {
        Self { items: self.items, buffer: self.buffer.clone() }
    }
}

impl<T> SharedSlice<T> {
    pub fn empty() -> Self {
        let items: &[T] = &[];
        Self { items, buffer: None }
    }
}

impl SharedSlice<u8> {
    /// Takes `bytes` as they are if they are aligned, and otherwise copies them.
    pub fn from_vec(bytes: Vec<u8>) -> Self {
        if !is_aligned(&bytes) {
            return Self::copy_of(&bytes);
        }
        let buffer = Arc::new(bytes);
        Self { items: buffer.as_slice(), buffer: Some(buffer) }
    }

    /// Borrows `bytes` if they are aligned, and otherwise copies them.
    pub fn from_static(bytes: &'static [u8]) -> Self {
        if is_aligned(bytes) { Self { items: bytes, buffer: None } } else { Self::copy_of(bytes) }
    }

    /// Reads a whole file. Most of that time is page faults, so a large one asks for huge pages.
    pub fn read(mut file: File) -> io::Result<Self> {
        let length = usize::try_from(file.metadata()?.len()).unwrap_or(0);
        if length >= HUGE_PAGE / 2
            && let Some(rounded) = length.checked_next_multiple_of(HUGE_PAGE)
            && let Ok(mut map) = MmapMut::map_anon(rounded)
        {
            // This is only advice, and the read works without it.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            file.read_exact(&mut map[..length])?;
            let buffer = Arc::new(map);
            return Ok(Self { items: &buffer[..length], buffer: Some(buffer) });
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self::from_vec(bytes))
    }

    #[cfg(feature = "mmap")]
    pub fn from_map(map: memmap2::Mmap) -> Self {
        let buffer = Arc::new(map);
        Self { items: &buffer[..], buffer: Some(buffer) }
    }

    /// Copies `bytes` into words, which are always aligned.
    fn copy_of(bytes: &[u8]) -> Self {
        let mut words = vec![0u64; bytes.len().div_ceil(size_of::<u64>())];
        words.as_mut_bytes()[..bytes.len()].copy_from_slice(bytes);
        let buffer = Arc::new(words);
        Self { items: &buffer.as_bytes()[..bytes.len()], buffer: Some(buffer) }
    }

    /// The bytes in `range` as an array, unless they are out of bounds, are misaligned, or end
    /// inside an item.
    pub fn view<T: FromBytes + Immutable>(&self, range: Range<usize>) -> Option<SharedSlice<T>> {
        let items = <[T]>::ref_from_bytes(self.get(range)?).ok()?;
        Some(SharedSlice { items, buffer: self.buffer.clone() })
    }
}

fn is_aligned(bytes: &[u8]) -> bool {
    bytes.as_ptr().addr().is_multiple_of(ALIGNMENT)
}

/// A [`SharedSlice`] that only an `I` can index. It dereferences to a slice for everything else.
#[derive(Clone)]
pub struct IdSlice<I, T: 'static> {
    items: SharedSlice<T>,
    id: PhantomData<fn(I)>,
}

impl<I: Id, T> IdSlice<I, T> {
    pub fn try_get(&self, id: I) -> Option<&T> {
        self.items.get(id.index())
    }

    #[inline]
    pub fn range(&self, ids: Range<I>) -> &[T] {
        &self.items[ids.start.index()..ids.end.index()]
    }

    pub fn try_range(&self, ids: Range<I>) -> Option<&[T]> {
        self.items.get(ids.start.index()..ids.end.index())
    }
}

impl<I, T> From<SharedSlice<T>> for IdSlice<I, T> {
    fn from(items: SharedSlice<T>) -> Self {
        Self { items, id: PhantomData }
    }
}

impl<I: Id, T> Index<I> for IdSlice<I, T> {
    type Output = T;

    #[inline]
    fn index(&self, id: I) -> &T {
        &self.items[id.index()]
    }
}

impl<I, T> Deref for IdSlice<I, T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}
