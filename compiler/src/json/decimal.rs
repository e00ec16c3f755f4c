//! Exact decimal numbers of any size.

use std::cmp::Ordering;
use std::fmt;

/// `digits` times ten to the power `exponent`. The digits neither start nor end with a zero, and
/// zero has none and no sign, so equal numbers are equal values.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Decimal {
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
        let all_digits = |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
        if !all_digits(whole) || !all_digits(fraction) || whole.len() > 1 && whole.starts_with('0')
        {
            return None;
        }
        let exponent = i64::from(exponent.parse::<i32>().ok()?) - fraction.len() as i64;
        Some(Self::new(text.starts_with('-'), &[whole, fraction].concat(), exponent))
    }

    /// The number with these ASCII `digits`, times ten to the power `exponent`.
    pub fn new(negative: bool, digits: &str, exponent: i64) -> Self {
        let kept = digits.trim_end_matches('0');
        let exponent = exponent + (digits.len() - kept.len()) as i64;
        match kept.trim_start_matches('0') {
            "" => Self::default(),
            digits => Self { negative, digits: digits.into(), exponent },
        }
    }

    pub fn is_negative(&self) -> bool {
        self.negative
    }

    pub fn is_zero(&self) -> bool {
        self.digits.is_empty()
    }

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

    /// A non-negative integer as a count. One past 64 bits becomes `u64::MAX`.
    pub fn to_count(&self) -> Option<u64> {
        (self.is_integer() && !self.negative).then(|| self.to_string().parse().unwrap_or(u64::MAX))
    }

    /// The nearest `f64`, which may be infinite.
    pub fn to_f64(&self) -> f64 {
        self.to_string().parse().unwrap_or(f64::NAN)
    }
}

impl From<i64> for Decimal {
    fn from(value: i64) -> Self {
        Self::new(value < 0, &value.unsigned_abs().to_string(), 0)
    }
}

impl Ord for Decimal {
    fn cmp(&self, other: &Self) -> Ordering {
        let sign = |n: &Self| if n.negative { -1 } else { i8::from(!n.is_zero()) };
        let size = (self.magnitude(), &self.digits).cmp(&(other.magnitude(), &other.digits));
        sign(self).cmp(&sign(other)).then(if self.negative { size.reverse() } else { size })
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
        let (sign, digits) = (if self.negative { "-" } else { "" }, &self.digits);
        let zeros = |count: i64| "0".repeat(count as usize);
        match self.magnitude() {
            _ if self.is_zero() => f.write_str("0"),
            ..-400 | 400.. => write!(f, "{sign}{digits}e{}", self.exponent),
            _ if self.is_integer() => write!(f, "{sign}{digits}{}", zeros(self.exponent)),
            point @ ..=0 => write!(f, "{sign}0.{}{digits}", zeros(-point)),
            point => {
                let (whole, fraction) = digits.split_at(point as usize);
                write!(f, "{sign}{whole}.{fraction}")
            }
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
