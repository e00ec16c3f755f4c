//! The mask table, which says what tokens a stack allows without reading any token.
//!
//! Seen from one frame, a token either ends inside the frame or returns from it with bytes to
//! spare. Inside a JSON string, the token `ab` ends inside, so it is allowed. The tokens `",` and
//! `"]` leave the string with `,` and `]` to spare, so only the frame below can say whether they
//! fit. Such a set of partly matched tokens is an *overhang*.
//!
//! The *entry* for an overhang and a state lists the tokens that end in that state's frame, and the
//! overhangs to hand down to the frame below. A frame that may return also hands down the overhang
//! that it was given. A mask starts from [`OverhangId::WHOLE`] at each head, and is the union of
//! the tokens met on the way down. A pair with no entry adds nothing.
//!
//! An entry is a list of *cases*, each under a [`Guard`] on the frame's count or contents. [`TableLookup`]
//! finds the cases that hold, and [`MaskTable::write_mask`] turns them into bits.

mod guard;
mod lookup;
mod mask;
mod records;

pub use guard::{Guard, Watch};
pub(crate) use lookup::{TableLookup, WatchedPart};
pub use records::{
    DenseSet, MaskCase, MaskCaseId, OverhangId, OwnSetId, TableEntry, TableEntryId,
    TokenListPosition,
};

use super::automaton::{Automaton, StateId};
use super::collection::Goal;
use crate::Vocabulary;
use crate::format::buffer::{IdSlice, SharedSlice};
use crate::format::{Flaw, arrays, ensure};
use crate::ids::{Id, IdVec};
use crate::vocabulary::common_sets::COMMON_SET_COUNT;
use zerocopy::IntoBytes;

/// The arrays of a table that is being written.
#[derive(Default)]
pub struct TableArrays {
    /// Each state's first entry, and then the end of the entries.
    pub first_entries: IdVec<StateId, TableEntryId>,
    pub entries: IdVec<TableEntryId, TableEntry>,
    pub cases: IdVec<MaskCaseId, MaskCase>,
    /// The tokens that cases list one by one.
    pub listed_tokens: IdVec<TokenListPosition, u32>,
    /// The words of the table's own bitsets, one set after another.
    pub own_sets: Vec<u32>,
    /// The paths of [`Guard::After`], each ended by [`Goal::NONE`].
    pub goals: Vec<Goal>,
}

impl TableArrays {
    /// The array of goals is written only if `automaton` has collections.
    pub(crate) fn to_section(&self, automaton: &Automaton) -> SharedSlice<u8> {
        let mut arrays = vec![
            self.first_entries.as_bytes(),
            self.entries.as_bytes(),
            self.cases.as_bytes(),
            self.listed_tokens.as_bytes(),
            self.own_sets.as_bytes(),
        ];
        if !automaton.collections().is_empty() {
            arrays.push(self.goals.as_bytes());
        }
        arrays::write(&arrays)
    }
}

/// A table whose ids have been checked. It has the arrays of [`TableArrays`].
pub(crate) struct MaskTable {
    /// The bytes that the arrays lie in.
    pub section: SharedSlice<u8>,
    first_entries: IdSlice<StateId, TableEntryId>,
    entries: IdSlice<TableEntryId, TableEntry>,
    cases: IdSlice<MaskCaseId, MaskCase>,
    listed_tokens: IdSlice<TokenListPosition, u32>,
    own_sets: SharedSlice<u32>,
    pub goals: SharedSlice<Goal>,
}

impl MaskTable {
    pub fn load(
        section: SharedSlice<u8>,
        automaton: &Automaton,
        vocabulary: &Vocabulary,
    ) -> Result<Self, Flaw> {
        let mut reader = arrays::ArrayReader::new(&section);
        let has_goals = !automaton.collections().is_empty();
        let table = Self {
            first_entries: reader.array()?.into(),
            entries: reader.array()?.into(),
            cases: reader.array()?.into(),
            listed_tokens: reader.array()?.into(),
            own_sets: reader.array()?,
            goals: if has_goals { reader.array()? } else { SharedSlice::empty() },
            section,
        };
        table.validate(automaton, vocabulary)?;
        Ok(table)
    }

    fn validate(&self, automaton: &Automaton, vocabulary: &Vocabulary) -> Result<(), Flaw> {
        let covers_every_state = self.first_entries.len() == automaton.state_count() + 1
            && self.first_entries.is_sorted()
            && self.first_entries.last().is_some_and(|end| end.index() == self.entries.len());
        ensure(covers_every_state, "does not match the automaton")?;

        for entry in self.entries.iter() {
            let cases = self.cases.try_range(entry.first_case..entry.end_case);
            ensure(cases.is_some(), "has a bad entry")?;
        }

        let own_set_count = self.own_sets.len() / vocabulary.used_words().max(1);
        for case in self.cases.iter() {
            let has_set = match case.dense_set() {
                None => true,
                Some(DenseSet::Common(id)) => id.index() < COMMON_SET_COUNT,
                Some(DenseSet::Own(id)) => id.index() < own_set_count,
            };
            let listed = self.listed_tokens.try_range(case.first_listed..case.end_listed);
            let has_guard = case.stored_guard().is_valid(automaton);
            ensure(has_guard && has_set && listed.is_some(), "has a bad case")?;
        }

        // With no early exit, this loop over the largest array is vectorised.
        let highest = self.listed_tokens.iter().fold(0, |highest, &token| highest.max(token));
        ensure(self.listed_tokens.is_empty() || vocabulary.has_id(highest), "has a bad token id")
    }

    pub fn entry_count(&self) -> usize {
        self.entries.len()
    }

    /// Whether the table gives every mask.
    pub fn is_complete(&self) -> bool {
        self.cases.iter().all(|case| case.overhang != OverhangId::MISSING)
    }

    #[inline]
    pub fn entries(&self, state: StateId) -> &[TableEntry] {
        self.entries.range(self.first_entries[state]..self.first_entries[state.plus(1)])
    }

    #[inline]
    fn entry(&self, state: StateId, overhang: OverhangId) -> Option<&TableEntry> {
        let entries = self.entries(state);
        let position = match overhang {
            OverhangId::WHOLE => 0,
            _ => entries.partition_point(|entry| entry.overhang < overhang),
        };
        entries.get(position).filter(|entry| entry.overhang == overhang)
    }

    #[inline]
    pub fn cases(&self, entry: &TableEntry) -> &[MaskCase] {
        self.cases.range(entry.first_case..entry.end_case)
    }

    /// The tokens that `case` allows beside those of its dense set.
    #[inline]
    pub fn listed_tokens(&self, case: &MaskCase) -> &[u32] {
        self.listed_tokens.range(case.first_listed..case.end_listed)
    }

    #[inline]
    pub fn bitset<'a>(&'a self, vocabulary: &'a Vocabulary, set: DenseSet) -> &'a [u32] {
        match set {
            DenseSet::Common(id) => vocabulary.sets().common(id),
            DenseSet::Own(id) => {
                let width = vocabulary.used_words();
                &self.own_sets[id.index() * width..][..width]
            }
        }
    }
}
