//! One layer on tensors: attention, and then a gated feed-forward network.
//!
//! Each half normalises the states, and adds its result to them. States have the shape
//! `[tokens, hidden_size]`, with the tokens of all the batch's rows laid end to end.

use candle_core::{DType, Result, Tensor};
use candle_nn::ops::{rms_norm, softmax_last_dim};

use super::cache::{KeysAndValues, LayerMemory};
use super::positions::Positions;
use crate::transformer::config::Config;
use crate::transformer::matrix::{Linear, Matrix};
use crate::transformer::parameters::Layer;
use crate::transformer::row::Row;

impl Layer<Matrix, Tensor> {
    /// The states after this layer, which is the model's `index`th. It adds the new keys and values
    /// to each row's memory.
    pub(super) fn forward(
        &self,
        index: usize,
        states: &Tensor,
        rows: &mut [Row<'_, LayerMemory>],
        positions: &Positions,
        config: &Config,
    ) -> Result<Tensor> {
        let normed = rms_norm(states, &self.attention_norm, config.norm_epsilon)?;
        let queries = project_to_heads(&normed, &self.query, self.query_norm.as_ref(), config)?;
        let queries = (positions.rotate(&queries)? / (config.head_size as f64).sqrt())?;
        let keys = project_to_heads(&normed, &self.key, self.key_norm.as_ref(), config)?;
        let keys = positions.rotate(&keys)?;
        let values = project_to_heads(&normed, &self.value, None, config)?;

        let mut outputs = Vec::with_capacity(rows.len());
        let mut start = 0;
        for (row, causal_mask) in rows.iter_mut().zip(&positions.causal_masks) {
            let length = row.tokens.len();
            let of_row = |heads: &Tensor| heads.narrow(1, start, length);
            let new = KeysAndValues { keys: of_row(&keys)?, values: of_row(&values)? };
            let all = row.memory[index].append(row.position, &new)?;
            outputs.push(attend_in_row(&of_row(&queries)?, &all, causal_mask.as_ref(), config)?);
            start += length;
        }
        let states = (self.attention_output.apply(&Tensor::cat(&outputs, 0)?)? + states)?;
        self.feed_forward(&states, config)? + states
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
    projection: &Linear<Matrix, Tensor>,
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
