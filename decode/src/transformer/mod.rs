//! One transformer for the Llama family, Mistral, Qwen 2 and Qwen 3.
//!
//! They differ only in which tensors they have: Qwen 2 adds biases, and Qwen 3 normalises each
//! head's queries and keys. A batch is its rows' tokens laid end to end, with no padding. Every
//! matrix is applied once to them all, and attention runs row by row on each row's own cache.

mod cache;
mod config;
mod device;
mod layer;
mod load;
mod matrix;
mod positions;
mod rope;
mod settings;
mod weights;
mod window;

use std::fmt;

use candle_core::{DType, Device, Result, Tensor, bail};
use candle_nn::ops::rms_norm;

pub use self::cache::KvCache;
use self::config::Config;
pub use self::device::open_device;
use self::layer::Layer;
use self::matrix::Matrix;
use self::positions::Positions;
use self::weights::{TensorName, Weights};
use crate::{Input, Model};

/// A model of the Llama family, Mistral, Qwen 2 or Qwen 3.
pub struct Transformer {
    config: Config,
    embedding: Matrix,
    layers: Vec<Layer>,
    final_norm: Tensor,
    /// Turns the last layer's states into logits. It may be the embedding.
    output: Matrix,
    device: Device,
    dtype: DType,
}

impl Transformer {
    fn new(config: Config, mut weights: Weights, device: &Device, dtype: DType) -> Result<Self> {
        let hidden = config.hidden_size;
        let embedding_name = TensorName::new("model.embed_tokens", "token_embd");
        let embedding = weights.take_matrix(&embedding_name, None, hidden)?;

        let mut layers = Vec::new();
        for index in 0..config.layers {
            layers.push(Layer::new(index, &config, &mut weights)?);
        }

        let final_norm =
            weights.take_norm(&TensorName::new("model.norm", "output_norm"), hidden)?;
        let output_name = TensorName::new("lm_head", "output");
        let output = if config.may_tie_embedding && !weights.has(&output_name) {
            embedding.clone()
        } else {
            weights.take_matrix(&output_name, None, hidden)?
        };
        weights.check_all_taken()?;
        Ok(Self { config, embedding, layers, final_norm, output, device: device.clone(), dtype })
    }

    /// The type of the activations, and of the weights that are not quantized.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// Feeds a batch, and gives the last layer's state after each of its tokens:
    /// `[tokens, hidden_size]`.
    fn final_states(&self, batch: &mut [Input<'_, KvCache>]) -> Result<Tensor> {
        self.check_batch(batch)?;
        let positions = Positions::new(batch, &self.config, &self.device, self.dtype)?;
        let tokens: Vec<u32> = batch.iter().flat_map(|row| row.tokens).copied().collect();
        let tokens = Tensor::new(tokens, &self.device)?;

        let mut states = self.embedding.select_rows(&tokens)?.to_dtype(self.dtype)?;
        for layer in &self.layers {
            states = layer.forward(&states, batch, &positions, &self.config)?;
        }
        for row in batch {
            row.cache.len += row.tokens.len();
        }
        Ok(states)
    }

    fn check_batch(&self, batch: &[Input<'_, KvCache>]) -> Result<()> {
        if batch.is_empty() || batch.iter().any(|row| row.tokens.is_empty()) {
            bail!("a forward pass needs at least one token in each row");
        }
        if batch.iter().any(|row| row.cache.layer_count() != self.layers.len()) {
            bail!("the cache belongs to another model");
        }
        let vocab = self.embedding.outputs();
        let mut tokens = batch.iter().flat_map(|row| row.tokens);
        if let Some(token) = tokens.find(|&&token| token as usize >= vocab) {
            bail!("the model has {vocab} tokens, so none with id {token}: is this its tokenizer?");
        }
        Ok(())
    }

    fn logits(&self, final_states: &Tensor) -> Result<Tensor> {
        let normed = rms_norm(final_states, &self.final_norm, self.config.norm_epsilon)?;
        self.output.apply(&normed)
    }

    /// Enters candle's thread pool once for a whole pass, not once for each small operation.
    fn in_thread_pool(&self, pass: impl FnOnce() -> Result<Tensor> + Send) -> Result<Tensor> {
        if self.device.is_cpu() { candle_core::utils::with_threadpool(pass) } else { pass() }
    }
}

impl fmt::Debug for Transformer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Transformer")
            .field("layers", &self.layers.len())
            .field("dtype", &self.dtype)
            .field("device", &self.device)
            .finish_non_exhaustive()
    }
}

impl Model for Transformer {
    type Cache = KvCache;

    fn new_cache(&self) -> KvCache {
        KvCache::new(self.layers.len())
    }

    fn forward(&self, tokens: &[u32], cache: &mut KvCache) -> Result<Tensor> {
        self.forward_batch(&mut [Input::new(tokens, cache)])?.squeeze(0)
    }

    fn forward_batch(&self, batch: &mut [Input<'_, KvCache>]) -> Result<Tensor> {
        self.in_thread_pool(|| {
            let states = self.final_states(batch)?;
            let last_tokens = Tensor::new(last_token_indices(batch), &self.device)?;
            self.logits(&states.index_select(&last_tokens, 0)?)
        })
    }

    fn forward_each(&self, tokens: &[u32], cache: &mut KvCache) -> Result<Tensor> {
        self.in_thread_pool(|| {
            let states = self.final_states(&mut [Input::new(tokens, cache)])?;
            self.logits(&states)
        })
    }

    fn context_length(&self) -> Option<usize> {
        Some(self.config.context_length)
    }

    fn shortest_run(&self) -> usize {
        // On the CPU, candle multiplies a dense matrix by one vector much faster than by two.
        if self.layers[0].is_dense() && self.device.is_cpu() { 3 } else { 2 }
    }
}

/// Where each row's last token is, when the rows are laid end to end.
fn last_token_indices(batch: &[Input<'_, KvCache>]) -> Vec<u32> {
    let mut indices = Vec::with_capacity(batch.len());
    let mut end = 0;
    for row in batch {
        end += row.tokens.len() as u32;
        indices.push(end - 1);
    }
    indices
}
