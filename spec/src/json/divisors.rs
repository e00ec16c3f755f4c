//! The arithmetic on exact decimals that bounds and divisors need.

use super::Decimal;

/// The digits of a divisor that count: as many as always fit a `u64`.
const MAX_DIVISOR_DIGITS: usize = 19;
/// A trailing zero cancels one factor of two and one of five in a divisor. A `u64` has fewer than
/// this many of either, so further zeros do not change whether it divides a number.
const MAX_USEFUL_ZEROS: usize = 64;

impl Decimal {
    /// The shortest decimal that reads as `value`, if that is finite.
    pub fn from_f64(value: f64) -> Option<Self> {
        Self::parse(&format!("{value:e}"))
    }

    /// Whether this is a whole number of times `divisor`, [as that is read](Self::as_divisor).
    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        if self.is_zero() || divisor.is_zero() {
            return self.is_zero();
        }
        // Scale both so that the divisor is the integer `modulus`. This number is then its digits
        // followed by `zeros` zeros, unless it still has a fraction.
        let (modulus, exponent) = divisor.as_divisor();
        let Ok(zeros) = usize::try_from(self.exponent() - exponent) else { return false };
        let zeros = std::iter::repeat_n(b'0', zeros.min(MAX_USEFUL_ZEROS));
        let mut remainder = 0;
        for digit in self.digits().bytes().chain(zeros) {
            remainder = (remainder * 10 + u128::from(digit - b'0')) % u128::from(modulus);
        }
        remainder == 0
    }

    /// The digits and exponent of a non-zero divisor. Digits beyond those of a `u64` are dropped,
    /// as they are by a validator that reads it as `f64`.
    pub fn as_divisor(&self) -> (u64, i64) {
        let digits = self.digits();
        let kept = digits[..digits.len().min(MAX_DIVISOR_DIGITS)].trim_end_matches('0');
        let dropped = digits.len() - kept.len();
        (kept.parse().unwrap_or(1), self.exponent() + dropped as i64)
    }

    /// The digit in the place of ten to the `power`: the units for 0, and the tenths for -1.
    pub fn digit(&self, power: i64) -> u8 {
        let Ok(position) = usize::try_from(self.magnitude() - 1 - power) else { return 0 };
        self.digits().as_bytes().get(position).map_or(0, |digit| digit - b'0')
    }
}
