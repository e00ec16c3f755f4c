//! The sampler on one device, against a plain sort.
//!
//! Output `i` of a request draws with the first number from the seed plus `i`. So each token can be
//! checked exactly: that number has to fall in the token's share of the probability.

use serde_json::json;
use sgc_decode::candle::{self, DType, Device, Tensor};
use sgc_decode::{Decoder, Input, Model, SamplingParams};
use sgc_tokenizer::Tokenizer;

use super::DTYPES;
use crate::Result;

/// The room for rounding, as a share of the probability.
const TOLERANCE: f64 = 1e-4;

/// A model that always gives the same logits.
struct Fixed<'a> {
    /// On the CPU.
    row: Tensor,
    device: &'a Device,
}

impl Model for Fixed<'_> {
    type Cache = ();

    fn new_cache(&self) {}

    fn forward(&self, _: &[u32], (): &mut ()) -> candle::Result<Tensor> {
        self.row.to_device(self.device)
    }

    fn forward_batch(&self, batch: &mut [Input<'_, ()>]) -> candle::Result<Tensor> {
        // A row of NaN is cut off again, so that the logits start at an offset.
        let spare = (&self.row * f64::NAN)?;
        let rows = [vec![&spare], vec![&self.row; batch.len()]].concat();
        Tensor::stack(&rows, 0)?.to_device(self.device)?.narrow(0, 1, batch.len())
    }
}

pub fn check(device: &Device, tokenizer: &Tokenizer) -> Result<()> {
    let settings = [
        json!({"temperature": 0}),
        json!({"temperature": 1}),
        json!({"temperature": 0.3, "min_p": 0.05}),
        json!({"temperature": 2, "top_k": 7}),
        json!({"temperature": 0.7, "top_p": 0.9}),
        json!({"top_k": 500, "top_p": 0.6, "min_p": 0.01}),
    ];
    let mut rng = fastrand::Rng::with_seed(0);
    for dtype in DTYPES {
        let mut count = 0;
        // 1,100 rows take two launches.
        for (vocab, rows) in [(1, 1), (31, 3), (33, 1100), (1001, 50), (4099, 50), (127_999, 16)] {
            let values = (0..vocab).map(|_| rng.f32().powi(8) * 12.0 - 3.0);
            let row = Tensor::from_iter(values, &Device::Cpu)?.to_dtype(dtype)?;
            let logits = row.to_dtype(DType::F32)?.to_vec1::<f32>()?;
            let model = Fixed { row, device };
            for settings in &settings {
                let mut params: SamplingParams = serde_json::from_value(settings.clone())?;
                params.n = if params.temperature == 0.0 { 1 } else { rows };
                (params.max_tokens, params.seed) = (Some(1), Some(count));
                let allowed: Vec<u32> = (0..vocab).filter(|&id| id == 0 || rng.bool()).collect();
                let shares = shares(&logits, &allowed, &params, device.is_cuda());
                params.allowed_token_ids = Some(allowed);

                for output in
                    Decoder::new(&model, tokenizer).generate(&[0], None, &params)?.completions
                {
                    let (token, number) =
                        (output.tokens[0], fastrand::Rng::with_seed(count as u64).f64());
                    if !is_drawn(&shares, token, number) {
                        let problem = format!("{number} drew {token} of {vocab} {dtype:?} logits");
                        return Err(format!("{problem} with {settings}").into());
                    }
                    count += 1;
                }
            }
        }
        println!("{dtype:?}: all {count} draws are right.");
    }
    Ok(())
}

/// The tokens that pass the filters with their probabilities, in the order in which they are drawn.
fn shares(
    logits: &[f32],
    allowed: &[u32],
    params: &SamplingParams,
    is_cuda: bool,
) -> Vec<(u32, f64)> {
    let mut tokens: Vec<_> =
        allowed.iter().map(|&id| (id, f64::from(logits[id as usize]))).collect();
    tokens.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (best_token, best) = tokens[0];
    if params.temperature == 0.0 {
        return vec![(best_token, 1.0)];
    }
    tokens.iter_mut().for_each(|token| token.1 = ((token.1 - best) / params.temperature).exp());
    tokens.retain(|token| token.1 >= params.min_p);
    if params.top_k > 0 {
        tokens.truncate(params.top_k as usize);
    }
    let total = |tokens: &[(u32, f64)]| tokens.iter().map(|token| token.1).sum::<f64>();
    let mut missing = params.top_p * total(&tokens);
    tokens.retain(|token| {
        let is_needed = missing > 0.0;
        missing -= token.1;
        is_needed
    });
    // The host sorts only if a filter needs it. The kernel always draws from the best token down,
    // so this also shows that the host has not stood in for it.
    if !is_cuda && params.top_k == 0 && params.top_p == 1.0 {
        tokens.sort_by_key(|token| token.0);
    }
    let total = total(&tokens);
    tokens.into_iter().map(|(id, weight)| (id, weight / total)).collect()
}

fn is_drawn(shares: &[(u32, f64)], token: u32, number: f64) -> bool {
    let Some(place) = shares.iter().position(|share| share.0 == token) else { return false };
    let before: f64 = shares[..place].iter().map(|share| share.1).sum();
    (before - TOLERANCE..before + shares[place].1 + TOLERANCE).contains(&number)
}
