//! Finds how each unit is used, for the mask table.
//!
//! One pass over the live calls gathers what comes after each. Where the caller can return right
//! after a call, whatever follows the caller follows the callee too, and that is handed on until
//! nothing changes. In `a "!"` with `a ::= b "?"?`, both `?` and `!` can follow `b`.

use super::live::LiveUnits;
use crate::backend::lower::fragment::{Callers, UnitFacts};
use crate::backend::lower::post_order::is_acyclic;
use crate::backend::lower::symbols::SymbolSet;
use crate::backend::lower::unit::{TickBounds, Unit, UnitId, UnitStateId};
use crate::base::IdVec;
use crate::base::grammar::module::Contract;

impl UnitFacts {
    fn add_bounds(&mut self, TickBounds { min, max }: TickBounds) {
        self.greatest_min = self.greatest_min.max(min);
        self.greatest_max = self.greatest_max.max(max);
        if min > 0 {
            let slack = max - min;
            self.least_slack = Some(self.least_slack.map_or(slack, |least| least.min(slack)));
        }
    }
}

/// `contract` is present if the root is that of a module.
pub(super) fn of_each_unit(
    live: &LiveUnits<'_>,
    contract: Option<&Contract>,
) -> (IdVec<UnitId, UnitFacts>, IdVec<UnitId, Callers>) {
    let mut facts = IdVec::filled(UnitFacts::default(), live.units.len());
    let mut callers = IdVec::filled(Callers::default(), live.units.len());
    // The units that each unit can return right after.
    let mut last_callees = IdVec::filled(Vec::new(), live.units.len());
    facts[UnitId::ROOT].add_bounds(TickBounds::widest_under(contract));
    facts[UnitId::ROOT].least_slack = Some(0);
    callers[UnitId::ROOT].is_last = true;
    for &state in live.states.iter() {
        for edge in live.edges(state) {
            let Some(callee) = edge.label.callee() else { continue };
            facts[callee.unit].add_bounds(callee.bounds);
            let callers = &mut callers[callee.unit];
            callers.follow.absorb(&live.next_symbols(edge.to));
            if live.only_returns(edge.to) {
                callers.tail_callers.push(state.unit);
            } else {
                callers.resumes.push(live.id(edge.to));
            }
            if live.returns(edge.to) {
                last_callees[state.unit].push(callee.unit);
            }
        }
    }

    let mut stale: Vec<_> = callers.ids().rev().collect();
    while let Some(caller) = stale.pop() {
        let Callers { follow, is_last, .. } = callers[caller];
        for &callee in &last_callees[caller] {
            let callers = &mut callers[callee];
            let becomes_last = is_last && !callers.is_last;
            callers.is_last |= is_last;
            if callers.follow.absorb(&follow) || becomes_last {
                stale.push(callee);
            }
        }
    }

    let outside = contract.map(|it| SymbolSet::of_bytes(&it.follow)).unwrap_or_default();
    for (id, unit) in live.units.enumerate() {
        let (facts, callers) = (&mut facts[id], &mut callers[id]);
        callers.resumes.sort_unstable();
        callers.resumes.dedup();
        callers.tail_callers.sort_unstable();
        callers.tail_callers.dedup();
        facts.follow = callers.follow;
        if callers.is_last {
            facts.follow.absorb(&outside);
        }
        facts.counts_text =
            unit.is_counted && unit.callees().next().is_none() && every_loop_ticks(unit);
    }
    (facts, callers)
}

fn every_loop_ticks(unit: &Unit) -> bool {
    let targets_without_tick = |state: UnitStateId| {
        let edges = unit.states[state].edges.iter();
        edges.filter(|edge| !edge.ticks).map(|edge| edge.to)
    };
    is_acyclic(unit.states.len(), targets_without_tick)
}
