//! A DFA over sets of heads, built as it is walked.
//!
//! Tokens share prefixes and most bytes act alike, so a pass over a vocabulary meets few distinct
//! sets of heads. Each is stepped once per range of bytes, and after that a byte is one look-up.

use super::automaton::Automaton;
use super::machine::Machine;
use super::stack::Frame;
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The state with no heads.
pub const DEAD: u32 = 0;
const UNKNOWN: u32 = u32::MAX;

/// The sets of heads met so far, and the moves between them.
pub struct Dfa<'a> {
    pub automaton: &'a Automaton,
    pub machine: Machine,
    /// The frames handled so far, as a measure of work.
    pub work: u64,
    heads: Vec<Rc<[Frame]>>,
    ids: FxHashMap<Rc<[Frame]>, u32>,
    moves: Vec<[u32; 256]>,
    spare: Vec<Frame>,
}

impl<'a> Dfa<'a> {
    pub fn new(automaton: &'a Automaton, machine: Machine) -> Self {
        let (heads, ids, moves, spare) = Default::default();
        let mut dfa = Self { automaton, machine, work: 0, heads, ids, moves, spare };
        dfa.clear();
        dfa
    }

    /// Forgets every state but [`DEAD`].
    pub fn clear(&mut self) {
        self.heads.clear();
        self.ids.clear();
        self.moves.clear();
        self.state_of(&[]);
    }

    pub fn state_count(&self) -> usize {
        self.heads.len()
    }

    pub fn heads(&self, state: u32) -> &Rc<[Frame]> {
        &self.heads[state as usize]
    }

    /// The state for `heads`, which are [merged](Machine::merge).
    pub fn state_of(&mut self, heads: &[Frame]) -> u32 {
        if let Some(&id) = self.ids.get(heads) {
            return id;
        }
        let (id, heads) = (self.heads.len() as u32, Rc::<[Frame]>::from(heads));
        self.heads.push(Rc::clone(&heads));
        self.ids.insert(heads, id);
        self.moves.push([UNKNOWN; 256]);
        id
    }

    #[inline]
    pub fn next(&mut self, state: u32, byte: u8) -> u32 {
        match self.moves[state as usize][usize::from(byte)] {
            UNKNOWN => self.on_symbol(state, byte.into()),
            next => next,
        }
    }

    /// The live state that every byte in `lo..=hi` leads to, if there is one.
    pub fn next_on_all(&mut self, state: u32, lo: u8, hi: u8) -> Option<u32> {
        let next = Some(self.next(state, lo)).filter(|&next| next != DEAD)?;
        let known = &self.moves[state as usize][usize::from(lo)..=usize::from(hi)];
        let all_known = known.iter().fold(true, |all, &to| all & (to == next));
        (all_known || (lo..=hi).all(|byte| self.next(state, byte) == next)).then_some(next)
    }

    /// The first of `bytes` that `state` can take, and where it leads.
    #[inline]
    pub fn first_live(&mut self, state: u32, bytes: &[u8]) -> Option<(usize, u32)> {
        let mut at = 0;
        loop {
            let moves = &self.moves[state as usize];
            at += bytes[at..].iter().position(|&byte| moves[usize::from(byte)] != DEAD)?;
            match self.next(state, bytes[at]) {
                DEAD => at += 1,
                next => return Some((at, next)),
            }
        }
    }

    /// Works out a move, and remembers it if the symbol is a byte.
    #[inline(never)]
    pub fn on_symbol(&mut self, state: u32, symbol: u16) -> u32 {
        let mut out = std::mem::take(&mut self.spare);
        let heads = &self.heads[state as usize];
        let (lo, hi) = self.machine.step(self.automaton, heads, symbol, &mut out);
        self.work += (self.machine.active_count() + out.len()) as u64;
        let next = if out.is_empty() { DEAD } else { self.state_of(&out) };
        self.spare = out;
        if lo < 256 {
            self.moves[state as usize][usize::from(lo)..=usize::from(hi.min(255))].fill(next);
        }
        next
    }
}
