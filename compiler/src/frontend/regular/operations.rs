//! Intersection, union, difference and complement of automata.
//!
//! The first three run both operands side by side (the product construction).

use super::explore::{ImplicitDfa, explore};
use super::minimise::{RawDfa, RawStateId};
use super::{Allowance, Dfa, Result};
use crate::base::grammar::RangeSet;
use crate::base::{Id, Meter, Work};

impl Dfa {
    /// The texts that both accept.
    pub fn and(&self, other: &Self, allowance: Allowance) -> Result<Self> {
        if self.is_any() {
            return Ok(other.clone());
        }
        if other.is_any() || self == other {
            return Ok(self.clone());
        }
        self.product(other, |left, right| left && right, allowance)
    }

    /// The texts that either accepts.
    pub fn or(&self, other: &Self, allowance: Allowance) -> Result<Self> {
        if self.is_empty() {
            return Ok(other.clone());
        }
        if other.is_empty() || self == other {
            return Ok(self.clone());
        }
        self.product(other, |left, right| left || right, allowance)
    }

    /// The texts that this accepts and `other` does not.
    pub fn minus(&self, other: &Self, allowance: Allowance) -> Result<Self> {
        if other.is_empty() {
            return Ok(self.clone());
        }
        self.product(other, |left, right| left && !right, allowance)
    }

    /// The texts that this does not accept.
    pub fn not(&self) -> Self {
        let raw_id = |state: u32| RawStateId::from_index(state as usize);
        let accepting = self.states.iter().map(|state| !state.accepting).collect();
        let mut complement = RawDfa { accepting, ..RawDfa::default() };

        // A text that this automaton has refused is in the complement, however it goes on.
        let refused = complement.accepting.push(true);
        complement.add_edge(refused, &RangeSet::any_char(), refused);

        for from in self.state_numbers() {
            let edges = self.edges(from);
            for (set, to) in edges {
                complement.add_edge(raw_id(from), set, raw_id(*to));
            }
            let used = RangeSet::new(edges.iter().flat_map(|(set, _)| set.ranges()).copied());
            let unused = RangeSet::any_char().minus(&used);
            if !unused.is_empty() {
                complement.add_edge(raw_id(from), &unused, refused);
            }
        }
        complement.minimise()
    }

    fn product(
        &self,
        other: &Self,
        keep: fn(bool, bool) -> bool,
        allowance: Allowance,
    ) -> Result<Self> {
        // Both operands exist already, so a result of their joint size is always allowed.
        let pattern_states = allowance.pattern_states.max(self.states() + other.states());
        let meter = Allowance { pattern_states, ..allowance }.meter(Work::Pattern);
        let start = StatePair { left: Some(Self::START), right: Some(Self::START) };
        explore(DfaProduct { left: self, right: other, keep }, start, meter)
    }
}

/// Two automata that read the same text.
struct DfaProduct<'a> {
    left: &'a Dfa,
    right: &'a Dfa,
    /// Whether to accept a text, given whether each side does.
    keep: fn(bool, bool) -> bool,
}

/// The state of each side of a [`DfaProduct`], or `None` once that side has refused the text.
#[derive(Clone, PartialEq, Eq, Hash)]
struct StatePair {
    left: Option<u32>,
    right: Option<u32>,
}

impl ImplicitDfa for DfaProduct<'_> {
    type State = StatePair;

    fn accepts(&self, pair: &StatePair) -> bool {
        let left = pair.left.is_some_and(|state| self.left.is_accepting(state));
        let right = pair.right.is_some_and(|state| self.right.is_accepting(state));
        (self.keep)(left, right)
    }

    fn for_each_set(&self, pair: &StatePair, mut visit: impl FnMut(&RangeSet)) {
        for (dfa, state) in [(self.left, pair.left), (self.right, pair.right)] {
            let Some(state) = state else { continue };
            for (set, _) in dfa.edges(state) {
                visit(set);
            }
        }
    }

    fn step(&mut self, pair: &StatePair, symbol: u32, _: &mut Meter) -> Result<Option<StatePair>> {
        let left = pair.left.and_then(|state| self.left.step(state, symbol));
        let right = pair.right.and_then(|state| self.right.step(state, symbol));

        // A side that is still reading may yet accept or refuse. The other kind can only refuse.
        let keep = self.keep;
        let may_be_kept = keep(left.is_some(), right.is_some())
            || keep(left.is_some(), false)
            || keep(false, right.is_some());
        Ok(may_be_kept.then_some(StatePair { left, right }))
    }
}
