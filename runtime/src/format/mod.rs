//! The `.sgc` file, as `docs/format.md` specifies it.
//!
//! A file is a [`container`] of [sections](section). A section is either a run of flat [`arrays`],
//! which are used in place through a [`buffer::SharedSlice`], or a little [`metadata`]. What the
//! arrays hold is defined beside the code that uses them, in `engine` and `vocabulary`.

pub mod arrays;
pub mod buffer;
pub mod container;
pub mod metadata;
pub mod section;

/// Why a part of a file makes no sense, worded to follow the part's name: "has a bad edge".
pub type Flaw = &'static str;

/// Fails with `flaw` unless `condition` holds.
pub fn ensure(condition: bool, flaw: Flaw) -> Result<(), Flaw> {
    if condition { Ok(()) } else { Err(flaw) }
}
