//! Typed views into an artifact's bytes that keep those bytes alive.

use memmap2::MmapMut;
use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::sync::Arc;
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// Every section and array starts on a multiple of this.
pub const ALIGNMENT: usize = 8;

/// A shared, immutable `[T]` inside some buffer.
pub struct Slice<T: 'static> {
    /// Really borrowed from `owner`, so it is never handed out for longer than `self` lives.
    items: *const [T],
    owner: Option<Arc<dyn Send + Sync + std::panic::RefUnwindSafe>>,
}

// SAFETY: a `Slice` is a `&[T]` together with a `Send + Sync` owner.
unsafe impl<T: Sync> Send for Slice<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Slice<T> {}

impl<T> Deref for Slice<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: `items` came from a reference to static memory or into `owner`, which is alive,
        // sits still behind its `Arc` and is never mutated.
        unsafe { &*self.items }
    }
}

impl<T> Clone for Slice<T> {
    fn clone(&self) -> Self {
        Self { items: self.items, owner: self.owner.clone() }
    }
}

impl Slice<u8> {
    /// Takes `bytes` as they are if they are aligned, and otherwise copies them.
    pub fn from_vec(bytes: Vec<u8>) -> Self {
        if !is_aligned(&bytes) {
            return Self::copy_of(&bytes);
        }
        let owner = Arc::new(bytes);
        Self { items: owner.as_slice(), owner: Some(owner) }
    }

    /// Borrows `bytes` if they are aligned, and otherwise copies them.
    pub fn from_static(bytes: &'static [u8]) -> Self {
        if is_aligned(bytes) { Self { items: bytes, owner: None } } else { Self::copy_of(bytes) }
    }

    /// Reads a whole file. Most of that time is page faults, so a large one asks for huge pages.
    pub fn read(mut file: File) -> io::Result<Self> {
        const HUGE_PAGE: usize = 2 << 20;
        let length = usize::try_from(file.metadata()?.len()).unwrap_or(0);
        if length >= HUGE_PAGE / 2
            && let Some(rounded) = length.checked_next_multiple_of(HUGE_PAGE)
            && let Ok(mut map) = MmapMut::map_anon(rounded)
        {
            // Only advice: the read works without it.
            #[cfg(target_os = "linux")]
            let _ = map.advise(memmap2::Advice::HugePage);
            file.read_exact(&mut map[..length])?;
            let owner = Arc::new(map);
            return Ok(Self { items: &owner[..length], owner: Some(owner) });
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Self::from_vec(bytes))
    }

    #[cfg(feature = "mmap")]
    pub fn from_map(map: memmap2::Mmap) -> Self {
        let owner = Arc::new(map);
        Self { items: &owner[..], owner: Some(owner) }
    }

    fn copy_of(bytes: &[u8]) -> Self {
        let mut words = vec![0u64; bytes.len().div_ceil(8)];
        words.as_mut_bytes()[..bytes.len()].copy_from_slice(bytes);
        let owner = Arc::new(words);
        Self { items: &owner.as_bytes()[..bytes.len()], owner: Some(owner) }
    }

    /// The bytes in `range` as an array, unless they are out of bounds, misaligned or ragged.
    pub fn view<T: FromBytes + Immutable>(&self, range: Range<usize>) -> Option<Slice<T>> {
        let items = <[T]>::ref_from_bytes(self.get(range)?).ok()?;
        Some(Slice { items, owner: self.owner.clone() })
    }
}

fn is_aligned(bytes: &[u8]) -> bool {
    bytes.as_ptr().addr().is_multiple_of(ALIGNMENT)
}
