//! Nondeterministic automata over characters, with assertions.
//!
//! They are built backwards: a state is added after the state that it leads to. Only a loop needs
//! a state before its target exists, and for that a fork is added empty and filled in later.

use super::{Allowance, CharSetId, CharSets, Dfa, Result};
use crate::base::grammar::RangeSet;
use crate::base::{Id, IdVec, Meter, Work, define_id};

/// A symbol that is no character. It marks the position that an assertion is about.
pub(super) const MARK: u32 = char::MAX as u32 + 1;

/// How many states count as one towards the limit on a pattern's states. That limit is meant for
/// deterministic states, and many of these are forks, which determinisation removes.
const STATES_PER_LIMITED_STATE: usize = 8;

define_id! {
    /// A state of a [`CharNfa`].
    pub(super) struct CharNfaStateId;
}

impl CharNfaStateId {
    /// The only accepting state.
    pub const ACCEPT: Self = Self(0);
    /// Stands for having been in [`ACCEPT`](Self::ACCEPT) earlier in the text. It has no entry in
    /// the list of states.
    pub const PAST_ACCEPT: Self = Self(u32::MAX);
}

define_id! {
    /// An anchor, a word boundary's half or a look-around, apart from whether it is negated.
    pub(super) struct AssertionId;
}

define_id! {
    /// See [`RepeatPosition::family`].
    pub(super) struct CopyFamilyId;
}

#[derive(Clone, Debug)]
pub(super) enum CharNfaState {
    /// Reads one symbol of the set.
    Read {
        set: CharSetId,
        next: CharNfaStateId,
    },
    /// Goes on at any of these without reading. Earlier ones are preferred.
    Fork(Vec<CharNfaStateId>),
    /// Goes on if the assertion holds here or, when negated, if it does not.
    Check {
        assertion: AssertionId,
        negated: bool,
        next: CharNfaStateId,
    },
    Accept,
}

/// Says which copies of the unrolled repetitions around it a state lies in.
///
/// Of two states of one family, the one whose every rank is no higher accepts all that the other
/// does. In `a{0,3}b`, for example, the first copy of `a` accepts whatever the second does.
#[derive(Clone, Debug)]
pub(super) struct RepeatPosition {
    /// The copies of one part of the pattern that ranks alone tell apart.
    pub family: CopyFamilyId,
    /// One rank for each repetition around the state, the outermost first.
    pub ranks: Vec<u64>,
}

impl RepeatPosition {
    /// Whether a state here accepts all that one at `other`, of the same family, does.
    pub fn subsumes(&self, other: &Self) -> bool {
        self.ranks.iter().zip(&other.ranks).all(|(own, other)| own <= other)
    }
}

pub(super) struct CharNfa<'a> {
    pub sets: CharSets,
    pub states: IdVec<CharNfaStateId, CharNfaState>,
    /// The position of each reading state that another copy might subsume.
    pub repeat_positions: IdVec<CharNfaStateId, Option<RepeatPosition>>,
    /// Each accepts the texts that have a [`MARK`] at a position where the assertion holds.
    pub assertions: IdVec<AssertionId, Dfa>,
    /// A reading state from which every text is accepted, if there is one.
    pub accept_all: Option<CharNfaStateId>,
    meter: Meter<'a>,
}

impl<'a> CharNfa<'a> {
    /// An automaton that has only [`CharNfaStateId::ACCEPT`].
    pub fn new(allowance: Allowance<'a>) -> Self {
        Self {
            sets: CharSets::default(),
            states: vec![CharNfaState::Accept].into(),
            repeat_positions: vec![None].into(),
            assertions: IdVec::default(),
            accept_all: None,
            meter: allowance.meter(Work::Pattern),
        }
    }

    pub fn allowance(&self) -> Allowance<'a> {
        self.meter.allowance()
    }

    /// What `state` does. [`CharNfaStateId::PAST_ACCEPT`] counts as accepting.
    pub fn state(&self, state: CharNfaStateId) -> &CharNfaState {
        self.states.get(state.index()).unwrap_or(&CharNfaState::Accept)
    }

    pub fn add(&mut self, state: CharNfaState) -> Result<CharNfaStateId> {
        self.meter.check_states(self.states.len() / STATES_PER_LIMITED_STATE)?;
        self.meter.spend(1)?;
        self.repeat_positions.push(None);
        Ok(self.states.push(state))
    }

    /// Adds a state that reads one symbol of `set`.
    pub fn add_read(&mut self, set: &RangeSet, next: CharNfaStateId) -> Result<CharNfaStateId> {
        let set = self.sets.intern_ref(set);
        self.add(CharNfaState::Read { set, next })
    }

    pub fn add_fork(&mut self, branches: Vec<CharNfaStateId>) -> Result<CharNfaStateId> {
        self.add(CharNfaState::Fork(branches))
    }

    /// Gives `fork` one more branch, the least preferred so far.
    pub fn add_branch(&mut self, fork: CharNfaStateId, to: CharNfaStateId) {
        if let CharNfaState::Fork(branches) = &mut self.states[fork] {
            branches.push(to);
        }
    }

    /// Adds a loop that reads any text, and goes on at `next`.
    pub fn add_any_text(&mut self, next: CharNfaStateId) -> Result<CharNfaStateId> {
        let fork = self.add_fork(vec![next])?;
        let read = self.add_read(&RangeSet::any_char(), fork)?;
        self.add_branch(fork, read);
        if next == CharNfaStateId::ACCEPT {
            self.accept_all.get_or_insert(read);
        }
        Ok(fork)
    }
}
