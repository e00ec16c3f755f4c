//! Shares runs of optional keys between the paths through an object.
//!
//! With 200 kinds of object that each limit five keys of their own, every kind may still have the
//! keys of all the others, with any value. That is 200 paths through 1,000 slots. But a path that has
//! nothing to say about some slots takes them just as every other such path does. So slots are
//! grouped into *blocks* of 4, 16, 64 and so on, each of which is spelled once and called. A path then
//! takes a few blocks in place of hundreds of slots.
//!
//! Snapshots show every slot of every path, so only a compile has blocks.

use super::Speller;
use super::collections::Container;
use crate::base::grammar::{Expr, Graph};
use crate::frontend::schema::algebra::{
    Algebra, IdleTests, Layout, LayoutState, Result, Term, TermKind,
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Each block is this many of the next smaller size. More would give a step more blocks to try, and
/// fewer would spell each slot more often.
const BLOCK_FACTOR: usize = 4;

/// Finds the blocks of one layout.
pub(super) struct BlockFinder<'l> {
    positions: FxHashMap<&'l str, usize>,
    /// The positions at which every block ends: those of the required slots, and that of the tail.
    barriers: Vec<usize>,
}

impl<'l> BlockFinder<'l> {
    pub fn new(layout: &'l Layout) -> Self {
        let slots = layout.slots.iter().zip(0..);
        let required =
            slots.clone().filter(|(slot, _)| slot.required).map(|(_, position)| position);
        Self {
            positions: slots
                .filter_map(|(slot, position)| Some((slot.key.name()?, position)))
                .collect(),
            barriers: required.chain([layout.slots.len()]).collect(),
        }
    }

    /// The largest block that begins at `state`, and that its formula says nothing about.
    pub fn block_at(
        &self,
        algebra: &mut Algebra<'_>,
        state: LayoutState,
    ) -> Result<Option<Range<usize>>> {
        let start = state.position;
        // A path with no conditions left is the same for all, and is spelled once anyway.
        if !start.is_multiple_of(BLOCK_FACTOR) || state.formula == Term::TRUE {
            return Ok(None);
        }
        let next_barrier = self.barriers.partition_point(|&barrier| barrier < start);
        let Some(mut end) = self.barriers.get(next_barrier).copied() else { return Ok(None) };
        let literals = algebra.literals(state.formula);
        algebra.spend(literals.len())?;
        for literal in literals {
            let (TermKind::Has(key) | TermKind::Member(key, _)) = &*algebra.node(literal) else {
                return Ok(None);
            };
            end = end.min(self.positions.get(&**key).copied().unwrap_or(start));
        }
        let sizes = std::iter::successors(Some(BLOCK_FACTOR), |size| Some(size * BLOCK_FACTOR));
        let fitting = sizes.take_while(|&size| start.is_multiple_of(size) && start + size <= end);
        Ok(fitting.last().map(|size| start..start + size))
    }
}

impl Speller<'_, '_, '_> {
    /// One or more of the members of `block`, in their order and with a `separator` between them.
    pub(super) fn block(
        &mut self,
        Container { layout, site, path, .. }: Container<'_>,
        block: Range<usize>,
        separator: Expr,
    ) -> Result<Expr> {
        let before = |position: usize| 2 * (position - block.start) as u32;
        let after = |position: usize| before(position) + 1;
        let mut graph = Graph { edges: Vec::new(), accepting: block.clone().map(after).collect() };
        for position in block.clone() {
            let (slot, state) =
                (&layout.slots[position], LayoutState { position, formula: Term::TRUE });
            for filling in layout.fill(self.algebra, state, slot, IdleTests::Drop)? {
                let member = self.member(layout, slot, filling.value, site, path)?;
                graph.edges.push((before(position), member.expr, after(position)));
            }
            if position + 1 < block.end {
                graph.edges.push((before(position), Expr::EMPTY, before(position + 1)));
                graph.edges.push((after(position), separator, before(position + 1)));
            }
        }
        let members = self.cx.grammar.graph(graph);
        Ok(self.cx.grammar.shared(members))
    }
}
