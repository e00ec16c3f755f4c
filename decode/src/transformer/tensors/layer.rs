//! One layer of the transformer: attention, and then a gated feed-forward network.
//!
//! Each half normalises the states, and adds its result to them. States have the shape
//! `[tokens, hidden_size]`, with the tokens of all the batch's rows laid end to end.

use candle_core::{DType, Result, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};

use super::KvCache;
use super::cache::KeysAndValues;
use super::config::Config;
use super::matrix::{Linear, Matrix};
use super::positions::Positions;
use super::weights::{TensorName, Weights};
use crate::Input;

/// The weights of one layer.
pub(super) struct Layer {
    /// The layer's place in the model, and so in each cache.
    index: usize,

    attention_norm: Tensor,
    query: Linear,
    key: Linear,
    value: Linear,
    /// Only Qwen 3 normalises each head's queries and keys.
    query_norm: Option<Tensor>,
    key_norm: Option<Tensor>,
    attention_output: Linear,

    feed_forward_norm: Tensor,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Layer {
    pub(super) fn new(index: usize, config: &Config, weights: &mut Weights) -> Result<Self> {
        let name = |safetensors, gguf| TensorName::in_layer(index, safetensors, gguf);
        let Config { hidden_size: hidden, head_size, .. } = *config;
        let query_width = config.heads * head_size;
        let key_width = config.key_value_heads * head_size;

        let query_norm =
            weights.take_optional_norm(&name("self_attn.q_norm", "attn_q_norm"), head_size)?;
        let key_norm =
            weights.take_optional_norm(&name("self_attn.k_norm", "attn_k_norm"), head_size)?;
        // The gate's own shape gives the width of the feed-forward network.
        let gate = weights.take_linear(&name("mlp.gate_proj", "ffn_gate"), None, hidden)?;
        let inner_width = gate.matrix.outputs();

        let attention_norm = weights.take_norm(&name("input_layernorm", "attn_norm"), hidden)?;
        let mut linear = |name, outputs, inputs| weights.take_linear(&name, Some(outputs), inputs);
        let query = linear(name("self_attn.q_proj", "attn_q"), query_width, hidden)?;
        let key = linear(name("self_attn.k_proj", "attn_k"), key_width, hidden)?;
        let value = linear(name("self_attn.v_proj", "attn_v"), key_width, hidden)?;
        let attention_output =
            linear(name("self_attn.o_proj", "attn_output"), hidden, query_width)?;

        let feed_forward_norm =
            weights.take_norm(&name("post_attention_layernorm", "ffn_norm"), hidden)?;
        let up = weights.take_linear(&name("mlp.up_proj", "ffn_up"), Some(inner_width), hidden)?;
        let down =
            weights.take_linear(&name("mlp.down_proj", "ffn_down"), Some(hidden), inner_width)?;

        Ok(Self {
            index,
            attention_norm,
            query,
            key,
            value,
            query_norm,
            key_norm,
            attention_output,
            feed_forward_norm,
            gate,
            up,
            down,
        })
    }

    /// Whether the layer's matrices are stored as plain floats, and not quantized.
    pub(super) fn is_dense(&self) -> bool {
        matches!(self.gate.matrix, Matrix::Dense(_))
    }

    /// The states after this layer. It adds the batch's keys and values to each row's cache.
    pub(super) fn forward(
        &self,
        states: &Tensor,
        batch: &mut [Input<'_, KvCache>],
        positions: &Positions,
        config: &Config,
    ) -> Result<Tensor> {
        let states = (self.attend(states, batch, positions, config)? + states)?;
        self.feed_forward(&states, config)? + states
    }

    fn attend(
        &self,
        states: &Tensor,
        batch: &mut [Input<'_, KvCache>],
        positions: &Positions,
        config: &Config,
    ) -> Result<Tensor> {
        let normed = rms_norm(states, &self.attention_norm, config.norm_epsilon)?;
        let queries = project_to_heads(&normed, &self.query, self.query_norm.as_ref(), config)?;
        let queries = (positions.rotate(&queries)? / (config.head_size as f64).sqrt())?;
        let keys = project_to_heads(&normed, &self.key, self.key_norm.as_ref(), config)?;
        let keys = positions.rotate(&keys)?;
        let values = project_to_heads(&normed, &self.value, None, config)?;

        let mut outputs = Vec::with_capacity(batch.len());
        let mut start = 0;
        for (row, causal_mask) in batch.iter_mut().zip(&positions.causal_masks) {
            let length = row.tokens.len();
            let of_row = |heads: &Tensor| heads.narrow(1, start, length);
            let new = KeysAndValues { keys: of_row(&keys)?, values: of_row(&values)? };
            let all = row.cache.append(self.index, &new)?;
            outputs.push(attend_in_row(&of_row(&queries)?, &all, causal_mask.as_ref(), config)?);
            start += length;
        }
        self.attention_output.apply(&Tensor::cat(&outputs, 0)?)
    }

    fn feed_forward(&self, states: &Tensor, config: &Config) -> Result<Tensor> {
        let normed = rms_norm(states, &self.feed_forward_norm, config.norm_epsilon)?;
        let gate = self.gate.apply(&normed)?.silu()?;
        let gated = (gate * self.up.apply(&normed)?)?;
        self.down.apply(&gated)
    }
}

/// Projects states to queries, keys or values, of shape `[heads, tokens, head_size]`.
fn project_to_heads(
    states: &Tensor,
    projection: &Linear,
    head_norm: Option<&Tensor>,
    config: &Config,
) -> Result<Tensor> {
    let tokens = states.dim(0)?;
    let by_token = projection.apply(states)?.reshape((tokens, (), config.head_size))?;
    let by_head = by_token.transpose(0, 1)?.contiguous()?;
    match head_norm {
        Some(norm) => rms_norm(&by_head, norm, config.norm_epsilon),
        None => Ok(by_head),
    }
}

/// Attends from one row's new queries to all its keys, and gives `[tokens, heads * head_size]`.
fn attend_in_row(
    queries: &Tensor,
    cached: &KeysAndValues,
    causal_mask: Option<&Tensor>,
    config: &Config,
) -> Result<Tensor> {
    let Config { heads, key_value_heads, head_size, .. } = *config;
    let tokens = queries.dim(1)?;
    let positions = cached.keys.dim(1)?;

    // The queries that share a key head are stacked, so that no key or value has to be repeated.
    let stacked = queries.reshape((key_value_heads, (), head_size))?;
    let mut scores = stacked.matmul(&cached.keys.t()?)?.to_dtype(DType::F32)?;
    if let Some(mask) = causal_mask {
        scores = scores.reshape((heads, tokens, ()))?.broadcast_add(mask)?;
    }
    let shares = softmax_last_dim(&scores)?.to_dtype(queries.dtype())?;
    let mixed = shares.reshape((key_value_heads, (), positions))?.matmul(&cached.values)?;

    let by_token = mixed.reshape((heads, tokens, ()))?.transpose(0, 1)?;
    by_token.reshape((tokens, ()))
}
