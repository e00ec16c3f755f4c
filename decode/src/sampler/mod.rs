//! From one row of logits to one token.
//!
//! The settings apply in vLLM's order: bias, the three penalties, temperature, `min_p`, `top_k`,
//! `top_p`. The candidates are the mask's tokens whatever their logits, and each filter keeps the
//! best of them, so the token drawn is always one that the mask allows.

#[cfg(feature = "cuda")]
mod cuda;
mod device;
#[cfg(test)]
mod kernel_tests;

use std::cmp::Ordering;
use std::collections::BTreeMap;

use candle_core::{DType, Tensor};

pub(crate) use self::device::{Draw, draw_on_device};
use crate::mask::allowed_tokens;
use crate::{Error, Result, SamplingParams};

/// A temperature between 0 and this one is raised to it, as in vLLM.
const MIN_TEMPERATURE: f64 = 0.01;

/// A larger `logit_bias`, of either sign, is lowered to this one, as in vLLM.
const MAX_BIAS: f64 = 100.0;

/// A token with a logit, a weight or a log probability. In each case, higher is likelier.
#[derive(Clone, Copy)]
pub(crate) struct ScoredToken {
    pub(crate) token: u32,
    pub(crate) score: f64,
}

impl ScoredToken {
    /// Orders higher scores first, and lower ids among equal scores.
    fn best_first(&self, other: &Self) -> Ordering {
        other.score.total_cmp(&self.score).then(self.token.cmp(&other.token))
    }
}

/// Copies one row of logits to the host. Infinities become the largest finite values, so a row of
/// nothing but `-inf` is a uniform distribution. NaN is an error for a token that `is_needed`.
pub(crate) fn read_row(logits: &Tensor, is_needed: impl Fn(u32) -> bool) -> Result<Vec<f32>> {
    // From a GPU, candle would copy all the storage that the row is a view of.
    let row = if logits.device().is_cpu() { logits.clone() } else { logits.force_contiguous()? };
    let mut values: Vec<f32> = row.to_dtype(DType::F32)?.to_vec1()?;
    // With no early exit, this loop is vectorised.
    if values.iter().fold(true, |all, value| all & value.is_finite()) {
        return Ok(values);
    }
    for (token, value) in (0..).zip(&mut values) {
        if value.is_nan() && is_needed(token) {
            return Err(Error::NanLogit { token });
        }
        *value = nearest_finite(f64::from(*value));
    }
    Ok(values)
}

fn nearest_finite(logit: f64) -> f32 {
    (logit as f32).clamp(f32::MIN, f32::MAX)
}

/// Applies `logit_bias` and the three penalties.
pub(crate) fn adjust(logits: &mut [f32], params: &SamplingParams, prompt: &[u32], output: &[u32]) {
    for (&token, bias) in &params.logit_bias {
        change_logit(logits, token, |logit| logit + bias.clamp(-MAX_BIAS, MAX_BIAS));
    }

    // The prompt's tokens count as occurring no times, so only `repetition_penalty` affects them.
    let mut output_counts: BTreeMap<u32, f64> = BTreeMap::new();
    if params.repetition_penalty != 1.0 {
        output_counts.extend(prompt.iter().map(|&token| (token, 0.0)));
    }
    for &token in output {
        *output_counts.entry(token).or_default() += 1.0;
    }
    let factor = params.repetition_penalty;
    for (token, count) in output_counts {
        let penalty = params.frequency_penalty * count + params.presence_penalty * count.min(1.0);
        change_logit(logits, token, |logit| {
            let scaled = if logit > 0.0 { logit / factor } else { logit * factor };
            scaled - penalty
        });
    }
}

/// Changes a token's logit, if the model has one for it.
fn change_logit(logits: &mut [f32], token: u32, change: impl FnOnce(f64) -> f64) {
    if let Some(logit) = logits.get_mut(token as usize) {
        *logit = nearest_finite(change(f64::from(*logit)));
    }
}

/// Draws one of the tokens that `mask` allows.
pub(crate) fn draw(
    logits: &[f32],
    mask: &[u32],
    params: &SamplingParams,
    rng: &mut fastrand::Rng,
) -> Result<u32> {
    let weights = weights(logits, mask, params);
    let mut remaining = rng.f64() * total(&weights);
    for candidate in &weights {
        remaining -= candidate.score;
        if remaining < 0.0 {
            return Ok(candidate.token);
        }
    }
    // Rounding can leave a little over after the last token.
    let last = weights.last().ok_or_else(Error::no_candidate)?;
    Ok(last.token)
}

/// The tokens that pass every filter, each with a weight in proportion to its probability.
fn weights(logits: &[f32], mask: &[u32], params: &SamplingParams) -> Vec<ScoredToken> {
    let Some(best) = best(logits, mask) else { return Vec::new() };
    if params.is_greedy() {
        return vec![ScoredToken { token: best.token, score: 1.0 }];
    }
    let mut candidates = candidates(logits, mask);
    // `top_k` and `min_p` each keep a run of the best tokens, so either may come first. This way
    // round needs fewer exponentials.
    if params.top_k > 0 {
        keep_best(&mut candidates, params.top_k as usize);
    }
    // The best token gets the weight 1, so `min_p` is a bound on the weights themselves.
    let temperature = params.temperature.max(MIN_TEMPERATURE);
    candidates.retain_mut(|candidate| {
        candidate.score = ((candidate.score - best.score) / temperature).exp();
        candidate.score > 0.0 && candidate.score >= params.min_p
    });
    if params.top_p < 1.0 {
        keep_share(&mut candidates, params.top_p);
    }
    candidates
}

/// The tokens that `mask` allows and the model has logits for, scored by those logits.
pub(crate) fn candidates(logits: &[f32], mask: &[u32]) -> Vec<ScoredToken> {
    let mut candidates = Vec::new();
    for token in allowed_tokens(mask) {
        let Some(&logit) = logits.get(token as usize) else { break };
        candidates.push(ScoredToken { token, score: f64::from(logit) });
    }
    candidates
}

/// The first of the [`candidates`] with the highest logit.
pub(crate) fn best(logits: &[f32], mask: &[u32]) -> Option<ScoredToken> {
    let mut best = None;
    let mut highest = f32::NEG_INFINITY;
    let (blocks, _) = logits.as_chunks::<32>();
    for (index, word) in mask.iter().enumerate().filter(|(_, word)| **word != 0) {
        // Most blocks have no logit above the best so far, which a vectorised loop finds out.
        let any_above =
            |block: &[f32; 32]| block.iter().fold(false, |any, &logit| any | (logit > highest));
        if blocks.get(index).is_some_and(|block| !any_above(block)) {
            continue;
        }
        for token in allowed_tokens(&[*word]).map(|bit| 32 * index as u32 + bit) {
            if let Some(&logit) = logits.get(token as usize)
                && logit > highest
            {
                (best, highest) = (Some(token), logit);
            }
        }
    }
    best.map(|token| ScoredToken { token, score: highest.into() })
}

/// Keeps the `count` best tokens, best first.
pub(crate) fn keep_best(tokens: &mut Vec<ScoredToken>, count: usize) {
    if count < tokens.len() {
        tokens.select_nth_unstable_by(count, ScoredToken::best_first);
        tokens.truncate(count);
    }
    tokens.sort_unstable_by(ScoredToken::best_first);
}

/// Keeps the fewest tokens whose weights make up `share` of the total, best first.
fn keep_share(weights: &mut Vec<ScoredToken>, share: f64) {
    let total = total(weights);
    // The tokens under this weight come to less than what is left out, so they need no sorting.
    let negligible = 0.5 * (1.0 - share) * total / weights.len() as f64;
    weights.retain(|candidate| candidate.score >= negligible);
    weights.sort_unstable_by(ScoredToken::best_first);
    let mut missing = share * total;
    weights.retain(|candidate| {
        let is_needed = missing > 0.0;
        missing -= candidate.score;
        is_needed
    });
}

fn total(weights: &[ScoredToken]) -> f64 {
    weights.iter().map(|candidate| candidate.score).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The probabilities that `change` leaves of 0.1, 0.4, 0.2 and 0.3.
    fn check(mask: u32, change: impl FnOnce(&mut SamplingParams), expected: [f64; 4]) {
        let mut params = SamplingParams::default();
        change(&mut params);
        let weights = weights(&[0.1, 0.4, 0.2, 0.3].map(f32::ln), &[mask], &params);
        let mut found = [0.0; 4];
        for &ScoredToken { token, score } in &weights {
            found[token as usize] = score / total(&weights);
        }
        let scale: f64 = expected.iter().sum();
        let close = found.iter().zip(expected).all(|(a, b)| (a - b / scale).abs() < 1e-6);
        assert!(close, "{found:?} is not in proportion to {expected:?}");
    }

    fn adjusted(change: impl FnOnce(&mut SamplingParams)) -> [f32; 5] {
        let mut params = SamplingParams::default();
        change(&mut params);
        let mut logits = [4.0, -4.0, 2.0, -2.0, 1.0];
        adjust(&mut logits, &params, &[0, 1, 0, 2], &[2, 3, 3, 3]);
        logits
    }

    #[test]
    fn temperature() {
        check(0b1111, |_| {}, [1.0, 4.0, 2.0, 3.0]);
        check(0b1111, |p| p.temperature = 0.5, [1.0, 16.0, 4.0, 9.0]);
        check(0b1111, |p| p.temperature = 2.0, [1.0, 4.0, 2.0, 3.0].map(f64::sqrt));
        check(0b1111, |p| p.temperature = 0.0, [0.0, 1.0, 0.0, 0.0]);
        check(0b1111, |p| p.temperature = 1e-300, [0.0, 1.0, 0.0, 0.0]);
    }

    #[test]
    fn top_k() {
        check(0b1111, |p| p.top_k = 2, [0.0, 4.0, 0.0, 3.0]);
        check(0b1111, |p| p.top_k = -1, [1.0, 4.0, 2.0, 3.0]);
        check(0b1111, |p| p.top_k = 9, [1.0, 4.0, 2.0, 3.0]);
    }

    #[test]
    fn top_p() {
        check(0b1111, |p| p.top_p = 0.69, [0.0, 4.0, 0.0, 3.0]);
        check(0b1111, |p| p.top_p = 0.71, [0.0, 4.0, 2.0, 3.0]);
        check(0b1111, |p| p.top_p = 1e-300, [0.0, 1.0, 0.0, 0.0]);
        // Its share is of what top_k leaves: 4 of 7.
        check(0b1111, |p| (p.top_k, p.top_p) = (2, 0.55), [0.0, 1.0, 0.0, 0.0]);
    }

    #[test]
    fn min_p() {
        check(0b1111, |p| p.min_p = 0.4, [0.0, 4.0, 2.0, 3.0]);
        check(0b1111, |p| p.min_p = 1.0, [0.0, 1.0, 0.0, 0.0]);
        check(0b1111, |p| (p.min_p, p.temperature) = (0.4, 0.5), [0.0, 16.0, 0.0, 9.0]);
    }

    #[test]
    fn filters_see_only_allowed_tokens() {
        check(0b0101, |p| p.temperature = 0.0, [0.0, 0.0, 1.0, 0.0]);
        check(0b0101, |p| p.top_k = 2, [1.0, 0.0, 2.0, 0.0]);
        check(0b0001, |p| (p.min_p, p.top_p) = (0.9, 0.1), [1.0, 0.0, 0.0, 0.0]);
    }

    #[test]
    fn penalties() {
        assert_eq!(adjusted(|p| p.repetition_penalty = 2.0), [2.0, -8.0, 1.0, -4.0, 1.0]);
        assert_eq!(adjusted(|p| p.presence_penalty = 0.5), [4.0, -4.0, 1.5, -2.5, 1.0]);
        assert_eq!(adjusted(|p| p.frequency_penalty = 0.5), [4.0, -4.0, 1.5, -3.5, 1.0]);
        let both = adjusted(|p| (p.repetition_penalty, p.presence_penalty) = (2.0, 2.0));
        assert_eq!(both, [2.0, -8.0, -1.0, -6.0, 1.0]);
    }

    #[test]
    fn logit_bias() {
        let biased = adjusted(|p| p.logit_bias = [(0, -1.5), (4, 1000.0)].into());
        assert_eq!(biased, [2.5, -4.0, 2.0, -2.0, 101.0]);
    }

    #[test]
    fn draws_follow_the_probabilities() {
        let logits = [0.1, 0.4, 0.2, 0.3].map(f32::ln);
        let (params, mut rng) = (SamplingParams::default(), fastrand::Rng::with_seed(1));
        let mut counts = [0_i32; 4];
        for _ in 0..6000 {
            counts[draw(&logits, &[0b1101], &params, &mut rng).unwrap() as usize] += 1;
        }
        assert_eq!(counts[1], 0);
        let close = counts.iter().zip([1000, 0, 2000, 3000]).all(|(a, b)| (a - b).abs() < 150);
        assert!(close, "{counts:?}");
    }
}
