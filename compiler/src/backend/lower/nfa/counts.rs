//! Builds counts, ticks and repetitions.
//!
//! A count is a call, with bounds, of a counted unit. A tick is an edge of that unit. A short
//! repetition is unrolled, so `a{2,3}` is `a a a?`. A long one is a count: `a{2,500}` calls a unit
//! that loops over a tick of `a`, with the bounds 2 and 500.
//!
//! Every path from a tick edge matches something before it meets another tick edge or its unit's
//! end. So there is always an edge for the tick to move to.

use super::build::{NfaBuilder, UnitBody};
use super::{NfaLabel, NfaStateId};
use crate::backend::lower::unit::TickBounds;
use crate::base::Diagnostic;
use crate::base::grammar::{Bounds, Expr};
use sgc_runtime::internal::automaton::{MAX_BOUND, UNBOUNDED};

impl NfaBuilder<'_, '_> {
    /// Adds a match of `body` whose ticks are within `bounds`.
    pub fn add_counted(
        &mut self,
        body: Expr,
        bounds: Bounds,
        from: NfaStateId,
        to: NfaStateId,
    ) -> Result<(), Diagnostic> {
        self.add_call(UnitBody::Counted(body), tick_bounds(bounds)?, from, to);
        if bounds.min == 0 && self.plan.is_nullable(body) {
            self.nfa.add_empty_edge(from, to);
        }
        Ok(())
    }

    /// Adds a non-empty match of `item` that ticks once.
    pub fn add_tick(&mut self, item: Expr, from: NfaStateId, to: NfaStateId) {
        let after_tick = self.nfa.add_state();
        self.nfa.add_edge(from, NfaLabel::Tick, after_tick);
        if self.plan.ticks_by_call(item) {
            self.add_plain_call(item, after_tick, to);
        } else {
            self.add_inline(item, after_tick, to);
        }
    }

    pub fn add_repetition(
        &mut self,
        item: Expr,
        bounds: Bounds,
        from: NfaStateId,
        to: NfaStateId,
    ) -> Result<(), Diagnostic> {
        // Empty matches of the item can make up any minimum.
        let min = if self.plan.is_nullable(item) { 0 } else { bounds.min };
        let bounds = Bounds { min, ..bounds };
        if min == 0 {
            self.nfa.add_empty_edge(from, to);
        }
        match self.plan.unrolled_copies(item, bounds) {
            Some(copies) => {
                self.meter.check_states(copies.try_into().unwrap_or(usize::MAX))?;
                self.add_unrolled_repetition(item, bounds, copies, from, to);
            }
            None => self.add_counted_repetition(item, tick_bounds(bounds)?, from, to),
        }
        Ok(())
    }

    fn add_counted_repetition(
        &mut self,
        item: Expr,
        mut bounds: TickBounds,
        mut from: NfaStateId,
        to: NfaStateId,
    ) {
        if self.plan.is_recursive(item) {
            // A count cannot take part in a left recursion, so the first item stays outside it.
            let after_first = self.nfa.add_state();
            self.add_plain_call(item, from, after_first);
            if bounds.min <= 1 {
                self.nfa.add_empty_edge(after_first, to);
            }
            from = after_first;
            bounds.min = bounds.min.saturating_sub(1);
            if bounds.max != UNBOUNDED {
                bounds.max -= 1;
            }
        }
        self.add_call(UnitBody::Repeated(item), bounds, from, to);
    }

    fn add_unrolled_repetition(
        &mut self,
        item: Expr,
        bounds: Bounds,
        copies: u64,
        mut from: NfaStateId,
        to: NfaStateId,
    ) {
        for copies_done in 1..copies {
            let next = self.nfa.add_state();
            self.add_expr(item, from, next);
            if copies_done >= bounds.min {
                self.nfa.add_empty_edge(next, to);
            }
            from = next;
        }
        if bounds.max.is_some() {
            self.add_expr(item, from, to);
        } else {
            self.add_loop(item, from, to);
        }
    }

    /// Adds one or more of `item`. The loop has its own states, as others may share the two given.
    fn add_loop(&mut self, item: Expr, from: NfaStateId, to: NfaStateId) {
        let before_item = self.nfa.add_state();
        let after_item = self.nfa.add_state();
        if self.plan.fits_loop(item) {
            self.add_inline(item, before_item, after_item);
        } else {
            self.add_expr(item, before_item, after_item);
        }
        self.nfa.add_empty_edge(from, before_item);
        self.nfa.add_empty_edge(after_item, before_item);
        self.nfa.add_empty_edge(after_item, to);
    }
}

/// The bounds as a frame holds them. No output comes near [`MAX_BOUND`], so a greater maximum is
/// lowered to it.
fn tick_bounds(Bounds { min, max }: Bounds) -> Result<TickBounds, Diagnostic> {
    Bounds::checked(min, max)?;
    let max = max.map_or(UNBOUNDED, |max| max.min(MAX_BOUND.into()) as u32);
    Ok(TickBounds { min: min as u32, max })
}
