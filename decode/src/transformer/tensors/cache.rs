//! The keys and values that a sequence has produced so far, copied on write.
//!
//! A layer's buffers have room to spare and are appended to in place, but only while a single
//! cache holds them. So a fork costs nothing until it is fed, and can never disturb another.

use std::sync::Arc;

use candle_core::{Result, Tensor};

/// A buffer's capacity is a multiple of this many positions. A larger step would copy less often,
/// and leave more memory unused in every fork.
const CAPACITY_STEP: usize = 256;

/// The dimension of the keys and values that runs over positions.
const POSITION_DIMENSION: usize = 1;

/// What a [`Transformer`](super::Transformer) remembers of one sequence. A clone is a fork.
#[derive(Clone, Debug)]
pub struct KvCache {
    /// The buffers of each layer, which are allocated by the first pass.
    layers: Vec<Option<Arc<KeysAndValues>>>,
    /// The number of positions in use. A pass raises it once every layer has been written.
    pub(super) len: usize,
}

impl KvCache {
    pub(super) fn new(layer_count: usize) -> Self {
        Self { layers: vec![None; layer_count], len: 0 }
    }

    pub(super) fn layer_count(&self) -> usize {
        self.layers.len()
    }

    /// Writes a layer's new keys and values after the positions in use, and gives them all.
    pub(super) fn append(&mut self, layer: usize, new: &KeysAndValues) -> Result<KeysAndValues> {
        let new_len = self.len + new.positions()?;
        let buffers = self.writable_buffers(layer, new_len, new)?;
        buffers.write_at(self.len, new)?;
        buffers.first(new_len)
    }

    /// A layer's buffers, once no other cache shares them and they have room for `needed`
    /// positions. New ones get their other dimensions, type and device from `like`.
    fn writable_buffers(
        &mut self,
        layer: usize,
        needed: usize,
        like: &KeysAndValues,
    ) -> Result<Arc<KeysAndValues>> {
        let current = &self.layers[layer];
        if let Some(buffers) = current
            && Arc::strong_count(buffers) == 1
            && buffers.positions()? >= needed
        {
            return Ok(Arc::clone(buffers));
        }
        let fresh = Arc::new(like.zeros_with_positions(needed.next_multiple_of(CAPACITY_STEP))?);
        if let Some(old) = current {
            fresh.write_at(0, &old.first(self.len)?)?;
        }
        self.layers[layer] = Some(Arc::clone(&fresh));
        Ok(fresh)
    }
}

/// Keys and values of one layer, each of shape `[key_value_heads, positions, head_size]`.
#[derive(Debug)]
pub(super) struct KeysAndValues {
    pub(super) keys: Tensor,
    pub(super) values: Tensor,
}

impl KeysAndValues {
    fn positions(&self) -> Result<usize> {
        self.keys.dim(POSITION_DIMENSION)
    }

    /// A view of the first `count` positions.
    fn first(&self, count: usize) -> Result<Self> {
        Ok(Self {
            keys: self.keys.narrow(POSITION_DIMENSION, 0, count)?,
            values: self.values.narrow(POSITION_DIMENSION, 0, count)?,
        })
    }

    /// Overwrites the positions from `start` on, in place.
    fn write_at(&self, start: usize, new: &Self) -> Result<()> {
        self.keys.slice_set(&new.keys.contiguous()?, POSITION_DIMENSION, start)?;
        self.values.slice_set(&new.values.contiguous()?, POSITION_DIMENSION, start)
    }

    /// Zeros that are like these keys and values in all but their number of positions.
    fn zeros_with_positions(&self, positions: usize) -> Result<Self> {
        let (heads, _, head_size) = self.keys.dims3()?;
        let shape = (heads, positions, head_size);
        Ok(Self {
            keys: Tensor::zeros(shape, self.keys.dtype(), self.keys.device())?,
            values: Tensor::zeros(shape, self.values.dtype(), self.values.device())?,
        })
    }
}
