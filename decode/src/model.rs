//! What the decoding loop asks of a model.

use candle_core::{Result, Tensor};

use crate::Bitmask;

/// One row of a batch: the tokens to append to one sequence.
#[derive(Debug)]
#[non_exhaustive]
pub struct Input<'a, Cache> {
    /// At least one token. The rows of a batch may differ in length.
    pub tokens: &'a [u32],
    /// What the sequence has been fed so far.
    pub cache: &'a mut Cache,
    /// How many of the last tokens are a draft. It is 0 unless the model is a [`Verifier`].
    pub drafted: usize,
}

impl<'a, Cache> Input<'a, Cache> {
    /// A row that appends `tokens` to `cache`.
    pub fn new(tokens: &'a [u32], cache: &'a mut Cache) -> Self {
        Self { tokens, cache, drafted: 0 }
    }
}

/// A causal language model. Two methods are required, and any that a later release adds will have
/// a default.
///
/// ```
/// use sgc_decode::Model;
/// use sgc_decode::candle::{Result, Tensor};
///
/// /// Row `t` of the table holds the logits that follow token `t`.
/// struct Bigram(Tensor);
///
/// impl Model for Bigram {
///     type Cache = ();
///
///     fn new_cache(&self) {}
///
///     fn forward(&self, tokens: &[u32], _cache: &mut ()) -> Result<Tensor> {
///         self.0.get(tokens[tokens.len() - 1] as usize)
///     }
/// }
/// ```
pub trait Model {
    /// The state of one sequence, usually its keys and values.
    ///
    /// A clone is a fork: feeding one copy must not change the other. Clones of
    /// `candle_nn::kv_cache::KvCache` share their storage, so they do not qualify.
    type Cache: Clone;

    /// The state of an empty sequence.
    fn new_cache(&self) -> Self::Cache;

    /// Appends one or more tokens, and gives the logits after the last, of shape `[vocab]`.
    fn forward(&self, tokens: &[u32], cache: &mut Self::Cache) -> Result<Tensor>;

    /// [`forward`](Self::forward) on several sequences, giving `[batch, vocab]`. A caller may mask
    /// the result in place, so it must not share storage with a tensor that the model keeps.
    fn forward_batch(&self, batch: &mut [Input<'_, Self::Cache>]) -> Result<Tensor> {
        let mut rows = Vec::with_capacity(batch.len());
        for input in batch {
            rows.push(self.forward(input.tokens, input.cache)?);
        }
        // A stack of one tensor shares that tensor's storage, so a copy has to be forced.
        Tensor::stack(&rows, 0)?.force_contiguous()
    }

    /// Appends tokens and gives the logits after each, of shape `[tokens, vocab]`. It is called
    /// only for log probabilities and mask reports.
    fn forward_each(&self, tokens: &[u32], cache: &mut Self::Cache) -> Result<Tensor> {
        let mut rows = Vec::with_capacity(tokens.len());
        for &token in tokens {
            rows.push(self.forward(&[token], cache)?);
        }
        Tensor::stack(&rows, 0)
    }

    /// The most tokens that a sequence can hold, prompt included.
    fn context_length(&self) -> Option<usize> {
        None
    }

    /// The fewest tokens for which one pass is faster than a pass for each. Shorter runs of forced
    /// text are not fast-forwarded. It is not used if there is a [`verifier`](Self::verifier).
    fn shortest_run(&self) -> usize {
        2
    }

    /// The model as one that can check drafts, if it can.
    fn verifier(&self) -> Option<&dyn Verifier<Self::Cache>> {
        None
    }
}

/// A model that can check a draft in one pass, and take back the part that was wrong. Its pass has
/// two halves, and the masks are filled between them.
pub trait Verifier<Cache> {
    /// Appends each row's tokens. It gives the states from which [`logits`](Self::logits) are
    /// computed, one for each of the last `drafted + 1` tokens of each row, in order.
    fn states(&self, batch: &mut [Input<'_, Cache>]) -> Result<Tensor>;

    /// The logits after each state, of shape `[states, vocab]`. If there are masks, a logit that its
    /// row's mask forbids is never read, so it need not be computed.
    fn logits(&self, states: &Tensor, needed: Option<&Bitmask>) -> Result<Tensor>;

    /// Forgets the last `tokens` tokens, which the latest pass has appended.
    fn rewind(&self, cache: &mut Cache, tokens: usize);

    /// The number of logits in a row.
    fn vocab(&self) -> usize;

    /// Roughly what one more token adds to the time of a pass over one, above 0 and at most 1. The
    /// decoder corrects it as it times its steps.
    fn token_cost(&self) -> f64;

    /// Whether a token's logits have the same bits in a pass of any length. If not, the drafts of a
    /// greedy or seeded request do not depend on the clock, so that its output repeats.
    fn is_exact(&self) -> bool {
        false
    }
}
