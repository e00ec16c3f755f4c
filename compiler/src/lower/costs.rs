//! How many tokens it takes to return from each state. A state with no finite cost is dead.
//!
//! The cost is that of a real route: from any state, some token lowers it by at least one, which is
//! all that a token budget needs. Routes use any token that stays within a frame. Each unit is
//! solved by Dijkstra's algorithm, and again whenever the cost of a call in it changes.

use super::Meter;
use super::network::{Callee, Label, Unit, post_order};
use crate::Diagnostic;
use crate::lexicon::trie::{ROOTS, Trie};
use crate::offsets::first_of_each;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::automaton::{Lengths, NEVER, TOKEN_SYMBOLS, add_costs};
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

/// The trie nodes looked at from each state, in search of tokens that span several edges.
const TOKEN_SEARCH: usize = 48;
/// A call's cost can rise, since long counts are only bounded from above, and a recursive one can
/// feed on itself. So once it rises, its costs are worked out exactly, for up to this many ticks.
const MAX_EXACT_TICKS: u32 = 256;
/// A call that still rises this often gets a cost that no token budget covers.
const MAX_RISES: u32 = 16;

/// One unit's costs.
#[derive(Default)]
pub(super) struct UnitCosts {
    /// `rows[t][state]` is the cost of returning after exactly `t` ticks.
    rows: Vec<Vec<u32>>,
    period: u32,
    growth: u32,
}

impl UnitCosts {
    pub fn is_live(&self, state: u32) -> bool {
        self.row(state).any(|cost| cost != NEVER)
    }

    /// The costs of `state` by ticks. An uncounted unit has just one.
    pub fn row(&self, state: u32) -> impl Iterator<Item = u32> {
        self.rows.iter().map(move |row| row[state as usize])
    }

    /// How to read a row that is stored from `start`.
    pub fn lengths(&self, start: u32) -> Lengths {
        let Self { period, growth, .. } = *self;
        Lengths { start, prefix: self.rows.len() as u32 - period, period, growth }
    }
}

pub(super) struct Costs {
    pub units: Vec<UnitCosts>,
    /// The cost of each call, and how often it rose.
    calls: FxHashMap<Callee, (u32, u32)>,
}

impl Costs {
    pub fn of(&self, label: Label) -> u32 {
        label.callee().map_or(1, |callee| self.calls.get(&callee).map_or(NEVER, |call| call.0))
    }
}

/// A way into a state.
struct Arrival {
    to: u32,
    from: u32,
    tick: bool,
    label: Label,
}

pub(super) fn solve(
    units: &[Unit],
    trie: &Trie,
    meter: &mut Meter<'_>,
) -> Result<Costs, Diagnostic> {
    let callees = |unit: u32| units[unit as usize].callees().map(|callee| callee.unit);
    let order = post_order(units.len(), [0].into_iter(), callees);
    let mut callers = vec![BTreeSet::new(); units.len()];
    for (place, &unit) in order.iter().enumerate() {
        for callee in units[unit as usize].callees() {
            callers[callee.unit as usize].insert((callee, place));
        }
    }
    let routes: Vec<_> =
        order.iter().map(|&unit| Routes::new(&units[unit as usize], trie)).collect();

    let unsolved = units.iter().map(|_| UnitCosts::default()).collect();
    let mut costs = Costs { units: unsolved, calls: FxHashMap::default() };
    let mut stale: BTreeSet<_> = (0..order.len()).collect();
    let (mut cursor, mut exact_ticks) = (0, vec![0; units.len()]);
    while let Some(&place) = stale.range(cursor..).next().or(stale.first()) {
        stale.remove(&place);
        cursor = place + 1;
        let unit = order[place] as usize;
        let solved = routes[place].solve(&costs, exact_ticks[unit], meter)?;
        let entry: Vec<_> = solved.row(0).collect();
        let uses: Vec<_> = callers[unit].iter().collect();
        for alike in uses.chunk_by(|a, b| a.0 == b.0) {
            let callee = alike[0].0;
            let mut cost = solved.lengths(0).cost(&entry, callee.min, callee.max);
            let (known, rises) = costs.calls.entry(callee).or_insert((NEVER, 0));
            // A way out that passes the minimum need not visit any state twice after that.
            let enough = MAX_EXACT_TICKS.min(callee.min + units[unit].states.len() as u32);
            if cost > *known && (1..enough).contains(&callee.min) && exact_ticks[unit] < enough {
                exact_ticks[unit] = enough;
                stale.insert(place);
            }
            *rises += u32::from(cost > *known);
            if *rises > MAX_RISES {
                cost = NEVER - 1;
            }
            if std::mem::replace(known, cost) != cost {
                stale.extend(alike.iter().map(|call| call.1));
            }
        }
        costs.units[unit] = solved;
    }
    Ok(costs)
}

/// A unit's edges and tokens, by the state that they lead to.
struct Routes<'a> {
    unit: &'a Unit,
    arrivals: Vec<Arrival>,
    /// Each state's first arrival, and then their number.
    firsts: Vec<u32>,
}

impl<'a> Routes<'a> {
    fn new(unit: &'a Unit, trie: &Trie) -> Self {
        let edges =
            unit.edges().map(|(from, e)| Arrival { to: e.to, from, tick: e.tick, label: e.label });
        let mut arrivals: Vec<_> = edges.collect();
        if !unit.counted {
            add_tokens(unit, trie, &mut arrivals);
        }
        arrivals.sort_unstable_by_key(|arrival| arrival.to);
        let firsts = first_of_each(unit.states.len(), arrivals.iter().map(|arrival| arrival.to));
        Self { unit, arrivals, firsts }
    }

    /// Adds rows up to `exact_ticks`, and until the set of states with a finite cost repeats; from
    /// there on it is periodic.
    fn solve(
        &self,
        costs: &Costs,
        exact_ticks: u32,
        meter: &mut Meter<'_>,
    ) -> Result<UnitCosts, Diagnostic> {
        let returning =
            self.unit.states.iter().map(|state| if state.accepting { 0 } else { NEVER });
        let mut row: Vec<_> = returning.collect();
        let (mut rows, mut patterns) = (Vec::new(), FxHashMap::default());
        loop {
            meter.spend(self.arrivals.len() + row.len())?;
            meter.hold(rows.len() * row.len()).map_err(|error| {
                error.with_help("a long pattern with a length bound takes a state for each of its places and lengths: drop the bound, or raise the `states` limit")
            })?;
            self.spread(&mut row, costs);
            if !self.unit.counted {
                return Ok(UnitCosts { rows: vec![row], period: 1, growth: 0 });
            }
            let pattern: Vec<_> = row.iter().map(|&cost| cost != NEVER).collect();
            let mut next = vec![NEVER; row.len()];
            for arrival in self.arrivals.iter().filter(|arrival| arrival.tick) {
                let cost = add_costs(row[arrival.to as usize], costs.of(arrival.label));
                next[arrival.from as usize] = cost.min(next[arrival.from as usize]);
            }
            rows.push(std::mem::replace(&mut row, next));
            let last = rows.len() - 1;
            if let Some(first) = patterns.insert(pattern, last)
                && last >= exact_ticks as usize
            {
                let rises = rows[last].iter().zip(&rows[first]).map(|(a, b)| a.saturating_sub(*b));
                let growth = rises.max().unwrap_or(0);
                return Ok(UnitCosts { rows, period: (last - first) as u32, growth });
            }
        }
    }

    /// Lowers each cost in `row` to the best that can be had with no tick.
    fn spread(&self, row: &mut [u32], costs: &Costs) {
        let finite = row.iter().zip(0u32..).filter(|&(&cost, _)| cost != NEVER);
        let mut queue: BinaryHeap<_> =
            finite.map(|(&cost, state)| Reverse((cost, state))).collect();
        while let Some(Reverse((cost, state))) = queue.pop() {
            if cost > row[state as usize] {
                continue;
            }
            let firsts = &self.firsts[state as usize..];
            for arrival in &self.arrivals[firsts[0] as usize..firsts[1] as usize] {
                let cost = add_costs(cost, costs.of(arrival.label));
                if !arrival.tick && cost < row[arrival.from as usize] {
                    row[arrival.from as usize] = cost;
                    queue.push(Reverse((cost, arrival.from)));
                }
            }
        }
    }
}

/// Adds a route for tokens that span several edges, trying the first byte of each edge.
fn add_tokens(unit: &Unit, trie: &Trie, arrivals: &mut Vec<Arrival>) {
    let mut stack = Vec::new();
    for from in 0..unit.states.len() as u32 {
        stack.clear();
        stack.extend(ROOTS.map(|root| (root, from)));
        let mut left = TOKEN_SEARCH;
        while let Some((node, state)) = stack.pop().filter(|_| left > 0) {
            let (is_root, node) = (ROOTS.contains(&node), &trie.nodes[node as usize]);
            for edge in &unit.states[state as usize].edges {
                let Label::Symbols(byte @ ..TOKEN_SYMBOLS, _) = edge.label else { continue };
                let Ok(at) = trie.next_bytes(node).binary_search(&(byte as u8)) else { continue };
                let child = node.first_child + at as u32;
                let reached = &trie.nodes[child as usize];
                if reached.own_end > reached.start && !is_root {
                    arrivals.push(Arrival { to: edge.to, from, tick: false, label: edge.label });
                }
                stack.extend((edge.to != state).then_some((child, edge.to)));
                left = left.saturating_sub(1);
            }
        }
    }
}
