//! Finds the states that a match can pass through, and gives them their final ids.
//!
//! An edge is *live* if both its label and its target have a finite cost. A state is kept if live
//! edges and calls lead to it from the start. The start is numbered first. The entries come next,
//! each before those of the units that it can begin by calling, which is how the runtime knows
//! that a chain of calls ends. The other states follow, unit by unit.

use crate::backend::lower::costs::Costs;
use crate::backend::lower::post_order::post_order;
use crate::backend::lower::symbols::{SymbolInterval, SymbolSet};
use crate::backend::lower::unit::{EdgeLabel, MatchEdge, Unit, UnitId, UnitStateId};
use crate::base::IdVec;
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
}

impl<'a> LiveUnits<'a> {
    pub fn new(units: &'a IdVec<UnitId, Unit>, costs: &'a Costs) -> Self {
        let mut live = Self {
            units,
            costs,
            states: IdVec::default(),
            ids: table_of_states(units, StateId::START),
            first_symbols: IdVec::filled(SymbolSet::default(), units.len()),
        };
        let mut reached = live.reachable_states();
        let called = live.called_units(&reached);
        for &unit in &called {
            live.first_symbols[unit] = live.next_symbols(StateInUnit::entry_of(unit));
        }

        live.number(StateInUnit::entry_of(UnitId::ROOT));
        for &unit in called.iter().rev() {
            live.number(StateInUnit::entry_of(unit));
        }
        reached.retain(|state| !state.is_entry());
        reached.sort_unstable();
        for state in reached {
            live.number(state);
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

    /// The states that live edges lead to from the start, breadth first.
    fn reachable_states(&self) -> Vec<StateInUnit> {
        let mut is_reached = table_of_states(self.units, false);
        let mut reached = vec![StateInUnit::entry_of(UnitId::ROOT)];
        let mut done = 0;
        while let Some(&from) = reached.get(done) {
            done += 1;
            let mut reach = |to: StateInUnit| {
                if !is_reached[to.unit][to.state] {
                    is_reached[to.unit][to.state] = true;
                    reached.push(to);
                }
            };
            for edge in self.edges(from) {
                if let Some(callee) = edge.label.callee() {
                    reach(StateInUnit::entry_of(callee.unit));
                }
                reach(edge.to);
            }
        }
        reached
    }

    /// The units of `reached` but for the root, each after those that it can begin by calling.
    fn called_units(&self, reached: &[StateInUnit]) -> Vec<UnitId> {
        let entries = reached.iter().filter(|state| state.is_entry());
        let first_callees = |unit| {
            let edges = self.edges(StateInUnit::entry_of(unit));
            edges.filter_map(|edge| edge.label.callee()).map(|callee| callee.unit)
        };
        let mut order =
            post_order(self.units.len(), entries.map(|entry| entry.unit), first_callees);
        order.retain(|&unit| unit != UnitId::ROOT);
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
