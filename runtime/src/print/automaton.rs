//! Prints an automaton: each state on a line, and below it a line for each thing that it can do.

use super::collections::{write_collections, write_mark, write_outlook};
use crate::engine::automaton::{
    Action, Automaton, Call, Edge, EdgeTarget, FIRST_TOKEN_SYMBOL, StateCost, StateId,
    TokenClassId, UNBOUNDED,
};
use crate::engine::cost::{NEVER, TickCosts};
use crate::ids::Id;
use rustc_hash::FxHashMap;
use std::fmt::{self, Display, Formatter};

impl Display for Automaton {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write_token_classes(out, self)?;
        write_collections(out, self.collections())?;
        for state in self.state_ids() {
            write_state(out, self, state)?;
        }
        Ok(())
    }
}

/// Writes the token ids of each class, a line for each.
pub(super) fn write_token_classes(out: &mut Formatter<'_>, automaton: &Automaton) -> fmt::Result {
    for range in automaton.token_ranges() {
        write!(out, "<class {}>: ", range.class())?;
        if range.lo == range.hi {
            writeln!(out, "token {}", range.lo)?;
        } else {
            writeln!(out, "tokens {}-{}", range.lo, range.hi)?;
        }
    }
    Ok(())
}

pub(super) fn write_state(
    out: &mut Formatter<'_>,
    automaton: &Automaton,
    id: StateId,
) -> fmt::Result {
    let state = automaton.state(id);
    write!(out, "state {id}: ")?;
    if id == StateId::START {
        write!(out, "start, ")?;
    }
    if state.is_entry() {
        write!(out, "entry, ")?;
    }
    if state.returns() {
        write!(out, "returns, ")?;
    }
    if let Some(costs) = automaton.tick_costs(id) {
        write_tick_costs(out, costs)?;
    } else if let StateCost::Fixed(cost) = state.cost() {
        write!(out, "cost {}", shown_cost(cost))?;
    } else if let StateCost::Collected(outlook) = state.cost() {
        write_outlook(out, automaton.collections(), outlook)?;
    }
    writeln!(out)?;

    for edges in group_by_action(automaton.edges(id)) {
        write!(out, "  ")?;
        write_symbols(out, automaton, &edges)?;
        write_action(out, automaton, edges[0].action)?;
        writeln!(out)?;
    }
    Ok(())
}

pub(super) fn shown_cost(cost: u32) -> impl Display {
    fmt::from_fn(
        move |out| if cost == NEVER { write!(out, "never") } else { write!(out, "{cost}") },
    )
}

/// Writes the listed costs, with those that repeat in brackets: `cost by ticks: never 2 (3)+1`.
fn write_tick_costs(out: &mut Formatter<'_>, costs: TickCosts<'_>) -> fmt::Result {
    write!(out, "cost by ticks:")?;
    for (ticks, &cost) in (0..).zip(costs.listed) {
        let bracket = if ticks == costs.prefix() { "(" } else { "" };
        write!(out, " {bracket}{}", shown_cost(cost))?;
    }
    write!(out, ")+{}", costs.growth)
}

/// The edges of each action, with neighbouring ranges joined, in the order of their first symbols.
fn group_by_action(edges: &[Edge]) -> Vec<Vec<Edge>> {
    let mut groups: Vec<Vec<Edge>> = Vec::new();
    let mut positions = FxHashMap::default();
    for &edge in edges {
        let position = *positions.entry(edge.action).or_insert_with(|| {
            groups.push(Vec::new());
            groups.len() - 1
        });
        let group = &mut groups[position];
        match group.last_mut() {
            Some(last) if last.hi.checked_add(1) == Some(edge.lo) => last.hi = edge.hi,
            _ => group.push(edge),
        }
    }
    groups
}

/// Writes the bytes of `edges` as in `[0-9a]`, and then their token classes as in `<class 0-2>`.
fn write_symbols(out: &mut Formatter<'_>, automaton: &Automaton, edges: &[Edge]) -> fmt::Result {
    if edges.iter().any(|edge| edge.lo < FIRST_TOKEN_SYMBOL) {
        write!(out, "[")?;
        for edge in edges {
            let Ok(lo) = u8::try_from(edge.lo) else { continue };
            let hi = u8::try_from(edge.hi).unwrap_or(u8::MAX);
            write_byte(out, lo)?;
            if hi != lo {
                write!(out, "-")?;
                write_byte(out, hi)?;
            }
        }
        write!(out, "] ")?;
    }
    // A call's edge may run on past the last class, to the highest symbol.
    let last_class = TokenClassId::from_index(automaton.token_ranges().len().saturating_sub(1));
    for edge in edges {
        let Some(hi) = TokenClassId::of_symbol(edge.hi) else { continue };
        let lo = TokenClassId::of_symbol(edge.lo).unwrap_or(TokenClassId::from_index(0));
        let hi = hi.min(last_class);
        if lo < hi {
            write!(out, "<class {lo}-{hi}> ")?;
        } else {
            write!(out, "<class {lo}> ")?;
        }
    }
    Ok(())
}

fn write_byte(out: &mut Formatter<'_>, byte: u8) -> fmt::Result {
    match byte {
        b'-' | b'[' | b']' => write!(out, "\\{}", char::from(byte)),
        b'"' | b'\'' => write!(out, "{}", char::from(byte)),
        _ => write!(out, "{}", byte.escape_ascii()),
    }
}

fn write_action(out: &mut Formatter<'_>, automaton: &Automaton, action: Action) -> fmt::Result {
    if action.ticks() {
        write!(out, "tick ")?;
    }
    match action.target() {
        EdgeTarget::Shift(state) => write!(out, "-> {state}")?,
        EdgeTarget::Call(call) => write_call(out, automaton.call(call))?,
        EdgeTarget::Mark(mark) => write_mark(out, automaton.collections().mark(mark))?,
    }
    if !action.is_sole() {
        write!(out, " (or another way)")?;
    }
    Ok(())
}

fn write_call(out: &mut Formatter<'_>, call: &Call) -> fmt::Result {
    write!(out, "call {}", call.entry)?;
    match (call.min, call.max) {
        (0, UNBOUNDED) => {}
        (min, UNBOUNDED) => write!(out, " {{{min},}}")?,
        (min, max) => write!(out, " {{{min},{max}}}")?,
    }
    match call.resume {
        Call::TAIL => write!(out, ", then return"),
        resume => write!(out, ", then {resume}"),
    }
}
