//! What a counter can hold, checked here so that an error can name its keyword.
//!
//! Lowering stores, for each state under a counter, the numbers of ticks after which it can finish.
//! So a chain of `n` ticks costs `n` times its states.

use super::Emitter;
use crate::Diagnostic;
use crate::frontend::schema::algebra::{Case, Node, Result};
use crate::grammar::{Bounds, Expr, Graph};
use sgc_runtime::internal::automaton::MAX_BOUND;

impl Emitter<'_, '_, '_> {
    /// Whether a counter can hold the minimums of a case. A greater maximum is lowered to what it
    /// can hold, so the values past such a maximum are left out. A greater minimum is an error.
    pub(super) fn is_countable(&mut self, case: &Case) -> Result<bool> {
        let mut is_countable = true;
        for &literal in &case.literals {
            let min = match (&*self.algebra.node(literal), literal.is_positive()) {
                (&Node::AtLeast(count), true) => count,
                (&Node::Misses { most, .. }, false) => most.saturating_add(1),
                _ => continue,
            };
            if min > MAX_BOUND.into() {
                let does = format!("needs a count over the limit of {MAX_BOUND}");
                match self.schema.fault(literal, case.kind, "count-too-large", &does) {
                    (error, true) => return Err(error),
                    (error, false) => self.left_out.get_or_insert(error),
                };
                is_countable = false;
            }
        }
        Ok(is_countable)
    }

    /// The error for bounding a case's size over `states` that hold a chain of `ticks`, if that
    /// passes the limit. `too_few` is whether it is the minimum that needs the counter.
    pub(super) fn counter_fault(
        &mut self,
        case: &Case,
        too_few: bool,
        (states, ticks): (usize, u64),
    ) -> Option<Diagnostic> {
        let limit = self.cx.options.limits.states;
        if (states as u64).saturating_mul(ticks) <= limit as u64 {
            return None;
        }
        let count = if too_few { case.size.min } else { case.size.max? + 1 };
        let literal = self.algebra.atom(Node::AtLeast(count)).signed(too_few);
        let does = format!("takes more than {limit} states, with so many places to count from");
        let (error, _) = self.schema.fault(literal, case.kind, "too-many-states", &does);
        Some(error.with_help("drop the bound, or raise the `states` limit"))
    }
}

/// `graph` with the count of its `tick` edges kept in its states, each of them made a `plain` edge.
pub fn unroll(graph: &Graph, [tick, plain]: [Expr; 2], bounds: Bounds) -> Graph {
    let last = bounds.max.unwrap_or(bounds.min) as u32;
    let state = |state: u32, count: u32| state * (last + 1) + count;
    let mut unrolled = Graph::default();
    for count in 0..=last {
        for &(from, expr, to) in &graph.edges {
            let (expr, next) = if expr == tick { (plain, count + 1) } else { (expr, count) };
            if next <= last || bounds.max.is_none() {
                unrolled.edges.push((state(from, count), expr, state(to, next.min(last))));
            }
        }
        if u64::from(count) >= bounds.min {
            unrolled.accepting.extend(graph.accepting.iter().map(|&end| state(end, count)));
        }
    }
    unrolled
}
