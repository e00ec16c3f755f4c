//! The draws of a device, against the host's sampler.

use std::io::{Seek, Write};
use std::process::Command;

use candle_core::{DType, Device, Tensor};

use super::device::choose_greedily;
use super::{Draw, ScoredToken, read_row, total, weights};
use crate::SamplingParams;
use crate::mask::{Bitmask, allows};

const DTYPES: [DType; 3] = [DType::F32, DType::F16, DType::BF16];
const ROWS: usize = 120;

/// Rows with every kind of mask, setting and logit.
struct Batch {
    logits: Tensor,
    masks: Bitmask,
    settings: Vec<(SamplingParams, f64)>,
}

impl Batch {
    fn random(vocab: usize, dtype: DType) -> Self {
        let mut rng = fastrand::Rng::with_seed(vocab as u64);
        let (mut logits, mut masks, mut settings) =
            (Vec::new(), Bitmask::new(ROWS, vocab), Vec::new());
        for row in 0..ROWS {
            let spread = [1e-6, 1.0, 8.0, 40.0][rng.usize(..4)];
            let mut values: Vec<f32> = (0..vocab).map(|_| (rng.f32() - 0.5) * spread).collect();
            match rng.u8(..12) {
                0 => values.fill(f32::NEG_INFINITY),
                1 => values[rng.usize(..vocab)] = f32::INFINITY,
                2 => values[rng.usize(..vocab)] = f32::NAN,
                _ => {}
            }
            // The host takes -0 and 0 for a tie, and the kernel does not.
            logits.extend(values.iter().map(|&value| if value.abs() < 1e-7 { 0.0 } else { value }));
            masks
                .row_mut(row)
                .fill_with(|| [0, u32::MAX, rng.u32(..), rng.u32(..)][rng.usize(..4)]);
            let params = SamplingParams {
                temperature: [0.0, 0.001, 0.7, 2.0][rng.usize(..4)],
                top_k: [0, 0, 1, 7, 1 << 40][rng.usize(..5)],
                top_p: [1.0, 1.0, 1e-300, 0.37, 0.93][rng.usize(..5)],
                min_p: [0.0, 0.0, 0.1, 1.0][rng.usize(..4)],
                ..SamplingParams::default()
            };
            settings.push((params, [0.0, 1.0 - 1e-12, rng.f64(), rng.f64()][rng.usize(..4)]));
        }
        let logits = Tensor::from_vec(logits, (ROWS, vocab), &Device::Cpu).unwrap();
        Self { logits: logits.to_dtype(dtype).unwrap(), masks, settings }
    }

    fn draws(&self) -> Vec<Option<Draw>> {
        self.settings.iter().map(|(params, uniform)| Draw::new(params, *uniform)).collect()
    }

    /// The host's weights, from the highest logit down. They are empty if it cannot draw.
    fn host_weights(&self, row: usize) -> Vec<ScoredToken> {
        let mask = self.masks.row(row);
        let logits = read_row(&self.logits.get(row).unwrap(), |token| allows(mask, token));
        let Ok(logits) = logits else { return Vec::new() };
        let mut weights = weights(&logits, mask, &self.settings[row].0);
        let by_logit =
            |it: &ScoredToken| ScoredToken { score: logits[it.token as usize].into(), ..*it };
        weights.sort_by(|a, b| by_logit(a).best_first(&by_logit(b)));
        weights
    }
}

#[test]
fn greedy_choices_by_tensor_operations_agree_with_the_host() {
    for dtype in DTYPES {
        let batch = Batch::random(1001, dtype);
        let tokens = choose_greedily(&batch.logits, &batch.masks, &batch.draws()).unwrap();
        let mut compared = 0;
        for (row, token) in tokens.into_iter().enumerate() {
            if let Some(token) = token.filter(|&token| allows(batch.masks.row(row), token)) {
                assert!(batch.settings[row].0.is_greedy());
                assert_eq!(token, batch.host_weights(row)[0].token);
                compared += 1;
            }
        }
        assert!(compared > ROWS / 10);
    }
}

#[test]
#[ignore = "needs a C++ compiler; decode/cuda/check runs it"]
fn the_kernel_as_plain_cpp_draws_as_the_host_does() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("emulate");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/src/sampler/emulate.cpp");
    let flags = ["-std=c++20", "-Wall", "-Werror", "-pthread", "-fsanitize=address,undefined"];
    let built = Command::new("c++").args(flags).arg(source).arg("-o").arg(&program).status();
    assert!(built.unwrap().success());

    for (format, dtype) in DTYPES.into_iter().enumerate() {
        for (vocab, block) in [(1, 2), (31, 32), (33, 3), (1001, 7), (4099, 1)] {
            let batch = Batch::random(vocab, dtype);
            let draws = batch.draws().into_iter().flat_map(|draw| draw.unwrap().to_words());
            let words = batch.masks.words_of(0..ROWS).iter().copied().chain(draws);
            let mut bytes: Vec<u8> = words.flat_map(u32::to_le_bytes).collect();
            batch.logits.write_bytes(&mut bytes).unwrap();
            let mut input = tempfile::tempfile().unwrap();
            input.write_all(&bytes).unwrap();
            input.rewind().unwrap();

            let args = [format, ROWS, vocab, block].map(|number| number.to_string());
            let output = Command::new(&program).args(args).stdin(input).output().unwrap();
            assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
            assert_eq!(output.stdout.len(), 4 * ROWS);
            for (row, &token) in output.stdout.as_chunks().0.iter().enumerate() {
                check_draw(&batch, row, u32::from_le_bytes(token));
            }
        }
    }
}

/// The row's random number has to fall in the token's share of the host's weights.
fn check_draw(batch: &Batch, row: usize, token: u32) {
    let (weights, settings) = (batch.host_weights(row), &batch.settings[row]);
    let Some(place) = weights.iter().position(|candidate| candidate.token == token) else {
        assert!(weights.is_empty() && token == u32::MAX, "{token} in row {row}: {settings:?}");
        return;
    };
    let share = |count: usize| total(&weights[..count]) / total(&weights);
    let shares = share(place) - 1e-5..share(place + 1) + 1e-5;
    assert!(shares.contains(&settings.1), "{shares:?} in row {row}: {settings:?}");
}
