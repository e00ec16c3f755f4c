//! The records that a mask table is stored as. Their layout in memory is their layout in the file.

use super::guard::{Guard, StoredGuard};
use crate::define_id;
use crate::ids::Id;
use crate::vocabulary::common_sets::CommonSetId;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

define_id! {
    /// An [overhang](super). A table stores only this number, and never the text left over.
    #[derive(Default, FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct OverhangId;
}

impl OverhangId {
    /// Every token, with none of its bytes matched yet. A mask starts from this.
    pub const WHOLE: Self = Self(0);
    /// In a case: no token goes on to the frame below.
    pub const NONE: Self = Self(u32::MAX);
    /// In a case: the compiler ran out of steps, and left the rest of this mask out.
    pub const MISSING: Self = Self(u32::MAX - 1);
}

define_id! {
    /// A [`TableEntry`] of a table.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct TableEntryId;
}

define_id! {
    /// A [`MaskCase`] of a table.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct MaskCaseId;
}

define_id! {
    /// A place in a table's array of listed tokens.
    #[derive(FromBytes, IntoBytes, Immutable, KnownLayout)]
    pub struct TokenListPosition;
}

define_id! {
    /// One of the bitsets that a table stores for itself.
    pub struct OwnSetId;
}

/// A set of tokens that is stored as a bitset.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DenseSet {
    /// It is stored with the vocabulary.
    Common(CommonSetId),
    /// It is stored in the table.
    Own(OwnSetId),
}

impl DenseSet {
    /// The stored number of a table's first own set. Lower ones are for common sets.
    const FIRST_OWN: u16 = 256;
    /// The stored number for no set.
    const NONE: u16 = u16::MAX;
    /// How many own sets the stored numbers can name.
    pub const MAX_OWN: usize = (Self::NONE - Self::FIRST_OWN) as usize;

    fn encode(set: Option<Self>) -> u16 {
        match set {
            None => Self::NONE,
            Some(Self::Common(id)) => id.index() as u16,
            Some(Self::Own(id)) => Self::FIRST_OWN + id.index() as u16,
        }
    }

    #[inline]
    fn decode(number: u16) -> Option<Self> {
        match number {
            Self::NONE => None,
            ..Self::FIRST_OWN => Some(Self::Common(CommonSetId::from_index(number.into()))),
            _ => Some(Self::Own(OwnSetId::from_index((number - Self::FIRST_OWN).into()))),
        }
    }
}

/// What one state does with one overhang. A state's entries are sorted by overhang.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct TableEntry {
    pub overhang: OverhangId,
    pub first_case: MaskCaseId,
    pub end_case: MaskCaseId,
    /// The most that it costs to return from this frame after one of the entry's tokens, apart
    /// from the ticks or the members that the frame still needs.
    pub worst_cost: u32,
}

/// Tokens that are allowed, and an overhang that is handed down, if a [`Guard`] holds.
///
/// The tokens are those of the [dense set](Self::dense_set), and those that the table lists at
/// `first_listed..end_listed`.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct MaskCase {
    guard_kind: u16,
    dense_set: u16,
    guard_ticks: i32,
    guard_argument: u32,
    pub first_listed: TokenListPosition,
    pub end_listed: TokenListPosition,
    /// An overhang for the frame below, [`OverhangId::NONE`] or [`OverhangId::MISSING`].
    pub overhang: OverhangId,
}

impl MaskCase {
    /// The case that always holds, and adds nothing.
    pub const EMPTY: Self = Self {
        guard_kind: 0,
        dense_set: DenseSet::NONE,
        guard_ticks: 0,
        guard_argument: 0,
        first_listed: TokenListPosition(0),
        end_listed: TokenListPosition(0),
        overhang: OverhangId::NONE,
    };

    pub fn with_guard(self, guard: Guard) -> Self {
        let StoredGuard { kind, ticks, argument } = guard.encode();
        Self { guard_kind: kind, guard_ticks: ticks, guard_argument: argument, ..self }
    }

    pub fn with_dense_set(self, set: Option<DenseSet>) -> Self {
        Self { dense_set: DenseSet::encode(set), ..self }
    }

    pub fn with_overhang(self, overhang: OverhangId) -> Self {
        Self { overhang, ..self }
    }

    #[inline]
    pub fn guard(&self) -> Guard {
        self.stored_guard().decode()
    }

    #[inline]
    pub(super) fn stored_guard(&self) -> StoredGuard {
        StoredGuard {
            kind: self.guard_kind,
            ticks: self.guard_ticks,
            argument: self.guard_argument,
        }
    }

    #[inline]
    pub fn dense_set(&self) -> Option<DenseSet> {
        DenseSet::decode(self.dense_set)
    }

    #[inline]
    pub fn has_tokens(&self) -> bool {
        self.dense_set != DenseSet::NONE || self.first_listed != self.end_listed
    }
}
