//! Turns left recursion into loops (the left-corner transform).
//!
//! `sum ::= sum "+" digit | digit` becomes `digit ("+" digit)*`. In general, take a group of units
//! that can each begin with a call of the others. A match of one begins with some first edge of the
//! group that is not such a call. Whenever a member is then complete, it may be the first part of
//! another, so an empty edge leads from its end to the state after each such call of it. The match
//! goes on there, in the same frame.
//!
//! Afterwards no chain of calls comes back to a unit before a symbol is matched.

use super::nfa::{EmptyClosure, Nfa, NfaStateId};
use super::unit::{MatchEdge, UnitId};
use crate::base::{Code, Diagnostic, Id, IdVec, Meter};
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use std::rc::Rc;

/// The edges that each unit can begin with. They replace the edges of its start state.
pub(super) type Openings = IdVec<UnitId, Rc<[MatchEdge<NfaStateId>]>>;

/// Adds the loops to `nfa`, and gives openings that have no left recursion.
pub(super) fn remove(nfa: &mut Nfa, meter: &mut Meter<'_>) -> Result<Openings, Diagnostic> {
    let mut closure = EmptyClosure::new(nfa);
    let mut openings = Openings::default();
    for unit in nfa.units.iter() {
        meter.spend(closure.search(nfa, [unit.start], unit.end))?;
        openings.push(nfa.edges_of_subset(&closure.subset).collect());
    }
    for group in groups_that_begin_with_each_other(&openings) {
        turn_calls_into_loops(&group, nfa, &mut openings)?;
    }
    Ok(openings)
}

/// The strongly connected components of "begins with a call of", each sorted.
fn groups_that_begin_with_each_other(openings: &Openings) -> Vec<Vec<UnitId>> {
    let node = |unit: UnitId| NodeIndex::new(unit.index());
    let mut calls = Vec::new();
    for (caller, edges) in openings.enumerate() {
        for callee in edges.iter().filter_map(|edge| edge.label.callee()) {
            calls.push((node(caller), node(callee.unit)));
        }
    }
    let mut groups = Vec::new();
    for mut nodes in kosaraju_scc(&DiGraph::<(), ()>::from_edges(calls)) {
        nodes.sort_unstable();
        groups.push(nodes.iter().map(|node| UnitId::from_index(node.index())).collect());
    }
    groups
}

/// Does nothing to a group of one unit that does not begin with itself.
fn turn_calls_into_loops(
    group: &[UnitId],
    nfa: &mut Nfa,
    openings: &mut Openings,
) -> Result<(), Diagnostic> {
    let mut other_edges = Vec::new();
    let mut is_left_recursive = false;
    for &edge in group.iter().flat_map(|&member| openings[member].iter()) {
        match edge.label.callee() {
            Some(callee) if group.binary_search(&callee.unit).is_ok() => {
                let called = nfa.units[callee.unit];
                if called.is_counted {
                    let message = "a part with a length bound may not begin with itself";
                    return Err(Diagnostic::new(Code::CountedLeftRecursion, message));
                }
                nfa.add_empty_edge(called.end, edge.to);
                is_left_recursive = true;
            }
            _ => other_edges.push(edge),
        }
    }
    if is_left_recursive {
        let shared_opening = Rc::from(other_edges);
        // Each member can now pass through the states of all.
        let state_count = group.iter().map(|&member| nfa.units[member].state_count).sum();
        for &member in group {
            openings[member] = Rc::clone(&shared_opening);
            nfa.units[member].state_count = state_count;
        }
    }
    Ok(())
}
