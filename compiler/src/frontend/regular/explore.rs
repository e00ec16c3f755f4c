//! Turns a step function into an automaton, by visiting every state that it can reach.
//!
//! No alphabet is fixed in advance. Each state names the character sets that it tells apart. They
//! are cut into disjoint parts, and the step function is called with one character of each part.
//! For example, `[a-z]` and `[aeiou]` are cut into the vowels and the consonants, so a state that
//! names those two takes two steps. Cuts are remembered, so a class with hundreds of ranges is cut
//! once, however many states name it.

use super::minimise::{RawDfa, RawEdge, RawStateId};
use super::{CharSetId, CharSets, Dfa, Result, first_symbol};
use crate::base::grammar::RangeSet;
use crate::base::{Interner, Meter};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::hash::Hash;

/// A deterministic automaton that is given by its step function instead of a list of states.
pub(super) trait ImplicitDfa {
    type State: Clone + Eq + Hash;

    fn accepts(&self, state: &Self::State) -> bool;

    /// Visits the character sets that `state` tells apart. Two characters that are in the same
    /// ones must lead to the same state. A character that is in none is refused.
    fn for_each_set(&self, state: &Self::State, visit: impl FnMut(&RangeSet));

    /// The state after `symbol`, or `None` if it is refused. The caller charges one step for the
    /// call, so only work that is not constant has to be added to `meter`.
    fn step(
        &mut self,
        state: &Self::State,
        symbol: u32,
        meter: &mut Meter,
    ) -> Result<Option<Self::State>>;
}

/// The canonical automaton for the texts that `automaton` accepts from `start`.
pub(super) fn explore<A: ImplicitDfa>(
    mut automaton: A,
    start: A::State,
    mut meter: Meter,
) -> Result<Dfa> {
    let mut states = Interner::<RawStateId, A::State>::default();
    states.intern(start);
    let mut raw = RawDfa::default();
    let mut parts_of: FxHashMap<Vec<CharSetId>, Vec<CharSetId>> = FxHashMap::default();
    let mut named_sets = Vec::new();

    // The states that have been found but are not in `raw` yet are the queue.
    while raw.accepting.len() < states.len() {
        let from = raw.accepting.next_id();
        raw.accepting.push(automaton.accepts(&states[from]));

        named_sets.clear();
        automaton.for_each_set(&states[from], |set| named_sets.push(raw.sets.intern_ref(set)));
        named_sets.sort_unstable();
        named_sets.dedup();
        if !parts_of.contains_key(&named_sets) {
            let parts = cut_into_parts(&named_sets, &mut raw.sets, &mut meter);
            parts_of.insert(named_sets.clone(), parts);
        }

        for &part in &parts_of[&named_sets] {
            let symbol = first_symbol(&raw.sets[part]);
            if let Some(next) = automaton.step(&states[from], symbol, &mut meter)? {
                raw.edges.push(RawEdge { from, label: part, to: states.intern_ref(&next) });
            }
            meter.check_states(states.len())?;
            meter.spend(1)?;
        }
        // A state with no parts has not reached the checks above.
        meter.spend(0)?;
    }
    Ok(raw.minimise())
}

/// A place in the order of characters where a set begins or stops holding them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SetBoundary {
    /// The first character after the boundary.
    symbol: u32,
    set: CharSetId,
}

/// The fewest disjoint sets of which each of `named_sets` is a union.
fn cut_into_parts(
    named_sets: &[CharSetId],
    sets: &mut CharSets,
    meter: &mut Meter,
) -> Vec<CharSetId> {
    let mut boundaries = Vec::new();
    for &set in named_sets {
        for &(first, last) in sets[set].ranges() {
            boundaries.push(SetBoundary { symbol: first, set });
            boundaries.push(SetBoundary { symbol: last + 1, set });
        }
    }
    boundaries.sort_unstable();

    // The ranges between boundaries belong to one part if the same sets hold them.
    let mut ranges_by_holders: BTreeMap<Vec<CharSetId>, Vec<(u32, u32)>> = BTreeMap::new();
    let mut holders = Vec::new();
    for (boundary, next) in boundaries.iter().zip(boundaries.iter().skip(1)) {
        match holders.binary_search(&boundary.set) {
            Ok(position) => {
                holders.remove(position);
            }
            Err(position) => holders.insert(position, boundary.set),
        }
        if boundary.symbol < next.symbol && !holders.is_empty() {
            meter.add(holders.len());
            let ranges = ranges_by_holders.entry(holders.clone()).or_default();
            ranges.push((boundary.symbol, next.symbol - 1));
        }
    }
    ranges_by_holders.into_values().map(|ranges| sets.intern(RangeSet::new(ranges))).collect()
}
