//! Shortens long chains of empty edges, which would make the subset construction quadratic.
//!
//! A run of optional keys, `"ax"? "ay"? "b"? ...`, is such a chain: from each place in it, all the
//! later keys can be reached. Working from the end, every so often a state is *flattened*. It gets
//! the edges of all that its empty edges reach, with equal beginnings merged into a trie, as in
//! `"a" ("x" | "y") | "b"`. That trie shares the one made before it, and stands for all the later
//! keys in every subset. No state's language changes.

use super::nfa::{Nfa, NfaEdge, NfaLabel, NfaStateId};
use super::post_order::post_order;
use super::unit::EdgeLabel;
use crate::base::{Diagnostic, Id, IdVec, Meter};
use rustc_hash::FxHashSet;

/// Flattens each state that begins a chain of more than `longest_chain` empty edges.
pub(super) fn shorten_chains(
    nfa: &mut Nfa,
    longest_chain: u8,
    meter: &mut Meter<'_>,
) -> Result<(), Diagnostic> {
    let state_count = nfa.state_count();
    let chain_starts = NfaStateId::all(state_count).filter(|&state| has_empty_edge(nfa, state));
    let order = post_order(state_count, chain_starts, |state| nfa.empty_targets(state));
    let mut chain_lengths = IdVec::filled(0, state_count);
    let mut flattener = ChainFlattener { nfa, meter, merges_left: state_count };
    for state in order {
        let targets = flattener.nfa.empty_targets(state);
        let length = targets.map(|to| chain_lengths[to] + 1).max().unwrap_or(0);
        if length <= longest_chain {
            chain_lengths[state] = length;
        } else {
            flattener.flatten(state)?;
        }
    }
    Ok(())
}

fn has_empty_edge(nfa: &Nfa, state: NfaStateId) -> bool {
    nfa.empty_targets(state).next().is_some()
}

/// An edge that matches something, and that a flattened state reaches.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct ReachedEdge {
    label: EdgeLabel,
    /// Whether the target has no empty edge. Flattening any other could start on the chain again.
    can_merge_target: bool,
    to: NfaStateId,
}

struct ChainFlattener<'a, 'm> {
    nfa: &'a mut Nfa,
    meter: &'a mut Meter<'m>,
    /// How many more nodes the tries may have. Merging two loops would otherwise never end.
    merges_left: usize,
}

impl ChainFlattener<'_, '_> {
    fn flatten(&mut self, state: NfaStateId) -> Result<(), Diagnostic> {
        let mut pending = vec![state];
        while let Some(state) = pending.pop() {
            let mut edges = self.take_reached_edges(state)?;
            edges.sort_unstable();
            edges.dedup();
            let groups = edges
                .chunk_by(|a, b| a.label == b.label && a.can_merge_target == b.can_merge_target);
            for group in groups {
                let ReachedEdge { label, can_merge_target, mut to } = group[0];
                if group.len() > 1 {
                    to = self.nfa.add_state();
                    for edge in group {
                        self.nfa.add_empty_edge(to, edge.to);
                    }
                    if can_merge_target && self.merges_left > 0 {
                        self.merges_left -= 1;
                        pending.push(to);
                    }
                }
                self.nfa.add_edge(state, NfaLabel::Match(label), to);
            }
        }
        Ok(())
    }

    /// Follows the empty edges of `state`, and gives the edges found that match something. The
    /// state is left with only the ticks that were found, and an empty edge to each state found
    /// that has no edges, such as its unit's end.
    fn take_reached_edges(&mut self, state: NfaStateId) -> Result<Vec<ReachedEdge>, Diagnostic> {
        let nfa = &mut *self.nfa;
        let mut reached = Vec::new();
        let mut kept = Vec::new();
        let mut seen = FxHashSet::from_iter([state]);
        let mut pending = vec![state];
        while let Some(from) = pending.pop() {
            for edge @ NfaEdge { label, to } in nfa.edges(from) {
                self.meter.spend(1)?;
                match label {
                    NfaLabel::Match(label) => {
                        let can_merge_target = !has_empty_edge(nfa, to);
                        reached.push(ReachedEdge { label, can_merge_target, to });
                    }
                    NfaLabel::Tick => kept.push(edge),
                    NfaLabel::Empty if !seen.insert(to) => {}
                    NfaLabel::Empty if nfa.edges(to).next().is_none() => kept.push(edge),
                    NfaLabel::Empty => pending.push(to),
                }
            }
        }
        nfa.remove_edges(state);
        for edge in kept {
            nfa.add_edge(state, edge.label, edge.to);
        }
        Ok(reached)
    }
}
