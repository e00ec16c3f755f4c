//! The operations of a layer other than products, on rows of floats.
//!
//! The loops have no branches, so the compiler turns them into vector code. Sums keep a fixed
//! number of partial results, so they do not depend on how it does that.

use super::kernel::PROCESSOR;
use crate::transformer::config::RopePairs;

const PARTIAL_RESULTS: usize = 16;

/// Scales each row of `rows` to a mean square of 1, and multiplies it by `weights`.
pub(super) fn normalise(rows: &mut [f32], weights: &[f32], epsilon: f32) {
    PROCESSOR.arch.dispatch(
        #[inline(always)]
        || {
            for row in rows.chunks_exact_mut(weights.len()) {
                let squares = reduce(row, 0.0, |value| value * value, |a, b| a + b);
                let scale = 1.0 / (squares / row.len() as f32 + epsilon).sqrt();
                for (value, weight) in row.iter_mut().zip(weights) {
                    *value = *value * scale * weight;
                }
            }
        },
    );
}

/// Turns attention scores, times `scale`, into shares that sum to 1.
pub(super) fn softmax(scores: &mut [f32], scale: f32) {
    PROCESSOR.arch.dispatch(
        #[inline(always)]
        || {
            let best = reduce(scores, f32::MIN, |score| score, |a, b| if a > b { a } else { b });
            for score in scores.iter_mut() {
                *score = exp((*score - best) * scale);
            }
            let share = 1.0 / reduce(scores, 0.0, |weight| weight, |a, b| a + b);
            for weight in scores.iter_mut() {
                *weight *= share;
            }
        },
    );
}

/// Replaces each gate by its SiLU times its value.
pub(super) fn open_gates(gates: &mut [f32], values: &[f32]) {
    PROCESSOR.arch.dispatch(
        #[inline(always)]
        || {
            for (gate, value) in gates.iter_mut().zip(values) {
                *gate = *gate / (1.0 + exp(-*gate)) * value;
            }
        },
    );
}

/// Adds `addend` to each row of `rows` that is as long as it.
pub(super) fn add(rows: &mut [f32], addend: &[f32]) {
    for row in rows.chunks_exact_mut(addend.len()) {
        for (value, other) in row.iter_mut().zip(addend) {
            *value += other;
        }
    }
}

/// Rotates each head of one token. `turns` has the sine and cosine for each pair of dimensions.
pub(super) fn rotate(heads: &mut [f32], turns: &[(f32, f32)], pairs: RopePairs) {
    let turn = |x: &mut f32, y: &mut f32, (sine, cosine): (f32, f32)| {
        (*x, *y) = (*x * cosine - *y * sine, *x * sine + *y * cosine);
    };
    for head in heads.chunks_exact_mut(2 * turns.len()) {
        match pairs {
            RopePairs::HalfHeadApart => {
                let (first, second) = head.split_at_mut(turns.len());
                for ((x, y), &by) in first.iter_mut().zip(second).zip(turns) {
                    turn(x, y, by);
                }
            }
            RopePairs::Adjacent => {
                for ([x, y], &by) in head.as_chunks_mut().0.iter_mut().zip(turns) {
                    turn(x, y, by);
                }
            }
        }
    }
}

/// Combines the terms of all the values.
#[inline(always)]
fn reduce(
    values: &[f32],
    start: f32,
    term: impl Fn(f32) -> f32,
    combine: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (blocks, rest) = values.as_chunks::<PARTIAL_RESULTS>();
    let mut partial = [start; PARTIAL_RESULTS];
    for block in blocks {
        for (result, &value) in partial.iter_mut().zip(block) {
            *result = combine(*result, term(value));
        }
    }
    let rest = rest.iter().map(|&value| term(value));
    partial.into_iter().chain(rest).fold(start, combine)
}

/// `e` to the power `x`, to about one part in five million.
///
/// `x` is held between -60 and 60. Beyond those, neither a softmax nor a SiLU changes noticeably,
/// and subnormal results would slow down what follows.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    /// Adding this rounds a number to a whole one, which is then in the low bits of the sum.
    const ROUNDER: f32 = 12_582_912.0;
    /// The logarithm of 2, in a part whose multiples are exact and the rest.
    const LN_2: [f32; 2] = [0.693_359_4, -2.121_944_4e-4];
    const TAYLOR: [f32; 7] = [1.0 / 720.0, 1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0];

    let x = x.clamp(-60.0, 60.0);
    let rounded = x * std::f32::consts::LOG2_E + ROUNDER;
    let doublings = rounded - ROUNDER;
    let rest = x - doublings * LN_2[0] - doublings * LN_2[1];
    let mut series = 1.0 / 5040.0;
    for coefficient in TAYLOR {
        series = series * rest + coefficient;
    }
    series * f32::from_bits(rounded.to_bits().wrapping_add(127) << 23)
}
