//! Merges the states of a unit that have the same edges, from the end backwards.
//!
//! This is exact on the acyclic parts and on simple loops, which is where the duplicates are
//! (shared endings of keys and of UTF-8 sequences), and it takes one pass.

use super::network::{Edge, Label, State, post_order};
use rustc_hash::FxHashMap;

/// Stands for the state itself, so that equal loops compare equal.
const ITSELF: u32 = u32::MAX;

pub(super) fn minimise(mut states: Vec<State>) -> Vec<State> {
    let targets = |state: u32| states[state as usize].edges.iter().map(|edge| edge.to);
    let order = post_order(states.len(), [0].into_iter(), targets);
    let mut stand_in: Vec<_> = (0..states.len() as u32).collect();
    let mut distinct = FxHashMap::with_capacity_and_hasher(states.len(), Default::default());
    // The entry comes last, and stays apart.
    for &id in &order[..order.len() - 1] {
        let mut state = std::mem::take(&mut states[id as usize]);
        retarget(&mut state.edges, |to| if to == id { ITSELF } else { stand_in[to as usize] });
        stand_in[id as usize] = *distinct.entry(state).or_insert(id);
    }
    distinct.into_iter().for_each(|(state, id)| states[id as usize] = state);

    let kept = || (0..stand_in.len()).filter(|&id| stand_in[id] as usize == id);
    let mut new_ids = vec![0; states.len()];
    (0..).zip(kept()).for_each(|(new, old)| new_ids[old] = new);
    let renumber = |old: usize| {
        let mut state = std::mem::take(&mut states[old]);
        retarget(&mut state.edges, |to| match to {
            ITSELF => new_ids[old],
            _ => new_ids[stand_in[to as usize] as usize],
        });
        state
    };
    kept().map(renumber).collect()
}

/// Maps the targets, then sorts the edges and joins those that have become one range.
fn retarget(edges: &mut Vec<Edge>, map: impl Fn(u32) -> u32) {
    edges.iter_mut().for_each(|edge| edge.to = map(edge.to));
    edges.sort_unstable();
    edges.dedup_by(|next, kept| {
        let same_way = (next.tick, next.to) == (kept.tick, kept.to);
        match (next.label, &mut kept.label) {
            (Label::Symbols(lo, hi), Label::Symbols(_, end))
                if same_way && lo <= end.saturating_add(1) =>
            {
                *end = hi.max(*end);
                true
            }
            (label, kept) => same_way && label == *kept,
        }
    });
}
