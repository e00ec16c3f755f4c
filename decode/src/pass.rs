//! One forward pass over a batch of sequences, with the grammar's mask for each row of logits.
//!
//! The pass is started first. A GPU goes on working after the call returns, so the masks are filled
//! while it does.

use candle_core::Tensor;

use crate::mask::{Bitmask, logits_shape};
use crate::output::timed;
use crate::sequence::Sequence;
use crate::{Error, Model, Result, Stats};

/// Feeds the model every token of `sequences` that it has not seen yet, and their drafts.
///
/// The logits have a row for the next token of each sequence, and then one after each token of its
/// draft. They are not masked. `masks` is set to what the grammars allow, before the budget and the
/// settings. Unless `needs_every_logit`, the logit of any other token may be anything.
pub(crate) fn run<M: Model>(
    model: &M,
    sequences: &mut [&mut Sequence<M::Cache>],
    masks: &mut Bitmask,
    needs_every_logit: bool,
    stats: &mut Stats,
) -> Result<Tensor> {
    let mut inputs: Vec<_> = sequences.iter_mut().map(|sequence| sequence.input()).collect();
    let logits = match model.verifier() {
        Some(verifier) => {
            let states = verifier.states(&mut inputs)?;
            timed(&mut stats.mask_time, || fill_masks(sequences, masks, verifier.vocab()))?;
            verifier.logits(&states, (!needs_every_logit).then_some(masks))?
        }
        None => {
            let logits = model.forward_batch(&mut inputs)?;
            let (_, vocab) = logits_shape(&logits)?;
            timed(&mut stats.mask_time, || fill_masks(sequences, masks, vocab))?;
            logits
        }
    };
    stats.passes += 1;
    for sequence in sequences.iter_mut() {
        sequence.unfed.clear();
    }

    let ((rows, _), (expected, _)) = (logits_shape(&logits)?, masks.shape());
    if rows != expected {
        return Err(Error::logits(format!("have {rows} rows for a batch of {expected}")));
    }
    masks.check_fit(&logits)?;
    Ok(logits)
}

/// A sequence with no grammar allows every token, and has no draft.
fn fill_masks<Cache>(
    sequences: &mut [&mut Sequence<Cache>],
    masks: &mut Bitmask,
    vocab: usize,
) -> Result<()> {
    masks.reshape(sequences.iter().map(|sequence| 1 + sequence.draft.len()).sum(), vocab);
    let mut row = 0;
    for sequence in sequences {
        match &mut sequence.matchers {
            Some(matchers) => {
                let matcher = &mut matchers.unbudgeted;
                matcher.fill_bitmask(masks.row_mut(row))?;
                for token in sequence.draft.tokens() {
                    row += 1;
                    matcher.accept_token(token)?;
                    matcher.fill_bitmask(masks.row_mut(row))?;
                }
                matcher.rollback(sequence.draft.len())?;
            }
            None => masks.row_mut(row).fill(u32::MAX),
        }
        row += 1;
    }
    Ok(())
}
