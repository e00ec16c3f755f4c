//! Keys and values, copied on write.
//!
//! A layer's buffers have room to spare and are appended to in place, but only while a single
//! cache holds them. So a fork costs nothing until it is fed, and can never disturb another.

use std::sync::Arc;

use candle_core::{Result, Tensor};

/// Buffers grow by this many positions at a time.
const GROWTH: usize = 256;

/// What a [`Transformer`](super::Transformer) remembers of one sequence. A clone is a fork.
#[derive(Clone, Debug)]
pub struct KvCache {
    /// For each layer, keys and values of shape `[heads, capacity, head_dim]`.
    layers: Vec<Option<Arc<[Tensor; 2]>>>,
    /// The positions in use. A pass raises it once every layer has been written.
    pub(super) len: usize,
}

impl KvCache {
    pub(super) fn new(layers: usize) -> Self {
        Self { layers: vec![None; layers], len: 0 }
    }

    pub(super) fn layers(&self) -> usize {
        self.layers.len()
    }

    /// Writes a layer's new keys and values after `len`, and gives all of them.
    pub(super) fn append(&mut self, layer: usize, new: [Tensor; 2]) -> Result<[Tensor; 2]> {
        let (heads, count, head_dim) = new[0].dims3()?;
        let (len, end) = (self.len, self.len + count);
        let buffers = match &self.layers[layer] {
            Some(own) if Arc::strong_count(own) == 1 && own[0].dim(1)? >= end => own.clone(),
            old => {
                let shape = (heads, end.next_multiple_of(GROWTH), head_dim);
                let copy = |index: usize| -> Result<Tensor> {
                    let buffer = Tensor::zeros(shape, new[index].dtype(), new[index].device())?;
                    if let Some(old) = old {
                        buffer.slice_set(&old[index].narrow(1, 0, len)?.contiguous()?, 1, 0)?;
                    }
                    Ok(buffer)
                };
                Arc::new([copy(0)?, copy(1)?])
            }
        };
        let buffers = self.layers[layer].insert(buffers);
        let write = |index: usize| {
            buffers[index].slice_set(&new[index].contiguous()?, 1, len)?;
            buffers[index].narrow(1, 0, end)
        };
        Ok([write(0)?, write(1)?])
    }
}
