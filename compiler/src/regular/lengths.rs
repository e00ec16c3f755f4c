//! The lengths of an automaton's texts, and examples of them.
//!
//! The sets of states that can finish in exactly 0, 1, 2, … characters repeat sooner or later, so
//! a question about any length, however large, is answered from one period.

use super::explore::Interner;
use super::{Budget, Dfa, Result};
use crate::grammar::{Bounds, RangeSet};

impl Dfa {
    /// The lengths of the shortest and the longest text, or `None` if there is no text.
    pub fn lengths(&self) -> Option<Bounds> {
        Some(Bounds { min: self.shortest()?.chars().count() as u64, max: self.longest() })
    }

    /// The longest path, or `None` if there is a cycle.
    fn longest(&self) -> Option<u64> {
        let mut unvisited = vec![0_u32; self.states()];
        self.0.iter().flat_map(|state| &state.edges).for_each(|e| unvisited[e.1 as usize] += 1);
        let (mut depth, mut visited) = (vec![0; self.states()], 0);
        let mut ready = Vec::from_iter((unvisited[0] == 0).then_some(0));
        while let Some(state) = ready.pop() {
            visited += 1;
            for &(_, to) in self.edges(state) {
                depth[to as usize] = u64::max(depth[to as usize], depth[state as usize] + 1);
                unvisited[to as usize] -= 1;
                ready.extend((unvisited[to as usize] == 0).then_some(to));
            }
        }
        depth.into_iter().max().filter(|_| visited == self.states())
    }

    /// A shortest text, in readable characters where there is a choice.
    pub fn shortest(&self) -> Option<String> {
        // States are numbered breadth first, so the first edge into each ends a shortest path.
        let end = self.0.iter().position(|state| state.accepting)?;
        let mut parents = vec![None; self.states()];
        for (from, state) in self.0[..end].iter().enumerate() {
            for (set, to) in state.edges.iter().filter(|edge| edge.1 != 0) {
                parents[*to as usize].get_or_insert((from, set));
            }
        }
        let path = std::iter::successors(parents[end], |&(from, _)| parents[from]);
        let backwards: Vec<char> = path.map(|(_, set)| readable(set).1).collect();
        Some(backwards.into_iter().rev().collect())
    }

    /// Whether the length of some text is within the bounds.
    pub fn has_length(&self, min: u64, max: Option<u64>, budget: Budget) -> Result<bool> {
        let Some(all) = self.lengths() else { return Ok(false) };
        let (min, max) = (min.max(all.min), max.unwrap_or(u64::MAX));
        if min > max || all.max.is_some_and(|longest| longest < min) {
            return Ok(false);
        }
        // Cutting a loop out of a longer text shortens it by at most the number of states.
        if min == all.min || max - min >= self.states() as u64 {
            return Ok(true);
        }
        Ok(Finishers::new(self, max, budget)?.first_length(min, max).is_some())
    }

    /// A shortest text among those whose length is within the bounds.
    pub fn shortest_within(
        &self,
        min: u64,
        max: Option<u64>,
        budget: Budget,
    ) -> Result<Option<String>> {
        let max = max.unwrap_or(u64::MAX).min(min.saturating_add(self.states() as u64));
        let finishers = Finishers::new(self, max, budget)?;
        let Some(length) = finishers.first_length(min, max) else { return Ok(None) };
        budget.check(0, usize::try_from(length).unwrap_or(usize::MAX))?;
        let mut state = 0;
        let symbols = (0..length).rev().map(|left| {
            let edges = self.edges(state).iter().filter(|edge| finishers.finishes(edge.1, left));
            let ((_, symbol), to) = edges.map(|(set, to)| (readable(set), *to)).min()?;
            state = to;
            Some(symbol)
        });
        Ok(symbols.collect())
    }

    /// Every text, sorted, or `None` if there are more than `limit`.
    pub fn list(&self, limit: usize) -> Option<Vec<String>> {
        self.longest()?;
        let (mut words, mut pending) = (Vec::new(), vec![(String::new(), 0)]);
        while let Some((prefix, state)) = pending.pop() {
            words.extend(self.is_accepting(state).then(|| prefix.clone()));
            let branches: u64 = self.edges(state).iter().map(|edge| edge.0.count()).sum();
            if (words.len() + pending.len()) as u64 + branches > limit as u64 {
                return None;
            }
            for (set, to) in self.edges(state) {
                let symbols =
                    set.ranges().iter().flat_map(|r| r.0..=r.1).filter_map(char::from_u32);
                pending.extend(symbols.map(|symbol| (format!("{prefix}{symbol}"), *to)));
            }
        }
        words.sort_unstable();
        Some(words)
    }
}

/// The most readable character of a set, after its rank.
fn readable(set: &RangeSet) -> (usize, char) {
    let preferred = [('a', 'z'), ('0', '9'), ('A', 'Z'), (' ', '~'), ('¡', char::MAX), ('\0', '¡')];
    let found = preferred.into_iter().enumerate().find_map(|(rank, (lo, hi))| {
        let range = set.ranges().iter().find(|r| r.1 >= lo.into() && r.0 <= hi.into())?;
        Some((rank, char::from_u32(range.0.max(lo.into()))?))
    });
    found.expect("a label holds a character")
}

/// For each length, the sorted states that accept some text of exactly that length.
struct Finishers {
    layers: Interner<Vec<u32>>,
    count: u64,
    /// The layer that follows the last one.
    repeat_from: u64,
    states: u64,
}

impl Finishers {
    /// Good for lengths up to `max`.
    fn new(dfa: &Dfa, max: u64, budget: Budget) -> Result<Self> {
        let states = 0..dfa.states() as u32;
        let mut sources = vec![Vec::new(); dfa.states()];
        for from in states.clone() {
            dfa.edges(from).iter().for_each(|edge| sources[edge.1 as usize].push(from));
        }
        let mut layer: Vec<u32> = states.filter(|&state| dfa.is_accepting(state)).collect();
        let (mut layers, mut count, mut steps) = (Interner::default(), 0, 0);
        loop {
            let repeat_from = u64::from(layers.id(&layer));
            if repeat_from < count || count > max {
                return Ok(Self { layers, count, repeat_from, states: dfa.states() as u64 });
            }
            count += 1;
            layer = layer.iter().flat_map(|&state| &sources[state as usize]).copied().collect();
            steps += layer.len() + 16;
            budget.check(0, steps)?;
            layer.sort_unstable();
            layer.dedup();
        }
    }

    fn finishes(&self, state: u32, length: u64) -> bool {
        let layer = match length.checked_sub(self.count) {
            Some(past) => self.repeat_from + past % (self.count - self.repeat_from),
            None => length,
        };
        self.layers[layer as u32].binary_search(&state).is_ok()
    }

    fn first_length(&self, min: u64, max: u64) -> Option<u64> {
        (min..=max.min(min.saturating_add(self.states))).find(|&length| self.finishes(0, length))
    }
}
