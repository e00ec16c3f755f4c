//! The spellings of the numbers that satisfy bounds and `multipleOf`.
//!
//! A number is written as a plain decimal with a bounded count of digits. Bounds are compared digit
//! by digit, and divisors by long division, so both are exact. Readers round to `f64`, so an open
//! bound is first moved to the next `f64`, and a number under a divisor has no more digits than
//! survive rounding.

use super::explore::{Machine, explore};
use super::{Budget, Decimal, Dfa, Result};
use crate::grammar::RangeSet;
use std::cmp::Ordering;
use std::ops::Bound;

/// The digits allowed on each side of the point, unless a bound has more.
const DIGITS: i64 = 20;
/// The digits that a bound can raise that to, unless no number fits otherwise.
const BOUND_DIGITS: i64 = 40;
/// The digits of the longest `f64`, on either side of the point.
const ALL_DIGITS: i64 = 345;
/// The digits that survive being read as `f64`, and as `i64`.
const F64_DIGITS: i64 = 15;
const I64_DIGITS: i64 = 18;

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

impl Numbers {
    /// The spellings of the numbers. It is empty only if none of them is a finite `f64` or, under a
    /// divisor, none has at most 15 digits (18 for an integer).
    pub fn dfa(&self, budget: Budget) -> Result<Dfa> {
        match self.spellings(BOUND_DIGITS, F64_DIGITS, budget)? {
            usual if usual.is_empty() => self.spellings(ALL_DIGITS, I64_DIGITS, budget),
            usual => Ok(usual),
        }
    }

    fn spellings(&self, bound_digits: i64, divided_digits: i64, budget: Budget) -> Result<Dfa> {
        let (Some(lower), Some(upper)) = (closed(&self.lower, -1.0), closed(&self.upper, 1.0))
        else {
            return Ok(Dfa::none());
        };
        let stated = [&self.lower, &self.upper].into_iter().filter_map(|bound| match bound {
            Bound::Included(bound) | Bound::Excluded(bound) => Some(bound),
            Bound::Unbounded => None,
        });
        let room = |digits: fn(&Decimal) -> i64| {
            stated.clone().map(digits).filter(|&n| n <= bound_digits).fold(DIGITS, i64::max)
        };
        let mut divisors = self.multiple_of.iter().chain(&self.not_multiple_of);
        let divided = divisors.clone().next().is_some();
        let whole = room(|bound| bound.magnitude() + 1);
        let range = Range {
            bounds: [lower, upper],
            whole: if divisors.any(|d| d.digits() != "1" || d.exponent() > 0) {
                divided_digits
            } else {
                whole
            },
            places: if self.fraction { room(|bound| 2 - bound.exponent()) } else { 0 },
            total: if divided { F64_DIGITS } else { 2 * ALL_DIGITS },
            symbols: symbols(),
        };
        let mut dfa = explore(range, Reading::START, budget)?;
        for divisor in &self.multiple_of {
            dfa = dfa.and(&multiples(divisor, budget)?, budget)?;
        }
        self.not_multiple_of
            .iter()
            .try_fold(dfa, |dfa, d| dfa.minus(&multiples(d, budget)?, budget))
    }
}

/// The last number that is inside `bound` and finite, also as an `f64`. `side` is the sign of the
/// direction that leads outside. `None` if there is no such number.
fn closed(bound: &Bound<Decimal>, side: f64) -> Option<Decimal> {
    match bound {
        Bound::Included(bound) if bound.to_f64().is_finite() => Some(bound.clone()),
        Bound::Included(bound) | Bound::Excluded(bound) => {
            Decimal::from_f64((bound.to_f64() * side).next_down() * side)
        }
        Bound::Unbounded => Decimal::from_f64(f64::MAX * side),
    }
}

fn symbols() -> Vec<RangeSet> {
    (b'0'..=b'9').chain(*b"-.").map(|byte| RangeSet::new([(byte.into(), byte.into())])).collect()
}

/// Reads the numbers from `bounds[0]` to `bounds[1]`.
struct Range {
    bounds: [Decimal; 2],
    /// The most digits before the point, after it, and in all if there is one.
    whole: i64,
    places: i64,
    total: i64,
    symbols: Vec<RangeSet>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Reading {
    negative: bool,
    /// Whether all digits so far are zeros.
    zero: bool,
    /// How many digits have been read on this side of the point.
    count: i64,
    /// How many digits may stand after the point, once that has been read.
    places: Option<i64>,
    /// How the digits so far compare with the first digits of each bound.
    order: [Ordering; 2],
}

impl Reading {
    const START: Self =
        Self { negative: false, zero: true, count: 0, places: None, order: [Ordering::Equal; 2] };
}

impl Range {
    /// How the whole part compares with that of a bound, if it ends here.
    fn whole_order(&self, at: &Reading, side: usize) -> Ordering {
        let length = self.bounds[side].magnitude().max(1);
        if at.places.is_some() {
            at.order[side]
        } else {
            at.count.cmp(&length).then(at.order[side])
        }
    }

    /// Whether a number whose magnitude compares so with a bound's is inside that bound.
    fn is_inside(&self, at: &Reading, side: usize, magnitudes: Ordering) -> bool {
        let negative = at.negative && !at.zero;
        let signed = if negative { magnitudes.reverse() } else { magnitudes };
        self.bounds[side].is_negative().cmp(&negative).then(signed)
            != [Ordering::Less, Ordering::Greater][side]
    }
}

impl Machine for Range {
    type State = Reading;

    fn accepts(&self, at: &Reading) -> bool {
        let places = at.places.map_or(0, |_| at.count);
        at.count > 0
            && (0..2).all(|side| {
                let has_more = -self.bounds[side].exponent() > places;
                let rest = if has_more { Ordering::Less } else { Ordering::Equal };
                self.is_inside(at, side, self.whole_order(at, side).then(rest))
            })
    }

    fn distinctions(&self, at: &Reading, visit: impl FnMut(&RangeSet)) {
        if at.zero || at.order.contains(&Ordering::Equal) {
            return self.symbols.iter().for_each(visit);
        }
        [&RangeSet::new([('0'.into(), '9'.into())]), &self.symbols[11]].into_iter().for_each(visit);
    }

    fn step(&mut self, at: &Reading, symbol: u32) -> Option<Reading> {
        let digit = match symbol as u8 {
            b'-' => {
                // Zero is written with a sign only beside negative numbers.
                let allowed = *at == Reading::START && self.bounds[0].is_negative();
                return allowed.then_some(Reading { negative: true, ..*at });
            }
            b'.' => {
                let places = self.places.min(self.total - if at.zero { 0 } else { at.count });
                let order = [0, 1].map(|side| self.whole_order(at, side));
                // A longer whole part could round across a bound that is read as an integer.
                let allowed =
                    at.places.is_none() && (1..=F64_DIGITS).contains(&at.count) && places > 0;
                return allowed.then_some(Reading { count: 0, places: Some(places), order, ..*at });
            }
            digit => digit - b'0',
        };
        if at.count >= at.places.unwrap_or(if at.zero { 1 } else { self.whole }) {
            return None;
        }
        let order = [0, 1].map(|side| {
            let (bound, length) = (&self.bounds[side], self.bounds[side].magnitude().max(1));
            match at.places {
                Some(_) => at.order[side].then(digit.cmp(&bound.digit(-1 - at.count))),
                // The lengths alone will decide these.
                None if at.count >= length => Ordering::Greater,
                None if length > self.whole => Ordering::Less,
                None => at.order[side].then(digit.cmp(&bound.digit(length - 1 - at.count))),
            }
        });
        Some(Reading { zero: at.zero && digit == 0, count: at.count + 1, order, ..*at })
    }
}

/// Among plain decimals, the multiples of `divisor`.
fn multiples(divisor: &Decimal, budget: Budget) -> Result<Dfa> {
    let (modulus, exponent) = divisor.as_divisor();
    let exponent = exponent.clamp(-2 * ALL_DIGITS, ALL_DIGITS);
    let start = Remainder { value: 0, zeros: exponent.max(0), places: None };
    explore(Division { modulus, exponent, symbols: symbols() }, start, budget)
}

/// Divides by `modulus` times ten to the `exponent`.
struct Division {
    modulus: u64,
    exponent: i64,
    symbols: Vec<RangeSet>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Remainder {
    /// The remainder of the digits so far, but for the last `zeros`.
    value: u64,
    /// Trailing zeros that may yet turn out to be those of a positive exponent.
    zeros: i64,
    /// The digits after the point, up to those of a negative exponent.
    places: Option<i64>,
}

impl Division {
    fn shifted(&self, value: u64, by: i64, digit: u8) -> u64 {
        let modulus = u128::from(self.modulus);
        let value = (0..by).fold(u128::from(value), |value, _| value * 10 % modulus);
        ((value + u128::from(digit)) % modulus) as u64
    }
}

impl Machine for Division {
    type State = Remainder;

    fn accepts(&self, at: &Remainder) -> bool {
        let missing_places = -self.exponent - at.places.unwrap_or(0);
        at.zeros >= self.exponent && self.shifted(at.value, missing_places, 0) == 0
    }

    fn distinctions(&self, _: &Remainder, visit: impl FnMut(&RangeSet)) {
        self.symbols.iter().for_each(visit);
    }

    fn step(&mut self, at: &Remainder, symbol: u32) -> Option<Remainder> {
        match (symbol as u8, at.places) {
            (b'-', _) => (at.value == 0).then_some(*at),
            (b'.', None) => Some(Remainder { places: Some(0), ..*at }),
            (b'.', Some(_)) => None,
            (digit, Some(places)) if places >= -self.exponent => (digit == b'0').then_some(*at),
            (b'0', _) if at.zeros < self.exponent => Some(Remainder { zeros: at.zeros + 1, ..*at }),
            (digit, places) => Some(Remainder {
                value: self.shifted(
                    at.value,
                    if digit == b'0' { 1 } else { at.zeros + 1 },
                    digit - b'0',
                ),
                zeros: if digit == b'0' { at.zeros } else { 0 },
                places: places.map(|places| places + 1),
            }),
        }
    }
}
