//! A dense matrix, stored as the [kernel](super::kernel) reads it.

use std::ops::Range;

use candle_core::{DType, Result, Tensor};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use pulp::bytemuck::cast_slice;
use rayon::prelude::*;

use super::kernel::{Encoding, Panel, Processor, Tiles};

/// The words in a cache line. A vector that lay across two lines would take two loads.
const WORDS_PER_LINE: usize = 16;

/// The fewest weights that are worth handing to another thread.
const MIN_WEIGHTS_PER_TASK: usize = 1 << 15;

/// Says whether any of these rows needs any of these outputs.
pub(super) type IsNeeded<'a> = &'a (dyn Fn(Range<usize>, Range<usize>) -> bool + Sync);

/// A matrix of shape `[outputs, inputs]`. The last panel is filled up with zeros.
pub(super) struct Panels {
    processor: Processor,
    /// The panels, from `start` on.
    words: Vec<u32>,
    start: usize,
    encoding: Encoding,
    outputs: usize,
    inputs: usize,
}

impl Panels {
    /// Rearranges a matrix. Weights of 16 bits stay that narrow, since a pass waits for memory.
    pub(super) fn new(processor: Processor, matrix: &Tensor) -> Result<Self> {
        let shape = matrix.dims2()?;
        let flat = matrix.flatten_all()?;
        if matrix.dtype() == DType::BF16 {
            let values = flat.to_vec1::<bf16>()?;
            return Ok(Self::pack(processor, values.reinterpret_cast(), shape, Encoding::Bf16));
        }
        if matrix.dtype() == DType::F16 {
            let values = flat.to_vec1::<f16>()?;
            // The kernel would read an infinity or a NaN as a large number.
            if values.iter().all(|value| value.is_finite()) {
                return Ok(Self::pack(processor, values.reinterpret_cast(), shape, Encoding::F16));
            }
        }
        let values = flat.to_dtype(DType::F32)?.to_vec1::<f32>()?;
        Ok(Self::pack(processor, cast_slice::<_, u32>(&values), shape, Encoding::F32))
    }

    fn pack<Bits: Copy + Into<u32> + Sync>(
        processor: Processor,
        weights: &[Bits],
        (outputs, inputs): (usize, usize),
        encoding: Encoding,
    ) -> Self {
        let mut matrix = Self { processor, words: Vec::new(), start: 0, encoding, outputs, inputs };
        let (width, stride) = (processor.panel_width, matrix.words_per_input());
        let length = outputs.div_ceil(width) * inputs * stride;
        matrix.words = vec![0; length + WORDS_PER_LINE];
        matrix.start = matrix.words.as_ptr().align_offset(size_of::<[u32; WORDS_PER_LINE]>());

        let panels = matrix.words[matrix.start..].par_chunks_mut(inputs * stride);
        panels.zip(weights.par_chunks(inputs * width)).for_each(|(panel, rows)| {
            for (output, row) in rows.chunks(inputs).enumerate() {
                let (word, shift) = place_of(output, stride);
                for (words, &weight) in panel.chunks_exact_mut(stride).zip(row) {
                    words[word] |= weight.into() << shift;
                }
            }
        });
        matrix
    }

    pub(super) fn outputs(&self) -> usize {
        self.outputs
    }

    /// The words that a panel takes for one input.
    fn words_per_input(&self) -> usize {
        match self.encoding {
            Encoding::F32 => self.processor.panel_width,
            Encoding::F16 | Encoding::Bf16 => self.processor.panel_width / 2,
        }
    }

    fn panel(&self, index: usize) -> Panel<'_> {
        let length = self.inputs * self.words_per_input();
        let words = &self.words[self.start + index * length..][..length];
        Panel { words, encoding: self.encoding }
    }

    /// The weights of one output, which is how an embedding is looked up.
    pub(super) fn row(&self, output: usize) -> impl Iterator<Item = f32> {
        let (width, stride) = (self.processor.panel_width, self.words_per_input());
        let (word, shift) = place_of(output % width, stride);
        self.panel(output / width).words.chunks_exact(stride).map(move |words| {
            let bits = words[word] >> shift;
            match self.encoding {
                Encoding::F32 => f32::from_bits(bits),
                Encoding::F16 => f16::from_bits(bits as u16).to_f32(),
                Encoding::Bf16 => bf16::from_bits(bits as u16).to_f32(),
            }
        })
    }

    /// Maps each row of inputs to a row of outputs. An output that is not needed may be left at 0.
    pub(super) fn apply(&self, tiles: &Tiles, is_needed: IsNeeded<'_>) -> Vec<f32> {
        let width = self.processor.panel_width;
        let panel_count = self.outputs.div_ceil(width);
        let sums_per_panel = tiles.rows() * width;
        let panels_per_task = MIN_WEIGHTS_PER_TASK.div_ceil(self.inputs * width);

        let mut by_panel = vec![0.0; panel_count * sums_per_panel];
        let tasks = by_panel.par_chunks_mut(sums_per_panel).with_min_len(panels_per_task);
        tasks.enumerate().for_each(|(index, sums)| {
            for (rows, tile) in tiles.iter() {
                if is_needed(rows.clone(), index * width..(index + 1) * width) {
                    let sums = &mut sums[rows.start * width..rows.end * width];
                    self.processor.multiply(tile, self.panel(index), sums);
                }
            }
        });
        join_panels(&by_panel, tiles.rows(), width, self.outputs)
    }
}

/// The word, and the shift within it, at which a panel keeps an output's weight for one input.
fn place_of(output: usize, words_per_input: usize) -> (usize, usize) {
    (output % words_per_input, 16 * (output / words_per_input))
}

/// Turns sums of shape `[panels, rows, width]` into `[rows, length]`, without the padding.
pub(super) fn join_panels(by_panel: &[f32], rows: usize, width: usize, length: usize) -> Vec<f32> {
    let mut by_row = Vec::with_capacity(rows * length + width);
    for row in 0..rows {
        for panel in by_panel.chunks_exact(rows * width) {
            by_row.extend_from_slice(&panel[row * width..][..width]);
        }
        by_row.truncate((row + 1) * length);
    }
    by_row
}
