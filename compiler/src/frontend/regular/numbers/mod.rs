//! The spellings of the numbers that satisfy bounds and `multipleOf`.
//!
//! A number is written as a plain decimal, with no exponent and a bounded count of digits. Bounds
//! are compared digit by digit ([`range`]), and divisors by long division ([`multiples`]), so both
//! are exact. Whoever reads the number will round it to an `f64`, though, and it has to stay valid
//! then. So an open bound is first moved to the next `f64`, and a number under a divisor has no
//! more digits than survive rounding.

mod multiples;
mod range;

use super::{Allowance, Dfa, Result, singleton};
use crate::base::grammar::RangeSet;
use multiples::multiples_of;
use range::{DigitLimits, decimals_between};
use sgc_spec::json::Decimal;
use std::ops::Bound;

/// The digits allowed on each side of the point, unless a bound has more. Every 64-bit integer
/// fits, and a model that keeps writing digits is soon stopped.
const USUAL_DIGITS: i64 = 20;
/// The digits that a long bound can raise that to, unless no number fits otherwise. Each digit
/// costs states, and a bound such as `1e308` rarely asks for numbers that long.
const MAX_BOUND_DIGITS: i64 = 40;
/// Enough digits, on either side of the point, to write any `f64`.
const ANY_F64_DIGITS: i64 = 345;
/// A decimal of up to this many digits is unchanged by being read as an `f64` and written again.
const EXACT_F64_DIGITS: i64 = 15;
/// An integer of up to this many digits fits an `i64`.
const EXACT_I64_DIGITS: i64 = 18;

/// A set of numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Numbers {
    pub lower: Bound<Decimal>,
    pub upper: Bound<Decimal>,
    pub multiple_of: Vec<Decimal>,
    pub not_multiple_of: Vec<Decimal>,
    /// Whether a number may be written with a point.
    pub fraction: bool,
}

impl Default for Numbers {
    fn default() -> Self {
        Self {
            lower: Bound::Unbounded,
            upper: Bound::Unbounded,
            multiple_of: Vec::new(),
            not_multiple_of: Vec::new(),
            fraction: false,
        }
    }
}

/// How long the spellings of a set of numbers may get.
#[derive(Clone, Copy)]
struct SpellingLength {
    /// The most digits that a bound can ask for on one side of the point.
    for_bounds: i64,
    /// The digits before the point of a number that has to be divided.
    under_divisor: i64,
}

impl SpellingLength {
    const USUAL: Self = Self { for_bounds: MAX_BOUND_DIGITS, under_divisor: EXACT_F64_DIGITS };
    const LONGEST: Self = Self { for_bounds: ANY_F64_DIGITS, under_divisor: EXACT_I64_DIGITS };
}

impl Numbers {
    /// The spellings of the numbers. It is empty only if none of them is a finite `f64` or, under a
    /// divisor, none has at most 15 digits (18 for an integer).
    pub fn dfa(&self, allowance: Allowance) -> Result<Dfa> {
        let usual = self.spellings(SpellingLength::USUAL, allowance)?;
        if !usual.is_empty() {
            return Ok(usual);
        }
        self.spellings(SpellingLength::LONGEST, allowance)
    }

    fn spellings(&self, length: SpellingLength, allowance: Allowance) -> Result<Dfa> {
        let Some(lower) = last_inside(&self.lower, -1.0) else { return Ok(Dfa::none()) };
        let Some(upper) = last_inside(&self.upper, 1.0) else { return Ok(Dfa::none()) };
        let mut dfa = decimals_between(lower, upper, self.digit_limits(length), allowance)?;
        for divisor in &self.multiple_of {
            dfa = dfa.and(&multiples_of(divisor, allowance)?, allowance)?;
        }
        for divisor in &self.not_multiple_of {
            dfa = dfa.minus(&multiples_of(divisor, allowance)?, allowance)?;
        }
        Ok(dfa)
    }

    fn digit_limits(&self, length: SpellingLength) -> DigitLimits {
        let mut limits =
            DigitLimits { whole: USUAL_DIGITS, places: USUAL_DIGITS, total: 2 * ANY_F64_DIGITS };

        // A bound gets room for its own digits, and for a few more to write numbers next to it.
        for bound in [&self.lower, &self.upper] {
            let (Bound::Included(bound) | Bound::Excluded(bound)) = bound else { continue };
            let whole = bound.magnitude() + 1;
            if whole <= length.for_bounds {
                limits.whole = limits.whole.max(whole);
            }
            let places = 2 - bound.exponent();
            if places <= length.for_bounds {
                limits.places = limits.places.max(places);
            }
        }

        for divisor in self.multiple_of.iter().chain(&self.not_multiple_of) {
            limits.total = EXACT_F64_DIGITS;
            // Divisors such as 1 and 0.01 divide every integer, however it is rounded.
            let only_limits_places = divisor.digits() == "1" && divisor.exponent() <= 0;
            if !only_limits_places {
                limits.whole = length.under_divisor;
            }
        }

        if !self.fraction {
            limits.places = 0;
        }
        limits
    }
}

/// The last number that is inside `bound` and finite, also as an `f64`, or `None` if there is no
/// such number. `outward` is the sign of the direction that leads outside the bound.
fn last_inside(bound: &Bound<Decimal>, outward: f64) -> Option<Decimal> {
    match bound {
        Bound::Included(bound) if bound.to_f64().is_finite() => Some(bound.clone()),
        Bound::Included(bound) | Bound::Excluded(bound) => {
            Decimal::from_f64((bound.to_f64() * outward).next_down() * outward)
        }
        Bound::Unbounded => Decimal::from_f64(f64::MAX * outward),
    }
}

/// A set of its own for each character that a plain decimal can hold.
fn decimal_symbols() -> Vec<RangeSet> {
    "0123456789-.".chars().map(singleton).collect()
}
