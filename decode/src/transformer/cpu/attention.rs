//! Attention on the CPU. Keys and values are kept as panels, so both of its products use the
//! [kernel](super::kernel).

use super::kernel::{PROCESSOR, Panel, Tiles};
use super::math::softmax;
use super::panels::join_panels;

/// The keys and values of one head, for one sequence and layer.
#[derive(Clone, Debug, Default)]
pub(in crate::transformer) struct HeadMemory {
    /// Positions are the outputs here: `[positions / width, head_size, width]`.
    keys: Vec<f32>,
    /// Positions are the inputs here. Each panel has the shape `[positions, width]`.
    values: Vec<Vec<f32>>,
}

impl HeadMemory {
    /// Stores the key and the value of a position, and forgets all later ones.
    pub(super) fn write(&mut self, position: usize, key: &[f32], value: &[f32]) {
        let width = PROCESSOR.panel_width;
        let panel_start = position / width * width * key.len();
        self.keys.resize(panel_start + width * key.len(), 0.0);
        for (across_positions, &number) in self.keys[panel_start..].chunks_mut(width).zip(key) {
            across_positions[position % width] = number;
        }

        self.values.resize(value.len().div_ceil(width), Vec::new());
        for (panel, part) in self.values.iter_mut().zip(value.chunks(width)) {
            panel.truncate(position * width);
            panel.extend_from_slice(part);
            panel.resize((position + 1) * width, 0.0);
        }
    }

    /// Mixes the values for each query. `queries` has the shape `[tokens, group, head_size]`, and
    /// so has the result. The first token is at `position`, and none sees a later one.
    pub(super) fn attend(
        &self,
        queries: &[f32],
        position: usize,
        group: usize,
        head_size: usize,
    ) -> Vec<f32> {
        let width = PROCESSOR.panel_width;
        let positions = position + queries.len() / (group * head_size);
        let key_panels = self.keys.chunks(width * head_size).take(positions.div_ceil(width));
        let mut scores = product(queries, head_size, key_panels, positions);

        let scale = 1.0 / (head_size as f32).sqrt();
        for (row, scores) in scores.chunks_mut(positions).enumerate() {
            let (seen, later) = scores.split_at_mut(position + row / group + 1);
            softmax(seen, scale);
            later.fill(0.0);
        }
        product(&scores, positions, self.values.iter().map(Vec::as_slice), head_size)
    }
}

/// Multiplies rows of `inputs` numbers by the panels, and gives rows of `outputs` numbers.
fn product<'a>(
    rows: &[f32],
    inputs: usize,
    panels: impl ExactSizeIterator<Item = &'a [f32]>,
    outputs: usize,
) -> Vec<f32> {
    let width = PROCESSOR.panel_width;
    let tiles = Tiles::new(*PROCESSOR, rows, inputs);
    let mut by_panel = vec![0.0; panels.len() * tiles.rows() * width];
    for (panel, sums) in panels.zip(by_panel.chunks_mut(tiles.rows() * width)) {
        for (rows, tile) in tiles.iter() {
            let sums = &mut sums[rows.start * width..rows.end * width];
            PROCESSOR.multiply(tile, Panel::of_floats(panel), sums);
        }
    }
    join_panels(&by_panel, tiles.rows(), width, outputs)
}
