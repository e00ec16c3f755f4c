//! How far a grammar has pushed a model from what it would have written.
//!
//! The model reads a finished output again. So the report changes no output, costs nothing unless
//! it is asked for, and also covers the tokens that were forced or that a beam search chose.

use crate::logprobs::Distribution;
use crate::mask::{allowed_tokens, allows};
use crate::prompt::{CachedPrefix, cache_after, feed_each};
use crate::request::CheckedRequest;
use crate::{Error, Model, Result};

/// What the grammar's masks did to one output. It does not count the token budget or any sampling
/// setting.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MaskReport {
    /// For each token, the probability that the model gave to the tokens that its mask ruled out.
    pub removed: Vec<f64>,
    /// The places where a mask ruled out the model's first choice, in order.
    pub overruled: Vec<MaskedChoice>,
}

/// A first choice of the model's that the grammar did not allow.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MaskedChoice {
    /// The byte of the text at which the token would have begun.
    pub offset: usize,
    /// The [path](sgc_runtime::Grammar::path_at) of the field there, such as `$.amount`.
    pub field: Option<String>,
    /// The token that the model wanted.
    pub wanted: u32,
    /// The probability that it gave to that token.
    pub probability: f64,
    /// The token that was written.
    pub written: u32,
}

impl MaskReport {
    /// The probability that a mask removed, on average over the tokens.
    pub fn mean_removed(&self) -> f64 {
        self.removed.iter().sum::<f64>() / self.removed.len().max(1) as f64
    }
}

pub(crate) fn measure<M: Model>(
    model: &M,
    prefix: Option<&CachedPrefix<M::Cache>>,
    request: &CheckedRequest,
    output: &[u32],
) -> Result<MaskReport> {
    let mut report = MaskReport::default();
    let (Some(grammar), Some(matchers)) = (request.grammar, &request.initial_matchers) else {
        return Ok(report);
    };
    let mut matcher = matchers.unbudgeted.clone();
    let mut mask = vec![0; request.mask_words];
    let mut text = Vec::new();

    let (earlier, last) = request.prompt.split_at(request.prompt.len() - 1);
    let mut cache = cache_after(model, prefix, earlier)?;
    feed_each(model, &[last, output].concat(), &mut cache, |distribution, written| {
        matcher.fill_bitmask(&mut mask)?;
        let probability_of = |token| distribution.logprob(token).exp();
        let kept: f64 = allowed_tokens(&mask).map(probability_of).sum();
        report.removed.push((1.0 - kept).clamp(0.0, 1.0));

        let wanted = first_choice(distribution).ok_or_else(Error::no_candidate)?;
        let probability = probability_of(wanted);
        // An allowed token that ties with it is a first choice too.
        let has_tie = || allowed_tokens(&mask).any(|token| probability_of(token) >= probability);
        if !allows(&mask, wanted) && !has_tie() {
            let field = grammar.path_at(&text);
            let offset = text.len();
            report.overruled.push(MaskedChoice { offset, field, wanted, probability, written });
        }
        text.extend(request.token_text(written));
        Ok(matcher.accept_token(written)?)
    })?;
    Ok(report)
}

fn first_choice(distribution: &Distribution) -> Option<u32> {
    let logits = (0..).zip(&distribution.logits);
    logits.max_by(|(_, a), (_, b)| a.total_cmp(b)).map(|(token, _)| token)
}
