//! Masks on the CPU, 32 logits at a time.
//!
//! A word that allows all its tokens touches no logit, and one that allows none is a plain fill.
//! The others blend by bit arithmetic over a fixed-size array, which compiles to SIMD.

use candle_core::{CpuStorage, Result, bail};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::Bitmask;

pub(super) fn apply(masks: &Bitmask, logits: &mut CpuStorage, start: usize) -> Result<()> {
    let halves = |logits: &mut [u16], never: u16| {
        blend(masks, logits, never, |logit, keep| logit & keep as u16 | never & !keep as u16);
    };
    match logits {
        CpuStorage::F32(logits) => {
            let never = f32::NEG_INFINITY;
            blend(masks, &mut logits[start..], never, |logit, keep| {
                f32::from_bits(logit.to_bits() & keep | never.to_bits() & !keep)
            });
        }
        CpuStorage::F16(logits) => {
            halves(logits[start..].reinterpret_cast_mut(), f16::NEG_INFINITY.to_bits());
        }
        CpuStorage::BF16(logits) => {
            halves(logits[start..].reinterpret_cast_mut(), bf16::NEG_INFINITY.to_bits());
        }
        _ => bail!("only F32, F16 and BF16 logits can be masked"),
    }
    Ok(())
}

/// `select` gets a logit and all ones to keep it, or all zeros to make it `never`.
fn blend<T: Copy>(masks: &Bitmask, logits: &mut [T], never: T, select: impl Fn(T, u32) -> T) {
    let bits: [u32; 32] = std::array::from_fn(|bit| 1 << bit);
    let mixed = |logits: &mut [T], word: u32| {
        for (logit, bit) in logits.iter_mut().zip(&bits) {
            *logit = select(*logit, u32::from(word & bit != 0).wrapping_neg());
        }
    };
    for (words, row) in masks.words.chunks(masks.width()).zip(logits.chunks_mut(masks.vocab)) {
        let (blocks, rest) = row.as_chunks_mut::<32>();
        for (block, &word) in blocks.iter_mut().zip(words) {
            match word {
                u32::MAX => {}
                0 => *block = [never; 32],
                _ => mixed(block, word),
            }
        }
        mixed(rest, words[words.len() - 1]);
    }
}
