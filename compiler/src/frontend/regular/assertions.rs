//! Keeps track of assertions during [the subset construction](super::subsets).
//!
//! Anchors, word boundaries and look-around are all one thing here: an automaton over the whole
//! text with a [`MARK`] at the position in question. That of `(?=b)` accepts any text, the mark,
//! `b` and any text. Every assertion's automaton reads along from the start of the text. A thread
//! that comes to an assertion takes a copy of its state, and feeds the mark to the copy. Unless
//! that settles it, the assertion is *pending*: the thread carries the copy along until the rest of
//! the text does. Assertions nest, since the inner ones ignore the outer one's mark.

use super::Dfa;
use super::nfa::{AssertionId, MARK};
use crate::base::{IdVec, Interner, define_id};

/// A claim that the rest of the text takes an assertion's automaton from `state` to acceptance or,
/// when negated, that it does not.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct PendingAssertion {
    pub assertion: AssertionId,
    pub negated: bool,
    pub state: u32,
}

define_id! {
    /// A set of pending assertions in a [`PendingSets`].
    pub(super) struct PendingSetId;
}

impl PendingSetId {
    pub const EMPTY: Self = Self(0);
}

/// What one more symbol makes of a [`PendingAssertion`].
enum AssertionOutcome {
    Holds,
    Fails,
    Pending(PendingAssertion),
}

/// The sets of pending assertions that the threads of one automaton carry.
pub(super) struct PendingSets<'a> {
    automata: &'a IdVec<AssertionId, Dfa>,
    /// Each set is sorted.
    sets: Interner<PendingSetId, Vec<PendingAssertion>>,
}

impl<'a> PendingSets<'a> {
    pub fn new(automata: &'a IdVec<AssertionId, Dfa>) -> Self {
        let mut sets = Interner::default();
        let empty = sets.intern(Vec::new());
        debug_assert_eq!(PendingSetId::EMPTY, empty);
        Self { automata, sets }
    }

    pub fn members(&self, set: PendingSetId) -> &[PendingAssertion] {
        &self.sets[set]
    }

    /// Whether all of `set` holds if the text ends here.
    pub fn holds_at_end(&self, set: PendingSetId) -> bool {
        self.members(set).iter().all(|pending| {
            self.automata[pending.assertion].is_accepting(pending.state) != pending.negated
        })
    }

    /// What is left of `set` after `symbol`, or `None` if one of its assertions fails.
    pub fn after_symbol(&mut self, set: PendingSetId, symbol: u32) -> Option<PendingSetId> {
        // A mark in the text is that of an enclosing assertion.
        if set == PendingSetId::EMPTY || symbol == MARK {
            return Some(set);
        }
        let mut remaining = Vec::new();
        for &pending in self.members(set) {
            match self.advance(pending, symbol) {
                AssertionOutcome::Holds => {}
                AssertionOutcome::Fails => return None,
                AssertionOutcome::Pending(next) => remaining.push(next),
            }
        }
        Some(self.intern(remaining))
    }

    /// `set` with `unmarked` given its mark here, or `None` if that makes the assertion fail.
    pub fn with_marked(
        &mut self,
        set: PendingSetId,
        unmarked: PendingAssertion,
    ) -> Option<PendingSetId> {
        match self.advance(unmarked, MARK) {
            AssertionOutcome::Holds => Some(set),
            AssertionOutcome::Fails => None,
            AssertionOutcome::Pending(marked) => {
                let members = [self.members(set), &[marked]].concat();
                Some(self.intern(members))
            }
        }
    }

    fn advance(&self, pending: PendingAssertion, symbol: u32) -> AssertionOutcome {
        let automaton = &self.automata[pending.assertion];
        let is_accepted = match automaton.step(pending.state, symbol) {
            None => false,
            Some(state) if automaton.accepts_all_from(state) => true,
            Some(state) => return AssertionOutcome::Pending(PendingAssertion { state, ..pending }),
        };
        if is_accepted == pending.negated {
            AssertionOutcome::Fails
        } else {
            AssertionOutcome::Holds
        }
    }

    fn intern(&mut self, mut members: Vec<PendingAssertion>) -> PendingSetId {
        members.sort_unstable();
        members.dedup();
        self.sets.intern(members)
    }
}
