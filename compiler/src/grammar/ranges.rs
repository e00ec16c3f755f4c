//! Sets of code points or token ids, as sorted ranges.

/// A set of numbers, kept as sorted inclusive ranges that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct RangeSet(Vec<(u32, u32)>);

impl RangeSet {
    /// The union of inclusive ranges given in any order. A reversed range is empty.
    pub fn new(ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|(lo, hi)| lo <= hi).collect();
        ranges.sort_unstable();
        ranges.dedup_by(|next, kept| {
            let joins = next.0 <= kept.1.saturating_add(1);
            if joins {
                kept.1 = kept.1.max(next.1);
            }
            joins
        });
        Self(ranges)
    }

    /// The set of `values`, given in any order. Runs of them take no more memory than one.
    pub fn of_values(values: impl IntoIterator<Item = u32>) -> Self {
        let mut ranges: Vec<(u32, u32)> = Vec::new();
        for value in values {
            match ranges.last_mut() {
                Some((_, hi)) if hi.checked_add(1) == Some(value) => *hi = value,
                _ => ranges.push((value, value)),
            }
        }
        Self::new(ranges)
    }

    /// Every Unicode scalar value.
    pub fn any_char() -> Self {
        Self(vec![(0, 0xD7FF), (0xE000, 0x10_FFFF)])
    }

    /// The characters of `text`.
    pub fn of_chars(text: &str) -> Self {
        Self::of_values(text.chars().map(u32::from))
    }

    pub fn ranges(&self) -> &[(u32, u32)] {
        &self.0
    }

    pub fn values(&self) -> impl Iterator<Item = u32> {
        self.0.iter().flat_map(|&(lo, hi)| lo..=hi)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many numbers the set holds.
    pub fn count(&self) -> u64 {
        self.0.iter().map(|&(lo, hi)| u64::from(hi - lo) + 1).sum()
    }

    pub fn contains(&self, value: u32) -> bool {
        let at = self.0.partition_point(|&(_, hi)| hi < value);
        self.0.get(at).is_some_and(|&(lo, _)| lo <= value)
    }

    pub fn is_within(&self, other: &Self) -> bool {
        let mut rest = other.0.iter().peekable();
        self.0.iter().all(|&(lo, hi)| {
            while rest.next_if(|range| range.1 < lo).is_some() {}
            rest.peek().is_some_and(|range| range.0 <= lo && hi <= range.1)
        })
    }

    pub fn union(&self, other: &Self) -> Self {
        Self::new(self.0.iter().chain(&other.0).copied())
    }

    pub fn intersect(&self, other: &Self) -> Self {
        let (mut left, mut right, mut out) = (0, 0, Vec::new());
        while let (Some(a), Some(b)) = (self.0.get(left), other.0.get(right)) {
            let (lo, hi) = (a.0.max(b.0), a.1.min(b.1));
            if lo <= hi {
                out.push((lo, hi));
            }
            if a.1 < b.1 {
                left += 1;
            } else {
                right += 1;
            }
        }
        Self(out)
    }

    pub fn minus(&self, other: &Self) -> Self {
        let mut gaps = Vec::with_capacity(other.0.len() + 1);
        let mut from = Some(0);
        for &(lo, hi) in &other.0 {
            gaps.extend(from.zip(lo.checked_sub(1)));
            from = hi.checked_add(1);
        }
        gaps.extend(from.map(|from| (from, u32::MAX)));
        self.intersect(&Self(gaps))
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
