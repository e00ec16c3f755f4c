//! A DFA whose states are sets of heads, built as it is walked.
//!
//! Tokens share prefixes and most bytes act alike, so a pass over a vocabulary meets few distinct
//! sets of heads. Each set is stepped once for each range of bytes, and after that a byte is one
//! look-up. The compiler makes such passes to fill the mask table, and the runtime to do without it.

use super::automaton::{Automaton, Symbol};
use super::frame::Frame;
use super::stepper::Stepper;
use crate::define_id;
use crate::ids::IdVec;
use rustc_hash::FxHashMap;
use std::rc::Rc;

define_id! {
    /// A state of a [`LazyDfa`], which is a set of heads.
    pub struct LazyStateId;
}

impl LazyStateId {
    /// The state with no heads.
    pub const DEAD: Self = Self(0);
    /// Stands for the target of a move that has not been worked out yet.
    const UNKNOWN: Self = Self(u32::MAX);
}

/// The first byte of a list that a state can take.
pub struct LiveByte {
    /// Its position in the list.
    pub position: usize,
    /// The state that it leads to.
    pub target: LazyStateId,
}

/// The sets of heads met so far, and the moves between them.
pub struct LazyDfa<'a> {
    pub automaton: &'a Automaton,
    pub stepper: Stepper,
    heads: IdVec<LazyStateId, Rc<[Frame]>>,
    ids: FxHashMap<Rc<[Frame]>, LazyStateId>,
    /// Where each byte leads from each state.
    moves: IdVec<LazyStateId, [LazyStateId; 256]>,
    /// Space for the heads that a step gives.
    next_heads: Vec<Frame>,
    /// The frames stepped since [`take_frames_stepped`](Self::take_frames_stepped) was last called.
    frames_stepped: usize,
}

impl<'a> LazyDfa<'a> {
    /// A DFA for heads whose stacks are in `stepper`.
    pub fn new(automaton: &'a Automaton, stepper: Stepper) -> Self {
        let mut dfa = Self {
            automaton,
            stepper,
            heads: IdVec::default(),
            ids: FxHashMap::default(),
            moves: IdVec::default(),
            next_heads: Vec::new(),
            frames_stepped: 0,
        };
        dfa.clear();
        dfa
    }

    /// Forgets every state but [`LazyStateId::DEAD`].
    pub fn clear(&mut self) {
        self.heads.as_mut_vec().clear();
        self.ids.clear();
        self.moves.as_mut_vec().clear();
        self.state_of(&[]);
    }

    pub fn state_count(&self) -> usize {
        self.heads.len()
    }

    /// How many frames have been stepped since the last call, which is a measure of work.
    #[inline]
    pub fn take_frames_stepped(&mut self) -> usize {
        std::mem::take(&mut self.frames_stepped)
    }

    pub fn heads(&self, state: LazyStateId) -> &Rc<[Frame]> {
        &self.heads[state]
    }

    /// The state for `heads`, which must be [merged](Stepper::merge).
    pub fn state_of(&mut self, heads: &[Frame]) -> LazyStateId {
        if let Some(&id) = self.ids.get(heads) {
            return id;
        }
        let heads = Rc::<[Frame]>::from(heads);
        let id = self.heads.push(Rc::clone(&heads));
        self.ids.insert(heads, id);
        self.moves.push([LazyStateId::UNKNOWN; 256]);
        id
    }

    /// Where `byte` leads from `state`.
    #[inline]
    pub fn next(&mut self, state: LazyStateId, byte: u8) -> LazyStateId {
        match self.moves[state][usize::from(byte)] {
            LazyStateId::UNKNOWN => self.step(state, byte.into()),
            target => target,
        }
    }

    /// The live state that every byte in `lo..=hi` leads to, if there is one.
    pub fn next_on_all(&mut self, state: LazyStateId, lo: u8, hi: u8) -> Option<LazyStateId> {
        let target = self.next(state, lo);
        if target == LazyStateId::DEAD {
            return None;
        }
        // Usually that one step has filled in the whole range. With no early exit, the loop that
        // checks for this is vectorised.
        let known = &self.moves[state][usize::from(lo)..=usize::from(hi)];
        let all_known = known.iter().fold(true, |all, &other| all & (other == target));
        if all_known || (lo..=hi).all(|byte| self.next(state, byte) == target) {
            return Some(target);
        }
        None
    }

    /// Finds the first of `bytes` that `state` can take.
    #[inline]
    pub fn first_live(&mut self, state: LazyStateId, bytes: &[u8]) -> Option<LiveByte> {
        let mut position = 0;
        loop {
            let moves = &self.moves[state];
            let may_be_live = |&byte: &u8| moves[usize::from(byte)] != LazyStateId::DEAD;
            position += bytes[position..].iter().position(may_be_live)?;
            match self.next(state, bytes[position]) {
                LazyStateId::DEAD => position += 1,
                target => return Some(LiveByte { position, target }),
            }
        }
    }

    /// Works out where `symbol` leads, and remembers that for all the bytes that act alike.
    #[inline(never)]
    pub fn step(&mut self, state: LazyStateId, symbol: Symbol) -> LazyStateId {
        let mut next_heads = std::mem::take(&mut self.next_heads);
        let alike = self.stepper.step(self.automaton, &self.heads[state], symbol, &mut next_heads);
        let stepped = self.stepper.active_count() + next_heads.len();
        self.frames_stepped = self.frames_stepped.wrapping_add(stepped);
        let target =
            if next_heads.is_empty() { LazyStateId::DEAD } else { self.state_of(&next_heads) };
        self.next_heads = next_heads;

        let last_byte = Symbol::from(u8::MAX);
        if alike.lo <= last_byte {
            let bytes = usize::from(alike.lo)..=usize::from(alike.hi.min(last_byte));
            self.moves[state][bytes].fill(target);
        }
        target
    }
}
