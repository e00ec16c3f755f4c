//! Feeds the model tokens that are already known, such as a prompt's.
//!
//! A prompt's last token is not fed here. It goes into the first step of each output, since that
//! step needs the logits that follow it.

use crate::logprobs::Distribution;
use crate::{Logprobs, Model, Result};

/// The most known tokens in one forward pass. Longer passes would be a little faster, but the
/// memory for attention and for the logits grows with their length.
const TOKENS_PER_PASS: usize = 256;

/// Tokens that prompts are expected to start with, and the model's cache after them.
pub(crate) struct CachedPrefix<Cache> {
    pub(crate) tokens: Vec<u32>,
    pub(crate) cache: Cache,
}

/// The model's cache after `tokens`. If they start with `prefix`, only the rest is fed.
pub(crate) fn cache_after<M: Model>(
    model: &M,
    prefix: Option<&CachedPrefix<M::Cache>>,
    tokens: &[u32],
) -> Result<M::Cache> {
    let (mut cache, unfed) = match prefix {
        Some(prefix) if tokens.starts_with(&prefix.tokens) => {
            (prefix.cache.clone(), &tokens[prefix.tokens.len()..])
        }
        _ => (model.new_cache(), tokens),
    };
    for chunk in unfed.chunks(TOKENS_PER_PASS) {
        model.forward(chunk, &mut cache)?;
    }
    Ok(cache)
}

/// Feeds all of `tokens` but the last, and gives the log probabilities of all but the first.
pub(crate) fn feed_with_logprobs<M: Model>(
    model: &M,
    tokens: &[u32],
    cache: &mut M::Cache,
    alternatives: i64,
) -> Result<Vec<Logprobs>> {
    let mut reports = Vec::new();
    feed_each(model, tokens, cache, |distribution, token| {
        reports.push(distribution.report(token, alternatives));
        Ok(())
    })?;
    Ok(reports)
}

/// Feeds all of `tokens` but the last. `visit` gets all but the first, each with the distribution
/// that the model had for its place.
pub(crate) fn feed_each<M: Model>(
    model: &M,
    tokens: &[u32],
    cache: &mut M::Cache,
    mut visit: impl FnMut(&Distribution, u32) -> Result<()>,
) -> Result<()> {
    let input_chunks = tokens[..tokens.len() - 1].chunks(TOKENS_PER_PASS);
    let successor_chunks = tokens[1..].chunks(TOKENS_PER_PASS);
    for (inputs, successors) in input_chunks.zip(successor_chunks) {
        let logits = model.forward_each(inputs, cache)?;
        for (row, &token) in successors.iter().enumerate() {
            visit(&Distribution::read(&logits.get(row)?)?, token)?;
        }
    }
    Ok(())
}
