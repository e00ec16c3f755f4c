//! Log probabilities under the model alone, before any mask or sampling setting.

use candle_core::Tensor;

use crate::sampler::{ScoredToken, keep_best, read_row};
use crate::{Logprobs, Result};

/// The model's own distribution of the next token at one position.
pub(crate) struct Distribution {
    pub(crate) logits: Vec<f32>,
    /// It is subtracted from every logit, so that no exponential overflows.
    max_logit: f64,
    /// The logarithm of the sum of those exponentials.
    log_total: f64,
}

impl Distribution {
    /// Copies one row of logits to the host.
    pub(crate) fn read(logits: &Tensor) -> Result<Self> {
        let logits = read_row(logits, |_| true)?;
        let max_logit = logits.iter().copied().fold(f32::MIN, f32::max);
        let total: f64 = logits.iter().map(|logit| f64::from((logit - max_logit).exp())).sum();
        Ok(Self { logits, max_logit: max_logit.into(), log_total: total.ln() })
    }

    /// A token that the model has no logit for is as unlikely as a token can be.
    pub(crate) fn logprob(&self, token: u32) -> f64 {
        let logit = self.logits.get(token as usize).copied().unwrap_or(f32::MIN);
        f64::from(logit) - self.max_logit - self.log_total
    }

    /// The entry for `token`, with that many of the likeliest tokens. -1 asks for all of them.
    pub(crate) fn report(&self, token: u32, alternatives: i64) -> Logprobs {
        let logprob = self.logprob(token);
        let mut all: Vec<_> = (0..self.logits.len() as u32)
            .map(|token| ScoredToken { token, score: self.logprob(token) })
            .collect();
        let rank = 1 + all.iter().filter(|other| other.score > logprob).count();
        keep_best(&mut all, usize::try_from(alternatives).unwrap_or(usize::MAX));
        // Collecting from a borrow makes a new, short list, and frees the one of every token.
        let top = all.iter().map(|other| (other.token, other.score)).collect();
        Logprobs { token, logprob, rank, top }
    }
}
