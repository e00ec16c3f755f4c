//! The token budget, which makes a text end in time.
//!
//! A matcher allows a token only if what is left of the budget afterwards covers the
//! [cost](crate::engine::cost) of finishing, and the end token.

use super::Matcher;
use crate::Error;
use crate::engine::cost::{CostLimit, NEVER};

#[derive(Clone, Copy)]
pub(super) struct TokenBudget {
    pub size: usize,
    /// The tokens that had been accepted when the budget was set.
    pub tokens_before: u32,
}

impl Matcher {
    /// Makes every path through the masks reach a complete text and its end token within `tokens`
    /// more tokens, or lifts that. Masks are unchanged until the budget is nearly spent.
    ///
    /// Fails if the budget is below [`tokens_to_finish`](Self::tokens_to_finish).
    pub fn set_token_budget(&mut self, tokens: Option<usize>) -> Result<(), Error> {
        let Some(size) = tokens else {
            self.budget = None;
            return Ok(());
        };
        let needed = self.tokens_to_finish();
        if size < needed {
            return Err(Error::BudgetTooSmall { needed, budget: size });
        }
        self.budget = Some(TokenBudget { size, tokens_before: self.history.progress().tokens });
        Ok(())
    }

    /// What remains of the token budget, if there is one.
    #[inline]
    pub fn tokens_left(&self) -> Option<usize> {
        let budget = self.budget?;
        let total = budget.size.saturating_add(budget.tokens_before as usize);
        Some(total.saturating_sub(self.history.progress().tokens as usize))
    }

    /// A number of tokens, the end token included, in which the text can surely be finished. A
    /// lucky tokenization may need fewer.
    pub fn tokens_to_finish(&self) -> usize {
        let end_tokens = if self.is_finished() { 0 } else { 1 };
        let is_watched = self.watches(self.history.heads());
        // A search needs stacks to work in.
        let cost = if is_watched { self.clone().true_cost(0) } else { self.cost() };
        (cost as usize).saturating_add(end_tokens)
    }

    /// Whether the token budget took any token out of the last mask.
    pub fn budget_narrowed(&self) -> bool {
        self.budget_narrowed
    }

    /// The most that finishing may cost after the next token.
    #[inline]
    pub(super) fn cost_limit(&mut self) -> CostLimit {
        let Some(left) = self.tokens_left() else { return CostLimit::AtMost(NEVER) };
        // The next token and the end token each take one.
        let by_budget = left.checked_sub(2).map(|cost| cost.try_into().unwrap_or(NEVER));
        // Going back to before the budget was set can leave too little of it. The tokens that lead
        // straight to the end stay allowed even then.
        let cost = if self.watches(self.history.heads()) {
            self.true_cost(by_budget.map_or(0, |limit: u32| limit.saturating_add(1)))
        } else {
            self.cost()
        };
        let by_shortest_way = cost.checked_sub(1);
        match by_budget.max(by_shortest_way) {
            Some(limit) => CostLimit::AtMost(limit),
            None => CostLimit::OnlyEndToken,
        }
    }
}
