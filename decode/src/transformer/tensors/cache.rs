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

/// What one layer remembers of one sequence. Its buffers are allocated by the first pass.
#[derive(Clone, Debug, Default)]
pub(in crate::transformer) struct LayerMemory(Option<Arc<KeysAndValues>>);

impl LayerMemory {
    /// Writes new keys and values after the first `kept` positions, and gives them all.
    pub(super) fn append(&mut self, kept: usize, new: &KeysAndValues) -> Result<KeysAndValues> {
        let new_len = kept + new.positions()?;
        let buffers = self.writable_buffers(kept, new_len, new)?;
        buffers.write_at(kept, new)?;
        buffers.first(new_len)
    }

    /// The buffers, once no other cache shares them and they have room for `needed` positions. New
    /// ones get their other dimensions, type and device from `like`.
    fn writable_buffers(
        &mut self,
        kept: usize,
        needed: usize,
        like: &KeysAndValues,
    ) -> Result<Arc<KeysAndValues>> {
        if let Some(buffers) = &self.0
            && Arc::strong_count(buffers) == 1
            && buffers.positions()? >= needed
        {
            return Ok(Arc::clone(buffers));
        }
        let fresh = Arc::new(like.zeros_with_positions(needed.next_multiple_of(CAPACITY_STEP))?);
        if let Some(old) = &self.0 {
            fresh.write_at(0, &old.first(kept)?)?;
        }
        self.0 = Some(Arc::clone(&fresh));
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
