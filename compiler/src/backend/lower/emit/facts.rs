//! Finds how each unit is used, for the mask table.
//!
//! One pass over the live calls gathers what comes after each. Where the caller can return right
//! after a call, whatever follows the caller follows the callee too, and that is handed on until
//! nothing changes. In `a "!"` with `a ::= b "?"?`, both `?` and `!` can follow `b`.

use super::collections::CollectionFacts;
use super::live::LiveUnits;
use crate::backend::lower::post_order::is_acyclic;
use crate::backend::lower::symbols::SymbolSet;
use crate::backend::lower::unit::{TickBounds, Unit, UnitId, UnitStateId};
use crate::base::IdVec;
use sgc_runtime::internal::automaton::StateId;

/// How a unit is used.
#[derive(Clone, Default)]
pub(crate) struct UnitFacts {
    /// The symbols that can come after it.
    pub follow: SymbolSet,
    /// The states that its callers go on from, sorted.
    pub resumes: Vec<StateId>,
    /// The units that end by calling it, so that it returns to their callers. They are sorted.
    pub tail_callers: Vec<UnitId>,
    /// The most ticks that a call of it needs.
    pub greatest_min: u32,
    /// The least `max - min` of the calls that need any ticks.
    pub least_slack: Option<u32>,
    /// It is counted, and every few bytes are a tick, as the characters of a string are.
    pub counts_text: bool,
    pub collection: Option<CollectionFacts>,
}

impl UnitFacts {
    fn add_bounds(&mut self, TickBounds { min, max }: TickBounds) {
        self.greatest_min = self.greatest_min.max(min);
        if min > 0 {
            let slack = max - min;
            self.least_slack = Some(self.least_slack.map_or(slack, |least| least.min(slack)));
        }
    }
}

pub(super) fn of_each_unit(live: &LiveUnits<'_>) -> IdVec<UnitId, UnitFacts> {
    let mut facts = IdVec::filled(UnitFacts::default(), live.units.len());
    // The units that each unit can return right after.
    let mut last_callees = IdVec::filled(Vec::new(), live.units.len());
    for &state in live.states.iter() {
        for edge in live.edges(state) {
            let Some(callee) = edge.label.callee() else { continue };
            let callee_facts = &mut facts[callee.unit];
            callee_facts.follow.absorb(&live.next_symbols(edge.to));
            callee_facts.add_bounds(callee.bounds);
            if live.only_returns(edge.to) {
                callee_facts.tail_callers.push(state.unit);
            } else {
                callee_facts.resumes.push(live.id(edge.to));
            }
            if live.returns(edge.to) {
                last_callees[state.unit].push(callee.unit);
            }
        }
    }

    let mut stale: Vec<_> = facts.ids().rev().collect();
    while let Some(caller) = stale.pop() {
        let follow = facts[caller].follow;
        for &callee in &last_callees[caller] {
            if facts[callee].follow.absorb(&follow) {
                stale.push(callee);
            }
        }
    }

    for (facts, unit) in facts.iter_mut().zip(live.units.iter()) {
        facts.resumes.sort_unstable();
        facts.resumes.dedup();
        facts.tail_callers.sort_unstable();
        facts.tail_callers.dedup();
        facts.counts_text =
            unit.is_counted && unit.callees().next().is_none() && every_loop_ticks(unit);
    }
    facts
}

fn every_loop_ticks(unit: &Unit) -> bool {
    let targets_without_tick = |state: UnitStateId| {
        let edges = unit.states[state].edges.iter();
        edges.filter(|edge| !edge.ticks).map(|edge| edge.to)
    };
    is_acyclic(unit.states.len(), targets_without_tick)
}
