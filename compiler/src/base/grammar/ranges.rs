//! Sets of code points or token ids, as sorted ranges.

/// A set of numbers, kept as sorted inclusive ranges that neither overlap nor touch. So a set has
/// one representation, and equal sets compare equal. A range is a pair `(first, last)`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RangeSet(Vec<(u32, u32)>);

impl RangeSet {
    /// The union of inclusive ranges given in any order. A reversed range is empty.
    pub fn new(ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|(first, last)| first <= last).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|&mut (next_first, next_last), (_, kept_last)| {
            let touches = next_first <= kept_last.saturating_add(1);
            if touches {
                *kept_last = next_last.max(*kept_last);
            }
            touches
        });
        Self(ranges)
    }

    /// The set of `values`, given in any order. A run of consecutive ones is joined as it comes,
    /// so it takes no more memory than one value.
    pub fn of_values(values: impl IntoIterator<Item = u32>) -> Self {
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for value in values {
            match ranges.last_mut() {
                Some((_, last)) if last.checked_add(1) == Some(value) => *last = value,
                _ => ranges.push((value, value)),
            }
        }
        Self::new(ranges)
    }

    /// Every Unicode scalar value, which is every code point but the surrogates.
    pub fn any_char() -> Self {
        Self(vec![(0, 0xD7FF), (0xE000, 0x10_FFFF)])
    }

    /// The characters of `text`.
    pub fn of_chars(text: &str) -> Self {
        Self::of_values(text.chars().map(u32::from))
    }

    /// The first and last number of each range, in ascending order.
    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    /// Every number, in ascending order.
    pub fn values(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&(first, last)| first..=last)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many numbers the set holds.
    pub fn count(&self) -> u64 {
        self.0.iter().map(|&(first, last)| u64::from(last - first) + 1).sum()
    }

    pub fn contains(&self, value: u32) -> bool {
        let position = self.0.partition_point(|&(_, last)| last < value);
        self.0.get(position).is_some_and(|&(first, _)| first <= value)
    }

    /// Whether `other` holds every number of this set.
    pub fn is_within(&self, other: &Self) -> bool {
        let mut candidates = other.0.iter().copied().peekable();
        self.0.iter().all(|&(first, last)| {
            // Skip the ranges that end before this one begins. The next has to hold all of it.
            while candidates.next_if(|&(_, other_last)| other_last < first).is_some() {}
            let Some(&(other_first, other_last)) = candidates.peek() else { return false };
            other_first <= first && last <= other_last
        })
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.0.iter().chain(&other.0).copied())
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let mut common = Vec::new();
        let mut left = self.ranges();
        let mut right = other.ranges();
        while let Some(&(left_first, left_last)) = left.first()
            && let Some(&(right_first, right_last)) = right.first()
        {
            let first = left_first.max(right_first);
            let last = left_last.min(right_last);
            if first <= last {
                common.push((first, last));
            }
            // The range that ends sooner can overlap nothing further.
            if left_last < right_last {
                left = &left[1..];
            } else {
                right = &right[1..];
            }
        }
        Self(common)
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.intersect(&other.complement())
    }

    /// Every `u32` that is not in the set.
    fn complement(&self) -> Self {
        let mut gaps = Vec::with_capacity(self.0.len() + 1);
        let mut gap_first = 0;
        for &(first, last) in &self.0 {
            if first > 0 {
                gaps.push((gap_first, first - 1));
            }
            if last == u32::MAX {
                return Self(gaps);
            }
            gap_first = last + 1;
        }
        gaps.push((gap_first, u32::MAX));
        Self(gaps)
    }
}

#[cfg(test)]
mod tests {
    use super::RangeSet;

    #[test]
    fn operations_agree_with_membership() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut random = || RangeSet::new((0..3).map(|_| (rng.u32(0..20), rng.u32(0..20))));
        for _ in 0..500 {
            let (a, b) = (random(), random());
            let expected = |keep: fn(bool, bool) -> bool| {
                let kept = (0..21).filter(|&v| keep(a.contains(v), b.contains(v)));
                RangeSet::new(kept.map(|v| (v, v)))
            };
            assert_eq!(a.union(&b), expected(|a, b| a || b));
            assert_eq!(a.intersect(&b), expected(|a, b| a && b));
            assert_eq!(a.minus(&b), expected(|a, b| a && !b));
            assert_eq!(a.is_within(&b), a.minus(&b).is_empty());
        }
    }
}
