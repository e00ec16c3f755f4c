//! What the decoding loop asks of a model.

use candle_core::{Result, Tensor};

/// One row of a batch: the tokens to append to one sequence.
#[derive(Debug)]
#[non_exhaustive]
pub struct Input<'a, Cache> {
    /// At least one token. The rows of a batch may differ in length.
    pub tokens: &'a [u32],
    /// What the sequence has been fed so far.
    pub cache: &'a mut Cache,
}

impl<'a, Cache> Input<'a, Cache> {
    /// A row that appends `tokens` to `cache`.
    pub fn new(tokens: &'a [u32], cache: &'a mut Cache) -> Self {
        Self { tokens, cache }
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

    /// [`forward`](Self::forward) on several sequences, giving `[batch, vocab]`. The result is
    /// masked in place, so it must not share storage with a tensor that the model keeps.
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
    /// text are not fast-forwarded.
    fn shortest_run(&self) -> usize {
        2
    }
}
