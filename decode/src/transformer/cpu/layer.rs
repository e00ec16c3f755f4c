//! One layer on the CPU: attention, and then a gated feed-forward network.
//!
//! Each half normalises the states, and adds its result to them. States have the shape
//! `[tokens, hidden_size]`, with the tokens of all the batch's rows laid end to end.

use std::ops::Range;

use candle_core::Result;
use rayon::prelude::*;

use super::attention::HeadMemory;
use super::kernel::PROCESSOR;
use super::math;
use super::matrix::{CpuMatrix, Rows};
use crate::transformer::config::Config;
use crate::transformer::parameters::Layer;

/// One sequence's part in a pass through one layer.
pub(super) struct Span<'a> {
    /// Where its tokens are among those of the pass.
    pub(super) tokens: Range<usize>,
    /// The position of the first of them in the sequence.
    pub(super) position: usize,
    pub(super) memory: &'a mut [HeadMemory],
}

/// A few tokens of one sequence, and the query heads that share one head of keys and values.
struct AttentionTask<'a> {
    tokens: Range<usize>,
    position: usize,
    head: usize,
    memory: &'a HeadMemory,
}

impl Layer<CpuMatrix, Vec<f32>> {
    /// Updates the states, and adds the new keys and values to each span's memory. `turns` has the
    /// sine and cosine for each token and each pair of a head's dimensions.
    pub(super) fn forward(
        &self,
        states: &mut [f32],
        spans: &mut [Span<'_>],
        turns: &[(f32, f32)],
        config: &Config,
    ) -> Result<()> {
        let normed = normalised(states, &self.attention_norm, config);
        let inputs = Rows::new(&normed, config.hidden_size);
        let (mut queries, mut keys) = (self.query.apply(&inputs)?, self.key.apply(&inputs)?);
        rotate(&mut queries, self.query_norm.as_deref(), turns, config);
        rotate(&mut keys, self.key_norm.as_deref(), turns, config);
        remember(spans, &keys, &self.value.apply(&inputs)?, config);
        let mixed = attend(&queries, spans, config);
        let inputs = Rows::new(&mixed, config.heads * config.head_size);
        math::add(states, &self.attention_output.apply(&inputs)?);

        let normed = normalised(states, &self.feed_forward_norm, config);
        let inputs = Rows::new(&normed, config.hidden_size);
        let mut gates = self.gate.apply(&inputs)?;
        math::open_gates(&mut gates, &self.up.apply(&inputs)?);
        math::add(states, &self.down.apply(&Rows::new(&gates, self.gate.matrix.outputs()))?);
        Ok(())
    }
}

fn normalised(states: &[f32], weights: &[f32], config: &Config) -> Vec<f32> {
    let mut normed = states.to_vec();
    math::normalise(&mut normed, weights, config.norm_epsilon);
    normed
}

/// Normalises each head if the model does that, and rotates it by its token's position.
fn rotate(heads: &mut [f32], norm: Option<&[f32]>, turns: &[(f32, f32)], config: &Config) {
    if let Some(weights) = norm {
        math::normalise(heads, weights, config.norm_epsilon);
    }
    let turns_by_token = turns.chunks(config.head_size / 2);
    let width = heads.len() / turns_by_token.len();
    for (heads, turns) in heads.chunks_mut(width).zip(turns_by_token) {
        math::rotate(heads, turns, config.rope_pairs);
    }
}

fn remember(spans: &mut [Span<'_>], keys: &[f32], values: &[f32], config: &Config) {
    for span in spans {
        for (token, position) in span.tokens.clone().zip(span.position..) {
            for (head, memory) in span.memory.iter_mut().enumerate() {
                let start = (token * config.key_value_heads + head) * config.head_size;
                let numbers = start..start + config.head_size;
                memory.write(position, &keys[numbers.clone()], &values[numbers]);
            }
        }
    }
}

/// The values that each query mixes, in the queries' own shape: `[tokens, heads, head_size]`.
fn attend(queries: &[f32], spans: &[Span<'_>], config: &Config) -> Vec<f32> {
    let group = config.heads / config.key_value_heads;
    let group_width = group * config.head_size;
    let place_of = |token: usize, head: usize| {
        let start = (token * config.key_value_heads + head) * group_width;
        start..start + group_width
    };

    let tasks = attention_tasks(spans, (PROCESSOR.tile_rows / group).max(1));
    let results = tasks.par_iter().map(|task| {
        let mut own_queries = Vec::with_capacity(task.tokens.len() * group_width);
        for token in task.tokens.clone() {
            own_queries.extend_from_slice(&queries[place_of(token, task.head)]);
        }
        task.memory.attend(&own_queries, task.position, group, config.head_size)
    });

    let mut mixed = vec![0.0; queries.len()];
    for (task, result) in tasks.iter().zip(results.collect::<Vec<_>>()) {
        for (token, numbers) in task.tokens.clone().zip(result.chunks(group_width)) {
            mixed[place_of(token, task.head)].copy_from_slice(numbers);
        }
    }
    mixed
}

fn attention_tasks<'a>(spans: &'a [Span<'_>], tokens_per_task: usize) -> Vec<AttentionTask<'a>> {
    let mut tasks = Vec::new();
    for span in spans {
        for (head, memory) in span.memory.iter().enumerate() {
            for start in span.tokens.clone().step_by(tokens_per_task) {
                let tokens = start..span.tokens.end.min(start + tokens_per_task);
                let position = span.position + start - span.tokens.start;
                tasks.push(AttentionTask { tokens, position, head, memory });
            }
        }
    }
    tasks
}
