//! The kinds of section that a file can hold, and whom a section belongs to.

use super::Flaw;
use crate::Error;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// A section that is to be written. Its bytes are already padded.
pub struct Section<'a> {
    pub owner: Owner,
    pub kind: SectionKind,
    pub bytes: &'a [u8],
}

/// Whom a section belongs to: the file as a whole, or one of its grammars.
#[derive(
    Clone, Copy, PartialEq, Eq, PartialOrd, Ord, FromBytes, IntoBytes, Immutable, KnownLayout,
)]
#[repr(transparent)]
pub struct Owner(u32);

impl Owner {
    pub const FILE: Self = Self(0);

    /// The grammar at this position in the file's sorted names.
    pub fn grammar(position: usize) -> Self {
        Self(position as u32 + 1)
    }
}

/// The flag of a section that a reader must understand, or else refuse the file.
pub(super) const REQUIRED: u32 = 1;
/// The flags of a section that a reader may skip.
const OPTIONAL: u32 = 0;

/// A kind of section, in the one version of its layout that this crate reads and writes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct SectionKind {
    pub(super) tag: [u8; 4],
    pub(super) version: u32,
    pub(super) flags: u32,
    /// What error messages call it.
    description: &'static str,
}

impl SectionKind {
    pub const CONTENTS: Self = Self::new(b"LIST", REQUIRED, "the list of contents");
    pub const VOCABULARY: Self = Self::new(b"VOCA", REQUIRED, "the vocabulary");
    pub const TOKEN_SETS: Self = Self::new(b"SETS", OPTIONAL, "the vocabulary's set table");
    pub const SORTED_TOKENS: Self = Self::new(b"SORT", OPTIONAL, "the sorted vocabulary");
    pub const AUTOMATON: Self = Self::new(b"AUTO", REQUIRED, "the automaton");
    pub const COLLECTIONS: Self = Self::new(b"COLL", REQUIRED, "the table of collections");
    pub const MASK_TABLE: Self = Self::new(b"MASK", OPTIONAL, "the mask table");
    pub const INFO: Self = Self::new(b"INFO", OPTIONAL, "the source record");
    pub const TURN: Self = Self::new(b"TURN", OPTIONAL, "the tool format");
    const ALL: [Self; 9] = [
        Self::CONTENTS,
        Self::VOCABULARY,
        Self::TOKEN_SETS,
        Self::SORTED_TOKENS,
        Self::AUTOMATON,
        Self::COLLECTIONS,
        Self::MASK_TABLE,
        Self::INFO,
        Self::TURN,
    ];

    const fn new(tag: &[u8; 4], flags: u32, description: &'static str) -> Self {
        Self { tag: *tag, version: 1, flags, description }
    }

    /// The kind with this tag and version, if this crate knows it.
    pub(super) fn find(tag: [u8; 4], version: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.tag == tag && kind.version == version)
    }

    /// The error for a flaw in a section of this kind, which may belong to a grammar.
    pub fn damaged(self, grammar_name: Option<&str>, cause: Flaw) -> Error {
        let part = match grammar_name {
            Some(name) => format!("{} of `{name}`", self.description),
            None => self.description.into(),
        };
        Error::Damaged { part, cause }
    }
}
