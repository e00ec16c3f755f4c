//! The lengths of an automaton's texts.
//!
//! The sets of states that can finish in exactly 0, 1, 2, … characters repeat sooner or later, so
//! a question about any length, however large, is answered from one period. For `(abc)*` there are
//! three such sets, and the start is in every third.

use super::{Allowance, Dfa, Result};
use crate::base::grammar::Bounds;
use crate::base::{Id, Interner, Work, define_id};

/// The steps charged for each set of a [`LengthTable`] on top of its size. They stand for hashing
/// and storing it, so that a long run of tiny sets reaches the limit too.
const STEPS_PER_SET: usize = 16;

impl Dfa {
    /// The lengths of the shortest and the longest text, or `None` if there is no text.
    pub fn lengths(&self) -> Option<Bounds> {
        let shortest = self.shortest()?;
        Some(Bounds { min: shortest.chars().count() as u64, max: self.longest_path() })
    }

    /// The length of the longest path, or `None` if there is a cycle. States are visited in
    /// topological order, and those on a cycle never come up.
    pub(super) fn longest_path(&self) -> Option<u64> {
        let mut unvisited_edges_in = vec![0_u32; self.states()];
        for state in self.states.iter() {
            for &(_, to) in &state.edges {
                unvisited_edges_in[to as usize] += 1;
            }
        }
        if unvisited_edges_in[Self::START as usize] > 0 {
            return None;
        }

        let mut depths = vec![0; self.states()];
        let mut visited = 0;
        let mut ready = vec![Self::START];
        while let Some(state) = ready.pop() {
            visited += 1;
            let next_depth: u64 = depths[state as usize] + 1;
            for &(_, to) in self.edges(state) {
                let index = to as usize;
                depths[index] = next_depth.max(depths[index]);
                unvisited_edges_in[index] -= 1;
                if unvisited_edges_in[index] == 0 {
                    ready.push(to);
                }
            }
        }
        if visited < self.states() {
            return None;
        }
        depths.into_iter().max()
    }

    /// Whether the length of some text is within the bounds.
    pub fn has_length(&self, min: u64, max: Option<u64>, allowance: Allowance) -> Result<bool> {
        let Some(lengths) = self.lengths() else { return Ok(false) };
        let min = min.max(lengths.min);
        let max = max.unwrap_or(u64::MAX);
        if min > max || lengths.max.is_some_and(|longest| longest < min) {
            return Ok(false);
        }
        // Cutting a loop out of a text shortens it by at most the number of states, so cutting
        // loops out of a longer text cannot jump over a range of that width.
        if min == lengths.min || max - min >= self.states() as u64 {
            return Ok(true);
        }
        let table = LengthTable::new(self, max, allowance)?;
        Ok(table.first_length(min, max).is_some())
    }
}

define_id! {
    /// A set of states in a [`LengthTable`]. Its number is the first length that it stands for.
    struct LengthSetId;
}

/// For each length, the states that accept some text of exactly that length.
pub(super) struct LengthTable {
    /// The sorted states for each length below `known_lengths`.
    sets: Interner<LengthSetId, Vec<u32>>,
    known_lengths: u64,
    /// The length whose set comes again at `known_lengths`.
    period_start: u64,
    state_count: u64,
}

impl LengthTable {
    /// A table that answers for lengths up to `max_length`.
    pub fn new(dfa: &Dfa, max_length: u64, allowance: Allowance) -> Result<Self> {
        let mut predecessors = vec![Vec::new(); dfa.states()];
        for from in dfa.state_numbers() {
            for &(_, to) in dfa.edges(from) {
                predecessors[to as usize].push(from);
            }
        }

        let mut meter = allowance.meter(Work::Pattern);
        let mut sets = Interner::<LengthSetId, Vec<u32>>::default();
        let mut set: Vec<_> =
            dfa.state_numbers().filter(|&state| dfa.is_accepting(state)).collect();
        let mut known_lengths = 0;
        loop {
            let id = sets.intern_ref(&set);
            let period_start = id.index() as u64;
            if period_start < known_lengths || known_lengths > max_length {
                let state_count = dfa.states() as u64;
                return Ok(Self { sets, known_lengths, period_start, state_count });
            }
            known_lengths += 1;
            let earlier = sets[id].iter().flat_map(|&state| &predecessors[state as usize]);
            set = earlier.copied().collect();
            meter.spend(set.len() + STEPS_PER_SET)?;
            set.sort_unstable();
            set.dedup();
        }
    }

    /// Whether `state` accepts some text of exactly `length` characters.
    pub fn can_finish(&self, state: u32, length: u64) -> bool {
        let equivalent_length = match length.checked_sub(self.known_lengths) {
            Some(excess) => self.period_start + excess % (self.known_lengths - self.period_start),
            None => length,
        };
        let set = &self.sets[LengthSetId::from_index(equivalent_length as usize)];
        set.binary_search(&state).is_ok()
    }

    /// The least length within the bounds that some text has.
    pub fn first_length(&self, min: u64, max: u64) -> Option<u64> {
        // If there is such a length, there is one within as many characters as there are states.
        let last = max.min(min.saturating_add(self.state_count));
        (min..=last).find(|&length| self.can_finish(Dfa::START, length))
    }
}
