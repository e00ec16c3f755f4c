//! Solves the costs of one unit, by Dijkstra's algorithm backwards from the states that return.
//!
//! A counted unit is solved once for each number of ticks. The costs for one more tick start from
//! the edges that tick, and spread along those that do not. Once the set of states with a finite
//! cost repeats, it is periodic, and each further period is charged the most that any state's cost
//! grew in that one. In a string of ticks and a closing quote, the costs are 1, 2, 3 and so on:
//! the period is 1, and so is the growth.

use super::{Costs, UnitCosts};
use crate::backend::lexicon::trie::{ROOTS, Trie};
use crate::backend::lower::unit::{EdgeLabel, MatchEdge, Unit, UnitStateId};
use crate::backend::offsets::first_of_each;
use crate::base::{Diagnostic, Id, IdVec, Meter, define_id};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::cost::{NEVER, add_costs};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// About how many trie nodes are looked at from each state, for tokens that span several edges.
/// Missing a token only makes a cost higher than it could be.
const TRIE_NODES_PER_STATE: usize = 48;

const TOO_MANY_COSTS_HELP: &str = "a long pattern with a length bound takes a state for each of \
    its places and lengths: drop the bound, or raise `--max-states`";

define_id! {
    /// An [`Arrival`] of one unit.
    struct ArrivalId;
}

/// A way into a state: an edge, or a token that spans several edges. A token has the label of its
/// last edge, so it costs what one symbol does.
pub(super) struct Arrival {
    pub from: UnitStateId,
    pub edge: MatchEdge<UnitStateId>,
}

/// A unit's edges and tokens, by the state that they lead to.
pub(super) struct Routes<'a> {
    pub unit: &'a Unit,
    arrivals: IdVec<ArrivalId, Arrival>,
    /// See [`first_of_each`].
    first_arrivals: IdVec<UnitStateId, ArrivalId>,
}

impl<'a> Routes<'a> {
    pub fn new(unit: &'a Unit, trie: &Trie) -> Self {
        let mut arrivals = Vec::new();
        for (from, state) in unit.states.enumerate() {
            arrivals.extend(state.edges.iter().map(|&edge| Arrival { from, edge }));
        }
        // An arrival ticks at most once, and a token of a counted unit could tick more often.
        if !unit.is_counted {
            add_long_tokens(unit, trie, &mut arrivals);
        }
        arrivals.sort_unstable_by_key(|arrival| arrival.edge.to);
        let targets = arrivals.iter().map(|arrival| arrival.edge.to);
        let first_arrivals = first_of_each(unit.states.len(), targets);
        Self { unit, arrivals: arrivals.into(), first_arrivals }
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
        loop {
            let ticks = by_ticks.len();
            meter.spend(self.arrivals.len() + self.state_count())?;
            let within_limit = meter.check_states(ticks * self.state_count());
            within_limit.map_err(|error| error.with_help(TOO_MANY_COSTS_HELP))?;

            self.spread_without_ticks(&mut current, costs);
            if !self.unit.is_counted {
                return Ok(UnitCosts::without_ticks(current));
            }
            let live_set: Vec<_> = current.iter().map(|&cost| cost != NEVER).collect();
            by_ticks.push(current);
            if let Some(earlier) = ticks_of_live_set.insert(live_set, ticks)
                && ticks >= exact_ticks as usize
            {
                let growth = greatest_growth(&by_ticks[earlier], &by_ticks[ticks]);
                return Ok(UnitCosts {
                    by_ticks,
                    period: (ticks - earlier) as u32,
                    growth,
                    collection: None,
                });
            }
            current = self.with_one_more_tick(&by_ticks[ticks], costs);
        }
    }

    /// The cost from each state of taking an edge that ticks, and then paying `after`.
    fn with_one_more_tick(
        &self,
        after: &IdVec<UnitStateId, u32>,
        costs: &Costs,
    ) -> IdVec<UnitStateId, u32> {
        let mut before = IdVec::filled(NEVER, after.len());
        for &Arrival { from, edge } in self.arrivals.iter() {
            if edge.ticks {
                let cost = add_costs(after[edge.to], costs.of_label(edge.label));
                before[from] = cost.min(before[from]);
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

/// Adds an arrival for some tokens that span several edges. It walks the unit and the trie side by
/// side from each state, trying only the first byte of each edge.
fn add_long_tokens(unit: &Unit, trie: &Trie, arrivals: &mut Vec<Arrival>) {
    let mut pending = Vec::new();
    for from in unit.states.ids() {
        pending.clear();
        pending.extend(ROOTS.map(|root| (root, from)));
        let mut nodes_seen = 0;
        while nodes_seen < TRIE_NODES_PER_STATE
            && let Some((node, state)) = pending.pop()
        {
            let is_first_byte = ROOTS.contains(&node);
            let node = &trie.nodes[node];
            for &edge in &unit.states[state].edges {
                let Some(byte) = byte_in_long_token(edge.label) else { continue };
                let Some(child) = trie.child(node, byte) else { continue };
                nodes_seen += 1;
                if !is_first_byte && trie.nodes[child].is_token() {
                    arrivals.push(Arrival { from, edge: MatchEdge { ticks: false, ..edge } });
                }
                // Going round a loop brings the end no nearer, and a mark ends a token.
                if edge.to != state && matches!(edge.label, EdgeLabel::Symbols(_)) {
                    pending.push((child, edge.to));
                }
            }
        }
    }
}

/// The byte of an edge that long tokens are tried with.
fn byte_in_long_token(label: EdgeLabel) -> Option<u8> {
    match label {
        EdgeLabel::Symbols(symbols) => symbols.lo.try_into().ok(),
        // A member that is marked on its punctuation must cost the same, whichever that is.
        EdgeLabel::Marked(_, marking) if marking.member.and(marking.punctuation).is_some() => None,
        EdgeLabel::Marked(symbol, _) => symbol.try_into().ok(),
        EdgeLabel::Call(_) => None,
    }
}
