//! Checks, in debug builds, that each pass has kept its promises.
//!
//! The later passes and the runtime rely on them without looking. A pass that breaks one is caught
//! here, rather than by a wrong mask much later. Each check takes about linear time in what its
//! pass made, and none spends steps on the meter, so both kinds of build give the same result.

#[cfg(test)]
mod tests;

use super::costs::Costs;
use super::left_recursion::Openings;
use super::nfa::{Nfa, NfaLabel, NfaStateId};
use super::post_order::is_acyclic;
use super::unit::{EdgeLabel, TickBounds, Unit, UnitEdge, UnitId, UnitStateId};
use crate::base::{Id, IdVec};
use sgc_runtime::internal::automaton::{Automaton, Call, EdgeTarget, StateId};
use sgc_runtime::internal::cost::{MAX_COST, NEVER, TickCosts, add_costs};

/// The error is the broken promise, in words.
type Checked = Result<(), &'static str>;

/// Panics if `check` finds a fault in what `pass` made. It does nothing in a release build.
pub(super) fn after(pass: &str, check: impl FnOnce() -> Checked) {
    if cfg!(debug_assertions)
        && let Err(fault) = check()
    {
        panic!("lowering is broken: after `{pass}`, {fault}");
    }
}

fn ensure(holds: bool, fault: &'static str) -> Checked {
    if holds { Ok(()) } else { Err(fault) }
}

/// No edge leaves a unit's end, and every tick has an edge of its own to move to.
pub(super) fn nfa(nfa: &Nfa) -> Checked {
    let mut pending = Vec::new();
    for state in NfaStateId::all(nfa.state_count()) {
        let ticks = nfa.edges(state).filter(|edge| matches!(edge.label, NfaLabel::Tick));
        pending.extend(ticks.map(|edge| edge.to));
    }
    let mut follows_tick = IdVec::filled(false, nfa.state_count());
    while let Some(state) = pending.pop() {
        if follows_tick[state] {
            continue;
        }
        follows_tick[state] = true;
        for edge in nfa.edges(state) {
            match edge.label {
                NfaLabel::Empty => pending.push(edge.to),
                NfaLabel::Tick => return Err("two ticks have no symbol between them"),
                NfaLabel::Match(_) => {}
            }
        }
    }
    for unit in nfa.units.iter() {
        ensure(!follows_tick[unit.end], "a unit ends with a tick that matches nothing")?;
        ensure(nfa.edges(unit.end).next().is_none(), "an edge leaves a unit's end")?;
    }
    Ok(())
}

/// No chain of calls comes back to a unit before a symbol is matched.
pub(super) fn openings(openings: &Openings) -> Checked {
    let first_callees = |unit: UnitId| {
        let callees = openings[unit].iter().filter_map(|edge| edge.label.callee());
        callees.map(|callee| callee.unit)
    };
    ensure(is_acyclic(openings.len(), first_callees), "a unit begins with itself")
}

/// Each unit is a well-formed automaton, and each call matches at least one symbol.
pub(super) fn units(units: &IdVec<UnitId, Unit>) -> Checked {
    for unit in units.iter() {
        for state in unit.states.iter() {
            for edge in &state.edges {
                unit_edge(edge, unit, units)?;
            }
            ensure(state.edges.is_sorted(), "a state's edges are not sorted")?;
            if unit.is_deterministic {
                let are_disjoint = state.edges.windows(2).all(|pair| !compete(pair[0], pair[1]));
                ensure(are_disjoint, "two edges of a deterministic state match the same thing")?;
            }
        }
    }
    Ok(())
}

fn unit_edge(edge: &UnitEdge, unit: &Unit, units: &IdVec<UnitId, Unit>) -> Checked {
    ensure(unit.states.try_get(edge.to).is_some(), "an edge leads out of its unit")?;
    ensure(edge.to != UnitStateId::ENTRY, "an edge leads to an entry")?;
    ensure(unit.is_counted || !edge.ticks, "a unit that is not counted ticks")?;
    let is_marked = matches!(edge.label, EdgeLabel::Marked(..));
    ensure(unit.collection.is_some() || !is_marked, "a unit that is no collection has a mark")?;
    let Some(callee) = edge.label.callee() else { return Ok(()) };
    let called = &units[callee.unit];
    let entry = called.states.try_get(UnitStateId::ENTRY).ok_or("a called unit was not built")?;
    ensure(!entry.returns, "a call can match the empty text")?;
    let fits_callee = called.is_counted || callee.bounds == TickBounds::ANY;
    ensure(fits_callee, "a call bounds a unit that is not counted")
}

/// Whether determinisation should have merged two edges. `second` sorts after `first`.
fn compete(first: UnitEdge, second: UnitEdge) -> bool {
    let labels_overlap = match (first.label, second.label) {
        (EdgeLabel::Symbols(first), EdgeLabel::Symbols(second)) => second.lo <= first.hi,
        (first, second) => first == second,
    };
    labels_overlap && first.ticks == second.ticks
}

/// Each state's costs agree with its edges, and each call's cost with its callee's entry.
pub(super) fn costs(units: &IdVec<UnitId, Unit>, costs: &Costs) -> Checked {
    // The costs of a collection depend on its members too, and a module's edges are elsewhere.
    let is_plain = |unit: &Unit| unit.collection.is_none() && unit.import.is_none();
    for (id, unit) in units.enumerate().filter(|(_, unit)| is_plain(unit)) {
        for (ticks, state_costs) in costs.units[id].by_ticks.iter().enumerate() {
            for (state, &cost) in state_costs.enumerate() {
                let by_edges = least_cost_by_edges(unit, id, state, ticks, costs);
                ensure(cost <= by_edges, "a state costs more than a route from it")?;
                // Only a token that spans several edges can be cheaper than they are.
                let token_may_help =
                    (!unit.is_counted || ticks >= 2) && by_edges != NEVER && cost > 0;
                ensure(cost == by_edges || token_may_help, "a state costs less than any route")?;
            }
        }
    }

    let mut callees: Vec<_> = units.iter().flat_map(Unit::callees).collect();
    callees.sort_unstable();
    callees.dedup();
    for callee in callees {
        let called = &costs.units[callee.unit];
        let listed: Vec<_> = called.listed(UnitStateId::ENTRY).collect();
        let entry = TickCosts { listed: &listed, period: called.period, growth: called.growth };
        let least = entry.least(callee.bounds.min, callee.bounds.max);
        let cost = costs.of_label(EdgeLabel::Call(callee));
        let was_given_up = cost == MAX_COST && least != NEVER;
        ensure(cost == least || was_given_up, "a call does not cost what its callee does")?;
    }
    Ok(())
}

/// The cost of returning from `state` after exactly `ticks` ticks, going by the costs of the states
/// that its edges lead to.
fn least_cost_by_edges(
    unit: &Unit,
    id: UnitId,
    state: UnitStateId,
    ticks: usize,
    costs: &Costs,
) -> u32 {
    let state = &unit.states[state];
    let mut least = if state.returns && ticks == 0 { 0 } else { NEVER };
    for edge in &state.edges {
        if let Some(ticks_after) = ticks.checked_sub(edge.ticks.into()) {
            let cost_after = costs.units[id].by_ticks[ticks_after][edge.to];
            least = least.min(add_costs(costs.of_label(edge.label), cost_after));
        }
    }
    least
}

/// The edges are laid out as the runtime expects, and there is no dead end.
pub(super) fn automaton(automaton: &Automaton) -> Checked {
    for state in automaton.state_ids() {
        for pair in automaton.edges(state).windows(2) {
            let (first, second) = (pair[0], pair[1]);
            if (first.lo, first.hi) == (second.lo, second.hi) {
                let is_sole = first.action.is_sole() || second.action.is_sole();
                ensure(!is_sole, "an edge is marked as sole, but shares its symbols")?;
            } else {
                ensure(first.hi < second.lo, "a state's edges overlap, or are not sorted")?;
            }
        }
    }
    // If every state can return, then so can whatever takes an edge.
    let can_return = states_that_can_return(automaton);
    ensure(can_return.iter().all(|&can| can), "a state cannot reach the end of its unit")
}

/// Works backwards from the states that return, with no regard to counts or to stored costs.
fn states_that_can_return(automaton: &Automaton) -> IdVec<StateId, bool> {
    /// An edge needs up to two states to be able to return: a callee's entry, and the state after.
    #[derive(Clone)]
    struct WaitingEdge {
        from: StateId,
        also_needs: StateId,
    }
    let mut waiting_for = IdVec::filled(Vec::new(), automaton.state_count());
    for from in automaton.state_ids() {
        for edge in automaton.edges(from) {
            let (first, second) = match edge.action.target() {
                EdgeTarget::Shift(to) => (to, to),
                EdgeTarget::Mark(mark) => {
                    let to = automaton.collections().mark(mark).target;
                    (to, to)
                }
                EdgeTarget::Call(call) => match *automaton.call(call) {
                    Call { entry, resume: Call::TAIL, .. } => (entry, entry),
                    Call { entry, resume, .. } => (entry, resume),
                },
            };
            waiting_for[first].push(WaitingEdge { from, also_needs: second });
            if second != first {
                waiting_for[second].push(WaitingEdge { from, also_needs: first });
            }
        }
    }

    let mut can_return = IdVec::filled(false, automaton.state_count());
    let returning = automaton.state_ids().filter(|&state| automaton.state(state).returns());
    let mut pending: Vec<_> = returning.collect();
    while let Some(state) = pending.pop() {
        if !can_return[state] {
            can_return[state] = true;
            let ready = waiting_for[state].iter().filter(|edge| can_return[edge.also_needs]);
            pending.extend(ready.map(|edge| edge.from));
        }
    }
    can_return
}
