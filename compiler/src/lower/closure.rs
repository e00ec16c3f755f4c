//! What a set of NFA states can match next, once its empty edges are followed.

use super::network::Edge;
use super::nfa::{Nfa, Step};

/// Follows empty edges. An *item* is twice a state, plus one if a tick is pending.
pub(super) struct Closure {
    stamps: Vec<u32>,
    stamp: u32,
    stack: Vec<u32>,
    /// The items reached that have a matching edge, sorted.
    pub items: Vec<u32>,
}

impl Closure {
    pub fn new(nfa: &Nfa) -> Self {
        Self {
            stamps: vec![0; nfa.state_count() * 2],
            stamp: 0,
            stack: Vec::new(),
            items: Vec::new(),
        }
    }

    /// Finds what can be reached from `states`, and gives the work that it took.
    pub fn run(&mut self, nfa: &Nfa, states: impl Iterator<Item = u32>) -> usize {
        self.stamp += 1;
        self.items.clear();
        self.stack.extend(states.map(|state| state * 2));
        let mut work = 0;
        while let Some(item) = self.stack.pop() {
            work += 1;
            if std::mem::replace(&mut self.stamps[item as usize], self.stamp) == self.stamp {
                continue;
            }
            let mut matches = false;
            for (step, to) in nfa.edges(item / 2) {
                match step {
                    Step::Empty => self.stack.push(to * 2 + item % 2),
                    Step::Tick => self.stack.push(to * 2 + 1),
                    Step::Match(_) => matches = true,
                }
            }
            self.items.extend(matches.then_some(item));
        }
        self.items.sort_unstable();
        work
    }

    /// Whether the last run reached `state`.
    pub fn reached(&self, state: u32) -> bool {
        self.stamps[state as usize * 2] == self.stamp
    }
}

/// The matching edges of `items`.
pub(super) fn moves<'a>(nfa: &'a Nfa, items: &'a [u32]) -> impl Iterator<Item = Edge> + 'a {
    items.iter().flat_map(|&item| {
        nfa.edges(item / 2).filter_map(move |(step, to)| match step {
            Step::Match(label) => Some(Edge { tick: item % 2 == 1, label, to }),
            Step::Empty | Step::Tick => None,
        })
    })
}
