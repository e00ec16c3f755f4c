//! The transformer on a CPU, on plain rows of floats.
//!
//! It exists because drafts need two things that candle's products do not give: a pass over a few
//! tokens that costs about as much as a pass over one, and the same bits from both. All arithmetic
//! is in F32, whatever the weights are stored as.

mod attention;
mod kernel;
mod layer;
mod math;
mod matrix;
mod panels;
#[cfg(test)]
mod tests;

use std::ops::Range;
use std::sync::Arc;

use candle_core::{Device, Result, Tensor};

use self::attention::HeadMemory;
use self::kernel::PROCESSOR;
use self::layer::Span;
use self::matrix::{CpuMatrix, Rows, floats_of};
use super::config::Config;
use super::matrix::Matrix;
use super::parameters::Parameters;
use super::row::Row;
use crate::Bitmask;

/// What one layer remembers of one sequence. Forks share it until one of them is fed.
pub(super) type LayerMemory = Arc<Vec<HeadMemory>>;

/// A model's weights, laid out for this processor.
pub(super) struct Network(Parameters<CpuMatrix, Vec<f32>>);

impl Network {
    pub(super) fn new(parameters: Parameters<Matrix, Tensor>) -> Result<Self> {
        parameters.convert(&CpuMatrix::new, &|vector| floats_of(&vector)).map(Self)
    }

    pub(super) fn new_memory(config: &Config) -> Vec<LayerMemory> {
        let layer = |_| Arc::new(vec![HeadMemory::default(); config.key_value_heads]);
        (0..config.layers).map(layer).collect()
    }

    /// What one more token adds to the time of a pass over one, roughly.
    pub(super) fn token_cost(&self) -> f64 {
        // candle's quantized products wait for arithmetic, and ours for memory.
        if self.is_dense() { 2.5 / PROCESSOR.panel_width as f64 } else { 0.6 }
    }

    pub(super) fn is_dense(&self) -> bool {
        self.0.matrices().all(|matrix| matches!(matrix, CpuMatrix::Dense(_)))
    }

    /// Feeds the rows, and gives the normalised last states of the tokens that are `wanted`.
    pub(super) fn states(
        &self,
        rows: &mut [Row<'_, LayerMemory>],
        wanted: &[u32],
        config: &Config,
    ) -> Result<Tensor> {
        let tokens: Vec<u32> = rows.iter().flat_map(|row| row.tokens).copied().collect();
        let angles = rows.iter().flat_map(|row| row.angles(config));
        let turns: Vec<_> = angles.map(|angle| (angle.sin() as f32, angle.cos() as f32)).collect();

        let mut states = self.0.embedding.select_rows(&tokens)?;
        for (index, layer) in self.0.layers.iter().enumerate() {
            layer.forward(&mut states, &mut spans(rows, index), &turns, config)?;
        }

        let hidden = config.hidden_size;
        let mut kept = Vec::with_capacity(wanted.len() * hidden);
        for &token in wanted {
            kept.extend_from_slice(&states[token as usize * hidden..][..hidden]);
        }
        math::normalise(&mut kept, &self.0.final_norm, config.norm_epsilon);
        Tensor::from_vec(kept, (wanted.len(), hidden), &Device::Cpu)
    }

    /// The logits for each state. Panels in which `needed` allows no token are skipped.
    pub(super) fn logits(&self, states: &Tensor, needed: Option<&Bitmask>) -> Result<Tensor> {
        let (rows, hidden) = states.dims2()?;
        let is_needed = |mut rows: Range<usize>, tokens: Range<usize>| {
            let in_panel = (u32::MAX >> (32 - tokens.len())) << (tokens.start % 32);
            let allows_any = |mask: &[u32]| mask[tokens.start / 32] & in_panel != 0;
            needed.is_none_or(|masks| rows.any(|row| allows_any(masks.row(row))))
        };
        let logits = self.0.output().apply(&Rows::new(&floats_of(states)?, hidden), &is_needed)?;
        Tensor::from_vec(logits, (rows, ()), &Device::Cpu)
    }
}

fn spans<'a>(rows: &'a mut [Row<'_, LayerMemory>], layer: usize) -> Vec<Span<'a>> {
    let mut end = 0;
    let mut spans = Vec::with_capacity(rows.len());
    for row in rows {
        let tokens = end..end + row.tokens.len();
        end = tokens.end;
        let memory = Arc::make_mut(&mut row.memory[layer]);
        spans.push(Span { tokens, position: row.position, memory });
    }
    spans
}
