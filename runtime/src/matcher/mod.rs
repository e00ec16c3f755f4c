//! Following one output through a grammar.
//!
//! An accept call works out the next heads in scratch space, and records them in the [`History`]
//! only if it succeeds. This file has those calls, [`mask`] makes masks, [`budget`] holds the token
//! budget, [`duplicates`] keeps keys and items distinct, and [`draft`] guesses what comes next.

mod budget;
pub(crate) mod draft;
mod duplicates;
mod history;
pub(crate) mod mask;

use crate::Error;
use crate::engine::automaton::Symbol;
use crate::engine::cost::{CostLimit, NEVER};
use crate::engine::frame::Frame;
use crate::engine::stepper::{Stepper, SymbolRange};
use crate::engine::table::TableLookup;
use crate::grammar::CompiledParts;
use budget::TokenBudget;
use history::{History, Progress};
use std::fmt;
use std::sync::Arc;

/// The most bytes that [`Matcher::forced_bytes`] gives at once, which bounds the call's time.
const MAX_FORCED_BYTES: usize = 4096;
/// The most frames that it steps in all. An ambiguous grammar can have more frames after each byte,
/// so a bound on the bytes is not enough there.
const MAX_FORCED_FRAMES: usize = 8 * MAX_FORCED_BYTES;

/// The position of one output in a grammar. A call that fails leaves it as it was.
///
/// It keeps about 50 bytes for each accept call, so that any number can be undone, and more where
/// it has to remember keys or items. A clone copies those and shares the grammar.
#[derive(Clone)]
pub struct Matcher {
    parts: Arc<CompiledParts>,
    stepper: Stepper,
    history: History,
    /// The end tokens that replace the vocabulary's, if any do.
    end_tokens: Option<Arc<[u32]>>,
    budget: Option<TokenBudget>,
    budget_narrowed: bool,
    /// Whether the table lacked the last mask.
    fell_back: bool,
    scratch: Scratch,
}

/// Space that calls reuse, so that a step allocates nothing.
#[derive(Default)]
struct Scratch {
    /// The heads after the token or text that is being accepted.
    next_heads: Vec<Frame>,
    spare_heads: Vec<Frame>,
    lookup: TableLookup,
    /// The tokens that the table could not decide, as a bitset.
    doubtful: Vec<u32>,
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Matcher {
    pub(crate) fn new(parts: Arc<CompiledParts>) -> Self {
        let stepper = Stepper::default();
        Self {
            parts,
            history: History::new(&stepper.stacks),
            stepper,
            end_tokens: None,
            budget: None,
            budget_narrowed: false,
            fell_back: false,
            scratch: Scratch::default(),
        }
    }

    /// Takes the next token. Fails with [`Error::TokenRefused`] unless the mask allows it.
    pub fn accept_token(&mut self, token: u32) -> Result<(), Error> {
        let tokens = self.history.progress().tokens.saturating_add(1);
        if self.end_tokens().contains(&token) {
            if !self.is_accepting() {
                return Err(Error::TokenRefused { token });
            }
            self.copy_heads_to_scratch();
            self.commit(Progress { tokens, is_finished: true });
            return Ok(());
        }
        let limit = self.cost_limit();
        if !self.is_finished() && self.try_token(token) && self.next_heads_fit(limit) {
            self.commit(Progress { tokens, is_finished: false });
            return Ok(());
        }
        self.history.drop_trial_stacks(&mut self.stepper.stacks);
        if !self.parts.vocabulary.has_id(token) {
            return Err(Error::UnknownToken { token });
        }
        Err(Error::TokenRefused { token })
    }

    /// Works out the heads after `token`, and says whether there are any. The token may match as
    /// text, as a whole, or in both ways.
    #[inline]
    fn try_token(&mut self, token: u32) -> bool {
        let CompiledParts { vocabulary, automaton, .. } = &*self.parts;
        let Scratch { next_heads, spare_heads, .. } = &mut self.scratch;
        let heads = self.history.heads();
        next_heads.clear();
        if let Some(bytes) = vocabulary.token_bytes(token) {
            if automaton.collections().has_distinct_members() {
                self.stepper.stacks.contents.text.extend_from_slice(bytes);
            }
            next_heads.extend(heads.iter().copied());
            if self.stepper.advance(automaton, next_heads, spare_heads, bytes).is_err() {
                next_heads.clear();
            }
        }
        if let Some(class) = automaton.token_class(token) {
            self.stepper.step(automaton, heads, class.symbol(), spare_heads);
            next_heads.append(spare_heads);
            self.stepper.merge(automaton, next_heads);
        }
        !next_heads.is_empty()
    }

    /// Whether the text can be finished from the next heads within `limit`.
    #[inline]
    fn next_heads_fit(&mut self, limit: CostLimit) -> bool {
        match limit {
            CostLimit::AtMost(limit) if self.watches(&self.scratch.next_heads) => {
                self.next_heads_have_way(limit)
            }
            CostLimit::AtMost(NEVER) => true,
            _ => limit.covers(self.cost_of_next_heads()),
        }
    }

    /// Takes text, however it would be tokenized, as one accept call. It uses none of a token
    /// budget, but must leave the text finishable within it. Where a grammar asks for a token by
    /// its id, only [`accept_token`](Self::accept_token) matches.
    pub fn accept_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if let Err(error) = self.try_bytes(bytes) {
            self.history.drop_trial_stacks(&mut self.stepper.stacks);
            return Err(error);
        }
        self.commit(self.history.progress());
        Ok(())
    }

    /// Works out the heads after `bytes`, and checks them against the budget.
    #[inline]
    fn try_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.copy_heads_to_scratch();
        if self.is_finished() {
            return if bytes.is_empty() { Ok(()) } else { Err(Error::TextRefused { offset: 0 }) };
        }
        if self.has_distinct_members() {
            self.stepper.stacks.contents.text.extend_from_slice(bytes);
        }
        let Scratch { next_heads, spare_heads, .. } = &mut self.scratch;
        let advanced = self.stepper.advance(&self.parts.automaton, next_heads, spare_heads, bytes);
        if self.has_distinct_members()
            && (advanced.is_err() || !self.next_heads_fit(CostLimit::AtMost(NEVER)))
        {
            return Err(Error::TextRefused { offset: self.first_dead_byte(bytes) });
        }
        advanced.map_err(|offset| Error::TextRefused { offset })?;

        let Some(budget) = self.tokens_left() else { return Ok(()) };
        // The end token takes one.
        let limit = budget.checked_sub(1).map(|cost| cost.try_into().unwrap_or(NEVER));
        if limit.is_some_and(|limit| self.next_heads_fit(CostLimit::AtMost(limit))) {
            return Ok(());
        }
        let needed = (self.true_cost_of_next_heads() as usize).saturating_add(1);
        Err(Error::BudgetTooSmall { needed, budget })
    }

    fn copy_heads_to_scratch(&mut self) {
        self.scratch.next_heads.clear();
        self.scratch.next_heads.extend_from_slice(self.history.heads());
    }

    /// Makes the next heads the current ones.
    #[inline]
    fn commit(&mut self, progress: Progress) {
        self.history.push(&self.scratch.next_heads, &self.stepper.stacks, progress);
    }

    /// How many of `draft` would be accepted in a row. The matcher does not move.
    pub fn validate_tokens(&mut self, draft: &[u32]) -> usize {
        let calls_before = self.history.call_count();
        let accepted = draft.iter().take_while(|&&token| self.accept_token(token).is_ok()).count();
        self.go_back_to(calls_before);
        accepted
    }

    /// Undoes the last `steps` accept calls.
    pub fn rollback(&mut self, steps: usize) -> Result<(), Error> {
        let available = self.history.call_count();
        if steps > available {
            return Err(Error::RollbackTooFar { requested: steps, available });
        }
        self.go_back_to(available - steps);
        Ok(())
    }

    /// Goes back to the start of a text. The end tokens stay, and a token budget starts anew.
    /// If that is below [`Grammar::min_tokens`](crate::Grammar::min_tokens), the masks lead
    /// straight to the end, and may overrun it.
    pub fn reset(&mut self) {
        self.go_back_to(0);
        self.budget_narrowed = false;
        if let Some(budget) = &mut self.budget {
            budget.tokens_before = 0;
        }
    }

    fn go_back_to(&mut self, call_count: usize) {
        self.history.go_back_to(call_count, &mut self.stepper.stacks);
    }

    /// Whether the text so far is complete. More may still be allowed.
    #[inline]
    pub fn is_accepting(&self) -> bool {
        self.stepper.is_accepting(&self.parts.automaton, self.history.heads())
    }

    /// Whether an end token has been accepted.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.history.progress().is_finished
    }

    /// The tokens that suffice to complete the text, if its distinct members turn out to be new.
    #[inline]
    fn cost(&self) -> u32 {
        self.stepper.cost(&self.parts.automaton, self.history.heads())
    }

    #[inline]
    fn cost_of_next_heads(&self) -> u32 {
        self.stepper.cost(&self.parts.automaton, &self.scratch.next_heads)
    }

    /// The bytes that may come next, in order.
    pub fn next_bytes(&mut self) -> Vec<u8> {
        let symbols = self.next_symbols().into_iter().flat_map(|range| range.lo..=range.hi);
        symbols.map_while(|symbol| u8::try_from(symbol).ok()).collect()
    }

    /// The text that every way of going on begins with, up to 4,096 bytes, or fewer where the
    /// grammar is very ambiguous. It may end inside a character. The matcher does not move.
    pub fn forced_bytes(&mut self) -> Vec<u8> {
        let calls_before = self.history.call_count();
        let budget = self.budget.take();
        let mut forced = Vec::new();
        let mut frames_stepped = 0;
        while forced.len() < MAX_FORCED_BYTES && frames_stepped < MAX_FORCED_FRAMES {
            let Some(byte) = self.forced_byte() else { break };
            if self.accept_bytes(&[byte]).is_err() {
                break;
            }
            forced.push(byte);
            frames_stepped += self.stepper.active_count();
        }
        self.go_back_to(calls_before);
        self.budget = budget;
        forced
    }

    /// The byte that must come next, if the text can neither end nor go on in another way.
    fn forced_byte(&mut self) -> Option<u8> {
        if self.is_accepting() {
            return None;
        }
        match self.next_symbols()[..] {
            [only] if only.lo == only.hi => u8::try_from(only.lo).ok(),
            _ => None,
        }
    }

    /// The symbols that may come next, in order.
    fn next_symbols(&mut self) -> Vec<SymbolRange> {
        let mut ranges = Vec::new();
        if self.is_finished() {
            return ranges;
        }
        let heads = self.history.heads();
        let next_heads = &mut self.scratch.spare_heads;
        let mut lo = 0;
        loop {
            let hi = self.stepper.step(&self.parts.automaton, heads, lo, next_heads).hi;
            if !next_heads.is_empty() {
                ranges.push(SymbolRange { lo, hi });
            }
            if hi == Symbol::MAX {
                break;
            }
            lo = hi + 1;
        }
        if self.has_distinct_members() {
            ranges = self.without_dead_bytes(ranges);
        }
        self.history.drop_trial_stacks(&mut self.stepper.stacks);
        ranges
    }

    /// The tokens that finish a text for this matcher.
    #[inline]
    pub fn end_tokens(&self) -> &[u32] {
        self.end_tokens.as_deref().unwrap_or(self.parts.vocabulary.end_tokens())
    }

    /// Replaces the vocabulary's end tokens. An end token matches nothing else, so a grammar that
    /// needs one of `tokens` as text or by its id can then run into a dead end. With none, the mask
    /// is empty once nothing can be added to a text.
    pub fn set_end_tokens(&mut self, tokens: &[u32]) -> Result<(), Error> {
        for &token in tokens {
            if !self.parts.vocabulary.has_id(token) {
                return Err(Error::UnknownToken { token });
            }
        }
        self.end_tokens = Some(tokens.into());
        Ok(())
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Matcher")
            .field("tokens", &self.history.progress().tokens)
            .field("accepting", &self.is_accepting())
            .field("finished", &self.is_finished())
            .finish_non_exhaustive()
    }
}
