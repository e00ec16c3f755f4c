//! How many tokens it takes to return from each state. A state with no finite cost is *dead*.
//!
//! A cost is that of a real route: from any state, some token lowers it by at least one, which is
//! all that a token budget needs. A symbol costs one, a call costs what its callee's entry does,
//! and a token that spans several edges of one unit costs one too.
//!
//! [`routes`] solves one unit, given the costs of its calls. Every call starts out as impossible.
//! Units are solved callees first, and again whenever the cost of one of their calls changes. For
//! `nest ::= "(" nest ")" | "x"`, the first round finds the route `x`, so the call costs 1. The
//! second gives the state after `(` the cost 2, and changes no call.
//!
//! A unit that is a [`collection`] is solved in its own way.

mod collection;
mod long_tokens;
mod routes;

pub(super) use collection::{Margins, SolvedCollection};

use super::fragment::Fragment;
use super::post_order::post_order;
use super::unit::{Callee, EdgeLabel, TickBounds, Unit, UnitId, UnitStateId};
use crate::backend::Thresholds;
use crate::backend::lexicon::trie::Trie;
use crate::base::{Diagnostic, Id, IdVec, Meter, define_id};
use routes::Routes;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::cost::{MAX_COST, NEVER, TickCosts};
use std::collections::BTreeSet;

/// A call's cost can rise, since long counts are only bounded from above, and a recursive one can
/// feed on itself. So once it rises, its costs are worked out exactly, for up to this many ticks.
const MAX_EXACT_TICKS: u32 = 256;
/// A call that still rises more often than this gets a cost that no token budget covers.
const MAX_RISES: u32 = 16;

/// The costs of one unit's states.
#[derive(Clone, Default)]
pub(super) struct UnitCosts {
    /// The cost of returning after exactly 0 ticks, 1 tick, and so on. A unit that is not counted
    /// has only the first.
    pub by_ticks: Vec<IdVec<UnitStateId, u32>>,
    /// See [`TickCosts::period`].
    pub period: u32,
    /// See [`TickCosts::growth`].
    pub growth: u32,
    /// For a collection. Each state inside it is then listed with the cost of its dearest route.
    pub collection: Option<SolvedCollection>,
}

impl UnitCosts {
    fn without_ticks(costs: IdVec<UnitStateId, u32>) -> Self {
        Self { by_ticks: vec![costs], period: 1, growth: 0, collection: None }
    }

    /// The costs of a unit that has only this one's entry.
    pub fn of_entry(&self) -> Self {
        let by_ticks = self.listed(UnitStateId::ENTRY).map(|cost| vec![cost].into()).collect();
        Self { by_ticks, period: self.period, growth: self.growth, collection: None }
    }

    pub fn is_live(&self, state: UnitStateId) -> bool {
        self.listed(state).any(|cost| cost != NEVER)
    }

    /// The [listed](TickCosts::listed) costs of `state`.
    pub fn listed(&self, state: UnitStateId) -> impl Iterator<Item = u32> {
        self.by_ticks.iter().map(move |costs| costs[state])
    }
}

/// What is known so far of the cost of a call.
struct CallCost {
    cost: u32,
    /// How often the cost has gone up.
    rises: u32,
}

pub(super) struct Costs {
    pub units: IdVec<UnitId, UnitCosts>,
    calls: FxHashMap<Callee, CallCost>,
}

impl Costs {
    /// The cost of taking an edge with this label.
    pub fn of_label(&self, label: EdgeLabel) -> u32 {
        match label {
            EdgeLabel::Symbols(_) | EdgeLabel::Marked(..) => 1,
            EdgeLabel::Call(callee) => self.calls.get(&callee).map_or(NEVER, |call| call.cost),
        }
    }
}

define_id! {
    /// A unit's place in the order of solving, which puts callees first.
    struct SolvingPosition;
}

/// A call of some unit.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct IncomingCall {
    bounds: TickBounds,
    caller: SolvingPosition,
}

/// What the solver keeps for one unit.
struct UnitToSolve<'a> {
    id: UnitId,
    routes: Routes<'a>,
    /// The calls of it, sorted.
    calls: Vec<IncomingCall>,
    /// The number of ticks up to which its costs must be exact.
    exact_ticks: u32,
}

struct CostSolver<'a> {
    units: IdVec<SolvingPosition, UnitToSolve<'a>>,
    /// The units that have to be solved, for the first time or again.
    stale: BTreeSet<SolvingPosition>,
    costs: Costs,
    margins: &'a Margins,
}

/// What the costs of a grammar's units depend on, beside their edges.
#[derive(Clone, Copy)]
pub(super) struct CostInputs<'a> {
    pub trie: &'a Trie,
    pub thresholds: Thresholds,
    /// The most ticks that a call of the root can need.
    pub root_min: u32,
}

pub(super) fn solve(
    units: &IdVec<UnitId, Unit>,
    inputs: CostInputs<'_>,
    margins: &Margins,
    meter: &mut Meter<'_>,
) -> Result<Costs, Diagnostic> {
    let mut solver = CostSolver::new(units, inputs, margins);
    // Going round in order lets several changes gather before a unit is solved again.
    let mut next = SolvingPosition::from_index(0);
    while let Some(&position) = solver.stale.range(next..).next().or(solver.stale.first()) {
        solver.stale.remove(&position);
        solver.solve_unit(position, meter)?;
        next = position.plus(1);
    }
    Ok(solver.costs)
}

impl<'a> CostSolver<'a> {
    fn new(units: &'a IdVec<UnitId, Unit>, inputs: CostInputs<'_>, margins: &'a Margins) -> Self {
        let callees = |unit: UnitId| units[unit].callees().map(|callee| callee.unit);
        let order: IdVec<SolvingPosition, _> =
            post_order(units.len(), [UnitId::ROOT], callees).into();
        let mut calls_of = IdVec::filled(BTreeSet::new(), units.len());
        for (caller, &id) in order.enumerate() {
            for Callee { unit, bounds } in units[id].callees() {
                calls_of[unit].insert(IncomingCall { bounds, caller });
            }
        }
        let prepare = |&id: &UnitId| {
            let calls: Vec<_> = calls_of[id].iter().copied().collect();
            let outer_min = if id == UnitId::ROOT { inputs.root_min } else { 0 };
            let greatest_min = calls.iter().map(|call| call.bounds.min).fold(outer_min, u32::max);
            let most_ticks = greatest_min.min(inputs.thresholds.ticks_per_token);
            let routes = Routes::new(&units[id], inputs.trie, most_ticks);
            UnitToSolve { id, routes, calls, exact_ticks: 0 }
        };
        let unsolved = IdVec::filled(UnitCosts::default(), units.len());
        Self {
            units: order.iter().map(prepare).collect(),
            stale: order.ids().collect(),
            costs: Costs { units: unsolved, calls: FxHashMap::default() },
            margins,
        }
    }

    /// Solves one unit, and updates the cost of each call of it.
    fn solve_unit(
        &mut self,
        position: SolvingPosition,
        meter: &mut Meter<'_>,
    ) -> Result<(), Diagnostic> {
        let unit = &mut self.units[position];
        let solved = match unit.routes.unit {
            Unit { import: Some(module), .. } => Fragment::of(module).exports.costs.clone(),
            Unit { collection: Some(rules), .. } => {
                let margin_of = |member| self.margins.get(&(unit.id, member)).copied().unwrap_or(0);
                collection::solve(&unit.routes, rules, &self.costs, margin_of, meter)?
            }
            _ => unit.routes.solve(&self.costs, unit.exact_ticks, meter)?,
        };
        let listed: Vec<_> = solved.listed(UnitStateId::ENTRY).collect();
        let entry_costs =
            TickCosts { listed: &listed, period: solved.period, growth: solved.growth };

        for calls in unit.calls.chunk_by(|a, b| a.bounds == b.bounds) {
            let bounds = calls[0].bounds;
            let known = self.costs.calls.entry(Callee { unit: unit.id, bounds });
            let known = known.or_insert(CallCost { cost: NEVER, rises: 0 });
            let mut cost = entry_costs.least(bounds.min, bounds.max);
            if cost > known.cost {
                known.rises += 1;
                // A route that has passed the minimum need not visit any state twice after that.
                let enough = MAX_EXACT_TICKS.min(bounds.min + unit.routes.state_count() as u32);
                if (1..enough).contains(&bounds.min) && unit.exact_ticks < enough {
                    unit.exact_ticks = enough;
                    self.stale.insert(position);
                }
            }
            if known.rises > MAX_RISES {
                cost = MAX_COST;
            }
            if cost != known.cost {
                known.cost = cost;
                self.stale.extend(calls.iter().map(|call| call.caller));
            }
        }
        self.costs.units[unit.id] = solved;
        Ok(())
    }
}
