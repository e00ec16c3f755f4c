//! Writes the live part of the units as a [fragment](super::fragment) of the runtime's automaton.
//!
//! [`live`] drops what is dead and numbers the rest, and [`facts`] finds how each unit is used.
//! Then each state is written. A call becomes an edge on each symbol that its callee can begin
//! with, so a call of `"x" | [0-9]+` is an edge on `0-9` and an edge on `x`. A call after which the
//! caller can only return is a *tail call*, which pushes no frame.
//!
//! A state's edges are sorted, and any two have equal or disjoint symbols. Every state that is
//! written can reach the end of its unit, and so can every edge.

mod collections;
mod facts;
mod live;

pub(crate) use collections::CollectionFacts;

use super::costs::Costs;
use super::fragment::{Callers, Exports, Fragment, UnitFacts};
use super::symbols::{OnSymbols, SymbolInterval, SymbolSet, split_overlaps};
use super::token_classes::TokenClasses;
use super::unit::{Callee, EdgeLabel, Unit, UnitId};
use crate::base::grammar::module::Contract;
use crate::base::{Diagnostic, IdVec, Interner, Meter};
use collections::CollectionWriter;
use live::{LiveUnits, StateInUnit};
use sgc_runtime::internal::automaton::{
    Action, AutomatonArrays, Call, CallId, Edge, State, StateCost, StateFlags,
};
use sgc_runtime::internal::cost::{CostRow, CostRowId};

/// `contract` is present if the root is that of a module, and so may have no live state.
pub(super) fn emit(
    units: &IdVec<UnitId, Unit>,
    contract: Option<&Contract>,
    costs: &Costs,
    classes: &TokenClasses,
    meter: &mut Meter<'_>,
) -> Result<Fragment, Diagnostic> {
    let live = LiveUnits::new(units, costs);
    let (mut facts, callers) = facts::of_each_unit(&live, contract);
    let mut collections = CollectionWriter::default();
    for entry in live.states.iter().filter(|state| state.is_entry()) {
        facts[entry.unit].collection = collections.add(&live, entry.unit);
    }
    let mut writer = AutomatonWriter {
        live: &live,
        is_module: contract.is_some(),
        first_intervals: live.first_symbols.iter().map(SymbolSet::intervals).collect(),
        arrays: AutomatonArrays {
            token_ranges: classes.ranges.clone(),
            ..AutomatonArrays::default()
        },
        calls: Interner::default(),
        cost_rows: Interner::default(),
        collections,
        actions: Vec::new(),
    };
    for &state in live.states.iter() {
        writer.write_state(state, &facts[state.unit]);
        writer.write_edges(state, &facts[state.unit], &callers[state.unit], meter)?;
    }
    let exports = Exports {
        entry: live.id(StateInUnit::entry_of(UnitId::ROOT)),
        costs: costs.units[UnitId::ROOT].of_entry(),
        first_symbols: live.first_symbols[UnitId::ROOT],
        matches_empty: false,
    };
    Ok(Fragment {
        arrays: writer.finish(),
        unit_of: live.states.iter().map(|state| state.unit).collect(),
        units: facts,
        callers,
        exports,
        ambiguous_rules: Vec::new(),
        steps: meter.steps_with_states(live.states.len()),
        imports: live.imports,
    })
}

/// The [`TickCosts`](sgc_runtime::internal::cost::TickCosts) of a state, before they are stored.
#[derive(PartialEq, Eq, Hash)]
struct OwnedTickCosts {
    listed: Vec<u32>,
    period: u32,
    growth: u32,
}

struct AutomatonWriter<'a> {
    live: &'a LiveUnits<'a>,
    is_module: bool,
    /// The symbols that each unit can begin with.
    first_intervals: IdVec<UnitId, Vec<SymbolInterval>>,
    arrays: AutomatonArrays,
    calls: Interner<CallId, Call>,
    cost_rows: Interner<CostRowId, OwnedTickCosts>,
    collections: CollectionWriter,
    /// What the current state does on each symbol.
    actions: Vec<OnSymbols<Action>>,
}

impl AutomatonWriter<'_> {
    fn write_state(&mut self, state: StateInUnit, facts: &UnitFacts) {
        let costs = &self.live.costs.units[state.unit];
        let mut is_selective = false;
        let cost = if self.live.units[state.unit].is_counted {
            let listed = costs.listed(state.state).collect();
            let row = OwnedTickCosts { listed, period: costs.period, growth: costs.growth };
            StateCost::Counted(self.cost_rows.intern(row))
        } else if let Some((solved, facts)) =
            costs.collection.as_ref().zip(facts.collection.as_ref())
            && let routes @ [_, ..] = &solved.routes[state.state][..]
        {
            is_selective = collections::is_selective(solved, facts, routes);
            StateCost::Collected(self.collections.outlook(solved, routes))
        } else {
            StateCost::Fixed(costs.by_ticks[0][state.state])
        };
        let flags = StateFlags {
            returns: self.live.returns(state),
            is_entry: state.is_entry() && (state.unit != UnitId::ROOT || self.is_module),
            only_returns: self.live.only_returns(state),
            is_selective,
        };
        self.arrays.states.push(State::new(self.arrays.edges.next_id(), flags, cost));
    }

    fn write_edges(
        &mut self,
        state: StateInUnit,
        facts: &UnitFacts,
        callers: &Callers,
        meter: &mut Meter<'_>,
    ) -> Result<(), Diagnostic> {
        self.actions.clear();
        for edge in self.live.edges(state) {
            match edge.label {
                EdgeLabel::Symbols(symbols) => {
                    let value = Action::shift(self.live.id(edge.to)).with_tick(edge.ticks);
                    self.actions.push(OnSymbols { symbols, value });
                }
                EdgeLabel::Marked(symbol, marking) => {
                    let collection = facts.collection.as_ref().expect("a mark is in a collection");
                    let mark = self.collections.mark(collection, marking, self.live.id(edge.to));
                    let symbols = SymbolInterval::of_symbol(symbol);
                    self.actions.push(OnSymbols { symbols, value: Action::mark(mark) });
                }
                EdgeLabel::Call(callee) => {
                    let value = Action::call(self.call_id(callee, edge.to)).with_tick(edge.ticks);
                    for &symbols in &self.first_intervals[callee.unit] {
                        self.actions.push(OnSymbols { symbols, value });
                    }
                }
            }
        }
        split_overlaps(&mut self.actions);
        meter.spend(self.actions.len())?;

        let returns = self.live.returns(state);
        for group in self.actions.chunk_by(|a, b| a.symbols == b.symbols) {
            let symbols = group[0].symbols;
            let caller_may_match = returns && callers.follow.overlaps(symbols);
            let is_sole = group.len() == 1 && !caller_may_match;
            for OnSymbols { value, .. } in group {
                let action = value.with_sole(is_sole);
                self.arrays.edges.push(Edge { lo: symbols.lo, hi: symbols.hi, action });
            }
        }
        Ok(())
    }

    fn call_id(&mut self, Callee { unit, bounds }: Callee, resume: StateInUnit) -> CallId {
        let entry = self.live.id(StateInUnit::entry_of(unit));
        let resume = if self.live.only_returns(resume) { Call::TAIL } else { self.live.id(resume) };
        self.calls.intern(Call { entry, resume, min: bounds.min, max: bounds.max })
    }

    fn finish(self) -> AutomatonArrays {
        let mut arrays = self.arrays;
        arrays.states.push(State::end_marker(arrays.edges.next_id()));
        arrays.collections = self.collections.finish();
        arrays.calls = self.calls.values().copied().collect();
        for &OwnedTickCosts { ref listed, period, growth } in self.cost_rows.values() {
            let start = arrays.costs.len() as u32;
            let prefix = listed.len() as u32 - period;
            arrays.cost_rows.push(CostRow { start, prefix, period, growth });
            arrays.costs.extend(listed);
        }
        arrays
    }
}
