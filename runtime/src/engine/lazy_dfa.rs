//! A DFA whose states are sets of heads, built as it is walked.
//!
//! Tokens share prefixes and most bytes act alike, so a pass over a vocabulary meets few distinct
//! sets of heads. Each set is stepped once for each range of bytes, and after that a byte is one
//! look-up. The compiler makes such passes to fill the mask table, and the runtime to do without it.

use super::automaton::{Automaton, Symbol};
use super::frame::Frame;
use super::stepper::{Stepper, SymbolRange};
use crate::define_id;
use crate::ids::IdVec;
use rustc_hash::FxHashMap;

const LAST_BYTE: Symbol = u8::MAX as Symbol;
/// In a list of more bytes than this, a binary search finds the first that a row has.
const FEW_BYTES: usize = 8;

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

/// Where a state's moves are. It has one for each of some bytes in a row, and all others are dead.
#[derive(Clone, Copy)]
struct Row {
    first_move: u32,
    first_byte: u16,
    length: u16,
}

impl Row {
    /// The row of each state that has not been stepped yet. All its moves are unknown.
    const UNMADE: Self = Self { first_move: 0, first_byte: 0, length: 256 };
}

struct LazyState {
    first_head: u32,
    end_head: u32,
    row: Row,
}

/// The sets of heads met so far, and the moves between them.
pub struct LazyDfa<'a> {
    pub automaton: &'a Automaton,
    pub stepper: Stepper,
    states: IdVec<LazyStateId, LazyState>,
    /// The heads of all states, one run after another.
    heads: Vec<Frame>,
    /// The states that have one head, which nearly all do.
    ids_by_head: FxHashMap<Frame, LazyStateId>,
    other_ids: FxHashMap<Box<[Frame]>, LazyStateId>,
    /// The moves of all rows.
    moves: Vec<LazyStateId>,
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
            states: IdVec::default(),
            heads: Vec::new(),
            ids_by_head: FxHashMap::default(),
            other_ids: FxHashMap::default(),
            moves: Vec::new(),
            next_heads: Vec::new(),
            frames_stepped: 0,
        };
        dfa.clear();
        dfa
    }

    /// Makes space for this many more states.
    pub fn reserve(&mut self, count: usize) {
        self.states.as_mut_vec().reserve(count);
        self.heads.reserve(count);
        self.ids_by_head.reserve(count);
    }

    /// Forgets every state but [`LazyStateId::DEAD`].
    pub fn clear(&mut self) {
        self.states.as_mut_vec().clear();
        self.heads.clear();
        self.ids_by_head.clear();
        self.other_ids.clear();
        self.moves.clear();
        self.moves.resize(Row::UNMADE.length.into(), LazyStateId::UNKNOWN);
        self.states.push(LazyState { first_head: 0, end_head: 0, row: Row::UNMADE });
    }

    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// How many frames have been stepped since the last call, which is a measure of work.
    #[inline]
    pub fn take_frames_stepped(&mut self) -> usize {
        std::mem::take(&mut self.frames_stepped)
    }

    #[inline]
    pub fn heads(&self, state: LazyStateId) -> &[Frame] {
        self.states[state].heads_in(&self.heads)
    }

    /// The state for `heads`, which must be [merged](Stepper::merge).
    #[inline]
    pub fn state_of(&mut self, heads: &[Frame]) -> LazyStateId {
        let new = self.states.next_id();
        let id = match heads {
            [] => LazyStateId::DEAD,
            &[head] => *self.ids_by_head.entry(head).or_insert(new),
            _ => match self.other_ids.get(heads) {
                Some(&known) => known,
                None => *self.other_ids.entry(heads.into()).or_insert(new),
            },
        };
        if id == new {
            let first_head = self.heads.len() as u32;
            self.heads.extend(heads.iter().copied());
            let end_head = self.heads.len() as u32;
            self.states.push(LazyState { first_head, end_head, row: Row::UNMADE });
        }
        id
    }

    /// Where `byte` leads from `state`.
    #[inline]
    pub fn next(&mut self, state: LazyStateId, byte: u8) -> LazyStateId {
        let row = self.states[state].row;
        let offset = u16::from(byte).wrapping_sub(row.first_byte);
        if offset >= row.length {
            return LazyStateId::DEAD;
        }
        match self.moves[row.first_move as usize + usize::from(offset)] {
            LazyStateId::UNKNOWN => self.work_out_move(state, byte),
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
        let known = self.moves_on(state, lo.into(), hi.into());
        let all_known = known.len() == usize::from(hi - lo) + 1
            && known.iter().fold(true, |all, &other| all & (other == target));
        if all_known || (lo..=hi).all(|byte| self.next(state, byte) == target) {
            return Some(target);
        }
        None
    }

    /// Finds the first of the sorted `bytes` that `state` can take.
    #[inline]
    pub fn first_live(&mut self, state: LazyStateId, bytes: &[u8]) -> Option<LiveByte> {
        let row = self.row(state);
        let is_before_row = |&byte: &u8| u16::from(byte) < row.first_byte;
        let mut position = 0;
        if bytes.len() > FEW_BYTES && is_before_row(&bytes[0]) {
            position = bytes.partition_point(is_before_row);
        }
        loop {
            let byte = *bytes.get(position)?;
            let offset = u16::from(byte).wrapping_sub(row.first_byte);
            if offset < row.length {
                let target = match self.moves[row.first_move as usize + usize::from(offset)] {
                    LazyStateId::UNKNOWN => self.work_out_move(state, byte),
                    known => known,
                };
                if target != LazyStateId::DEAD {
                    return Some(LiveByte { position, target });
                }
            } else if !is_before_row(&byte) {
                return None;
            }
            position += 1;
        }
    }

    /// Works out where `symbol` leads, and gives some symbols around it that lead there too.
    /// Nothing is remembered of the move.
    #[inline]
    pub fn step(&mut self, state: LazyStateId, symbol: Symbol) -> (LazyStateId, SymbolRange) {
        let mut next_heads = std::mem::take(&mut self.next_heads);
        let heads = self.states[state].heads_in(&self.heads);
        let alike = self.stepper.step(self.automaton, heads, symbol, &mut next_heads);
        let stepped = self.stepper.active_count() + next_heads.len();
        self.frames_stepped = self.frames_stepped.wrapping_add(stepped);
        let target = self.state_of(&next_heads);
        self.next_heads = next_heads;
        (target, alike)
    }

    /// Steps over `byte`, and remembers the move for all the bytes that act alike.
    #[inline(never)]
    fn work_out_move(&mut self, state: LazyStateId, byte: u8) -> LazyStateId {
        self.row(state);
        let (target, alike) = self.step(state, byte.into());
        self.moves_on(state, alike.lo, alike.hi).fill(target);
        target
    }

    /// The moves that the row of `state` has for `lo..=hi`.
    #[inline]
    fn moves_on(&mut self, state: LazyStateId, lo: Symbol, hi: Symbol) -> &mut [LazyStateId] {
        let Row { first_move, first_byte, length } = self.states[state].row;
        let end = (hi.min(LAST_BYTE) + 1).saturating_sub(first_byte).min(length);
        let start = lo.saturating_sub(first_byte).min(end);
        &mut self.moves[first_move as usize..][usize::from(start)..usize::from(end)]
    }

    #[inline]
    fn row(&mut self, state: LazyStateId) -> Row {
        if self.states[state].row.first_move == Row::UNMADE.first_move {
            self.make_row(state);
        }
        self.states[state].row
    }

    /// Gives `state` a row, in which the bytes that no edge takes are dead from the start.
    #[inline(never)]
    fn make_row(&mut self, state: LazyStateId) {
        let automaton = self.automaton;
        let heads = self.states[state].heads_in(&self.heads);
        let frames = self.stepper.active_frames(automaton, heads);
        let edges = frames.iter().flat_map(|frame| automaton.edges(frame.state));
        let byte_edges = edges.filter(|edge| edge.lo <= edge.hi.min(LAST_BYTE));
        let ranges = byte_edges.map(|edge| edge.lo..edge.hi.min(LAST_BYTE) + 1);
        let span = ranges.clone().reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let span = span.unwrap_or_default();

        let first_move = self.moves.len();
        self.moves.resize(first_move + span.len(), LazyStateId::DEAD);
        let moves = &mut self.moves[first_move..];
        for bytes in ranges {
            let offsets =
                usize::from(bytes.start - span.start)..usize::from(bytes.end - span.start);
            moves[offsets].fill(LazyStateId::UNKNOWN);
        }
        let length = span.len() as u16;
        self.states[state].row =
            Row { first_move: first_move as u32, first_byte: span.start, length };
    }
}

impl LazyState {
    #[inline]
    fn heads_in<'h>(&self, all_heads: &'h [Frame]) -> &'h [Frame] {
        &all_heads[self.first_head as usize..self.end_head as usize]
    }
}
