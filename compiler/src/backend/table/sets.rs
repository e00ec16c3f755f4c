//! Stores each distinct set of tokens once, as at most one dense set plus a list of tokens.
//!
//! A set is based on the largest dense set within it, whether that is one of the vocabulary's
//! common sets or one of the table's own. It becomes a dense set itself only if too many tokens
//! would be left to list.

use crate::backend::lexicon::Lexicon;
use crate::backend::lexicon::ranks::{CountedRanks, Rank, RankSet};
use crate::base::IdVec;
use rustc_hash::FxHashMap;
use sgc_runtime::internal::table::{DenseSet, MaskCase, OwnSetId, TokenListPosition};
use sgc_runtime::internal::{CommonSetId, bitset, char_count, common_set};
use std::cmp::Reverse;

/// How many of the table's newest own sets are tried as a base. Trying them all might give a smaller
/// table, but would take quadratic time.
const OWN_SETS_TRIED: usize = 32;
/// Setting one bit of a mask takes about as long as copying this many words of a dense set. So a
/// dense set is worth using only if it has a token for each such run of words.
const WORDS_COPIED_PER_BIT_SET: u64 = 16;
/// A list may have one token for each this many words of a dense set. A longer one saves too little
/// space to be worth setting its bits one by one.
const WORDS_PER_LISTED_TOKEN: u64 = 2;

/// A set of tokens, as a dense set and the tokens that it leaves over.
pub(super) struct SplitSet {
    pub dense: Option<DenseSet>,
    pub rest: RankSet,
}

pub(super) struct TokenSetStore<'a> {
    lexicon: &'a Lexicon,
    pub listed_tokens: IdVec<TokenListPosition, u32>,
    /// The words of the table's own dense sets, one set after another.
    pub own_bitsets: Vec<u32>,
    /// The tokens of each of those sets.
    own_sets: IdVec<OwnSetId, CountedRanks>,
    /// The words in a dense set.
    width: usize,
    /// The case for each set that has been stored.
    cases: FxHashMap<RankSet, MaskCase>,
    /// The same for the sets that may have no dense part.
    whole_lists: FxHashMap<RankSet, MaskCase>,
}

impl<'a> TokenSetStore<'a> {
    pub fn new(lexicon: &'a Lexicon) -> Self {
        Self {
            lexicon,
            listed_tokens: IdVec::default(),
            own_bitsets: Vec::new(),
            own_sets: IdVec::default(),
            width: common_set(&lexicon.vocabulary, CommonSetId::PLAIN_TEXT).len(),
            cases: FxHashMap::default(),
            whole_lists: FxHashMap::default(),
        }
    }

    /// The bytes that the sets take in the table.
    pub fn size(&self) -> usize {
        size_of::<u32>() * (self.listed_tokens.len() + self.own_bitsets.len())
    }

    /// The characters that start in the token of this rank.
    pub fn char_count(&self, rank: Rank) -> u32 {
        let token = self.lexicon.trie.tokens[rank];
        self.lexicon.vocabulary.token_bytes(token).map_or(0, char_count) as u32
    }

    /// The case that always holds, and allows `ranks`.
    pub fn case_allowing(&mut self, ranks: RankSet) -> MaskCase {
        if let Some(&case) = self.cases.get(&ranks) {
            return case;
        }
        let split = self.split(ranks.clone(), &RankSet::default());
        let case = self.list(&split.rest).with_dense_set(split.dense);
        self.cases.insert(ranks, case);
        case
    }

    /// As [`case_allowing`](Self::case_allowing), but with every token in the list.
    pub fn case_listing(&mut self, ranks: RankSet) -> MaskCase {
        if let Some(&case) = self.whole_lists.get(&ranks) {
            return case;
        }
        let case = self.list(&ranks);
        self.whole_lists.insert(ranks, case);
        case
    }

    fn list(&mut self, ranks: &RankSet) -> MaskCase {
        let mut case = MaskCase::EMPTY;
        case.first_listed = self.listed_tokens.next_id();
        let tokens = &self.lexicon.trie.tokens;
        self.listed_tokens.as_mut_vec().extend(ranks.ranks().map(|rank| tokens[rank]));
        case.end_listed = self.listed_tokens.next_id();
        case
    }

    /// Splits `ranks` into a dense set and the rest. The dense set may also hold tokens of
    /// `harmless`, which the caller allows anyway.
    pub fn split(&mut self, ranks: RankSet, harmless: &RankSet) -> SplitSet {
        if ranks.count() < self.fewest_dense_tokens() {
            return SplitSet { dense: None, rest: ranks };
        }
        let base = if harmless.is_empty() {
            self.largest_dense_set_within(&ranks)
        } else {
            self.largest_dense_set_within(&ranks.union(harmless))
        };
        let rest = match base {
            Some(base) => ranks.minus(&self.tokens_of(base).ranks),
            None => ranks.clone(),
        };
        let is_short_list = rest.count() <= self.width as u64 / WORDS_PER_LISTED_TOKEN;
        if is_short_list || self.own_sets.len() >= DenseSet::MAX_OWN {
            return SplitSet { dense: base, rest };
        }

        match base {
            // Starting from a copy of the common set saves setting most of the bits one by one.
            Some(DenseSet::Common(common)) if harmless.is_empty() => {
                self.write_bitset(common_set(&self.lexicon.vocabulary, common), &rest);
            }
            _ => self.write_bitset(&[], &ranks),
        }
        let id = self.own_sets.push(CountedRanks::new(ranks));
        SplitSet { dense: Some(DenseSet::Own(id)), rest: RankSet::default() }
    }

    fn fewest_dense_tokens(&self) -> u64 {
        (self.width as u64 / WORDS_COPIED_PER_BIT_SET).max(1)
    }

    fn tokens_of(&self, set: DenseSet) -> &CountedRanks {
        match set {
            DenseSet::Common(id) => &self.lexicon.common_sets[id],
            DenseSet::Own(id) => &self.own_sets[id],
        }
    }

    fn largest_dense_set_within(&self, ranks: &RankSet) -> Option<DenseSet> {
        let common = self.lexicon.common_sets.ids().map(DenseSet::Common);
        let older_count = self.own_sets.len().saturating_sub(OWN_SETS_TRIED);
        let own = self.own_sets.ids().skip(older_count).map(DenseSet::Own);
        let useful_sizes = self.fewest_dense_tokens()..=ranks.count();

        let mut candidates: Vec<_> = common.chain(own).collect();
        candidates.retain(|&set| useful_sizes.contains(&self.tokens_of(set).count));
        candidates.sort_by_key(|&set| Reverse(self.tokens_of(set).count));
        candidates.into_iter().find(|&set| self.tokens_of(set).ranks.is_within(ranks))
    }

    /// Appends a bitset with the tokens of `initial`, which may be empty, and those of `added`.
    fn write_bitset(&mut self, initial: &[u32], added: &RankSet) {
        let start = self.own_bitsets.len();
        self.own_bitsets.extend_from_slice(initial);
        self.own_bitsets.resize(start + self.width, 0);
        let words = &mut self.own_bitsets[start..];
        for range in added.ranges() {
            for &token in self.lexicon.trie.tokens.range(range) {
                bitset::insert(words, token);
            }
        }
    }
}
