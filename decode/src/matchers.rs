//! The two matchers that hold one output to its grammar.
//!
//! Both follow the same tokens, but only one is under the token budget. The model draws from the
//! mask of the unbudgeted matcher, and the budgeted one only checks the draw. So the budget changes
//! nothing until it has to overrule the model, and its slower mask is computed only then.

use sgc_runtime::{Grammar, Matcher};

use crate::Result;

/// The position of one output in its grammar, with and without the token budget.
#[derive(Clone)]
pub(crate) struct Matchers {
    pub(crate) unbudgeted: Matcher,
    /// `None` until a budget is set.
    budgeted: Option<Matcher>,
}

impl Matchers {
    /// The matchers of an empty output, with no budget.
    pub(crate) fn new(grammar: &Grammar, end_tokens: &[u32]) -> Result<Self> {
        let mut unbudgeted = grammar.matcher();
        unbudgeted.set_end_tokens(end_tokens)?;
        Ok(Self { unbudgeted, budgeted: None })
    }

    /// Makes the text end within `tokens` more tokens.
    pub(crate) fn end_within(&mut self, tokens: usize) -> Result<()> {
        let mut budgeted = self.unbudgeted.clone();
        budgeted.set_token_budget(Some(tokens))?;
        self.budgeted = Some(budgeted);
        Ok(())
    }

    /// Makes the text end in the fewest tokens that the grammar allows.
    pub(crate) fn end_soonest(&mut self) -> Result<()> {
        let needed = self.unbudgeted.tokens_to_finish();
        let left = self.budgeted.as_ref().and_then(Matcher::tokens_left);
        if left.is_some_and(|left| left <= needed) {
            return Ok(());
        }
        self.end_within(needed)
    }

    /// The matcher that allows the fewest tokens: the budgeted one, if there is one.
    pub(crate) fn strictest(&mut self) -> &mut Matcher {
        self.budgeted.as_mut().unwrap_or(&mut self.unbudgeted)
    }

    pub(crate) fn accept(&mut self, token: u32) -> Result<()> {
        if let Some(budgeted) = &mut self.budgeted {
            budgeted.accept_token(token)?;
        }
        self.unbudgeted.accept_token(token)?;
        Ok(())
    }

    /// Whether the text would be complete with `bytes` in place of its last `tokens` tokens.
    pub(crate) fn is_complete_with(&self, tokens: usize, bytes: &[u8]) -> Result<bool> {
        let mut probe = self.unbudgeted.clone();
        probe.rollback(tokens)?;
        Ok(probe.accept_bytes(bytes).is_ok() && probe.is_accepting())
    }
}
