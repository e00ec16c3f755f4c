//! One transformer for the Llama family, Mistral, Qwen 2 and Qwen 3.
//!
//! They differ only in which tensors they have: Qwen 2 adds biases, and Qwen 3 normalises each
//! head's queries and keys. A batch is its rows' tokens laid end to end, with no padding. Every
//! matrix is applied once to them all, and attention runs row by row on each row's own cache.

mod cache;
mod config;
mod load;
mod weights;

use std::fmt;

use candle_core::{DType, Device, Result, Tensor, bail};
use candle_nn::ops::{rms_norm, softmax_last_dim};
use candle_nn::rotary_emb::{rope, rope_i};

pub use self::cache::KvCache;
use self::config::Config;
pub use self::load::open_device;
use self::weights::{Linear, Matrix, Name, Weights};
use crate::{Input, Model};

/// A model of the Llama family, Mistral, Qwen 2 or Qwen 3.
pub struct Transformer {
    config: Config,
    embedding: Matrix,
    layers: Vec<Layer>,
    norm: Tensor,
    output: Matrix,
    device: Device,
    dtype: DType,
}

struct Layer {
    attention_norm: Tensor,
    query: Linear,
    key: Linear,
    value: Linear,
    query_norm: Option<Tensor>,
    key_norm: Option<Tensor>,
    mix: Linear,
    mlp_norm: Tensor,
    gate: Linear,
    up: Linear,
    down: Linear,
}

/// What the layers of one pass share.
struct Positions {
    /// The rotation of each token, `[tokens, head_dim / 2]`.
    cos: Tensor,
    sin: Tensor,
    /// For each row of several tokens, `-inf` where one would see a later one.
    causal: Vec<Option<Tensor>>,
}

impl Layer {
    fn new(index: usize, config: &Config, weights: &mut Weights) -> Result<Self> {
        let name = |hub: &str, gguf: &str| -> Name {
            [format!("model.layers.{index}.{hub}"), format!("blk.{index}.{gguf}")]
        };
        let mut head_norm = |name: Name| {
            weights.has(&name).then(|| weights.norm(&name, config.head_dim)).transpose()
        };
        let query_norm = head_norm(name("self_attn.q_norm", "attn_q_norm"))?;
        let key_norm = head_norm(name("self_attn.k_norm", "attn_k_norm"))?;
        let hidden = config.hidden;
        let (queries, keys) = (config.heads * config.head_dim, config.kv_heads * config.head_dim);
        let gate = weights.linear(&name("mlp.gate_proj", "ffn_gate"), None, hidden)?;
        let inner = gate.matrix.dims()[0];
        Ok(Self {
            attention_norm: weights.norm(&name("input_layernorm", "attn_norm"), hidden)?,
            query: weights.linear(&name("self_attn.q_proj", "attn_q"), Some(queries), hidden)?,
            key: weights.linear(&name("self_attn.k_proj", "attn_k"), Some(keys), hidden)?,
            value: weights.linear(&name("self_attn.v_proj", "attn_v"), Some(keys), hidden)?,
            query_norm,
            key_norm,
            mix: weights.linear(&name("self_attn.o_proj", "attn_output"), Some(hidden), queries)?,
            mlp_norm: weights.norm(&name("post_attention_layernorm", "ffn_norm"), hidden)?,
            gate,
            up: weights.linear(&name("mlp.up_proj", "ffn_up"), Some(inner), hidden)?,
            down: weights.linear(&name("mlp.down_proj", "ffn_down"), Some(hidden), inner)?,
        })
    }
}

impl Transformer {
    fn new(config: Config, mut weights: Weights, device: &Device, dtype: DType) -> Result<Self> {
        let name = |hub: &str, gguf: &str| [hub.to_owned(), gguf.to_owned()];
        let embedding =
            weights.matrix(&name("model.embed_tokens", "token_embd"), None, config.hidden)?;
        let layers = (0..config.layers).map(|index| Layer::new(index, &config, &mut weights));
        let layers = layers.collect::<Result<_>>()?;
        let norm = weights.norm(&name("model.norm", "output_norm"), config.hidden)?;
        let head = name("lm_head", "output");
        let output = if config.tied && !weights.has(&head) {
            embedding.clone()
        } else {
            weights.matrix(&head, None, config.hidden)?
        };
        weights.finish()?;
        Ok(Self { config, embedding, layers, norm, output, device: device.clone(), dtype })
    }

    /// The type of the activations, and of the weights that are not quantized.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The last layer's state after each token of the batch, `[tokens, hidden]`.
    fn run(&self, batch: &mut [Input<'_, KvCache>]) -> Result<Tensor> {
        if batch.is_empty() || batch.iter().any(|row| row.tokens.is_empty()) {
            bail!("a forward pass needs at least one token in each row");
        }
        if batch.iter().any(|row| row.cache.layers() != self.layers.len()) {
            bail!("the cache belongs to another model");
        }
        let tokens: Vec<u32> = batch.iter().flat_map(|row| row.tokens).copied().collect();
        let vocab = self.embedding.dims()[0];
        if let Some(token) = tokens.iter().find(|&&token| token as usize >= vocab) {
            bail!("the model has {vocab} tokens, so none with id {token}: is this its tokenizer?");
        }
        let positions = self.positions(batch)?;
        let mut x =
            self.embedding.rows(&Tensor::new(tokens, &self.device)?)?.to_dtype(self.dtype)?;
        for (index, layer) in self.layers.iter().enumerate() {
            x = (self.attend(index, &x, batch, &positions)? + x)?;
            let normed = rms_norm(&x, &layer.mlp_norm, self.config.norm_eps)?;
            let inner = (layer.gate.apply(&normed)?.silu()? * layer.up.apply(&normed)?)?;
            x = (layer.down.apply(&inner)? + x)?;
        }
        for row in batch {
            row.cache.len += row.tokens.len();
        }
        Ok(x)
    }

    fn positions(&self, batch: &[Input<'_, KvCache>]) -> Result<Positions> {
        let spans = batch.iter().map(|row| row.cache.len..row.cache.len + row.tokens.len());
        let table = |wave: fn(f64) -> f64| {
            let values = spans.clone().flatten().flat_map(|position| {
                self.config.frequencies.iter().map(move |step| wave(position as f64 * step) as f32)
            });
            let values = Tensor::from_iter(values, &self.device)?;
            values.reshape(((), self.config.head_dim / 2))?.to_dtype(self.dtype)
        };
        let causal = |span: std::ops::Range<usize>| {
            let shape = (span.len(), span.end);
            let values = span.flat_map(|query| {
                (0..shape.1).map(move |key| if key > query { f32::NEG_INFINITY } else { 0.0 })
            });
            Tensor::from_iter(values, &self.device)?.reshape(shape)
        };
        let causal = spans.clone().map(|span| (span.len() > 1).then(|| causal(span)).transpose());
        Ok(Positions {
            cos: table(f64::cos)?,
            sin: table(f64::sin)?,
            causal: causal.collect::<Result<_>>()?,
        })
    }

    fn attend(
        &self,
        index: usize,
        x: &Tensor,
        batch: &mut [Input<'_, KvCache>],
        positions: &Positions,
    ) -> Result<Tensor> {
        let Config { heads, kv_heads, head_dim, norm_eps, interleaved, .. } = self.config;
        let layer = &self.layers[index];
        let x = rms_norm(x, &layer.attention_norm, norm_eps)?;
        // These give `[heads, tokens, head_dim]`.
        let split = |linear: &Linear| {
            linear.apply(&x)?.reshape((x.dim(0)?, (), head_dim))?.transpose(0, 1)?.contiguous()
        };
        let rotated = |linear: &Linear, norm: &Option<Tensor>| {
            let mut heads = split(linear)?;
            if let Some(norm) = norm {
                heads = rms_norm(&heads, norm, norm_eps)?;
            }
            let rotate = if interleaved { rope_i } else { rope };
            rotate(&heads.unsqueeze(0)?, &positions.cos, &positions.sin)?.squeeze(0)
        };
        let queries = (rotated(&layer.query, &layer.query_norm)? / (head_dim as f64).sqrt())?;
        let (keys, values) = (rotated(&layer.key, &layer.key_norm)?, split(&layer.value)?);

        let mut outputs = Vec::with_capacity(batch.len());
        let mut start = 0;
        for (row, causal) in batch.iter_mut().zip(&positions.causal) {
            let count = row.tokens.len();
            let own = |all: &Tensor| all.narrow(1, start, count);
            let [keys, values] = row.cache.append(index, [own(&keys)?, own(&values)?])?;
            // The queries that share a key head are stacked, so no key or value is repeated.
            let queries = own(&queries)?.reshape((kv_heads, (), head_dim))?;
            let mut scores = queries.matmul(&keys.t()?)?.to_dtype(DType::F32)?;
            if let Some(causal) = causal {
                scores = scores.reshape((heads, count, ()))?.broadcast_add(causal)?;
            }
            let shares = softmax_last_dim(&scores)?.to_dtype(self.dtype)?;
            let mixed = shares.reshape((kv_heads, (), keys.dim(1)?))?.matmul(&values)?;
            outputs.push(mixed.reshape((heads, count, ()))?.transpose(0, 1)?.reshape((count, ()))?);
            start += count;
        }
        layer.mix.apply(&Tensor::cat(&outputs, 0)?)
    }

    /// Enters candle's thread pool once for a whole pass, not once for each small operation.
    fn on_worker(&self, pass: impl FnOnce() -> Result<Tensor> + Send) -> Result<Tensor> {
        if self.device.is_cpu() { candle_core::utils::with_threadpool(pass) } else { pass() }
    }

    fn logits(&self, states: &Tensor) -> Result<Tensor> {
        self.output.apply(&rms_norm(states, &self.norm, self.config.norm_eps)?)
    }
}

impl fmt::Debug for Transformer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = f.debug_struct("Transformer");
        out.field("layers", &self.layers.len()).field("dtype", &self.dtype);
        out.field("device", &self.device).finish_non_exhaustive()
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
        self.on_worker(|| {
            let states = self.run(batch)?;
            let lasts = batch.iter().scan(0, |end, row| {
                *end += row.tokens.len() as u32;
                Some(*end - 1)
            });
            self.logits(&states.index_select(&Tensor::from_iter(lasts, &self.device)?, 0)?)
        })
    }

    fn forward_each(&self, tokens: &[u32], cache: &mut KvCache) -> Result<Tensor> {
        self.on_worker(|| self.logits(&self.run(&mut [Input::new(tokens, cache)])?))
    }

    fn context_length(&self) -> Option<usize> {
        Some(self.config.context)
    }

    fn shortest_run(&self) -> usize {
        // On the CPU, candle multiplies a dense matrix by one vector much faster than by two.
        let is_dense = matches!(self.layers[0].gate.matrix, Matrix::Dense(_));
        if is_dense && self.device.is_cpu() { 3 } else { 2 }
    }
}
