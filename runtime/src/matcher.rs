//! Following one output through a grammar.

use crate::Error;
use crate::engine::automaton::{NEVER, TOKEN_SYMBOLS};
use crate::engine::machine::Machine;
use crate::engine::stack::Frame;
use crate::engine::table::Lookup;
use crate::engine::{paint, probe};
use crate::grammar::Program;
use std::fmt;
use std::sync::Arc;

/// The most that [`Matcher::forced_bytes`] gives at once.
const MAX_FORCED: usize = 4096;
/// The frames that it may step in all. On an ambiguous grammar each byte steps more than the last.
const MAX_FORCED_FRAMES: usize = 8 * MAX_FORCED;
/// The accept calls that a new matcher has space for.
const INITIAL_STEPS: usize = 64;

/// The position of one output in a grammar. A call that fails leaves it as it was.
///
/// It keeps about 50 bytes for each accept call, so that any number can be undone; a clone copies
/// those and shares the grammar.
#[derive(Clone)]
pub struct Matcher {
    program: Arc<Program>,
    machine: Machine,
    /// The heads at each point, one run after another.
    heads: Vec<Frame>,
    now: Point,
    earlier: Vec<Point>,
    end_tokens: Option<Arc<[u32]>>,
    budget: Option<Budget>,
    narrowed: bool,
    scratch: Scratch,
}

/// Where a matcher stands between two accept calls.
#[derive(Clone, Copy, Default)]
struct Point {
    first_head: u32,
    stack_nodes: u32,
    tokens: u32,
    finished: bool,
}

#[derive(Clone, Copy)]
struct Budget {
    size: usize,
    /// The tokens already accepted when it was set.
    from: u32,
}

/// Space that calls reuse, so that a step allocates nothing.
#[derive(Default)]
struct Scratch {
    next: Vec<Frame>,
    spare: Vec<Frame>,
    lookup: Lookup,
    doubtful: Vec<u32>,
}

impl Clone for Scratch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Matcher {
    pub(crate) fn new(program: Arc<Program>) -> Self {
        let mut heads = Vec::with_capacity(INITIAL_STEPS);
        heads.push(Frame::START);
        Self {
            program,
            machine: Machine::default(),
            heads,
            now: Point::default(),
            earlier: Vec::with_capacity(INITIAL_STEPS),
            end_tokens: None,
            budget: None,
            narrowed: false,
            scratch: Scratch::default(),
        }
    }

    /// Writes which tokens may come next: bit `t % 32` of word `t / 32` is 1 if token `t` may.
    ///
    /// End tokens are allowed exactly when the text is complete. The mask may be wider than the
    /// vocabulary, and the extra bits are 0. It may be narrower only by special tokens.
    pub fn fill_bitmask(&mut self, mask: &mut [u32]) -> Result<(), Error> {
        let needed = self.program.vocabulary.text_words();
        if mask.len() < needed {
            return Err(Error::MaskTooNarrow { needed, found: mask.len() });
        }
        self.narrowed = false;
        if self.now.finished {
            mask.fill(0);
        } else {
            self.fill_continuations(mask);
        }
        let set = if self.is_accepting() { paint::allow } else { paint::forbid };
        self.end_tokens().iter().for_each(|&token| set(mask, token));
        Ok(())
    }

    #[inline]
    fn fill_continuations(&mut self, mask: &mut [u32]) {
        let allowance = self.allowance();
        let Program { vocabulary, automaton, table } = &*self.program;
        let Scratch { lookup, doubtful, .. } = &mut self.scratch;
        let heads = &self.heads[self.now.first_head as usize..];
        let stacks = &self.machine.stacks;
        let table = table.as_ref().filter(|table| table.gather(automaton, stacks, heads, lookup));
        let pieces = &lookup.pieces;
        if let Some(table) = table
            && pieces.iter().all(|piece| Some(piece.worst) <= allowance)
        {
            return paint::paint(table, vocabulary, pieces.iter(), mask);
        }

        doubtful.resize(mask.len().min(vocabulary.used_words()), 0);
        if let Some(table) = table {
            let safe = |worst| Some(worst) <= allowance;
            paint::paint(table, vocabulary, pieces.iter().filter(|p| safe(p.worst)), mask);
            paint::paint(table, vocabulary, pieces.iter().filter(|p| !safe(p.worst)), doubtful);
            doubtful.iter_mut().zip(&*mask).for_each(|(doubtful, safe)| *doubtful &= !safe);
        } else {
            mask.fill(0);
            doubtful.fill(u32::MAX);
        }
        self.narrowed =
            probe::retain(automaton, vocabulary, &mut self.machine, heads, allowance, doubtful);
        mask.iter_mut().zip(&*doubtful).for_each(|(word, passed)| *word |= passed);
    }

    /// Takes the next token. Fails with [`Error::TokenRefused`] unless the mask allows it.
    pub fn accept_token(&mut self, token: u32) -> Result<(), Error> {
        let tokens = self.now.tokens.saturating_add(1);
        if self.end_tokens().contains(&token) {
            if !self.is_accepting() {
                return Err(Error::TokenRefused { token });
            }
            self.scratch.next.clear();
            self.scratch.next.extend_from_slice(&self.heads[self.now.first_head as usize..]);
            self.commit(tokens, true);
            return Ok(());
        }
        if !self.now.finished && self.try_token(token) {
            let cost = || self.machine.cost(&self.program.automaton, &self.scratch.next);
            if self.budget.is_none() || Some(cost()) <= self.allowance() {
                self.commit(tokens, false);
                return Ok(());
            }
        }
        self.machine.stacks.truncate(self.now.stack_nodes);
        Err(match (token as usize) < self.program.vocabulary.len() {
            true => Error::TokenRefused { token },
            false => Error::UnknownToken { token },
        })
    }

    /// Leaves the heads after `token` in the scratch space, and says whether there are any.
    #[inline]
    fn try_token(&mut self, token: u32) -> bool {
        let Program { vocabulary, automaton, .. } = &*self.program;
        let Scratch { next, spare, .. } = &mut self.scratch;
        let heads = &self.heads[self.now.first_head as usize..];
        next.clear();
        if let Some(bytes) = vocabulary.token_bytes(token) {
            next.extend(heads.iter().copied());
            if self.machine.advance(automaton, next, spare, bytes).is_err() {
                next.clear();
            }
        }
        if let Some(symbol) = automaton.token_symbol(token) {
            self.machine.step(automaton, heads, symbol, spare);
            next.append(spare);
            self.machine.merge(automaton, next);
        }
        !next.is_empty()
    }

    /// Takes text, however it would be tokenized, as one accept call. It uses none of a token
    /// budget, but must leave the text finishable within it. Where a grammar asks for a token by
    /// its id, only [`accept_token`](Self::accept_token) matches.
    pub fn accept_bytes(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let (automaton, left) = (&self.program.automaton, self.tokens_left());
        let Scratch { next, spare, .. } = &mut self.scratch;
        next.clear();
        next.extend_from_slice(&self.heads[self.now.first_head as usize..]);
        let advanced = match self.now.finished && !bytes.is_empty() {
            true => Err(0),
            false => self.machine.advance(automaton, next, spare, bytes),
        };
        let needed = (self.machine.cost(automaton, next) as usize).saturating_add(1);
        let error = match (advanced, left) {
            (Err(offset), _) => Error::TextRefused { offset },
            (_, Some(budget)) if needed > budget && !self.now.finished => {
                Error::BudgetTooSmall { needed, budget }
            }
            _ => {
                self.commit(self.now.tokens, self.now.finished);
                return Ok(());
            }
        };
        self.machine.stacks.truncate(self.now.stack_nodes);
        Err(error)
    }

    /// Makes the heads in the scratch space the current ones.
    #[inline]
    fn commit(&mut self, tokens: u32, finished: bool) {
        self.earlier.push(self.now);
        let (first_head, stack_nodes) = (self.heads.len() as u32, self.machine.stacks.size());
        self.now = Point { first_head, stack_nodes, tokens, finished };
        self.heads.extend(self.scratch.next.iter().copied());
    }

    /// How many of `draft` would be accepted in a row. The matcher does not move.
    pub fn validate_tokens(&mut self, draft: &[u32]) -> usize {
        let before = self.earlier.len();
        let count = draft.iter().take_while(|&&token| self.accept_token(token).is_ok()).count();
        self.go_back_to(before);
        count
    }

    /// Undoes the last `steps` accept calls.
    pub fn rollback(&mut self, steps: usize) -> Result<(), Error> {
        let available = self.earlier.len();
        let kept = available.checked_sub(steps);
        self.go_back_to(kept.ok_or(Error::RollbackTooFar { requested: steps, available })?);
        Ok(())
    }

    /// Goes back to the start of a text. The end tokens stay, and a token budget starts anew.
    /// If that is below [`Grammar::min_tokens`](crate::Grammar::min_tokens), the masks lead straight to
    /// the end, and may overrun it.
    pub fn reset(&mut self) {
        self.go_back_to(0);
        self.narrowed = false;
        self.budget = self.budget.map(|budget| Budget { from: 0, ..budget });
    }

    fn go_back_to(&mut self, steps: usize) {
        let Some(&point) = self.earlier.get(steps) else { return };
        let after = self.earlier.get(steps + 1).unwrap_or(&self.now);
        self.heads.truncate(after.first_head as usize);
        self.earlier.truncate(steps);
        self.machine.stacks.truncate(point.stack_nodes);
        self.now = point;
    }

    /// Whether the text so far is complete. More may still be allowed.
    #[inline]
    pub fn is_accepting(&self) -> bool {
        self.cost() == 0
    }

    /// Whether an end token has been accepted.
    pub fn is_finished(&self) -> bool {
        self.now.finished
    }

    /// The bytes that may come next, in order.
    pub fn next_bytes(&mut self) -> Vec<u8> {
        self.next_symbols().into_iter().flatten().map_while(|s| s.try_into().ok()).collect()
    }

    /// The text that every way of going on begins with, up to 4,096 bytes, or fewer where the grammar
    /// is very ambiguous. It may end inside a character. The matcher does not move.
    pub fn forced_bytes(&mut self) -> Vec<u8> {
        let (before, budget) = (self.earlier.len(), self.budget.take());
        let (mut forced, mut frames) = (Vec::new(), 0);
        while forced.len() < MAX_FORCED
            && frames < MAX_FORCED_FRAMES
            && !self.is_accepting()
            && let [only] = &self.next_symbols()[..]
            && only.len() == 1
            && *only.start() < TOKEN_SYMBOLS
            && self.accept_bytes(&[*only.start() as u8]).is_ok()
        {
            forced.push(*only.start() as u8);
            frames += self.machine.active_count();
        }
        self.go_back_to(before);
        self.budget = budget;
        forced
    }

    fn next_symbols(&mut self) -> Vec<std::ops::RangeInclusive<u16>> {
        let heads = &self.heads[self.now.first_head as usize..];
        let mut ranges = Vec::new();
        let mut from = (!self.now.finished).then_some(0);
        while let Some(lo) = from {
            let out = &mut self.scratch.spare;
            let (_, hi) = self.machine.step(&self.program.automaton, heads, lo, out);
            ranges.extend((!out.is_empty()).then_some(lo..=hi));
            from = hi.checked_add(1);
        }
        self.machine.stacks.truncate(self.now.stack_nodes);
        ranges
    }

    /// The tokens that finish a text for this matcher.
    #[inline]
    pub fn end_tokens(&self) -> &[u32] {
        self.end_tokens.as_deref().unwrap_or(self.program.vocabulary.end_tokens())
    }

    /// Replaces the vocabulary's end tokens. An end token matches nothing else, so a grammar that
    /// needs one of `tokens` as text or by its id can then run into a dead end. With none, the mask
    /// is empty once nothing can be added to a text.
    pub fn set_end_tokens(&mut self, tokens: &[u32]) -> Result<(), Error> {
        if let Some(&token) = tokens.iter().find(|&&t| t as usize >= self.program.vocabulary.len())
        {
            return Err(Error::UnknownToken { token });
        }
        self.end_tokens = Some(tokens.into());
        Ok(())
    }

    /// Makes every path through the masks reach a complete text and its end token within `tokens`
    /// more tokens, or lifts that. Masks are unchanged until the budget is nearly spent.
    ///
    /// Fails if the budget is below [`tokens_to_finish`](Self::tokens_to_finish).
    pub fn set_token_budget(&mut self, tokens: Option<usize>) -> Result<(), Error> {
        let needed = self.tokens_to_finish();
        if let Some(budget) = tokens.filter(|&budget| budget < needed) {
            return Err(Error::BudgetTooSmall { needed, budget });
        }
        self.budget = tokens.map(|size| Budget { size, from: self.now.tokens });
        Ok(())
    }

    /// What remains of the token budget, if there is one.
    #[inline]
    pub fn tokens_left(&self) -> Option<usize> {
        let Budget { size, from } = self.budget?;
        Some(size.saturating_add(from as usize).saturating_sub(self.now.tokens as usize))
    }

    /// A number of tokens, the end token included, in which the text can surely be finished. A
    /// lucky tokenization may need fewer.
    pub fn tokens_to_finish(&self) -> usize {
        (self.cost() as usize).saturating_add(usize::from(!self.now.finished))
    }

    /// Whether the token budget took any token out of the last mask.
    pub fn budget_narrowed(&self) -> bool {
        self.narrowed
    }

    #[inline]
    fn cost(&self) -> u32 {
        self.machine.cost(&self.program.automaton, &self.heads[self.now.first_head as usize..])
    }

    /// The most that finishing may cost after the next token, or `None` (which is less than any
    /// number) if only an end token fits.
    #[inline]
    fn allowance(&self) -> Option<u32> {
        let Some(left) = self.tokens_left() else { return Some(NEVER) };
        let by_budget = left.checked_sub(2).map(|cost| cost.try_into().unwrap_or(NEVER));
        // Going back to before the budget was set can leave too little of it. The way out stays open.
        by_budget.max(self.cost().checked_sub(1))
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Matcher");
        out.field("tokens", &self.now.tokens).field("accepting", &self.is_accepting());
        out.field("finished", &self.now.finished).finish_non_exhaustive()
    }
}
