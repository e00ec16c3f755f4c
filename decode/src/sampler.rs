//! From one row of logits to one token.
//!
//! The order is vLLM's: bias, the three penalties, temperature, `min_p`, `top_k`, `top_p`. The
//! candidates are the mask's tokens whatever their logits, and each filter keeps the best of them,
//! so the token drawn is always one that the mask allows.

use std::collections::BTreeMap;

use candle_core::{D, DType, Tensor};

use crate::mask::allowed_tokens;
use crate::{Error, Logprobs, Result, SamplingParams};

/// Lower temperatures are raised to this one, as in vLLM.
const MIN_TEMPERATURE: f64 = 0.01;

/// A token with a logit, a weight or a log probability.
pub(crate) type Scored = (u32, f64);

/// Copies one row of logits to the host. Infinities become the largest finite values, so a row of
/// nothing but `-inf` is a uniform distribution.
pub(crate) fn read_row(logits: &Tensor) -> Result<Vec<f32>> {
    let mut values: Vec<f32> = logits.to_dtype(DType::F32)?.to_vec1()?;
    if let Some(token) = values.iter().position(|value| value.is_nan()) {
        return Err(Error::NanLogit { token: token as u32 });
    }
    values.iter_mut().for_each(|value| *value = finite(f64::from(*value)));
    Ok(values)
}

fn finite(logit: f64) -> f32 {
    (logit as f32).clamp(f32::MIN, f32::MAX)
}

/// The best token of each row, found on the logits' own device. A row that holds NaN has none.
pub(crate) fn best_tokens(logits: &Tensor) -> Result<Vec<Option<u32>>> {
    let best = logits.argmax(D::Minus1)?;
    let has_nan = logits.ne(logits)?.max(D::Minus1)?;
    let rows = best.to_vec1::<u32>()?.into_iter().zip(has_nan.to_vec1::<u8>()?);
    Ok(rows.map(|(token, has_nan)| (has_nan == 0).then_some(token)).collect())
}

/// Applies `logit_bias` and the penalties.
pub(crate) fn adjust(logits: &mut [f32], params: &SamplingParams, prompt: &[u32], output: &[u32]) {
    let mut update = |token: u32, change: &dyn Fn(f64) -> f64| {
        if let Some(logit) = logits.get_mut(token as usize) {
            *logit = finite(change(f64::from(*logit)));
        }
    };
    for (&token, bias) in &params.logit_bias {
        update(token, &|logit| logit + bias.clamp(-100.0, 100.0));
    }
    let mut counts: BTreeMap<u32, f64> = BTreeMap::new();
    if params.repetition_penalty != 1.0 {
        counts.extend(prompt.iter().map(|&token| (token, 0.0)));
    }
    for &token in output {
        *counts.entry(token).or_default() += 1.0;
    }
    let factor = params.repetition_penalty;
    for (token, count) in counts {
        let penalty = params.frequency_penalty * count + params.presence_penalty * count.min(1.0);
        update(token, &|logit| if logit > 0.0 { logit / factor } else { logit * factor } - penalty);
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
    let mut point = rng.f64() * total(&weights);
    let drawn = weights.iter().find(|(_, weight)| {
        point -= weight;
        point < 0.0
    });
    // Rounding can carry the point past the last token.
    let drawn = drawn.or(weights.last());
    Ok(drawn.ok_or_else(Error::no_candidate)?.0)
}

/// The tokens that pass every filter, each with a weight in proportion to its probability.
fn weights(logits: &[f32], mask: &[u32], params: &SamplingParams) -> Vec<Scored> {
    let mut tokens = candidates(logits, mask);
    let Some(best) = tokens.iter().copied().min_by(best_first) else { return tokens };
    if params.is_greedy() {
        return vec![(best.0, 1.0)];
    }
    if params.top_k > 0 {
        keep_best(&mut tokens, params.top_k as usize);
    }
    let temperature = params.temperature.max(MIN_TEMPERATURE);
    tokens.retain_mut(|(_, value)| {
        *value = ((*value - best.1) / temperature).exp();
        *value > 0.0 && *value >= params.min_p
    });
    if params.top_p < 1.0 {
        tokens.sort_unstable_by(best_first);
        let mut missing = params.top_p * total(&tokens);
        tokens.retain(|(_, weight)| {
            let needed = missing > 0.0;
            missing -= weight;
            needed
        });
    }
    tokens
}

/// The tokens of `mask`, with their logits.
pub(crate) fn candidates(logits: &[f32], mask: &[u32]) -> Vec<Scored> {
    let scored = |token: u32| Some((token, f64::from(*logits.get(token as usize)?)));
    allowed_tokens(mask).map_while(scored).collect()
}

/// Keeps the `count` best, in order.
pub(crate) fn keep_best(tokens: &mut Vec<Scored>, count: usize) {
    if count < tokens.len() {
        tokens.select_nth_unstable_by(count, best_first);
        tokens.truncate(count);
    }
    tokens.sort_unstable_by(best_first);
}

/// Higher scores first, and lower ids among equals.
pub(crate) fn best_first(a: &Scored, b: &Scored) -> std::cmp::Ordering {
    b.1.total_cmp(&a.1).then(a.0.cmp(&b.0))
}

fn total(tokens: &[Scored]) -> f64 {
    tokens.iter().map(|(_, weight)| weight).sum()
}

/// The model's own distribution at one position.
pub(crate) struct Distribution {
    pub(crate) logits: Vec<f32>,
    max: f64,
    log_sum: f64,
}

impl Distribution {
    pub(crate) fn read(logits: &Tensor) -> Result<Self> {
        let logits = read_row(logits)?;
        let max = logits.iter().copied().fold(f32::MIN, f32::max);
        let sum: f64 = logits.iter().map(|logit| f64::from((logit - max).exp())).sum();
        Ok(Self { logits, max: max.into(), log_sum: sum.ln() })
    }

    pub(crate) fn logprob(&self, token: u32) -> f64 {
        let logit = self.logits.get(token as usize).copied().unwrap_or(f32::MIN);
        f64::from(logit) - self.max - self.log_sum
    }

    /// The entry for `token`, with `alternatives` as the `logprobs` setting gives them.
    pub(crate) fn report(&self, token: u32, alternatives: i64) -> Logprobs {
        let logprob = self.logprob(token);
        let mut top: Vec<Scored> =
            (0..self.logits.len() as u32).map(|token| (token, self.logprob(token))).collect();
        let rank = 1 + top.iter().filter(|other| other.1 > logprob).count();
        keep_best(&mut top, alternatives.try_into().unwrap_or(usize::MAX));
        top.shrink_to_fit();
        Logprobs { token, logprob, rank, top }
    }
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
        for &(token, weight) in &weights {
            found[token as usize] = weight / total(&weights);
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
