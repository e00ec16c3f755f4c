//! Stores each distinct set of tokens once, as at most one dense set plus a list of tokens.
//!
//! A set is based on the largest dense set within it, whether that is one of the vocabulary's
//! common sets or one of the table's own. It becomes a dense set itself only if too many tokens
//! would be left to list. The lexicon's common lists are taken out of what is listed, and get cases
//! of their own.

use super::findings::TokenRun;
use super::part::TokenListId;
use crate::backend::lexicon::ranks::{CountedRanks, Rank, RankSet};
use crate::backend::lexicon::{Lexicon, STRING_OPENINGS};
use crate::base::{Id, IdVec, SlicePool};
use rustc_hash::FxHashMap;
use sgc_runtime::internal::table::{DenseSet, Guard, MaskCase, OwnSetId, TokenListPosition};
use sgc_runtime::internal::{CommonSetId, bitset, char_count, common_set};
use std::cmp::Reverse;
use std::ops::Range;

/// How many of the table's newest own sets are tried as a base. Trying them all might give a smaller
/// table, but would take quadratic time.
const OWN_SETS_TRIED: usize = 32;
/// Setting one bit of a mask takes about as long as copying this many words of a dense set. So a
/// dense set is worth using only if it has a token for each such run of words.
const WORDS_COPIED_PER_BIT_SET: u64 = 16;
/// A list may have one token for each this many words of a dense set. A longer one saves too little
/// space to be worth setting its bits one by one.
const WORDS_PER_LISTED_TOKEN: u64 = 2;

/// The fewest tokens for which a common list is worth a case of its own.
const FEWEST_COMMON_TOKENS: u64 = 32;

/// The cases that together allow a set, apart from their guards.
type SetCases = [Option<MaskCase>; STRING_OPENINGS.len() + 1];

/// A set of tokens, as a dense set and the tokens that it leaves over.
pub(super) struct SplitSet {
    pub dense: Option<DenseSet>,
    pub rest: RankSet,
}

pub(super) struct TokenSetStore<'a> {
    lexicon: &'a Lexicon,
    pub lists: SlicePool<TokenListId, u32>,
    /// The words of the table's own dense sets.
    pub own_bitsets: SlicePool<OwnSetId, u32>,
    /// The tokens of each of those sets.
    own_sets: IdVec<OwnSetId, CountedRanks>,
    /// The words in a dense set.
    width: usize,
    /// The cases for each set that was large enough to be split.
    large_sets: FxHashMap<RankSet, SetCases>,
    /// The same for those that have to be one case, since a summary counts them.
    whole_sets: FxHashMap<RankSet, MaskCase>,
    /// The fewest tokens that such a set has.
    fewest_split_tokens: u64,
    /// Space for the tokens of a list, or the words of a dense set.
    buffer: Vec<u32>,
}

impl<'a> TokenSetStore<'a> {
    /// A store with space for about this many short lists.
    pub fn new(lexicon: &'a Lexicon, list_count: usize) -> Self {
        const TOKENS_PER_LIST: usize = 16;
        let width = common_set(&lexicon.vocabulary, CommonSetId::PLAIN_TEXT).len();
        let list_sizes = useful_lists(lexicon).map(|list| list.count);
        Self {
            lexicon,
            fewest_split_tokens: list_sizes.fold(fewest_dense_tokens(width), u64::min),
            lists: SlicePool::with_capacity(list_count, TOKENS_PER_LIST * list_count),
            own_bitsets: SlicePool::default(),
            own_sets: IdVec::default(),
            width,
            large_sets: FxHashMap::default(),
            whole_sets: FxHashMap::default(),
            buffer: Vec::new(),
        }
    }

    /// The bytes that the sets take in the table.
    pub fn size(&self) -> usize {
        size_of::<u32>() * (self.lists.items().len() + self.own_bitsets.items().len())
    }

    /// The characters that start in the token of this rank.
    pub fn char_count(&self, rank: Rank) -> u32 {
        let token = self.lexicon.trie.tokens[rank];
        self.lexicon.vocabulary.token_bytes(token).map_or(0, char_count) as u32
    }

    /// Adds to `cases` some that allow the tokens of `runs` under `guard`.
    pub fn add_cases(&mut self, runs: &[TokenRun], guard: Guard, cases: &mut Vec<MaskCase>) {
        if token_count(runs) < self.fewest_split_tokens {
            cases.push(
                self.case_listing(runs.iter().map(|run| run.start..run.end)).with_guard(guard),
            );
            return;
        }
        let ranks = ranks_of(runs);
        let known =
            self.large_sets.get(&ranks).copied().unwrap_or_else(|| self.add_large_set(ranks));
        cases.extend(known.into_iter().flatten().map(|case| case.with_guard(guard)));
    }

    fn add_large_set(&mut self, ranks: RankSet) -> SetCases {
        let SplitSet { dense, mut rest } = self.split(ranks.clone(), &RankSet::default());
        let mut cases = SetCases::default();
        for (case, list) in cases[1..].iter_mut().zip(useful_lists(self.lexicon)) {
            if list.ranks.is_within(&rest) {
                rest = rest.minus(&list.ranks);
                *case = Some(self.case_listing(list.ranks.ranges()));
            }
        }
        cases[0] = Some(self.case_listing(rest.ranges()).with_dense_set(dense))
            .filter(MaskCase::has_tokens);
        self.large_sets.insert(ranks, cases);
        cases
    }

    /// One case that always holds, and allows the tokens of `runs`.
    pub fn case_allowing(&mut self, runs: &[TokenRun]) -> MaskCase {
        if token_count(runs) < fewest_dense_tokens(self.width) {
            return self.case_listing(runs.iter().map(|run| run.start..run.end));
        }
        let ranks = ranks_of(runs);
        if let Some(&case) = self.whole_sets.get(&ranks) {
            return case;
        }
        let split = self.split(ranks.clone(), &RankSet::default());
        let case = self.case_listing(split.rest.ranges()).with_dense_set(split.dense);
        self.whole_sets.insert(ranks, case);
        case
    }

    /// Whether the tokens of `runs` are so few that a list is the best way to store them.
    pub fn are_few(&self, runs: &[TokenRun]) -> bool {
        token_count(runs) <= self.width as u64 / WORDS_PER_LISTED_TOKEN / 2
    }

    /// The case that always holds, and lists the tokens of `ranges` in their order.
    pub fn case_listing(&mut self, ranges: impl Iterator<Item = Range<Rank>>) -> MaskCase {
        self.buffer.clear();
        for range in ranges {
            self.buffer.extend(self.lexicon.trie.tokens.range(range).iter().copied());
        }
        let mut case = MaskCase::EMPTY;
        if !self.buffer.is_empty() {
            let list = self.lists.intern(&self.buffer);
            let positions = self.lists.range(list);
            case.first_listed = TokenListPosition::from_index(positions.start);
            case.end_listed = TokenListPosition::from_index(positions.end);
        }
        case
    }

    /// Splits `ranks` into a dense set and the rest. The dense set may also hold tokens of
    /// `harmless`, which the caller allows anyway.
    pub fn split(&mut self, ranks: RankSet, harmless: &RankSet) -> SplitSet {
        if ranks.count() < fewest_dense_tokens(self.width) {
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

        let id = match base {
            // Starting from a copy of the base saves setting most of the bits one by one.
            Some(base) if harmless.is_empty() => self.add_bitset(Some(base), &rest),
            _ => self.add_bitset(None, &ranks),
        };
        if id == self.own_sets.next_id() {
            self.own_sets.push(CountedRanks::new(ranks));
        }
        SplitSet { dense: Some(DenseSet::Own(id)), rest: RankSet::default() }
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
        let useful_sizes = fewest_dense_tokens(self.width)..=ranks.count();

        let mut candidates: Vec<_> = common.chain(own).collect();
        candidates.retain(|&set| useful_sizes.contains(&self.tokens_of(set).count));
        candidates.sort_by_key(|&set| Reverse(self.tokens_of(set).count));
        candidates.into_iter().find(|&set| self.tokens_of(set).ranks.is_within(ranks))
    }

    /// The bitset with the tokens of `base` and those of `added`.
    fn add_bitset(&mut self, base: Option<DenseSet>, added: &RankSet) -> OwnSetId {
        self.buffer.clear();
        self.buffer.extend_from_slice(match base {
            Some(DenseSet::Common(id)) => common_set(&self.lexicon.vocabulary, id),
            Some(DenseSet::Own(id)) => &self.own_bitsets[id],
            None => &[],
        });
        self.buffer.resize(self.width, 0);
        for range in added.ranges() {
            for &token in self.lexicon.trie.tokens.range(range) {
                bitset::insert(&mut self.buffer, token);
            }
        }
        self.own_bitsets.intern(&self.buffer)
    }
}

/// The fewest tokens that are worth a dense set of `width` words.
fn fewest_dense_tokens(width: usize) -> u64 {
    (width as u64 / WORDS_COPIED_PER_BIT_SET).max(1)
}

fn useful_lists(lexicon: &Lexicon) -> impl Iterator<Item = &CountedRanks> {
    lexicon.common_lists.iter().filter(|list| list.count >= FEWEST_COMMON_TOKENS)
}

pub(super) fn token_count(runs: &[TokenRun]) -> u64 {
    runs.iter().map(|run| (run.end.index() - run.start.index()) as u64).sum()
}

pub(super) fn ranks_of(runs: &[TokenRun]) -> RankSet {
    RankSet::of_ranges(runs.iter().map(|run| run.start..run.end))
}
