//! Masks on the CPU, 32 logits at a time.
//!
//! A word that allows all its tokens touches no logit, and one that allows none is a plain fill.
//! The others blend by bit arithmetic over a fixed-size array, which compiles to SIMD.

use candle_core::{CpuStorage, Result, bail};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::{Bitmask, TOKENS_PER_WORD};

/// Masks the logits that begin at index `start` of the storage.
pub(super) fn apply(masks: &Bitmask, logits: &mut CpuStorage, start: usize) -> Result<()> {
    match logits {
        CpuStorage::F32(logits) => apply_to_f32(masks, &mut logits[start..]),
        CpuStorage::F16(logits) => {
            let bits = logits[start..].reinterpret_cast_mut();
            apply_to_halves(masks, bits, f16::NEG_INFINITY.to_bits());
        }
        CpuStorage::BF16(logits) => {
            let bits = logits[start..].reinterpret_cast_mut();
            apply_to_halves(masks, bits, bf16::NEG_INFINITY.to_bits());
        }
        _ => bail!("only F32, F16 and BF16 logits can be masked"),
    }
    Ok(())
}

fn apply_to_f32(masks: &Bitmask, logits: &mut [f32]) {
    let minus_infinity = f32::NEG_INFINITY;
    blend(masks, logits, minus_infinity, |logit, keep| {
        f32::from_bits((logit.to_bits() & keep) | (minus_infinity.to_bits() & !keep))
    });
}

/// Masks 16-bit logits of either format, as bit patterns.
fn apply_to_halves(masks: &Bitmask, logits: &mut [u16], minus_infinity: u16) {
    blend(masks, logits, minus_infinity, |logit, keep| {
        let keep = keep as u16;
        (logit & keep) | (minus_infinity & !keep)
    });
}

/// Masks every row. `select` gets a logit and a word of all ones if the logit is to be kept, or of
/// all zeros if it is to become `minus_infinity`. It must not branch, or the loop is not vectorised.
fn blend<T: Copy>(
    masks: &Bitmask,
    logits: &mut [T],
    minus_infinity: T,
    select: impl Fn(T, u32) -> T,
) {
    let bits: [u32; TOKENS_PER_WORD] = std::array::from_fn(|position| 1 << position);
    let blend_block = |block: &mut [T], word: u32| {
        for (logit, bit) in block.iter_mut().zip(&bits) {
            let keep = u32::from(word & bit != 0).wrapping_neg();
            *logit = select(*logit, keep);
        }
    };

    let mask_rows = masks.words.chunks(masks.words_per_row());
    for (words, row) in mask_rows.zip(logits.chunks_mut(masks.vocab)) {
        let (blocks, partial_block) = row.as_chunks_mut::<TOKENS_PER_WORD>();
        for (block, &word) in blocks.iter_mut().zip(words) {
            match word {
                u32::MAX => {}
                0 => *block = [minus_infinity; TOKENS_PER_WORD],
                _ => blend_block(block, word),
            }
        }
        blend_block(partial_block, words[words.len() - 1]);
    }
}
