//! Making a mask: from the table where that is enough, and otherwise by trying tokens.

use super::{Matcher, Scratch};
use crate::engine::cost::CostLimit;
use crate::engine::fallback;
use crate::grammar::CompiledParts;
use crate::{Error, bitset};

/// Whether the table lacked the matcher's last mask, so that every token had to be tried.
pub fn fell_back(matcher: &Matcher) -> bool {
    matcher.fell_back
}

impl Matcher {
    /// Writes which tokens may come next: bit `t % 32` of word `t / 32` is 1 if token `t` may.
    ///
    /// End tokens are allowed exactly when the text is complete. The mask may be wider than the
    /// vocabulary, and the extra bits are 0. It may be narrower only by special tokens.
    pub fn fill_bitmask(&mut self, mask: &mut [u32]) -> Result<(), Error> {
        let needed = self.parts.vocabulary.text_words();
        if mask.len() < needed {
            return Err(Error::MaskTooNarrow { needed, found: mask.len() });
        }
        (self.budget_narrowed, self.fell_back) = (false, false);
        if self.is_finished() {
            mask.fill(0);
        } else {
            self.fill_continuations(mask);
        }
        let is_accepting = self.is_accepting();
        for &token in self.end_tokens() {
            if is_accepting {
                bitset::insert(mask, token);
            } else {
                bitset::remove(mask, token);
            }
        }
        Ok(())
    }

    /// The tokens that may come next, lowest first. Where they are few, a host can compute just
    /// their logits. It takes longer than [`fill_bitmask`](Self::fill_bitmask).
    pub fn allowed_tokens(&mut self) -> Vec<u32> {
        let mut mask = vec![0; self.parts.vocabulary.mask_words()];
        // A mask of the whole vocabulary is never too narrow.
        let _ = self.fill_bitmask(&mut mask);
        bitset::tokens(&mask).collect()
    }

    /// Sets `mask` to the tokens with which the text can go on.
    #[inline]
    fn fill_continuations(&mut self, mask: &mut [u32]) {
        let limit = self.cost_limit();
        let is_from_table = self.fill_from_automaton(limit, mask);
        if !self.parts.automaton.collections().is_empty() {
            if self.has_distinct_members() {
                self.prune(limit, is_from_table, mask);
            }
            self.history.drop_trial_stacks(&mut self.stepper.stacks);
        }
    }

    /// Sets `mask` to the tokens that the automaton takes, and says whether the table had them.
    #[inline]
    fn fill_from_automaton(&mut self, limit: CostLimit, mask: &mut [u32]) -> bool {
        let CompiledParts { vocabulary, automaton, table } = &*self.parts;
        let Scratch { lookup, doubtful, .. } = &mut self.scratch;
        let doubtful_words = mask.len().min(vocabulary.used_words());
        if let Some(table) = table
            && lookup.gather(table, automaton, &mut self.stepper.stacks, self.history.heads())
        {
            let parts = lookup.parts.iter();
            if parts.clone().all(|part| limit.covers(part.worst_cost)) {
                table.write_mask(vocabulary, parts, mask);
                return true;
            }
            // The budget is nearly spent, so the tokens of some parts may overrun it.
            let safe_parts = parts.clone().filter(|part| limit.covers(part.worst_cost));
            let doubtful_parts = parts.filter(|part| !limit.covers(part.worst_cost));
            doubtful.resize(doubtful_words, 0);
            table.write_mask(vocabulary, safe_parts, mask);
            table.write_mask(vocabulary, doubtful_parts, doubtful);
            bitset::remove_all(doubtful, mask);
            self.try_doubtful_tokens(limit, mask);
            return true;
        }
        self.fell_back = true;
        mask.fill(0);
        doubtful.clear();
        doubtful.resize(doubtful_words, u32::MAX);
        self.try_doubtful_tokens(limit, mask);
        false
    }

    /// Tries each of the doubtful tokens, and adds those that are allowed to `mask`.
    fn try_doubtful_tokens(&mut self, limit: CostLimit, mask: &mut [u32]) {
        let doubtful = &mut self.scratch.doubtful;
        self.budget_narrowed = fallback::retain_allowed(
            &self.parts.automaton,
            &self.parts.vocabulary,
            &mut self.stepper,
            self.history.heads(),
            limit,
            doubtful,
        );
        bitset::insert_all(mask, doubtful);
    }
}
