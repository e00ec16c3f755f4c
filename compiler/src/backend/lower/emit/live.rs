//! Finds the states that a match can pass through, and gives them their final ids.
//!
//! An edge is *live* if both its label and its target have a finite cost. A state is kept if live
//! edges and calls lead to it from the start. The start is numbered first. The entries come next,
//! each before those of the units that it can begin by calling, which is how the runtime knows
//! that a chain of calls ends. The other states follow, unit by unit. A module has no start, and its
//! root's entry is numbered like any other.

use crate::backend::lower::costs::Costs;
use crate::backend::lower::fragment::{Fragment, Import};
use crate::backend::lower::post_order::post_order;
use crate::backend::lower::symbols::{SymbolInterval, SymbolSet};
use crate::backend::lower::unit::{EdgeLabel, MatchEdge, Unit, UnitId, UnitStateId};
use crate::base::{Id, IdVec};
use sgc_runtime::internal::automaton::StateId;
use sgc_runtime::internal::cost::NEVER;

/// A state of any unit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct StateInUnit {
    pub unit: UnitId,
    pub state: UnitStateId,
}

impl StateInUnit {
    pub fn entry_of(unit: UnitId) -> Self {
        Self { unit, state: UnitStateId::ENTRY }
    }

    pub fn is_entry(self) -> bool {
        self.state == UnitStateId::ENTRY
    }
}

/// The units, seen without their dead states and edges.
pub(super) struct LiveUnits<'a> {
    pub units: &'a IdVec<UnitId, Unit>,
    pub costs: &'a Costs,
    /// The states that are kept.
    pub states: IdVec<StateId, StateInUnit>,
    /// The inverse of `states`. It means nothing for a state that is not kept.
    ids: IdVec<UnitId, IdVec<UnitStateId, StateId>>,
    /// The symbols that each called unit can begin with.
    pub first_symbols: IdVec<UnitId, SymbolSet>,
    /// The modules that are called. Their entries are numbered after all the states.
    pub imports: Vec<Import>,
}

impl<'a> LiveUnits<'a> {
    pub fn new(units: &'a IdVec<UnitId, Unit>, costs: &'a Costs) -> Self {
        let mut live = Self {
            units,
            costs,
            states: IdVec::default(),
            ids: table_of_states(units, StateId::START),
            first_symbols: IdVec::filled(SymbolSet::default(), units.len()),
            imports: Vec::new(),
        };
        let (entries, is_reached) = live.reachable_states();
        let called = live.called_units(entries);
        for &unit in &called {
            live.first_symbols[unit] = match &units[unit].import {
                Some(module) => Fragment::of(module).exports.first_symbols,
                None => live.next_symbols(StateInUnit::entry_of(unit)),
            };
        }

        for &unit in called.iter().rev() {
            match units[unit].import.clone() {
                Some(module) => live.imports.push(Import { unit, module }),
                None => live.number(StateInUnit::entry_of(unit)),
            }
        }
        for (unit, is_reached) in is_reached.enumerate() {
            let later_states = is_reached.ids().skip(1);
            for state in later_states.filter(|&state| is_reached[state]) {
                live.number(StateInUnit { unit, state });
            }
        }
        for (position, import) in live.imports.iter().enumerate() {
            live.ids[import.unit][UnitStateId::ENTRY] = live.states.next_id().plus(position);
        }
        live
    }

    pub fn id(&self, state: StateInUnit) -> StateId {
        self.ids[state.unit][state.state]
    }

    /// The live edges that leave a state.
    pub fn edges(
        &self,
        StateInUnit { unit, state }: StateInUnit,
    ) -> impl Iterator<Item = MatchEdge<StateInUnit>> + use<'a> {
        let costs = self.costs;
        let edges = self.units[unit].states[state].edges.iter();
        edges
            .filter(move |edge| costs.units[unit].is_live(edge.to))
            .filter(move |edge| costs.of_label(edge.label) != NEVER)
            .map(move |edge| edge.leading_to(StateInUnit { unit, state: edge.to }))
    }

    pub fn returns(&self, state: StateInUnit) -> bool {
        self.units[state.unit].states[state.state].returns
    }

    /// Whether a frame in this state has nothing left to do but return. A counted frame has yet to
    /// check its count.
    pub fn only_returns(&self, state: StateInUnit) -> bool {
        !self.units[state.unit].is_counted && self.edges(state).next().is_none()
    }

    /// The symbols that `state` can match next, without returning.
    pub fn next_symbols(&self, state: StateInUnit) -> SymbolSet {
        let mut set = SymbolSet::default();
        for edge in self.edges(state) {
            match edge.label {
                EdgeLabel::Symbols(symbols) => set.insert(symbols),
                EdgeLabel::Marked(symbol, _) => set.insert(SymbolInterval::of_symbol(symbol)),
                EdgeLabel::Call(callee) => {
                    set.absorb(&self.first_symbols[callee.unit]);
                }
            }
        }
        set
    }

    /// The units that live edges lead to from the start, breadth first, and which states they reach.
    fn reachable_states(&self) -> (Vec<UnitId>, IdVec<UnitId, IdVec<UnitStateId, bool>>) {
        let mut is_reached = table_of_states(self.units, false);
        let mut reached = Vec::new();
        let mut reach = |to: StateInUnit, reached: &mut Vec<StateInUnit>| {
            if !std::mem::replace(&mut is_reached[to.unit][to.state], true) {
                reached.push(to);
            }
        };
        reach(StateInUnit::entry_of(UnitId::ROOT), &mut reached);
        let mut done = 0;
        while let Some(&from) = reached.get(done) {
            done += 1;
            for edge in self.edges(from) {
                if let Some(callee) = edge.label.callee() {
                    reach(StateInUnit::entry_of(callee.unit), &mut reached);
                }
                reach(edge.to, &mut reached);
            }
        }
        let entries = reached.iter().filter(|state| state.is_entry());
        (entries.map(|entry| entry.unit).collect(), is_reached)
    }

    /// The `units`, of which the root is the first, each after those that it can begin by calling.
    /// The root comes last unless another unit begins with it.
    fn called_units(&self, units: Vec<UnitId>) -> Vec<UnitId> {
        let first_callees = |unit| {
            let edges = self.edges(StateInUnit::entry_of(unit));
            edges.filter_map(|edge| edge.label.callee()).map(|callee| callee.unit)
        };
        let mut order = post_order(self.units.len(), units.iter().copied(), first_callees);
        let begins_with_root = |unit| first_callees(unit).any(|callee| callee == UnitId::ROOT);
        if !units.into_iter().any(begins_with_root) {
            order.sort_by_key(|&unit| unit == UnitId::ROOT);
        }
        order
    }

    fn number(&mut self, state: StateInUnit) {
        self.ids[state.unit][state.state] = self.states.push(state);
    }
}

/// A table that holds `value` for every state of every unit.
fn table_of_states<T: Copy>(units: &[Unit], value: T) -> IdVec<UnitId, IdVec<UnitStateId, T>> {
    units.iter().map(|unit| IdVec::filled(value, unit.states.len())).collect()
}
