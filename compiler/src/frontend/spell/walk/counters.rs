//! Checks what a counter can hold and what it costs. Lowering would find the same faults, but only
//! here can an error name the keyword.

use super::Speller;
use crate::base::Code;
use crate::frontend::schema::algebra::{Result, TermKind, ValueCase};
use sgc_runtime::internal::automaton::MAX_BOUND;

/// The bound on a size for whose sake there is a counter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum CounterPurpose {
    /// The minimum, and perhaps the maximum too.
    Minimum,
    Maximum,
}

impl CounterPurpose {
    /// Why a counter is needed, if it is, given which bounds could be broken without one.
    pub fn of(may_be_too_small: bool, may_be_too_large: bool) -> Option<Self> {
        if may_be_too_small {
            Some(Self::Minimum)
        } else if may_be_too_large {
            Some(Self::Maximum)
        } else {
            None
        }
    }
}

/// What it takes to lower an expression under a counter.
///
/// Lowering stores, for each state under a counter, the numbers of ticks after which that state can
/// finish. So the cost is the product of the two fields.
#[derive(Clone, Copy)]
pub(super) struct CounterCost {
    /// Roughly the states of the expression.
    pub states: usize,
    /// The longest run of ticks that does not go round a loop.
    pub ticks: u64,
}

impl Speller<'_, '_, '_> {
    /// Whether a counter can hold every minimum count of a case.
    ///
    /// A minimum that is too great is an error if the schema states it. If it is the negation of a
    /// maximum, its values are only left out, as those beyond a counter's reach are under a maximum.
    pub(super) fn counter_can_hold_minimums(&mut self, case: &ValueCase) -> Result<bool> {
        let mut can_hold = true;
        for &literal in &case.literals {
            let min = match *self.algebra.node(literal) {
                TermKind::AtLeast(count) if literal.is_positive() => count,
                TermKind::Misses { most, .. } if !literal.is_positive() => most.saturating_add(1),
                _ => continue,
            };
            if min <= MAX_BOUND.into() {
                continue;
            }
            let does = format!("needs a count over the limit of {MAX_BOUND}");
            let (error, is_stated) =
                self.schema.fault(literal, case.kind, Code::CountTooLarge, &does);
            if is_stated {
                return Err(error);
            }
            self.left_out.get_or_insert(error);
            can_hold = false;
        }
        Ok(can_hold)
    }

    /// Fails if a counter for the size of `case` would pass the limit on states.
    pub(super) fn check_counter_cost(
        &mut self,
        case: &ValueCase,
        purpose: CounterPurpose,
        cost: CounterCost,
    ) -> Result<()> {
        let limit = self.cx.options.limits.states;
        if (cost.states as u64).saturating_mul(cost.ticks) <= limit as u64 {
            return Ok(());
        }
        let literal = match (purpose, case.size.max) {
            (CounterPurpose::Minimum, _) => self.algebra.atom(TermKind::AtLeast(case.size.min)),
            (CounterPurpose::Maximum, Some(max)) => !self.algebra.atom(TermKind::AtLeast(max + 1)),
            // The maximum is that of a format, so there is no keyword to drop.
            (CounterPurpose::Maximum, None) => return Ok(()),
        };
        let does = format!("takes more than {limit} states, with so many places to count from");
        let (error, _) = self.schema.fault(literal, case.kind, Code::TooManyStates, &does);
        Err(error.with_help("drop the bound, or raise `--max-states`"))
    }
}
