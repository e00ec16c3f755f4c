//! Merges the states of a unit that have the same edges, from the end backwards.
//!
//! In `"ax" | "bx"` the states after `a` and after `b` become one, and then the two edges into it
//! become one edge for `a-b`. This is exact on the parts with no cycle and on states that loop to
//! themselves, which is where the duplicates are (shared endings of keys and of UTF-8 sequences),
//! and it takes one pass. No state's language changes, and each state's edges end up sorted.

use super::post_order::post_order;
use super::unit::{EdgeLabel, UnitEdge, UnitState, UnitStateId};
use crate::base::{Id, IdVec};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(super) fn minimise(mut states: IdVec<UnitStateId, UnitState>) -> IdVec<UnitStateId, UnitState> {
    // No state has this id. As a target it means "this same state", so equal loops compare equal.
    let itself = states.next_id();
    let targets = |state: UnitStateId| states[state].edges.iter().map(|edge| edge.to);
    let order = post_order(states.len(), [UnitStateId::ENTRY], targets);

    let mut merged_into: IdVec<UnitStateId, UnitStateId> = states.ids().collect();
    let mut first_with_edges = FxHashMap::with_capacity_and_hasher(states.len(), FxBuildHasher);
    // The entry stays apart, since no edge may lead to it.
    for id in order.into_iter().filter(|&id| id != UnitStateId::ENTRY) {
        let mut state = std::mem::take(&mut states[id]);
        retarget(&mut state.edges, |to| if to == id { itself } else { merged_into[to] });
        merged_into[id] = *first_with_edges.entry(state).or_insert(id);
    }
    for (state, id) in first_with_edges {
        states[id] = state;
    }

    let kept: Vec<_> = states.ids().filter(|&id| merged_into[id] == id).collect();
    let mut new_ids = IdVec::filled(UnitStateId::ENTRY, states.len());
    for (position, &id) in kept.iter().enumerate() {
        new_ids[id] = UnitStateId::from_index(position);
    }
    let renumber = |id: UnitStateId| {
        let mut state = std::mem::take(&mut states[id]);
        retarget(&mut state.edges, |to| new_ids[if to == itself { id } else { merged_into[to] }]);
        state
    };
    kept.into_iter().map(renumber).collect()
}

/// Changes each target, then sorts the edges and joins those that have become one.
fn retarget(edges: &mut Vec<UnitEdge>, new_target: impl Fn(UnitStateId) -> UnitStateId) {
    for edge in edges.iter_mut() {
        edge.to = new_target(edge.to);
    }
    edges.sort_unstable();
    edges.dedup_by(|next, kept| try_join(kept, next));
}

/// Widens `kept` to do the work of `next` too, if one edge can. `next` sorts after `kept`.
fn try_join(kept: &mut UnitEdge, next: &UnitEdge) -> bool {
    if kept.ticks != next.ticks || kept.to != next.to {
        return false;
    }
    match (&mut kept.label, next.label) {
        (EdgeLabel::Symbols(kept), EdgeLabel::Symbols(next)) => {
            let touches = next.lo <= kept.hi.saturating_add(1);
            if touches {
                kept.hi = kept.hi.max(next.hi);
            }
            touches
        }
        (kept, next) => *kept == next,
    }
}
