//! Turns left recursion into loops (the left-corner transform).
//!
//! Take a group of units that can each begin with a call of the others. A match of one begins with
//! some opening edge of the group that is not such a call. Whenever a member is then complete, it
//! may be the first part of another, so the match goes on after that call, in the same frame.

use super::Meter;
use super::closure::{Closure, moves};
use super::network::Edge;
use super::nfa::{Nfa, Step};
use crate::Diagnostic;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use std::rc::Rc;

/// Adds the loops to `nfa`, and gives the edges that each unit opens with. Those never lead back
/// to the unit before a symbol is matched.
pub(super) fn remove(nfa: &mut Nfa, meter: &mut Meter<'_>) -> Result<Vec<Rc<[Edge]>>, Diagnostic> {
    let mut closure = Closure::new(nfa);
    let mut openings = Vec::<Rc<[Edge]>>::new();
    for unit in &nfa.units {
        meter.spend(closure.run(nfa, [unit.start].into_iter()))?;
        openings.push(moves(nfa, &closure.items).collect());
    }
    let calls = (0..).zip(&openings).flat_map(|(caller, edges)| {
        edges.iter().filter_map(move |edge| Some((caller, edge.label.callee()?.unit)))
    });
    for mut group in kosaraju_scc(&DiGraph::<(), ()>::from_edges(calls)) {
        group.sort_unstable();
        let mut exits = Vec::new();
        let mut recursive = false;
        for &edge in group.iter().flat_map(|member| openings[member.index()].iter()) {
            let callee = edge.label.callee().map(|callee| callee.unit as usize);
            match callee.filter(|&unit| group.binary_search(&NodeIndex::new(unit)).is_ok()) {
                Some(unit) if nfa.units[unit].counted => {
                    let message = "a part with a length bound may not begin with itself";
                    return Err(Diagnostic::new("counted-left-recursion", message));
                }
                Some(unit) => {
                    nfa.add(nfa.units[unit].accept, Step::Empty, edge.to);
                    recursive = true;
                }
                None => exits.push(edge),
            }
        }
        if recursive {
            let exits: Rc<[Edge]> = exits.into();
            let size = group.iter().map(|member| nfa.units[member.index()].size).sum();
            for member in group {
                openings[member.index()] = Rc::clone(&exits);
                nfa.units[member.index()].size = size;
            }
        }
    }
    Ok(openings)
}
