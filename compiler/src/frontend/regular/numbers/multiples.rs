//! The plain decimals that are multiples of a divisor, found by long division.
//!
//! A divisor is an integer times a power of ten, and a state holds a remainder by that integer
//! alone. A negative exponent says how many places count: a multiple of 0.25 is a multiple of 25
//! when read to two places, and has only zeros after those. A positive one says how many zeros the
//! number ends in: a multiple of 300 is a multiple of 3 and then two zeros.

use super::{ANY_F64_DIGITS, decimal_symbols};
use crate::base::grammar::RangeSet;
use crate::base::{Allowance, Meter, Work};
use crate::frontend::regular::explore::{ImplicitDfa, explore};
use crate::frontend::regular::{Dfa, Result};
use sgc_spec::json::Decimal;

/// The multiples of `divisor`. The automaton also accepts some texts that are no decimals, so it is
/// only good for narrowing one that does not.
pub(super) fn multiples_of(divisor: &Decimal, allowance: Allowance) -> Result<Dfa> {
    let (modulus, exponent) = divisor.as_divisor();
    // No number that is written is long enough to tell exponents beyond these apart.
    let exponent = exponent.clamp(-2 * ANY_F64_DIGITS, ANY_F64_DIGITS);
    let division = LongDivision { modulus, exponent, symbols: decimal_symbols() };
    // Zero is a multiple of everything, so it counts as ending in enough zeros.
    let start = DivisionState { remainder: 0, held_zeros: exponent.max(0), places: None };
    explore(division, start, allowance.meter(Work::Pattern))
}

/// Divides by `modulus` times ten to the `exponent`.
struct LongDivision {
    modulus: u64,
    exponent: i64,
    symbols: Vec<RangeSet>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct DivisionState {
    /// The remainder of the digits so far, without the held zeros.
    remainder: u64,
    /// The trailing zeros that may yet turn out to be those that a positive exponent asks for.
    held_zeros: i64,
    /// The digits after the point, counted up to those of a negative exponent. It is `None` until
    /// the point has been read.
    places: Option<i64>,
}

impl LongDivision {
    /// The remainder after `remainder` is shifted left by `shift` places and `digit` is added.
    fn shift_and_add(&self, remainder: u64, shift: i64, digit: u8) -> u64 {
        let modulus = u128::from(self.modulus);
        let mut value = u128::from(remainder);
        for _ in 0..shift {
            value = value * 10 % modulus;
        }
        ((value + u128::from(digit)) % modulus) as u64
    }

    fn after_digit(&self, state: DivisionState, digit: u8) -> Option<DivisionState> {
        let is_past_last_place = state.places.is_some_and(|places| places >= -self.exponent);
        if is_past_last_place {
            return (digit == 0).then_some(state);
        }
        if digit == 0 && state.held_zeros < self.exponent {
            return Some(DivisionState { held_zeros: state.held_zeros + 1, ..state });
        }
        let places = state.places.map(|places| places + 1);
        if digit == 0 {
            // Enough zeros are held already, so one of them joins the digits before it.
            let remainder = self.shift_and_add(state.remainder, 1, 0);
            return Some(DivisionState { remainder, places, ..state });
        }
        let remainder = self.shift_and_add(state.remainder, state.held_zeros + 1, digit);
        Some(DivisionState { remainder, held_zeros: 0, places })
    }
}

impl ImplicitDfa for LongDivision {
    type State = DivisionState;

    fn accepts(&self, state: &DivisionState) -> bool {
        let missing_places = -self.exponent - state.places.unwrap_or(0);
        state.held_zeros >= self.exponent
            && self.shift_and_add(state.remainder, missing_places, 0) == 0
    }

    fn for_each_set(&self, _: &DivisionState, visit: impl FnMut(&RangeSet)) {
        self.symbols.iter().for_each(visit);
    }

    fn step(
        &mut self,
        &state: &DivisionState,
        symbol: u32,
        _: &mut Meter,
    ) -> Result<Option<DivisionState>> {
        Ok(match symbol as u8 {
            b'-' if state.remainder == 0 => Some(state),
            b'.' if state.places.is_none() => Some(DivisionState { places: Some(0), ..state }),
            b'-' | b'.' => None,
            digit => self.after_digit(state, digit - b'0'),
        })
    }
}
