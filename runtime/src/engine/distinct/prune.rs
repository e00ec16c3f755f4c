//! Takes out of a mask the tokens after which a duplicate could not be avoided, or not in time.
//!
//! A token can be such in two ways. It may follow an earlier value from where the current member
//! stands. Those tokens are found by walking the [sorted vocabulary](crate::vocabulary::sorted) for
//! as long as the member is at risk. Or it may go on into the next member. The table lists those as
//! [watched](crate::engine::table::Watch), and most need no look while values are plentiful.

use super::branches::Branch;
use super::cursor::{Cursor, Novelty};
use super::facts::{QUOTE, ReadingMode, SEPARATOR, WHITESPACE};
use super::search::{Explorer, Place};
use super::values::{ByteSet, ValueStore};
use crate::engine::cost::NEVER;
use crate::engine::frame::Frame;
use crate::engine::table::{MaskTable, TableLookup, Watch, WatchedPart};
use crate::{Vocabulary, bitset};

pub(crate) struct Pruner<'a> {
    pub explorer: Explorer<'a>,
    pub vocabulary: &'a Vocabulary,
    pub heads: &'a [Frame],
    /// The most that finishing may cost after a token.
    pub limit: u32,
    pub mask: &'a mut [u32],
    /// Whether the limit has ruled out a token.
    pub narrowed: bool,
}

impl Pruner<'_> {
    /// Prunes the mask that `lookup` has found in `table`.
    pub fn prune_table_mask(&mut self, table: &MaskTable, lookup: &TableLookup) {
        let worst_cost = || lookup.parts.iter().map(|part| part.worst_cost).max().unwrap_or(0);
        let worst_cost = if self.limit == NEVER { 0 } else { worst_cost() };
        self.prune_current_members(worst_cost);
        for part in &lookup.watched {
            if self.needs_a_look(part, worst_cost) {
                self.try_each(table.listed_tokens(&part.case));
            }
        }
    }

    /// Prunes a mask that was made with no table.
    pub fn prune_any_mask(&mut self) {
        self.prune_current_members(NEVER);
        let vocabulary = self.vocabulary;
        for token in 0..vocabulary.len() as u32 {
            if vocabulary.token_bytes(token).is_some_and(|bytes| bytes.contains(&SEPARATOR)) {
                self.try_each(&[token]);
            }
        }
    }

    fn needs_a_look(&self, part: &WatchedPart, worst_cost: u32) -> bool {
        let collections = self.explorer.automaton.collections();
        let contents = &self.explorer.stepper.stacks.contents;
        let Some((collection, count)) = contents.distinct_count(collections, part.contents) else {
            return true;
        };
        match part.watch {
            Watch::Anything => true,
            _ if count == 0 => false,
            Watch::OneMember => true,
            _ if collection.has_slack(worst_cost, self.limit) => false,
            Watch::OpenString => true,
            Watch::Opening => count >= collection.plenty || self.limit != NEVER,
        }
    }

    fn prune_current_members(&mut self, worst_cost: u32) {
        if !self.explorer.stepper.stacks.watches(self.heads) {
            return;
        }
        let place = self.explorer.place(self.heads);
        let vocabulary = self.vocabulary;
        let sorted = vocabulary.sorted();
        if place.has_duplicate() {
            // The mask holds the tokens of a reading that is dead, beside those of one that lives.
            self.try_each(&sorted.blank);
            return self.try_each(&sorted.not_blank);
        }
        if place.at_risk().next().is_none() {
            return;
        }
        if self.explorer.has_slack(&place, worst_cost, self.limit) {
            // Only a token that closes the string can be a duplicate, and there is seldom one.
            let with_quote = Branch::root(vocabulary, &sorted.with_quote);
            let store = &self.explorer.stepper.stacks.contents.values;
            if place.at_risk().any(|member| may_close_duplicate(store, &member.cursor, with_quote))
            {
                self.walk(&place, with_quote, &[]);
            }
            return;
        }
        self.walk(&place, Branch::root(vocabulary, &sorted.not_blank), &[]);
        // Between tokens, whitespace changes no value, and adds at most the half of a line break.
        let blanks_matter = place.is_in(|mode| mode != ReadingMode::BetweenTokens)
            || (self.limit != NEVER
                && !self.explorer.has_way(&place, self.limit.saturating_sub(1)));
        if blanks_matter {
            self.walk(&place, Branch::root(vocabulary, &sorted.blank), &[]);
        }
    }

    /// Prunes `branch`, whose bytes have led to `place`. If a `way` on from there is known, the
    /// tokens that follow it need no search.
    fn walk(&mut self, place: &Place, branch: Branch<'_>, way: &[u8]) {
        for (byte, child) in branch.children(self.bytes_to_walk(place)) {
            let stacks_end = self.explorer.stepper.stacks.end();
            self.enter(place, byte, child, way.strip_prefix(&[byte]));
            self.explorer.stepper.stacks.truncate(stacks_end);
        }
    }

    /// Outside a string, most bytes are risky but few are live, so it pays to ask the automaton.
    fn bytes_to_walk(&mut self, place: &Place) -> ByteSet {
        let risky = self.explorer.risky_bytes(place);
        if place.is_in_string() {
            return risky;
        }
        let mut bytes = ByteSet::NONE;
        let mut lowest = 0;
        while let Some(live) = self.explorer.next_live_bytes(&place.heads, lowest) {
            lowest = u32::from(*live.end()) + 1;
            live.for_each(|byte| bytes.set(byte, risky.contains(byte)));
        }
        bytes
    }

    /// Prunes `branch`, whose bytes are those that have led to `from`, and `byte`.
    fn enter(&mut self, from: &Place, byte: u8, branch: Branch<'_>, known_way: Option<&[u8]>) {
        let refused_before = self.explorer.stepper.stacks.contents.duplicates_refused;
        let place = self.explorer.step(from, byte);
        let lost_a_head =
            self.explorer.stepper.stacks.contents.duplicates_refused != refused_before;
        if place.heads.is_empty() && !lost_a_head {
            // The mask has none of these anyway.
            return;
        }
        let mut found_way = Vec::new();
        if known_way.is_none() && !self.explorer.surely_has_way(&place, self.limit) {
            if let Some(way) = self.explorer.find_way(&place, self.limit) {
                found_way = way.bytes;
            } else if self.limit == NEVER || !self.explorer.has_way(&place, NEVER) {
                return branch.tokens.iter().for_each(|&token| self.remove(token));
            } else {
                let ends_here = |&&token: &&u32| branch.rest_of(token).is_empty();
                for &token in branch.tokens.iter().take_while(ends_here) {
                    self.narrowed |= bitset::contains(self.mask, token);
                    self.remove(token);
                }
            }
        }
        if lost_a_head || place.has_duplicate() || branch.is_too_deep() {
            self.try_each_from(&place.heads, branch.tokens, branch.depth);
        } else if place.at_risk().next().is_some() {
            self.walk(&place, branch, known_way.unwrap_or(&found_way));
        }
    }

    /// Takes `token` out as text. It stays if the grammar also allows it as a whole.
    fn remove(&mut self, token: u32) {
        let Explorer { automaton, stepper } = &mut self.explorer;
        if let Some(class) = automaton.token_class(token) {
            let mut heads = Vec::new();
            stepper.step(automaton, self.heads, class.symbol(), &mut heads);
            if !heads.is_empty() && stepper.cost(automaton, &heads) <= self.limit {
                return;
            }
        }
        bitset::remove(self.mask, token);
    }

    fn try_each(&mut self, tokens: &[u32]) {
        self.try_each_from(self.heads, tokens, 0);
    }

    /// Tries each of `tokens` on its own. Their first `depth` bytes have led to `start`.
    fn try_each_from(&mut self, start: &[Frame], tokens: &[u32], depth: usize) {
        let mut heads = Vec::new();
        let mut spare = Vec::new();
        for &token in tokens {
            if !bitset::contains(self.mask, token) {
                continue;
            }
            let bytes = self.vocabulary.token_bytes(token).and_then(|bytes| bytes.get(depth..));
            let Some(bytes) = bytes else { continue };
            let Explorer { automaton, stepper } = &mut self.explorer;
            let stacks_end = stepper.stacks.end();
            stepper.stacks.contents.text.extend_from_slice(bytes);
            heads.clear();
            heads.extend_from_slice(start);
            if stepper.advance(automaton, &mut heads, &mut spare, bytes).is_err() {
                heads.clear();
            }
            let place = self.explorer.place(&heads);
            if !self.explorer.has_way(&place, self.limit) {
                self.narrowed =
                    self.narrowed || (self.limit != NEVER && self.explorer.has_way(&place, NEVER));
                self.remove(token);
            }
            self.explorer.stepper.stacks.truncate(stacks_end);
        }
    }
}

/// Whether some token of `branch` could make a duplicate of the string that `cursor` is in or before.
/// This does not ask the automaton, so it is much quicker than a walk.
fn may_close_duplicate(store: &ValueStore, cursor: &Cursor, branch: Branch<'_>) -> bool {
    if cursor.novelty != Novelty::AtRisk {
        return cursor.novelty == Novelty::Duplicate;
    }
    let is_before_string = cursor.mode() == ReadingMode::BetweenTokens;
    let quotes_needed = if is_before_string { 2 } else { 1 };
    let has_the_quotes = |&token: &u32| {
        branch.rest_of(token).iter().filter(|&&byte| byte == QUOTE).count() >= quotes_needed
    };
    if !branch.tokens.iter().any(has_the_quotes) {
        return false;
    }
    let bytes = if is_before_string {
        WHITESPACE.into_iter().chain([QUOTE]).collect()
    } else {
        cursor.risky_bytes(store)
    };
    let may_close = |(byte, child)| may_close_duplicate(store, &cursor.after(store, byte), child);
    branch.is_too_deep() || branch.children(bytes).any(may_close)
}
