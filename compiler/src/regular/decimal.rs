//! The arithmetic on exact decimals that bounds and divisors need.

use crate::json::Decimal;

impl Decimal {
    /// The shortest decimal that reads as `value`, if that is finite.
    pub fn from_f64(value: f64) -> Option<Self> {
        Self::parse(&format!("{value:e}"))
    }

    pub fn is_multiple_of(&self, divisor: &Self) -> bool {
        if self.is_zero() || divisor.is_zero() {
            return self.is_zero();
        }
        let (modulus, exponent) = divisor.as_divisor();
        let Ok(zeros) = usize::try_from(self.exponent() - exponent) else { return false };
        // The modulus has fewer than 64 factors of two or five for more zeros to cancel.
        let digits = self.digits().bytes().chain(std::iter::repeat_n(b'0', zeros.min(64)));
        digits.fold(0, |rest, digit| (rest * 10 + u128::from(digit - b'0')) % u128::from(modulus))
            == 0
    }

    /// The digits and exponent of a non-zero divisor. Digits beyond those of a `u64` are dropped,
    /// as they are by a validator that reads it as `f64`.
    pub(super) fn as_divisor(&self) -> (u64, i64) {
        let digits = self.digits();
        let kept = digits[..digits.len().min(19)].trim_end_matches('0');
        (kept.parse().unwrap_or(1), self.exponent() + (digits.len() - kept.len()) as i64)
    }

    /// The digit that counts tens to the `power`.
    pub(super) fn digit(&self, power: i64) -> u8 {
        let at = usize::try_from(self.magnitude() - 1 - power).ok();
        at.and_then(|at| self.digits().as_bytes().get(at)).map_or(0, |digit| digit - b'0')
    }
}
