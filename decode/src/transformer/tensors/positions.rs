//! What attention needs to know of where each token of a batch stands in its own sequence.
//!
//! Rotary position embedding (RoPE) turns each pair of a head's dimensions by an angle in
//! proportion to the token's position. A causal mask keeps a token from seeing the later tokens of
//! its row. Both are the same for every layer, so they are computed once for a pass.

use std::ops::Range;

use candle_core::{DType, Device, Result, Tensor};
use candle_nn::rotary_emb::{rope, rope_i};

use super::cache::LayerMemory;
use crate::transformer::config::{Config, RopePairs};
use crate::transformer::row::Row;

/// The rotations and the causal masks of one forward pass.
pub(super) struct Positions {
    /// The cosine of each token's angle for each pair: `[tokens, head_size / 2]`.
    cosines: Tensor,
    sines: Tensor,
    pairs: RopePairs,
    /// One for each row of the batch. A row of a single token has nothing later to hide.
    pub(super) causal_masks: Vec<Option<Tensor>>,
}

impl Positions {
    pub(super) fn new(
        rows: &[Row<'_, LayerMemory>],
        config: &Config,
        device: &Device,
        dtype: DType,
    ) -> Result<Self> {
        let mut angles = Vec::new();
        let mut causal_masks = Vec::with_capacity(rows.len());
        for row in rows {
            angles.extend(row.angles(config));
            causal_masks.push(causal_mask(row.positions(), device)?);
        }

        let table = |function: fn(f64) -> f64| {
            let values = angles.iter().map(|&angle| function(angle) as f32);
            Tensor::from_iter(values, device)?.reshape(((), config.head_size / 2))?.to_dtype(dtype)
        };
        Ok(Self {
            cosines: table(f64::cos)?,
            sines: table(f64::sin)?,
            pairs: config.rope_pairs,
            causal_masks,
        })
    }

    /// Rotates queries or keys of shape `[heads, tokens, head_size]`.
    pub(super) fn rotate(&self, heads: &Tensor) -> Result<Tensor> {
        let as_batch = heads.unsqueeze(0)?;
        let rotated = match self.pairs {
            RopePairs::HalfHeadApart => rope(&as_batch, &self.cosines, &self.sines)?,
            RopePairs::Adjacent => rope_i(&as_batch, &self.cosines, &self.sines)?,
        };
        rotated.squeeze(0)
    }
}

/// What to add to the attention scores of the queries at these positions: `-inf` for each later
/// key, and 0 for the rest. Its shape is `[queries, keys]`.
fn causal_mask(queries: Range<usize>, device: &Device) -> Result<Option<Tensor>> {
    let query_count = queries.len();
    let key_count = queries.end;
    if query_count <= 1 {
        return Ok(None);
    }
    let mut mask = Vec::with_capacity(query_count * key_count);
    for query in queries {
        mask.extend((0..key_count).map(|key| if key > query { f32::NEG_INFINITY } else { 0.0 }));
    }
    Tensor::from_vec(mask, (query_count, key_count), device).map(Some)
}
