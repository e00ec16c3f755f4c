//! The transformer in candle's tensor operations, which is how it runs on a GPU.

mod cache;
mod layer;
mod positions;

use candle_core::{Result, Tensor};
use candle_nn::ops::rms_norm;

pub(super) use self::cache::LayerMemory;
use self::positions::Positions;
use super::config::Config;
use super::matrix::Matrix;
use super::parameters::Parameters;
use super::row::Row;

/// A model's weights, on their device.
pub(super) struct Network(pub(super) Parameters<Matrix, Tensor>);

impl Network {
    /// Feeds the rows, and gives the normalised last states of the tokens that are `wanted`.
    pub(super) fn states(
        &self,
        rows: &mut [Row<'_, LayerMemory>],
        wanted: &[u32],
        config: &Config,
    ) -> Result<Tensor> {
        let Parameters { embedding, layers, final_norm, .. } = &self.0;
        let (device, dtype) = (final_norm.device(), final_norm.dtype());
        // A copy to the device may wait for the work before it, so all of them come first.
        let positions = Positions::new(rows, config, device, dtype)?;
        let wanted = Tensor::new(wanted, device)?;
        let tokens = Tensor::from_iter(rows.iter().flat_map(|row| row.tokens).copied(), device)?;

        let mut states = embedding.select_rows(&tokens)?.to_dtype(dtype)?;
        for (index, layer) in layers.iter().enumerate() {
            states = layer.forward(index, &states, rows, &positions, config)?;
        }
        rms_norm(&states.index_select(&wanted, 0)?, final_norm, config.norm_epsilon)
    }

    pub(super) fn logits(&self, states: &Tensor) -> Result<Tensor> {
        self.0.output().apply(states)
    }
}
