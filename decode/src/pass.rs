//! One forward pass over a batch of sequences, with the grammar's mask for each.
//!
//! The pass is started first. A GPU goes on working after the call returns, so the masks are filled
//! while it does.

use candle_core::Tensor;

use crate::mask::{Bitmask, logits_shape};
use crate::output::timed;
use crate::sequence::Sequence;
use crate::{Error, Model, Result, Stats};

/// The model's logits for the next token of each sequence, and the masks that go with them.
pub(crate) struct ForwardPass {
    /// Of shape `[sequences, vocab]`, and not masked yet.
    pub(crate) logits: Tensor,
    /// What each grammar allows, before the budget and the settings.
    pub(crate) masks: Bitmask,
}

impl ForwardPass {
    /// Feeds the model every token of `sequences` that it has not seen yet.
    pub(crate) fn run<M: Model>(
        model: &M,
        sequences: &mut [&mut Sequence<M::Cache>],
        stats: &mut Stats,
    ) -> Result<Self> {
        let mut inputs: Vec<_> = sequences.iter_mut().map(|sequence| sequence.input()).collect();
        let logits = model.forward_batch(&mut inputs)?;
        stats.passes += 1;

        let (rows, vocab) = logits_shape(&logits)?;
        let expected = sequences.len();
        if rows != expected {
            return Err(Error::logits(format!("have {rows} rows for a batch of {expected}")));
        }
        for sequence in sequences.iter_mut() {
            sequence.unfed.clear();
        }
        let masks = timed(&mut stats.mask_time, || grammar_masks(sequences, vocab))?;
        Ok(Self { logits, masks })
    }
}

/// A mask for each sequence. One with no grammar allows every token.
fn grammar_masks<Cache>(sequences: &mut [&mut Sequence<Cache>], vocab: usize) -> Result<Bitmask> {
    let mut masks = Bitmask::new(sequences.len(), vocab);
    for (row, sequence) in sequences.iter_mut().enumerate() {
        if let Some(matchers) = &mut sequence.matchers {
            matchers.unbudgeted.fill_bitmask(masks.row_mut(row))?;
        }
    }
    Ok(masks)
}
