//! A grammar's hold on one sequence.
//!
//! Two matchers follow the same tokens, one of them under the token budget. The model draws from
//! the free matcher's mask, and the bounded one only checks the draw. So the budget changes nothing
//! until it has to overrule the model, and its dearer mask is computed only then.

use sgc_runtime::{Grammar, Matcher};

use crate::Result;

#[derive(Clone)]
pub(crate) struct Guide {
    pub(crate) free: Matcher,
    bounded: Option<Matcher>,
}

impl Guide {
    pub(crate) fn new(grammar: &Grammar, end_tokens: &[u32]) -> Result<Self> {
        let mut free = grammar.matcher();
        free.set_end_tokens(end_tokens)?;
        Ok(Self { free, bounded: None })
    }

    /// From here on, the text ends within `tokens`.
    pub(crate) fn end_within(&mut self, tokens: usize) -> Result<()> {
        let mut bounded = self.free.clone();
        bounded.set_token_budget(Some(tokens))?;
        self.bounded = Some(bounded);
        Ok(())
    }

    /// From here on, the text ends as soon as it can.
    pub(crate) fn hurry(&mut self) -> Result<()> {
        let needed = self.free.tokens_to_finish();
        let left = self.bounded.as_ref().and_then(Matcher::tokens_left);
        if left.is_some_and(|left| left <= needed) { Ok(()) } else { self.end_within(needed) }
    }

    /// The matcher whose word is final.
    pub(crate) fn strictest(&mut self) -> &mut Matcher {
        self.bounded.as_mut().unwrap_or(&mut self.free)
    }

    pub(crate) fn accept(&mut self, token: u32) -> Result<()> {
        if let Some(bounded) = &mut self.bounded {
            bounded.accept_token(token)?;
        }
        Ok(self.free.accept_token(token)?)
    }

    /// Whether the text would be complete with `bytes` in place of its last `tokens` tokens.
    pub(crate) fn is_complete_with(&self, tokens: usize, bytes: &[u8]) -> Result<bool> {
        let mut probe = self.free.clone();
        probe.rollback(tokens)?;
        Ok(probe.accept_bytes(bytes).is_ok() && probe.is_accepting())
    }
}
