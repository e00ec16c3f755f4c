//! The plain decimals between two bounds.
//!
//! A state holds how many digits have been read, and how they compare with the leading digits of
//! each bound. Whole parts of different lengths are ordered by their lengths, so the comparison of
//! digits only counts if the whole part turns out to be as long as the bound's. Against `250`, the
//! prefix `3` is greater, yet `3` and `31` are less, and only `310` is greater.

use super::{EXACT_F64_DIGITS, decimal_symbols};
use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Meter, Work};
use crate::frontend::regular::explore::{ImplicitDfa, explore};
use crate::frontend::regular::{Dfa, Result, singleton};
use sgc_spec::json::Decimal;
use std::cmp::Ordering;

/// The most digits that a decimal may have.
pub(super) struct DigitLimits {
    /// Before the point.
    pub whole: i64,
    /// After the point.
    pub places: i64,
    /// On both sides together, if there is a point.
    pub total: i64,
}

/// The decimals from `lower` to `upper`, both included.
pub(super) fn decimals_between(
    lower: Decimal,
    upper: Decimal,
    limits: DigitLimits,
    allowance: Allowance,
) -> Result<Dfa> {
    let digits_and_point = [RangeSet::new([('0'.into(), '9'.into())]), singleton('.')];
    let range = DecimalRange { lower, upper, limits, symbols: decimal_symbols(), digits_and_point };
    explore(range, DecimalPrefix::EMPTY, allowance.meter(Work::Pattern))
}

struct DecimalRange {
    lower: Decimal,
    upper: Decimal,
    limits: DigitLimits,
    /// The sets for a state that tells digits apart.
    symbols: Vec<RangeSet>,
    /// The sets for a state that treats all digits alike.
    digits_and_point: [RangeSet; 2],
}

/// What matters about the part of a decimal that has been read.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DecimalPrefix {
    has_minus: bool,
    /// Whether all digits so far are zeros.
    is_zero: bool,
    /// How many digits have been read on this side of the point.
    digits: i64,
    /// How many digits may stand after the point. It is `None` until the point has been read.
    max_places: Option<i64>,
    /// How the digits so far compare with the leading digits of each bound, signs aside.
    against_lower: Ordering,
    against_upper: Ordering,
}

impl DecimalPrefix {
    const EMPTY: Self = Self {
        has_minus: false,
        is_zero: true,
        digits: 0,
        max_places: None,
        against_lower: Ordering::Equal,
        against_upper: Ordering::Equal,
    };

    fn has_point(&self) -> bool {
        self.max_places.is_some()
    }

    /// How this compares with as much of `bound`, signs aside, if the whole part gets no longer.
    /// `so_far` is how their digits compare.
    fn compare_unsigned(&self, bound: &Decimal, so_far: Ordering) -> Ordering {
        if self.has_point() {
            return so_far;
        }
        self.digits.cmp(&whole_digits(bound)).then(so_far)
    }

    /// How the number compares with `bound` if it ends here.
    fn compare(&self, bound: &Decimal, so_far: Ordering) -> Ordering {
        let places = if self.has_point() { self.digits } else { 0 };
        let bound_has_more_places = -bound.exponent() > places;
        let rest = if bound_has_more_places { Ordering::Less } else { Ordering::Equal };
        let unsigned = self.compare_unsigned(bound, so_far).then(rest);

        let is_negative = self.has_minus && !self.is_zero;
        match (is_negative, bound.is_negative()) {
            (false, false) => unsigned,
            (true, true) => unsigned.reverse(),
            (true, false) => Ordering::Less,
            (false, true) => Ordering::Greater,
        }
    }
}

/// How many digits `number` has before the point. A number below one has a zero there.
fn whole_digits(number: &Decimal) -> i64 {
    number.magnitude().max(1)
}

impl DecimalRange {
    fn after_minus(&self, prefix: &DecimalPrefix) -> Option<DecimalPrefix> {
        // `-0` is in any range that holds zero, but is written only beside negative numbers.
        if *prefix != DecimalPrefix::EMPTY || !self.lower.is_negative() {
            return None;
        }
        Some(DecimalPrefix { has_minus: true, ..*prefix })
    }

    fn after_point(&self, prefix: &DecimalPrefix) -> Option<DecimalPrefix> {
        // A longer whole part could round across a bound that is read as an integer.
        if prefix.has_point() || !(1..=EXACT_F64_DIGITS).contains(&prefix.digits) {
            return None;
        }
        let significant_digits = if prefix.is_zero { 0 } else { prefix.digits };
        let max_places = self.limits.places.min(self.limits.total - significant_digits);
        if max_places <= 0 {
            return None;
        }
        Some(DecimalPrefix {
            digits: 0,
            max_places: Some(max_places),
            against_lower: prefix.compare_unsigned(&self.lower, prefix.against_lower),
            against_upper: prefix.compare_unsigned(&self.upper, prefix.against_upper),
            ..*prefix
        })
    }

    fn after_digit(&self, prefix: &DecimalPrefix, digit: u8) -> Option<DecimalPrefix> {
        let max_digits = match prefix.max_places {
            Some(max_places) => max_places,
            // No digit may follow a leading zero.
            None if prefix.is_zero => 1,
            None => self.limits.whole,
        };
        if prefix.digits >= max_digits {
            return None;
        }
        Some(DecimalPrefix {
            is_zero: prefix.is_zero && digit == 0,
            digits: prefix.digits + 1,
            against_lower: self.compare_digit(prefix, digit, &self.lower, prefix.against_lower),
            against_upper: self.compare_digit(prefix, digit, &self.upper, prefix.against_upper),
            ..*prefix
        })
    }

    /// How the digits compare with those of `bound` once `digit` is added to `prefix`.
    fn compare_digit(
        &self,
        prefix: &DecimalPrefix,
        digit: u8,
        bound: &Decimal,
        so_far: Ordering,
    ) -> Ordering {
        if prefix.has_point() {
            return so_far.then(digit.cmp(&bound.digit(-1 - prefix.digits)));
        }
        // Where the lengths alone will decide, a fixed answer saves states.
        let bound_digits = whole_digits(bound);
        if prefix.digits >= bound_digits {
            return Ordering::Greater;
        }
        if bound_digits > self.limits.whole {
            return Ordering::Less;
        }
        so_far.then(digit.cmp(&bound.digit(bound_digits - 1 - prefix.digits)))
    }
}

impl ImplicitDfa for DecimalRange {
    type State = DecimalPrefix;

    fn accepts(&self, prefix: &DecimalPrefix) -> bool {
        prefix.digits > 0
            && prefix.compare(&self.lower, prefix.against_lower).is_ge()
            && prefix.compare(&self.upper, prefix.against_upper).is_le()
    }

    fn for_each_set(&self, prefix: &DecimalPrefix, visit: impl FnMut(&RangeSet)) {
        let digits_matter =
            prefix.is_zero || prefix.against_lower.is_eq() || prefix.against_upper.is_eq();
        let sets = if digits_matter { &self.symbols[..] } else { &self.digits_and_point };
        sets.iter().for_each(visit);
    }

    fn step(
        &mut self,
        prefix: &DecimalPrefix,
        symbol: u32,
        _: &mut Meter,
    ) -> Result<Option<DecimalPrefix>> {
        Ok(match symbol as u8 {
            b'-' => self.after_minus(prefix),
            b'.' => self.after_point(prefix),
            digit => self.after_digit(prefix, digit - b'0'),
        })
    }
}
