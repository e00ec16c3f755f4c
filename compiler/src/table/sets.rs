//! Stores token sets: each is at most one dense bitset plus a list of ids, and is stored once.
//!
//! A set takes the largest dense set within it, the vocabulary's or the table's own. It becomes a
//! dense set itself only if too many ids would be left over.

use super::cases::NOTHING;
use crate::grammar::RangeSet;
use crate::lexicon::Lexicon;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::table::Case;
use sgc_runtime::internal::{char_count, common_sets};

/// How many of the table's own dense sets are tried, newest first.
const RECENT: usize = 32;

pub(super) struct Sets<'a> {
    lexicon: &'a Lexicon,
    pub ids: Vec<u32>,
    pub dense: Vec<u32>,
    /// The width of a dense set.
    words: usize,
    /// The ranks in each of the table's own dense sets, and how many they are.
    own: Vec<(RangeSet, u64)>,
    common_counts: Vec<u64>,
    cases: FxHashMap<RangeSet, Case>,
}

impl<'a> Sets<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        let words = common_sets(&lexicon.vocabulary).next().map_or(0, <[u32]>::len);
        let common_counts = lexicon.common.iter().map(RangeSet::count).collect();
        let (ids, dense, own, cases) = Default::default();
        Self { lexicon, ids, dense, words, own, common_counts, cases }
    }

    pub fn bytes(&self) -> usize {
        size_of::<u32>() * (self.ids.len() + self.dense.len())
    }

    /// The characters that start in the token of this rank.
    pub fn chars_at(&self, rank: u32) -> u32 {
        let token = self.lexicon.trie.ids[rank as usize];
        self.lexicon.vocabulary.token_bytes(token).map_or(0, char_count) as u32
    }

    /// The case that always holds, and allows these ranks.
    pub fn case_of(&mut self, ranks: RangeSet) -> Case {
        if let Some(&case) = self.cases.get(&ranks) {
            return case;
        }
        let (dense, rest) = self.split(ranks.clone(), &RangeSet::default());
        let first_id = self.ids.len();
        self.ids.extend(rest.values().map(|rank| self.lexicon.trie.ids[rank as usize]));
        let (first_id, end_id) = (first_id as u32, self.ids.len() as u32);
        let case = Case { dense: dense.unwrap_or(Case::NO_DENSE), first_id, end_id, ..NOTHING };
        self.cases.insert(ranks, case);
        case
    }

    /// Splits `ranks` into a dense set, which may also hold some of `harmless`, and the rest.
    pub fn split(&mut self, ranks: RangeSet, harmless: &RangeSet) -> (Option<u16>, RangeSet) {
        // Setting this many bits one by one takes about as long as copying a dense set.
        let worthwhile = (self.words as u64 / 16).max(1);
        if ranks.count() < worthwhile {
            return (None, ranks);
        }
        let roomy = if harmless.is_empty() { None } else { Some(ranks.union(harmless)) };
        let within = roomy.as_ref().unwrap_or(&ranks);
        let sizes = worthwhile..=within.count();

        let common = self.lexicon.common.iter().zip(self.common_counts.iter().copied());
        let own = self.own.iter().map(|(set, count)| (set, *count));
        let own = (usize::from(Case::OWN)..).zip(own).skip(self.own.len().saturating_sub(RECENT));
        let mut bases: Vec<_> =
            common.enumerate().chain(own).filter(|b| sizes.contains(&b.1.1)).collect();
        bases.sort_by_key(|base| std::cmp::Reverse(base.1.1));
        let base = bases.into_iter().find(|base| base.1.0.is_within(within));
        let rest = base.map_or_else(|| ranks.clone(), |base| ranks.minus(base.1.0));
        let (base, index) = (base.map(|base| base.0), usize::from(Case::OWN) + self.own.len());
        if rest.count() <= self.words as u64 / 2 || index >= Case::NO_DENSE.into() {
            return (base.map(|base| base as u16), rest);
        }

        let start = self.dense.len();
        let common = base.and_then(|base| common_sets(&self.lexicon.vocabulary).nth(base));
        let common = common.filter(|_| harmless.is_empty());
        self.dense.extend_from_slice(common.unwrap_or_default());
        self.dense.resize(start + self.words, 0);
        for &(lo, hi) in if common.is_some() { rest.ranges() } else { ranks.ranges() } {
            for &id in &self.lexicon.trie.ids[lo as usize..=hi as usize] {
                self.dense[start + id as usize / 32] |= 1 << (id % 32);
            }
        }
        let count = ranks.count();
        self.own.push((ranks, count));
        (Some(index as u16), RangeSet::default())
    }
}
