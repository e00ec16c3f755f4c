//! Exact decimal numbers of any size.

use std::cmp::Ordering;
use std::fmt;

/// A number with this many digits before its point, or more than this many zeros after it, is
/// written with an exponent. Every `f64` lies within that, and `1e999999999` stays short.
const MAX_PLAIN_MAGNITUDE: i64 = 400;

/// `digits` times ten to the power `exponent`. The digits neither start nor end with a zero, and
/// zero has no digits and no sign, so equal numbers are equal values: `1.50` and `15e-1` both have
/// the digits `15` and the exponent -1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Decimal {
    negative: bool,
    digits: Box<str>,
    exponent: i64,
}

impl Decimal {
    /// Reads a number in JSON's syntax. An exponent must fit 32 bits.
    pub fn parse(text: &str) -> Option<Self> {
        let unsigned = text.strip_prefix('-').unwrap_or(text);
        let (mantissa, exponent) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, "0"));
        let has_leading_zero = whole.len() > 1 && whole.starts_with('0');
        if !is_digits(whole) || !is_digits(fraction) || has_leading_zero {
            return None;
        }
        let written_exponent: i32 = exponent.parse().ok()?;
        let exponent = i64::from(written_exponent) - fraction.len() as i64;
        Some(Self::new(text.starts_with('-'), &[whole, fraction].concat(), exponent))
    }

    /// The number with these ASCII `digits`, times ten to the power `exponent`.
    pub fn new(negative: bool, digits: &str, exponent: i64) -> Self {
        let without_trailing_zeros = digits.trim_end_matches('0');
        let trailing_zeros = digits.len() - without_trailing_zeros.len();
        let significant = without_trailing_zeros.trim_start_matches('0');
        if significant.is_empty() {
            return Self::default();
        }
        Self { negative, digits: significant.into(), exponent: exponent + trailing_zeros as i64 }
    }

    /// Whether the number is below zero.
    pub fn is_negative(&self) -> bool {
        self.negative
    }

    /// Whether the number is zero.
    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

    /// Whether the number is whole, however it was written.
    pub fn is_integer(&self) -> bool {
        self.exponent >= 0
    }

    /// The significant digits.
    pub fn digits(&self) -> &str {
        &self.digits
    }

    /// The power of ten of the last significant digit.
    pub fn exponent(&self) -> i64 {
        self.exponent
    }

    /// How many digits stand before the point; negative if zeros follow the point.
    pub fn magnitude(&self) -> i64 {
        self.digits.len() as i64 + self.exponent
    }

    /// The number as a count, if it is a non-negative integer. One that does not fit 64 bits
    /// becomes `u64::MAX`.
    pub fn to_count(&self) -> Option<u64> {
        if self.negative || !self.is_integer() {
            return None;
        }
        Some(self.to_string().parse().unwrap_or(u64::MAX))
    }

    /// The nearest `f64`, which may be infinite.
    pub fn to_f64(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }

    /// How the number compares with zero.
    fn sign(&self) -> Ordering {
        if self.negative {
            Ordering::Less
        } else if self.is_zero() {
            Ordering::Equal
        } else {
            Ordering::Greater
        }
    }
}

/// Whether `text` is one or more ASCII digits.
pub(super) fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl From<i64> for Decimal {
    fn from(value: i64) -> Self {
        Self::new(value < 0, &value.unsigned_abs().to_string(), 0)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_sign = self.sign().cmp(&other.sign());
        let by_magnitude = self.magnitude().cmp(&other.magnitude());
        let by_size = by_magnitude.then_with(|| self.digits.cmp(&other.digits));
        by_sign.then(if self.negative { by_size.reverse() } else { by_size })
    }
}

impl PartialOrd for Decimal {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A plain decimal, or with an exponent if it is far outside the range of `f64`.
impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_zero() {
            return f.write_str("0");
        }
        let Self { digits, exponent, .. } = self;
        let sign = if self.negative { "-" } else { "" };
        let magnitude = self.magnitude();
        let zeros = |count: i64| "0".repeat(count as usize);
        if !(-MAX_PLAIN_MAGNITUDE..MAX_PLAIN_MAGNITUDE).contains(&magnitude) {
            write!(f, "{sign}{digits}e{exponent}")
        } else if self.is_integer() {
            write!(f, "{sign}{digits}{}", zeros(*exponent))
        } else if magnitude <= 0 {
            write!(f, "{sign}0.{}{digits}", zeros(-magnitude))
        } else {
            let (whole, fraction) = digits.split_at(magnitude as usize);
            write!(f, "{sign}{whole}.{fraction}")
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Decimal;

    #[test]
    fn order_and_text_agree_with_floats() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || format!("{}.{}e{}", rng.i8(-12..12), rng.u8(0..30), rng.i8(-3..3));
        for _ in 0..2_000 {
            let texts = [random(), random()];
            let [a, b] = texts.each_ref().map(|text| Decimal::parse(text).unwrap());
            let [x, y] = texts.each_ref().map(|text| text.parse::<f64>().unwrap());
            assert_eq!(a.partial_cmp(&b), x.partial_cmp(&y), "{texts:?}");
            assert_eq!(a.to_string(), x.to_string());
        }
    }
}
