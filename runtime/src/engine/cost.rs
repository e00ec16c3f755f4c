//! Costs, which let a matcher finish its text within a token budget.
//!
//! The *cost* of a frame is a number of tokens that surely suffices to return from it. Take the
//! rule `"true" "!"`. If `true` and `!` are tokens, the cost is 2 at its start, 1 after `true`, and
//! 0 at its end. The cost of a stack is the sum over its frames, and from any stack some token
//! lowers that by one. So a text can be finished as long as the budget covers its cost.
//!
//! In a counted rule the cost depends on the count: a string that needs three more characters costs
//! more than one that may close now. So a counted state has a cost for each number of ticks.

use crate::define_id;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout};

/// The cost of what cannot be done.
pub const NEVER: u32 = u32::MAX;
/// The cost of what can be done, but takes more tokens than can be counted.
pub const MAX_COST: u32 = NEVER - 1;

/// Adds costs. The sum is [`NEVER`] only if a term is, and otherwise stops at [`MAX_COST`].
#[inline]
pub fn add_costs(first: u32, second: u32) -> u32 {
    let sum = first.saturating_add(second).min(MAX_COST);
    sum.max(first).max(second)
}

/// The most that finishing a text may cost after the next token.
#[derive(Clone, Copy)]
pub(crate) enum CostLimit {
    /// The budget has room for nothing but the end token.
    OnlyEndToken,
    AtMost(u32),
}

impl CostLimit {
    #[inline]
    pub fn covers(self, cost: u32) -> bool {
        match self {
            Self::OnlyEndToken => false,
            Self::AtMost(limit) => cost <= limit,
        }
    }
}

/// For a counted state, the cost of returning after exactly `t` more ticks, for every `t`.
///
/// With `listed` as `[NEVER, 2, 3]`, a `period` of 1 and a `growth` of 1, the state cannot return
/// without a tick, and after 1, 2, 3 or 4 ticks the cost is 2, 3, 4 or 5.
#[derive(Clone, Copy)]
pub struct TickCosts<'a> {
    /// The costs for the first few numbers of ticks.
    pub listed: &'a [u32],
    /// How many of the last listed costs repeat for ever. It is at least 1.
    pub period: u32,
    /// What each repetition adds to those costs.
    pub growth: u32,
}

impl TickCosts<'_> {
    /// How many listed costs come before the ones that repeat.
    #[inline]
    pub fn prefix(self) -> u32 {
        self.listed.len() as u32 - self.period
    }

    #[inline]
    pub fn after_exactly(self, ticks: u32) -> u32 {
        if let Some(&cost) = self.listed.get(ticks as usize) {
            return cost;
        }
        let repetitions = (ticks - self.prefix()) / self.period;
        let listed_cost = self.listed[(ticks - repetitions * self.period) as usize];
        add_costs(listed_cost, repetitions.saturating_mul(self.growth).min(MAX_COST))
    }

    /// The least cost of returning after a number of ticks in `need..=room`.
    #[inline]
    pub fn least(self, need: u32, room: u32) -> u32 {
        self.candidates(need, room).min().unwrap_or(NEVER)
    }

    /// Whether the state can return after some number of ticks in `need..=room`.
    #[inline]
    pub fn can_finish(self, need: u32, room: u32) -> bool {
        self.candidates(need, room).any(|cost| cost != NEVER)
    }

    /// The costs for `need..=room` ticks, as far as one whole period. Later ones only grow.
    #[inline]
    fn candidates(self, need: u32, room: u32) -> impl Iterator<Item = u32> {
        let end_of_period = need.max(self.prefix()).saturating_add(self.period - 1);
        let last = room.min(end_of_period);
        (need..last.saturating_add(1)).map(move |ticks| self.after_exactly(ticks))
    }
}

define_id! {
    /// A [`CostRow`] of an automaton.
    pub struct CostRowId;
}

/// [`TickCosts`] as they are stored: `prefix + period` costs, from `start` in an array of costs.
#[derive(Clone, Copy, PartialEq, Eq, Hash, FromBytes, IntoBytes, Immutable, KnownLayout)]
#[repr(C)]
pub struct CostRow {
    pub start: u32,
    pub prefix: u32,
    pub period: u32,
    pub growth: u32,
}

impl CostRow {
    /// Finds the row in the array of costs.
    #[inline]
    pub fn read<'a>(&self, all_costs: &'a [u32]) -> TickCosts<'a> {
        let length = self.prefix + self.period;
        let listed = &all_costs[self.start as usize..][..length as usize];
        TickCosts { listed, period: self.period, growth: self.growth }
    }

    /// Whether the row can be read from an array of `cost_count` costs.
    pub(crate) fn is_valid(&self, cost_count: usize) -> bool {
        let end = u64::from(self.start) + u64::from(self.prefix) + u64::from(self.period);
        self.period > 0 && u32::try_from(end).is_ok_and(|end| end as usize <= cost_count)
    }
}
