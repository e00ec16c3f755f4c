//! Turns a rule's calls of itself into loops, where the calls only made it ambiguous.
//!
//! With its left recursion removed, `e ::= e "+" e | digit` is `digit ("+" e)*`. After each inner
//! `e`, the next `+` can belong to any of the frames on the stack, so steps get slower and slower.
//! But the inner `e` can itself go on as its caller would. The caller then has nothing to add, and
//! the call becomes a tail call: `digit ("+" e)?` allows the same texts in one frame.
//!
//! This holds for a call whose next state returns, if each state in which the unit returns has all
//! the edges of that one.

use super::post_order::post_order;
use super::unit::{EdgeLabel, Unit, UnitEdge, UnitId, UnitState, UnitStateId};
use crate::base::{Allowance, Diagnostic, IdVec, Meter, Work};

/// Gives the units in which a text can still pile up readings. The pass only saves time, so where it
/// would take too long it leaves calls as they are.
pub(super) fn make_tail_calls(
    units: &mut IdVec<UnitId, Unit>,
    allowance: Allowance<'_>,
) -> Result<Vec<UnitId>, Diagnostic> {
    let meter = &mut allowance.meter(Work::Automaton);
    let mut ambiguous = Vec::new();
    for id in units.ids() {
        let unit = &mut units[id];
        if !unit.is_counted && unit.collection.is_none() && stays_ambiguous(id, unit, meter)? {
            ambiguous.push(id);
        }
    }
    Ok(ambiguous)
}

/// Rewrites one unit, and says whether it still has a loop that both a call of itself and the
/// caller can go round.
fn stays_ambiguous(id: UnitId, unit: &mut Unit, meter: &mut Meter<'_>) -> Result<bool, Diagnostic> {
    let mut loops = Vec::new();
    let mut needless = Vec::new();
    let size: usize = unit.states.iter().map(|state| 1 + state.edges.len()).sum();
    for resume in states_after_self_calls(id, unit) {
        let after = &unit.states[resume];
        if !after.returns || after.edges.is_empty() {
            continue;
        }
        meter.add(size.saturating_mul(1 + after.edges.len()));
        meter.check_interrupt()?;
        if meter.is_exhausted() {
            break;
        }
        if leads_to_call_before(id, unit, resume) {
            loops.push(resume);
        }
        let mut returning = unit.states.iter().filter(|state| state.returns);
        if returning.all(|state| after.edges.iter().all(|edge| has_edge(state, edge))) {
            needless.push(resume);
        }
    }
    if !needless.is_empty() {
        let end = unit.states.push(UnitState { returns: true, edges: Vec::new() });
        for state in unit.states.iter_mut() {
            for edge in state.edges.iter_mut().filter(|edge| is_call_of(id, edge)) {
                if needless.contains(&edge.to) {
                    edge.to = end;
                }
            }
            state.edges.sort_unstable();
            state.edges.dedup();
        }
    }
    let resumes = states_after_self_calls(id, unit);
    let competes = |&inner: &UnitStateId| {
        resumes.iter().any(|&outer| start_alike(&unit.states[inner], &unit.states[outer]))
    };
    Ok(loops.iter().any(competes))
}

fn is_call_of(id: UnitId, edge: &UnitEdge) -> bool {
    edge.label.callee().is_some_and(|callee| callee.unit == id)
}

fn states_after_self_calls(id: UnitId, unit: &Unit) -> Vec<UnitStateId> {
    let edges = unit.states.iter().flat_map(|state| &state.edges);
    let mut states: Vec<_> =
        edges.filter(|edge| is_call_of(id, edge)).map(|edge| edge.to).collect();
    states.sort_unstable();
    states.dedup();
    states
}

/// Whether the unit can get from `resume` to another call of itself that goes on there.
fn leads_to_call_before(id: UnitId, unit: &Unit, resume: UnitStateId) -> bool {
    let targets = |state: UnitStateId| unit.states[state].edges.iter().map(|edge| edge.to);
    let reached = post_order(unit.states.len(), [resume], targets);
    let mut edges = reached.iter().flat_map(|&state| &unit.states[state].edges);
    edges.any(|edge| is_call_of(id, edge) && edge.to == resume)
}

fn has_edge(state: &UnitState, wanted: &UnitEdge) -> bool {
    let mut alike = state.edges.iter().filter(|edge| edge.to == wanted.to);
    alike.any(|edge| match (edge.label, wanted.label) {
        (EdgeLabel::Symbols(own), EdgeLabel::Symbols(wanted)) => {
            own.lo <= wanted.lo && wanted.hi <= own.hi
        }
        (own, wanted) => own == wanted,
    })
}

/// Whether two states have an edge for the same symbol or call.
fn start_alike(first: &UnitState, second: &UnitState) -> bool {
    let overlap = |a: &UnitEdge, b: &UnitEdge| match (a.label, b.label) {
        (EdgeLabel::Symbols(a), EdgeLabel::Symbols(b)) => a.lo <= b.hi && b.lo <= a.hi,
        (a, b) => a == b,
    };
    first.edges.iter().any(|a| second.edges.iter().any(|b| overlap(a, b)))
}
