//! The keys and values that a sequence has produced so far, in the form of either network.

use candle_core::{Result, bail};

use super::config::Config;
use super::row::Row;
use super::{cpu, tensors};
use crate::Input;

/// What a [`Transformer`](super::Transformer) remembers of one sequence. A clone is a fork.
#[derive(Clone, Debug)]
pub struct KvCache {
    /// Only the list of the model's own network has entries, one for each layer.
    on_cpu: Vec<cpu::LayerMemory>,
    on_tensors: Vec<tensors::LayerMemory>,
    /// The heads of keys and values, and their size.
    heads: (usize, usize),
    /// The number of positions in use. A pass raises it once every layer has been written.
    pub(super) len: usize,
}

impl KvCache {
    pub(super) fn new(config: &Config) -> Self {
        let heads = (config.key_value_heads, config.head_size);
        Self { on_cpu: Vec::new(), on_tensors: Vec::new(), heads, len: 0 }
    }

    pub(super) fn on_cpu(&mut self) -> &mut Vec<cpu::LayerMemory> {
        &mut self.on_cpu
    }

    pub(super) fn on_tensors(&mut self) -> &mut Vec<tensors::LayerMemory> {
        &mut self.on_tensors
    }
}

/// The rows of a batch, for the network whose memory `memory_of` gives.
pub(super) fn rows_of<'a, LayerMemory>(
    batch: &'a mut [Input<'_, KvCache>],
    memory_of: fn(&mut KvCache) -> &mut Vec<LayerMemory>,
    config: &Config,
) -> Result<Vec<Row<'a, LayerMemory>>> {
    let mut rows = Vec::with_capacity(batch.len());
    for input in batch {
        let has_same_heads = input.cache.heads == (config.key_value_heads, config.head_size);
        let position = input.cache.len;
        let memory = memory_of(input.cache);
        if !has_same_heads || memory.len() != config.layers {
            bail!("the cache belongs to another model");
        }
        rows.push(Row { tokens: input.tokens, position, memory });
    }
    Ok(rows)
}
