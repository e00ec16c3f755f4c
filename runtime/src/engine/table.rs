//! The mask table: which tokens a stack allows, found without reading any token.
//!
//! Seen from one frame, a token either ends inside it or returns from it with bytes to spare. A set
//! of such leftovers is an *overhang*, and [`WHOLE`] is the overhang of all tokens with nothing yet
//! matched. The entry for `(overhang, state)` lists the tokens that now end, and the new overhangs
//! to hand to the frame below. A frame that may return also hands down the overhang that it got. A
//! mask is the union of what is met on the way down. A pair with no entry adds nothing.
//!
//! An entry is a list of cases, each under a guard on the frame's count.

use super::automaton::{Automaton, NEVER, add_costs};
use super::seen::Seen;
use super::stack::{Frame, Stacks};
use crate::Vocabulary;
use crate::format::buffer::Slice;
use crate::format::{Flaw, arrays, ensure};
use crate::vocabulary::sets::COMMON_SETS;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The overhang that a mask starts from.
pub const WHOLE: u32 = 0;

/// What one state does with one overhang. A state's entries are sorted by overhang.
#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Entry {
    pub overhang: u32,
    pub first_case: u32,
    pub end_case: u32,
    /// The most that it costs to return from this frame after one of the entry's tokens, apart
    /// from ticks that the frame still needs.
    pub worst: u32,
}

/// Tokens that are allowed, and an overhang that goes on, if the guard holds.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct Case {
    pub guard: u16,
    /// A common set of the vocabulary, one of the table's own from [`Case::OWN`], or [`Case::NO_DENSE`].
    pub dense: u16,
    pub ticks: i32,
    pub argument: u32,
    pub first_id: u32,
    pub end_id: u32,
    /// An overhang, [`Case::NO_OVERHANG`] or [`Case::MISSING`].
    pub overhang: u32,
}

impl Case {
    /// Holds if there is room for `ticks`.
    pub const ROOM: u16 = 0;
    /// Holds if the frame can return after exactly `ticks`.
    pub const EXACT: u16 = 1;
    /// Holds if, after `ticks`, the frame could finish from the state `argument`.
    pub const FINISHES: u16 = 2;
    /// Holds if no tick is needed and there is room for `ticks`. It then stands for the next
    /// `argument` cases, which are skipped.
    pub const SUMMARY: u16 = 3;
    /// Holds for each token of the dense set that has room for `ticks` plus its characters.
    pub const PER_CHAR: u16 = 4;

    pub const OWN: u16 = 256;
    pub const NO_DENSE: u16 = u16::MAX;
    pub const NO_OVERHANG: u32 = u32::MAX;
    /// The compiler left the rest of this mask out.
    pub const MISSING: u32 = u32::MAX - 1;

    #[inline]
    fn holds(&self, automaton: &Automaton, frame: &Frame) -> bool {
        let Some(after) = frame.ticked(self.ticks.max(0) as u32) else { return false };
        match self.guard {
            Self::EXACT => after.need == 0,
            Self::FINISHES => automaton.can_finish(&Frame { state: self.argument, ..after }),
            Self::SUMMARY => frame.need == 0,
            _ => true,
        }
    }
}

/// The arrays of a table that is being written.
#[derive(Default)]
pub struct Parts {
    /// Each state's first entry, and then the number of entries.
    pub first_entries: Vec<u32>,
    pub entries: Vec<Entry>,
    pub cases: Vec<Case>,
    pub ids: Vec<u32>,
    pub dense: Vec<u32>,
}

impl Parts {
    pub(crate) fn section(&self) -> Slice<u8> {
        arrays::write(&[
            self.first_entries.as_bytes(),
            self.entries.as_bytes(),
            self.cases.as_bytes(),
            self.ids.as_bytes(),
            self.dense.as_bytes(),
        ])
    }
}

/// A case that holds for the current heads.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub case: Case,
    /// The room of the frame that it holds for.
    pub room: u32,
    /// The most that finishing can cost after one of its tokens.
    pub worst: u32,
}

/// The space that look-ups work in, and their result.
#[derive(Default)]
pub(crate) struct Lookup {
    pub pieces: Vec<Piece>,
    pending: Vec<(u32, Frame)>,
    seen: Seen,
}

impl Lookup {
    #[inline]
    fn hand_down(&mut self, stacks: &Stacks, overhang: u32, below: u32) {
        for stack in stacks.members(below) {
            if let Some(frame) = stacks.top(stack)
                && self.seen.insert(u64::from(overhang) << 32 | u64::from(stack))
            {
                self.pending.push((overhang, frame));
            }
        }
    }
}

/// A table whose indices have been checked.
pub(crate) struct Table {
    pub section: Slice<u8>,
    first_entries: Slice<u32>,
    entries: Slice<Entry>,
    cases: Slice<Case>,
    ids: Slice<u32>,
    dense: Slice<u32>,
}

impl Table {
    pub fn load(
        section: Slice<u8>,
        automaton: &Automaton,
        vocabulary: &Vocabulary,
    ) -> Result<Self, Flaw> {
        let mut reader = arrays::Reader::new(&section);
        let table = Self {
            first_entries: reader.array()?,
            entries: reader.array()?,
            cases: reader.array()?,
            ids: reader.array()?,
            dense: reader.array()?,
            section,
        };
        let fits = |first: u32, end: u32, count: usize| first <= end && end as usize <= count;
        let firsts = &*table.first_entries;
        ensure(
            firsts.len() == automaton.state_count() + 1
                && firsts.is_sorted()
                && firsts.last() == Some(&(table.entries.len() as u32)),
            "does not match the automaton",
        )?;
        let sound = |entry: &Entry| fits(entry.first_case, entry.end_case, table.cases.len());
        ensure(table.entries.iter().all(sound), "has a bad entry")?;
        let own = table.dense.len() / vocabulary.used_words().max(1);
        let exists = |set: u16| match set.checked_sub(Case::OWN) {
            Some(index) => usize::from(index) < own,
            None => usize::from(set) < COMMON_SETS,
        };
        let sound = |case: &Case| {
            case.guard <= Case::PER_CHAR
                && (case.guard != Case::FINISHES
                    || (case.argument as usize) < automaton.state_count())
                && (case.dense == Case::NO_DENSE || exists(case.dense))
                && fits(case.first_id, case.end_id, table.ids.len())
        };
        ensure(table.cases.iter().all(sound), "has a bad case")?;
        let highest = table.ids.iter().fold(0, |highest, &id| highest.max(id));
        ensure(
            table.ids.is_empty() || (highest as usize) < vocabulary.len(),
            "has a bad token id",
        )?;
        Ok(table)
    }

    pub fn entry_count(&self) -> usize {
        self.entries.len()
    }

    pub fn is_complete(&self) -> bool {
        self.cases.iter().all(|case| case.overhang != Case::MISSING)
    }

    #[inline]
    pub fn ids(&self, case: &Case) -> &[u32] {
        &self.ids[case.first_id as usize..case.end_id as usize]
    }

    #[inline]
    pub fn dense<'a>(&'a self, vocabulary: &'a Vocabulary, case: &Case) -> Option<&'a [u32]> {
        let words = vocabulary.used_words();
        match case.dense {
            Case::NO_DENSE => None,
            common @ ..Case::OWN => Some(vocabulary.sets().dense(common.into())),
            own => Some(&self.dense[usize::from(own - Case::OWN) * words..][..words]),
        }
    }

    #[inline]
    fn entry(&self, state: u32, overhang: u32) -> Option<&Entry> {
        let firsts = &self.first_entries[state as usize..];
        let entries = &self.entries[firsts[0] as usize..firsts[1] as usize];
        let at = match overhang {
            WHOLE => 0,
            _ => entries.partition_point(|entry| entry.overhang < overhang),
        };
        entries.get(at).filter(|entry| entry.overhang == overhang)
    }

    /// Gathers the pieces of the mask for `heads`. Fails if the compiler left some out.
    #[inline]
    pub fn gather(
        &self,
        automaton: &Automaton,
        stacks: &Stacks,
        heads: &[Frame],
        lookup: &mut Lookup,
    ) -> bool {
        lookup.pieces.clear();
        lookup.seen.clear();
        lookup.pending.clear();
        lookup.pending.extend(heads.iter().map(|&head| (WHOLE, head)));
        while let Some((overhang, frame)) = lookup.pending.pop() {
            if automaton.can_return(&frame) {
                lookup.hand_down(stacks, overhang, frame.below);
            }
            let Some(entry) = self.entry(frame.state, overhang) else { continue };
            let growth = automaton.lengths(frame.state).map_or(0, |(lengths, _)| lengths.growth);
            let worst = entry.worst.saturating_add(growth.saturating_mul(frame.need));
            let worst = add_costs(worst.min(NEVER - 1), stacks.cost(frame.below));
            let mut cases = self.cases[entry.first_case as usize..entry.end_case as usize].iter();
            while let Some(&case) = cases.next() {
                if !case.holds(automaton, &frame) {
                    continue;
                }
                if case.guard == Case::SUMMARY && case.argument > 0 {
                    cases.nth(case.argument as usize - 1);
                }
                if case.dense != Case::NO_DENSE || case.first_id != case.end_id {
                    lookup.pieces.push(Piece { case, room: frame.room, worst });
                }
                match case.overhang {
                    Case::NO_OVERHANG => {}
                    Case::MISSING => return false,
                    overhang => lookup.hand_down(stacks, overhang, frame.below),
                }
            }
        }
        true
    }
}
