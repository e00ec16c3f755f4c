//! Turns a step function into an automaton.
//!
//! No alphabet is fixed in advance. Each state names the character sets that it tells apart; they
//! are cut into disjoint parts, and the machine is stepped once for each part. Sets are interned
//! and cuts are remembered, so a class with hundreds of ranges is cut only once.

use super::minimize::Draft;
use super::{Budget, Dfa, Result};
use crate::grammar::RangeSet;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;
use std::rc::Rc;

/// A deterministic automaton, given by its step function.
pub(super) trait Machine {
    type State: Clone + Eq + Hash;

    fn accepts(&self, state: &Self::State) -> bool;

    /// Visits sets such that characters in the same ones step alike, and those in none are refused.
    fn distinctions(&self, state: &Self::State, visit: impl FnMut(&RangeSet));

    fn step(&mut self, state: &Self::State, symbol: u32) -> Option<Self::State>;

    /// The work done so far, if a step can cost more than a constant.
    fn steps(&self) -> usize {
        0
    }
}

/// The automaton of what `machine` accepts from `start`.
pub(super) fn explore<M: Machine>(mut machine: M, start: M::State, budget: Budget) -> Result<Dfa> {
    let mut states = Interner::default();
    states.id(&start);
    let mut cuts: FxHashMap<Vec<u32>, Vec<u32>> = FxHashMap::default();
    let (mut draft, mut labels, mut steps) = (Draft::default(), Vec::new(), 0);
    while let Some(state) = states.items.get(draft.accepting.len()).cloned() {
        let from = draft.accepting.len() as u32;
        draft.accepting.push(machine.accepts(&state));
        labels.clear();
        machine.distinctions(&state, |set| labels.push(draft.labels.id(set)));
        labels.sort_unstable();
        labels.dedup();
        if !cuts.contains_key(&labels) {
            cuts.insert(labels.clone(), cut(&mut draft.labels, &labels, &mut steps));
        }
        for &part in &cuts[&labels] {
            if let Some(next) = machine.step(&state, draft.labels[part].ranges()[0].0) {
                draft.edges.push((from, part, states.id(&next)));
            }
            steps += 1;
            budget.check(states.items.len(), steps + machine.steps())?;
        }
        budget.check(from as usize, steps + machine.steps())?;
    }
    Ok(draft.finish())
}

/// The coarsest disjoint sets of which each of `labels` is a union.
fn cut(sets: &mut Interner<RangeSet>, labels: &[u32], steps: &mut usize) -> Vec<u32> {
    let mut boundaries = Vec::new();
    for &label in labels {
        boundaries
            .extend(sets[label].ranges().iter().flat_map(|r| [(r.0, label), (r.1 + 1, label)]));
    }
    boundaries.sort_unstable();
    let mut parts: BTreeMap<Vec<u32>, Vec<(u32, u32)>> = BTreeMap::new();
    let mut inside = Vec::new();
    for pair in boundaries.windows(2) {
        let ((from, label), (to, _)) = (pair[0], pair[1]);
        match inside.binary_search(&label) {
            Ok(at) => _ = inside.remove(at),
            Err(at) => inside.insert(at, label),
        }
        if from < to && !inside.is_empty() {
            *steps += inside.len();
            parts.entry(inside.clone()).or_default().push((from, to - 1));
        }
    }
    parts.into_values().map(|ranges| sets.id(&RangeSet::new(ranges))).collect()
}

/// Numbers values in the order in which they are first seen.
pub(super) struct Interner<T> {
    items: Vec<Rc<T>>,
    ids: FxHashMap<Rc<T>, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), ids: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    pub fn id(&mut self, item: &T) -> u32 {
        if let Some(&id) = self.ids.get(item) {
            return id;
        }
        let (id, item) = (self.items.len() as u32, Rc::new(item.clone()));
        self.items.push(Rc::clone(&item));
        self.ids.insert(item, id);
        id
    }
}

impl<T> std::ops::Index<u32> for Interner<T> {
    type Output = T;

    fn index(&self, id: u32) -> &T {
        &self.items[id as usize]
    }
}
