//! The partition of states that [minimisation](super::minimise) refines.
//!
//! All states are kept in one list, in which each block is a contiguous span. States are split off
//! by swapping them to the front of their span, so a split costs only as much as the states that
//! it moves.

use super::CharSetId;
use super::minimise::RawStateId;
use crate::base::{Id, IdVec, define_id};
use std::ops::Range;

define_id! {
    /// A block of a [`Partition`].
    pub(super) struct BlockId;
}

impl BlockId {
    /// Stands for the block of a state that the partition leaves out.
    const NONE: Self = Self(u32::MAX);
}

/// Says on which characters a state enters the splitter, the block that others are being split by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SplitKey {
    /// The block that the state is in.
    pub block: BlockId,
    pub label: CharSetId,
    pub state: RawStateId,
}

/// Some of an automaton's states, divided into blocks.
pub(super) struct Partition {
    order: Vec<RawStateId>,
    /// Where each state is in `order`.
    position_of: IdVec<RawStateId, usize>,
    block_of: IdVec<RawStateId, BlockId>,
    blocks: IdVec<BlockId, StateBlock>,
    /// The blocks that the others have yet to be split by.
    splitters: Vec<BlockId>,
}

struct StateBlock {
    /// Where its members are in [`Partition::order`].
    span: Range<usize>,
    /// Whether it is among [`Partition::splitters`].
    is_splitter: bool,
}

impl Partition {
    /// Two blocks, for an automaton of `state_count` states: `order` up to `boundary`, and the rest
    /// of `order`. Both are splitters.
    pub fn new(state_count: usize, order: Vec<RawStateId>, boundary: usize) -> Self {
        let mut blocks = IdVec::default();
        let first = blocks.push(StateBlock { span: 0..boundary, is_splitter: true });
        let second = blocks.push(StateBlock { span: boundary..order.len(), is_splitter: true });
        let mut position_of = IdVec::filled(0, state_count);
        let mut block_of = IdVec::filled(BlockId::NONE, state_count);
        for (position, &state) in order.iter().enumerate() {
            position_of[state] = position;
            block_of[state] = if position < boundary { first } else { second };
        }
        Self { order, position_of, block_of, blocks, splitters: vec![second, first] }
    }

    pub fn contains(&self, state: RawStateId) -> bool {
        self.block_of[state] != BlockId::NONE
    }

    /// The block of `state`, which the partition must contain.
    pub fn block_of(&self, state: RawStateId) -> BlockId {
        self.block_of[state]
    }

    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    pub fn members(&self, block: BlockId) -> &[RawStateId] {
        &self.order[self.blocks[block].span.clone()]
    }

    /// Takes a block that the others have yet to be split by.
    pub fn next_splitter(&mut self) -> Option<BlockId> {
        let block = self.splitters.pop()?;
        self.blocks[block].is_splitter = false;
        Some(block)
    }

    /// Splits one block, given the sorted keys of some of its members. Those with equal labels stay
    /// together, and so do those that have no key.
    pub fn split(&mut self, keys: &[SplitKey]) {
        let block = keys[0].block;
        let first_new = self.blocks.len();
        for group in keys.chunk_by(|a, b| a.label == b.label) {
            if group.len() < self.blocks[block].span.len() {
                self.split_off(block, group);
            }
        }

        // Splitting by a block and by all its pieces but one implies the split by that one, so the
        // largest can be left out. That is what gives the logarithmic bound.
        let new_blocks = (first_new..self.blocks.len()).map(BlockId::from_index);
        let pieces = std::iter::once(block).chain(new_blocks);
        let left_out = if self.blocks[block].is_splitter {
            Some(block)
        } else {
            pieces.clone().max_by_key(|&piece| self.blocks[piece].span.len())
        };
        for piece in pieces {
            if Some(piece) != left_out {
                self.blocks[piece].is_splitter = true;
                self.splitters.push(piece);
            }
        }
    }

    /// Moves the states of `group` from `block` into a new block.
    fn split_off(&mut self, block: BlockId, group: &[SplitKey]) {
        let start = self.blocks[block].span.start;
        let span = start..start + group.len();
        self.blocks[block].span.start = span.end;
        let new_block = self.blocks.push(StateBlock { span: span.clone(), is_splitter: false });
        for (position, key) in span.zip(group) {
            let old_position = self.position_of[key.state];
            let displaced = self.order[position];
            self.order.swap(old_position, position);
            self.position_of[displaced] = old_position;
            self.position_of[key.state] = position;
            self.block_of[key.state] = new_block;
        }
    }
}
