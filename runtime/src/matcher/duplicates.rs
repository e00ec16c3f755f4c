//! What a matcher does in a grammar with [distinct members](crate::engine::distinct).
//!
//! The heads then live a little too long, and cost a little too little, while a member could still
//! be a duplicate. The methods here ask a search for the truth. Others call them only in that case.

use super::Matcher;
use crate::engine::cost::{CostLimit, NEVER};
use crate::engine::distinct::prune::Pruner;
use crate::engine::distinct::search::Explorer;
use crate::engine::frame::Frame;
use crate::engine::stepper::SymbolRange;
use crate::grammar::CompiledParts;

impl Matcher {
    #[inline]
    pub(super) fn has_distinct_members(&self) -> bool {
        self.parts.automaton.collections().has_distinct_members()
    }

    /// Whether `heads` are in a member that has earlier ones to differ from.
    #[inline]
    pub(super) fn watches(&self, heads: &[Frame]) -> bool {
        self.has_distinct_members() && self.stepper.stacks.watches(heads)
    }

    /// Whether the text can be finished from the next heads at a cost of at most `limit`.
    pub(super) fn next_heads_have_way(&mut self, limit: u32) -> bool {
        let mut explorer =
            Explorer { automaton: &self.parts.automaton, stepper: &mut self.stepper };
        let place = explorer.place(&self.scratch.next_heads);
        explorer.has_way(&place, limit)
    }

    /// The tokens that suffice to finish from the next heads.
    pub(super) fn true_cost_of_next_heads(&mut self) -> u32 {
        let mut explorer =
            Explorer { automaton: &self.parts.automaton, stepper: &mut self.stepper };
        let place = explorer.place(&self.scratch.next_heads);
        explorer.least_cost(&place, 0)
    }

    /// The tokens that suffice to finish the text, or any number of them up to `good_enough`.
    pub(super) fn true_cost(&mut self, good_enough: u32) -> u32 {
        let mut explorer =
            Explorer { automaton: &self.parts.automaton, stepper: &mut self.stepper };
        let place = explorer.place(self.history.heads());
        explorer.least_cost(&place, good_enough)
    }

    /// Takes the duplicates out of `mask`. If it `is_from_table`, the last look-up must have made it.
    pub(super) fn prune(&mut self, limit: CostLimit, is_from_table: bool, mask: &mut [u32]) {
        let CostLimit::AtMost(limit) = limit else { return };
        let CompiledParts { vocabulary, automaton, table } = &*self.parts;
        let mut pruner = Pruner {
            explorer: Explorer { automaton, stepper: &mut self.stepper },
            vocabulary,
            heads: self.history.heads(),
            limit,
            mask,
            narrowed: false,
        };
        match table {
            Some(table) if is_from_table => pruner.prune_table_mask(table, &self.scratch.lookup),
            _ => pruner.prune_any_mask(),
        }
        self.budget_narrowed |= pruner.narrowed;
    }

    /// The offset of the first of `bytes` after which the text could not be finished. There must be
    /// one.
    pub(super) fn first_dead_byte(&mut self, bytes: &[u8]) -> usize {
        self.history.drop_trial_stacks(&mut self.stepper.stacks);
        let mut explorer =
            Explorer { automaton: &self.parts.automaton, stepper: &mut self.stepper };
        let mut place = explorer.place(self.history.heads());
        let is_dead_after = |&byte: &u8| {
            place = explorer.step(&place, byte);
            !explorer.has_way(&place, NEVER)
        };
        bytes.iter().position(is_dead_after).unwrap_or(bytes.len())
    }

    /// Takes the bytes that would lead to a duplicate out of the symbols that the automaton allows.
    pub(super) fn without_dead_bytes(&mut self, ranges: Vec<SymbolRange>) -> Vec<SymbolRange> {
        let mut explorer =
            Explorer { automaton: &self.parts.automaton, stepper: &mut self.stepper };
        let place = explorer.place(self.history.heads());
        let dead_bytes = explorer.dead_bytes(&place);
        let mut live = Vec::new();
        for SymbolRange { mut lo, hi } in ranges {
            let dead_in_range = dead_bytes.iter().map(|&byte| byte.into());
            for dead in dead_in_range.filter(move |dead| (lo..=hi).contains(dead)) {
                if lo < dead {
                    live.push(SymbolRange { lo, hi: dead - 1 });
                }
                lo = dead + 1;
            }
            if lo <= hi {
                live.push(SymbolRange { lo, hi });
            }
        }
        live
    }
}
