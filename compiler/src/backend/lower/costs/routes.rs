//! Solves the costs of one unit, by Dijkstra's algorithm backwards from the states that return.
//!
//! A counted unit is solved once for each number of ticks. The costs for one more tick start from
//! the edges that tick, and spread along those that do not. Once the set of states with a finite
//! cost repeats, it is periodic, and each further period is charged the most that any state's cost
//! grew in that one. In a string of ticks and a closing quote, the costs are 1, 2, 3 and so on:
//! the period is 1, and so is the growth.
//!
//! If a call needs many ticks, [tokens that take several](super::long_tokens) make them cheaper. The
//! period is then long enough for the longest of those, so a string's cost may grow by 1 in every 16.

use super::{Costs, UnitCosts, long_tokens};
use crate::backend::lexicon::trie::Trie;
use crate::backend::lower::unit::{MatchEdge, Unit, UnitStateId};
use crate::backend::offsets::{first_of_each, in_order_of_keys};
use crate::base::{Diagnostic, Id, IdVec, Meter, define_id};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::cost::{NEVER, add_costs};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const TOO_MANY_COSTS_HELP: &str = "a long pattern with a length bound takes a state for each of \
    its places and lengths: drop the bound, or raise `--max-states`";

define_id! {
    /// An [`Arrival`] of one unit.
    struct ArrivalId;
}

/// A way into a state: an edge, or a token that spans several edges. A token has the label of its
/// last edge, so it costs what one symbol does.
#[derive(Clone, Copy)]
pub(super) struct Arrival {
    pub from: UnitStateId,
    pub edge: MatchEdge<UnitStateId>,
}

/// A token that spans several edges, of which more than one ticks.
pub(super) struct Leap {
    pub from: UnitStateId,
    pub to: UnitStateId,
    pub ticks: usize,
}

/// A unit's edges and tokens, by the state that they lead to.
pub(super) struct Routes<'a> {
    pub unit: &'a Unit,
    arrivals: IdVec<ArrivalId, Arrival>,
    /// See [`first_of_each`].
    first_arrivals: IdVec<UnitStateId, ArrivalId>,
    leaps: Vec<Leap>,
}

impl<'a> Routes<'a> {
    /// Tokens of up to `most_ticks` ticks are looked for.
    pub fn new(unit: &'a Unit, trie: &Trie, most_ticks: u32) -> Self {
        let mut arrivals = Vec::with_capacity(4 * unit.states.len());
        for (from, state) in unit.states.enumerate() {
            arrivals.extend(state.edges.iter().map(|&edge| Arrival { from, edge }));
        }
        let mut leaps = Vec::new();
        if unit.is_counted {
            leaps = long_tokens::leaps(unit, trie, most_ticks as usize);
        } else {
            long_tokens::add_arrivals(unit, trie, &mut arrivals);
        }
        let targets = arrivals.iter().map(|arrival| arrival.edge.to);
        let first_arrivals = first_of_each(unit.states.len(), targets);
        let arrivals = in_order_of_keys(&arrivals, &first_arrivals, |it| (it.edge.to, *it));
        Self { unit, arrivals, first_arrivals, leaps }
    }

    pub fn state_count(&self) -> usize {
        self.unit.states.len()
    }

    pub fn arrivals(&self) -> &[Arrival] {
        &self.arrivals
    }

    pub fn arrivals_at(&self, state: UnitStateId) -> &[Arrival] {
        self.arrivals.range(self.first_arrivals[state]..self.first_arrivals[state.plus(1)])
    }

    /// The unit's costs, given those of its calls. They are exact up to `exact_ticks` at least.
    pub fn solve(
        &self,
        costs: &Costs,
        exact_ticks: u32,
        meter: &mut Meter<'_>,
    ) -> Result<UnitCosts, Diagnostic> {
        let cost_at_once = |returns| if returns { 0 } else { NEVER };
        let mut current =
            self.unit.states.iter().map(|state| cost_at_once(state.returns)).collect();
        let mut by_ticks = Vec::new();
        // For each set of states with a finite cost, the last number of ticks that gave it.
        let mut ticks_of_live_set = FxHashMap::default();
        let longest_leap = self.leaps.iter().map(|leap| leap.ticks).max().unwrap_or(1);
        // From which number of ticks on those sets repeat, and how often.
        let mut repetition = None;
        loop {
            let ticks = by_ticks.len();
            meter.spend(self.arrivals.len() + self.leaps.len() + self.state_count())?;
            let within_limit = meter.check_states(ticks * self.state_count());
            within_limit.map_err(|error| error.with_help(TOO_MANY_COSTS_HELP))?;

            self.spread_without_ticks(&mut current, costs);
            if !self.unit.is_counted {
                return Ok(UnitCosts::without_ticks(current));
            }
            let live_set: Vec<_> = current.iter().map(|&cost| cost != NEVER).collect();
            by_ticks.push(current);
            if let Some(earlier) = ticks_of_live_set.insert(live_set, ticks) {
                repetition.get_or_insert((earlier, ticks - earlier));
            }
            if let Some((start, live_period)) = repetition
                && ticks >= exact_ticks as usize
            {
                // A token from the last period must not reach back beyond the one before.
                let period = longest_leap.next_multiple_of(live_period);
                if let Some(first) = ticks.checked_sub(period + longest_leap - 1)
                    && first >= start
                {
                    let rows = by_ticks[first..].iter().zip(&by_ticks[first + period..]);
                    let growths = rows.map(|(earlier, later)| greatest_growth(earlier, later));
                    let (growth, period) = (growths.max().unwrap_or(0), period as u32);
                    return Ok(UnitCosts { by_ticks, period, growth, collection: None });
                }
            }
            current = self.with_one_more_tick(&by_ticks, costs);
        }
    }

    /// The cost from each state of taking an edge or a token that ticks, and then paying for the
    /// other ticks, so that there is one more than in the last of `by_ticks`.
    fn with_one_more_tick(
        &self,
        by_ticks: &[IdVec<UnitStateId, u32>],
        costs: &Costs,
    ) -> IdVec<UnitStateId, u32> {
        let after = &by_ticks[by_ticks.len() - 1];
        let mut before = IdVec::filled(NEVER, after.len());
        for &Arrival { from, edge } in self.arrivals.iter() {
            if edge.ticks {
                let cost = add_costs(after[edge.to], costs.of_label(edge.label));
                before[from] = cost.min(before[from]);
            }
        }
        for &Leap { from, to, ticks } in &self.leaps {
            if let Some(others) = by_ticks.len().checked_sub(ticks) {
                before[from] = add_costs(by_ticks[others][to], 1).min(before[from]);
            }
        }
        before
    }

    /// Lowers each of `state_costs` to the best that can be had by first taking edges with no tick.
    fn spread_without_ticks(&self, state_costs: &mut IdVec<UnitStateId, u32>, costs: &Costs) {
        let finite = state_costs.enumerate().filter(|&(_, &cost)| cost != NEVER);
        let mut queue: BinaryHeap<_> =
            finite.map(|(state, &cost)| Reverse((cost, state))).collect();
        while let Some(Reverse((cost_after, state))) = queue.pop() {
            if cost_after > state_costs[state] {
                continue;
            }
            for &Arrival { from, edge } in self.arrivals_at(state) {
                let cost = add_costs(cost_after, costs.of_label(edge.label));
                if !edge.ticks && cost < state_costs[from] {
                    state_costs[from] = cost;
                    queue.push(Reverse((cost, from)));
                }
            }
        }
    }
}

/// The most that any state's cost grew.
fn greatest_growth(earlier: &[u32], later: &[u32]) -> u32 {
    let growths = later.iter().zip(earlier).map(|(later, earlier)| later.saturating_sub(*earlier));
    growths.max().unwrap_or(0)
}
