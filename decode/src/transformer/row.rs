//! One sequence's part in a forward pass, as both networks take it.

use std::ops::Range;

use super::config::Config;

/// The tokens to append to one sequence.
pub(super) struct Row<'a, LayerMemory> {
    pub(super) tokens: &'a [u32],
    /// The position of the first of them. What the memory holds from there on is overwritten.
    pub(super) position: usize,
    pub(super) memory: &'a mut [LayerMemory],
}

impl<LayerMemory> Row<'_, LayerMemory> {
    pub(super) fn positions(&self) -> Range<usize> {
        self.position..self.position + self.tokens.len()
    }

    /// The angle by which each token turns each pair of a head's dimensions.
    pub(super) fn angles(&self, config: &Config) -> impl Iterator<Item = f64> {
        self.positions().flat_map(|position| {
            config.rope_frequencies.iter().map(move |frequency| position as f64 * frequency)
        })
    }
}
