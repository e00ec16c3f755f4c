//! Texts that an automaton accepts: a shortest one, one of a given length, or all of them.

use super::lengths::LengthTable;
use super::{Allowance, Dfa, Result};
use crate::base::Work;
use crate::base::grammar::RangeSet;

/// The ranges that the characters of an example are taken from, the most readable first.
const PREFERRED_RANGES: [(char, char); 6] =
    [('a', 'z'), ('0', '9'), ('A', 'Z'), (' ', '~'), ('¡', char::MAX), ('\0', '¡')];

impl Dfa {
    /// A shortest text, in readable characters where there is a choice.
    pub fn shortest(&self) -> Option<String> {
        // States are numbered breadth first, so the first accepting state is a nearest one, and
        // the first edge into each state ends a shortest path to it.
        let end = self.state_numbers().find(|&state| self.is_accepting(state))?;
        let mut first_edge_into = vec![None; self.states()];
        for from in Self::START..end {
            for (set, to) in self.edges(from) {
                if *to != Self::START {
                    first_edge_into[*to as usize].get_or_insert((from, set));
                }
            }
        }

        let mut backwards = Vec::new();
        let mut state = end;
        while let Some((from, set)) = first_edge_into[state as usize] {
            backwards.push(RankedChar::best_of(set).symbol);
            state = from;
        }
        Some(backwards.into_iter().rev().collect())
    }

    /// A shortest text among those whose length is within the bounds.
    pub fn shortest_within(
        &self,
        min: u64,
        max: Option<u64>,
        allowance: Allowance,
    ) -> Result<Option<String>> {
        let longest_needed = min.saturating_add(self.states() as u64);
        let max = max.unwrap_or(u64::MAX).min(longest_needed);
        let table = LengthTable::new(self, max, allowance)?;
        let Some(length) = table.first_length(min, max) else { return Ok(None) };
        // Writing the text takes a step for each character.
        allowance.meter(Work::Pattern).spend(usize::try_from(length).unwrap_or(usize::MAX))?;
        Ok(self.text_of_length(length, &table))
    }

    fn text_of_length(&self, length: u64, table: &LengthTable) -> Option<String> {
        let mut text = String::new();
        let mut state = Self::START;
        for remaining in (0..length).rev() {
            let edges = self.edges(state).iter();
            let usable = edges.filter(|(_, to)| table.can_finish(*to, remaining));
            let (best, to) = usable.map(|(set, to)| (RankedChar::best_of(set), *to)).min()?;
            text.push(best.symbol);
            state = to;
        }
        Some(text)
    }

    /// Every text, sorted, or `None` if there are more than `limit`.
    pub fn list(&self, limit: usize) -> Option<Vec<String>> {
        // A cycle means endlessly many.
        self.longest_path()?;
        let mut texts = Vec::new();
        let mut pending = vec![(String::new(), Self::START)];
        while let Some((prefix, state)) = pending.pop() {
            if self.is_accepting(state) {
                texts.push(prefix.clone());
            }
            // No state is dead, so every prefix leads to at least one text.
            let branches: u64 = self.edges(state).iter().map(|(set, _)| set.count()).sum();
            if (texts.len() + pending.len()) as u64 + branches > limit as u64 {
                return None;
            }
            for (set, to) in self.edges(state) {
                for symbol in set.values().filter_map(char::from_u32) {
                    pending.push((format!("{prefix}{symbol}"), *to));
                }
            }
        }
        texts.sort_unstable();
        Some(texts)
    }
}

/// A character, which compares as less than those that are harder to read.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct RankedChar {
    /// The position of its range in [`PREFERRED_RANGES`].
    rank: usize,
    symbol: char,
}

impl RankedChar {
    /// The most readable character of an edge's label.
    fn best_of(set: &RangeSet) -> Self {
        for (rank, (low, high)) in PREFERRED_RANGES.into_iter().enumerate() {
            let mut ranges = set.ranges().iter();
            let overlap = ranges.find(|&&(first, last)| last >= low.into() && first <= high.into());
            if let Some(&(first, _)) = overlap
                && let Some(symbol) = char::from_u32(first.max(low.into()))
            {
                return Self { rank, symbol };
            }
        }
        unreachable!("a label holds a character, and the preferred ranges cover them all")
    }
}
