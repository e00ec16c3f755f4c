//! The `.sgc` file, as `docs/format.md` specifies it.
//!
//! A file is a [`container`] of sections. A section is either a run of flat [`arrays`], used in
//! place through a [`buffer::Slice`], or one small [record](records).

pub mod arrays;
pub mod buffer;
pub mod container;
pub mod records;

/// Why a part of a file makes no sense, worded to follow the part's name.
pub type Flaw = &'static str;

/// Fails with `flaw` unless `sound`.
pub fn ensure(sound: bool, flaw: Flaw) -> Result<(), Flaw> {
    if sound { Ok(()) } else { Err(flaw) }
}
