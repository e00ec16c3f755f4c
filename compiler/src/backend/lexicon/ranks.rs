//! Ranks, which number the tokens so that large sets of them are short lists of ranges.

use crate::base::define_id;
use crate::base::grammar::RangeSet;
use std::ops::Range;

define_id! {
    /// A token's place in the depth-first order of the trie. A subtree is a range of ranks.
    #[derive(Default)]
    pub struct Rank;
}

/// A set of tokens, by their ranks.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct RankSet(RangeSet);

impl RankSet {
    /// The union of ranges that are not empty, given in any order.
    pub fn of_ranges(ranges: impl Iterator<Item = Range<Rank>>) -> Self {
        Self(RangeSet::new(ranges.map(|range| (range.start.0, range.end.0 - 1))))
    }

    pub fn of_ranks(ranks: impl IntoIterator<Item = Rank>) -> Self {
        Self(RangeSet::of_values(ranks.into_iter().map(|rank| rank.0)))
    }

    pub fn ranges(&self) -> impl Iterator<Item = Range<Rank>> {
        self.0.ranges().iter().map(|&(lo, hi)| Rank(lo)..Rank(hi + 1))
    }

    pub fn ranks(&self) -> impl Iterator<Item = Rank> {
        self.0.values().map(Rank)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How many tokens the set holds.
    pub fn count(&self) -> u64 {
        self.0.count()
    }

    pub fn is_within(&self, other: &Self) -> bool {
        self.0.is_within(&other.0)
    }

    pub fn union(&self, other: &Self) -> Self {
        Self(self.0.union(&other.0))
    }

    pub fn intersect(&self, other: &Self) -> Self {
        Self(self.0.intersect(&other.0))
    }

    pub fn minus(&self, other: &Self) -> Self {
        Self(self.0.minus(&other.0))
    }
}

/// A set of tokens whose size is asked for often.
pub struct CountedRanks {
    pub ranks: RankSet,
    pub count: u64,
}

impl CountedRanks {
    pub fn new(ranks: RankSet) -> Self {
        Self { count: ranks.count(), ranks }
    }
}
