//! Explores a layout into a finite graph, and keeps only the part that can reach the end.
//!
//! # Undeclared keys can repeat
//!
//! A grammar cannot stop a model from writing one undeclared key twice, and a reader then keeps only
//! the last value. That matters where a condition *wants* an undeclared member of some kind, as
//! `not: {additionalProperties: {type: "string"}}` wants one that is not a string. The text
//! `{"x": 1, "x": "a"}` has such a member, but the value that is read from it does not.
//!
//! So a wanted member gets two edges. On one it meets the want, and has to be the last member. On
//! the other more members may follow, but the want stays open, as if this member might be replaced.
//! If a value needs two wanted members, only one of them can be last, and the graph says that it
//! [needs distinct keys](LayoutGraph::needs_distinct_keys). The object is then a collection.

use super::blocks::BlockFinder;
use crate::base::{Id, IdVec, Interner, define_id};
use crate::frontend::schema::algebra::{
    Algebra, Filling, IdleTests, Layout, LayoutState, Result, Slot, Term, TermKind, Type,
};
use std::ops::Range;

/// The steps that an edge is charged. It stands for the many states that it will be lowered to, so
/// that a layout with too many edges fails here, where a keyword can be blamed.
const STEPS_PER_EDGE: usize = 150;

define_id! {
    /// A state of a [`LayoutGraph`]. The layout's starts come first.
    pub(super) struct LayoutNodeId;
}

/// What is assumed of the undeclared keys of one object.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum UndeclaredKeys {
    MayRepeat,
    AssumedDistinct,
}

/// Reading one item or member.
pub(super) struct FillEdge<'l> {
    pub slot: &'l Slot,
    /// The values that take this edge.
    pub value: Term,
    pub target: LayoutNodeId,
    /// Whether nothing may be read after it.
    pub must_be_last: bool,
}

/// A state of the layout, and what can be done in it.
pub(super) struct LayoutNode<'l> {
    pub state: LayoutState,
    /// Where reading nothing leads, if that is allowed.
    pub skip: Option<LayoutNodeId>,
    pub fills: Vec<FillEdge<'l>>,
    /// Present if it stands for a [block](super::blocks) of slots. Both reading some of them and reading
    /// none lead to `skip`.
    pub block: Option<Range<usize>>,
    /// Whether skips alone reach the end.
    pub can_end: bool,
}

pub(super) struct LayoutGraph<'l> {
    pub layout: &'l Layout,
    pub nodes: IdVec<LayoutNodeId, LayoutNode<'l>>,
    /// Whether some values were lost because they need two undeclared keys that differ.
    pub needs_distinct_keys: bool,
}

/// The fewest and the most slots that are filled on some paths.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct FilledSlots {
    pub fewest: u64,
    pub most: u64,
}

impl FilledSlots {
    const NO_PATH: Self = Self { fewest: u64::MAX, most: 0 };

    fn include(&mut self, other: Self) {
        self.fewest = self.fewest.min(other.fewest);
        self.most = self.most.max(other.most);
    }
}

/// The literals of `formula` that want some member to break a rule for a set of keys.
pub(super) fn wanted_members(algebra: &mut Algebra<'_>, formula: Term) -> Vec<Term> {
    let mut literals = algebra.literals(formula);
    literals.retain(|&literal| {
        !literal.is_positive() && matches!(*algebra.node(literal), TermKind::Members { .. })
    });
    literals
}

/// Finds the states of a layout that its starts lead to.
struct LayoutExplorer<'l> {
    layout: &'l Layout,
    undeclared_keys: UndeclaredKeys,
    states: Interner<LayoutNodeId, LayoutState>,
    blocks: Option<BlockFinder<'l>>,
}

impl<'l> LayoutExplorer<'l> {
    /// The edges from `state`, whose targets are added to the states.
    fn expand(&mut self, algebra: &mut Algebra<'_>, state: LayoutState) -> Result<LayoutNode<'l>> {
        let layout = self.layout;
        if let Some(blocks) = &self.blocks
            && let Some(block) = blocks.block_at(algebra, state)?
        {
            algebra.spend(STEPS_PER_EDGE)?;
            let skip = Some(self.states.intern(LayoutState { position: block.end, ..state }));
            return Ok(LayoutNode {
                state,
                skip,
                fills: Vec::new(),
                block: Some(block),
                can_end: false,
            });
        }
        let skip = layout.skip(algebra, state)?.map(|next| self.states.intern(next));
        let wants_repeatable_member = self.undeclared_keys == UndeclaredKeys::MayRepeat
            && layout.kind == Type::Object
            && layout.is_in_tail(state)
            && !wanted_members(algebra, state.formula).is_empty();
        let mut fills = Vec::new();
        for slot in layout.slots_at(state) {
            let fillings = layout.fill(algebra, state, slot, IdleTests::Drop)?;
            algebra.spend(STEPS_PER_EDGE * fillings.len())?;
            for &Filling { value, mut next } in &fillings {
                // A repeat of the key undoes this step if another value would have led elsewhere.
                let may_be_undone = wants_repeatable_member
                    && next != state
                    && fillings.iter().any(|other| other.next != next);
                if may_be_undone {
                    let target = self.states.intern(next);
                    fills.push(FillEdge { slot, value, target, must_be_last: true });
                    next.formula = algebra.and(&[next.formula, state.formula]);
                }
                if next.formula != Term::FALSE {
                    let target = self.states.intern(next);
                    fills.push(FillEdge { slot, value, target, must_be_last: false });
                }
            }
        }
        Ok(LayoutNode { state, skip, fills, block: None, can_end: layout.is_end(state) })
    }
}

impl<'l> LayoutGraph<'l> {
    pub fn explore(
        algebra: &mut Algebra<'_>,
        layout: &'l Layout,
        undeclared_keys: UndeclaredKeys,
    ) -> Result<Self> {
        let graph = Self::explore_within(algebra, layout, undeclared_keys, usize::MAX)?;
        Ok(graph.expect("no graph has so many nodes"))
    }

    /// The graph with blocks, for an object with no bounds on its size.
    pub fn explore_in_blocks(algebra: &mut Algebra<'_>, layout: &'l Layout) -> Result<Self> {
        let (states, blocks) = (Interner::default(), Some(BlockFinder::new(layout)));
        let explorer =
            LayoutExplorer { layout, undeclared_keys: UndeclaredKeys::MayRepeat, states, blocks };
        Ok(Self::of(algebra, explorer, usize::MAX)?.expect("no graph has so many nodes"))
    }

    /// The graph, unless it has more than `max_nodes` nodes.
    pub fn explore_within(
        algebra: &mut Algebra<'_>,
        layout: &'l Layout,
        undeclared_keys: UndeclaredKeys,
        max_nodes: usize,
    ) -> Result<Option<Self>> {
        let explorer =
            LayoutExplorer { layout, undeclared_keys, states: Interner::default(), blocks: None };
        Self::of(algebra, explorer, max_nodes)
    }

    fn of(
        algebra: &mut Algebra<'_>,
        mut explorer: LayoutExplorer<'l>,
        max_nodes: usize,
    ) -> Result<Option<Self>> {
        let layout = explorer.layout;
        // Until a guessed tag is read, a text may suit several starts at once. Lowering has to tell
        // them apart, which is charged for each pair of them and each member before the tag.
        algebra.spend(STEPS_PER_EDGE * layout.starts.len().pow(2) * layout.tag_dependents)?;
        for &start in &layout.starts {
            explorer.states.intern(start);
        }
        debug_assert_eq!(explorer.states.len(), layout.starts.len());
        let mut graph = Self { layout, nodes: IdVec::default(), needs_distinct_keys: false };
        while graph.nodes.len() < explorer.states.len() {
            if explorer.states.len() > max_nodes {
                return Ok(None);
            }
            let state = explorer.states[graph.nodes.next_id()];
            graph.nodes.push(explorer.expand(algebra, state)?);
        }
        graph.spread_can_end();
        graph.remove_dead_edges();
        Ok(Some(graph))
    }

    pub fn starts(&self) -> impl Iterator<Item = LayoutNodeId> + use<> {
        LayoutNodeId::all(self.layout.starts.len())
    }

    pub fn is_end(&self, id: LayoutNodeId) -> bool {
        self.layout.is_end(self.nodes[id].state)
    }

    /// Whether an item or member can be read in the tail.
    pub fn has_open_tail(&self) -> bool {
        self.nodes.iter().any(|node| self.layout.is_in_tail(node.state) && !node.fills.is_empty())
    }

    /// Whether a least size of `min_size` could count two undeclared keys. One of them surely adds
    /// to the size, but a second may repeat the first.
    pub fn counts_undeclared_keys(&self, min_size: u64) -> bool {
        self.layout.kind == Type::Object
            && min_size > 1
            && self.has_open_tail()
            && min_size > self.filled_slots().fewest.saturating_add(1)
    }

    /// The nodes in order of position. Every edge leads onward in it, but for the tail's fills.
    fn ids_by_position(&self) -> Vec<LayoutNodeId> {
        let mut ids: Vec<_> = self.nodes.ids().collect();
        ids.sort_by_key(|&id| self.nodes[id].state.position);
        ids
    }

    /// Passes `can_end` back from the end along the skips.
    fn spread_can_end(&mut self) {
        for id in self.ids_by_position().into_iter().rev() {
            if let Some(next) = self.nodes[id].skip {
                self.nodes[id].can_end = self.nodes[next].can_end;
            }
        }
    }

    /// For each node, whether some path leads from it to the end.
    fn live_nodes(&self) -> IdVec<LayoutNodeId, bool> {
        let mut sources: IdVec<LayoutNodeId, _> = IdVec::filled(Vec::new(), self.nodes.len());
        for (id, node) in self.nodes.enumerate() {
            for target in node.fills.iter().map(|fill| fill.target).chain(node.skip) {
                sources[target].push(id);
            }
        }
        let mut is_live = IdVec::filled(false, self.nodes.len());
        let mut pending: Vec<_> = self.nodes.ids().filter(|&id| self.nodes[id].can_end).collect();
        while let Some(id) = pending.pop() {
            if !is_live[id] {
                is_live[id] = true;
                pending.extend(&sources[id]);
            }
        }
        is_live
    }

    fn remove_dead_edges(&mut self) {
        let is_live = self.live_nodes();
        let can_end: IdVec<LayoutNodeId, _> = self.nodes.iter().map(|node| node.can_end).collect();
        // Such a member has to be the last, and yet the value needs another one after it.
        let is_stuck = |fill: &FillEdge<'_>| fill.must_be_last && !can_end[fill.target];
        for node in self.nodes.iter_mut() {
            node.skip = node.skip.filter(|&target| is_live[target]);
            node.fills.retain(|fill| is_live[fill.target]);
            self.needs_distinct_keys |= node.fills.iter().any(is_stuck);
            node.fills.retain(|fill| !is_stuck(fill));
        }
    }

    /// How many slots are filled on the way to the tail or the end.
    pub fn filled_slots(&self) -> FilledSlots {
        let mut on_way_to = IdVec::filled(FilledSlots::NO_PATH, self.nodes.len());
        for start in self.starts() {
            on_way_to[start] = FilledSlots { fewest: 0, most: 0 };
        }
        let mut overall = FilledSlots::NO_PATH;
        for id in self.ids_by_position() {
            let node = &self.nodes[id];
            let so_far = on_way_to[id];
            if so_far == FilledSlots::NO_PATH {
                continue;
            }
            if node.state.position >= self.layout.slots.len() {
                overall.include(so_far);
                continue;
            }
            if let Some(target) = node.skip {
                on_way_to[target].include(so_far);
            }
            let one_more = FilledSlots { fewest: so_far.fewest + 1, most: so_far.most + 1 };
            for fill in &node.fills {
                on_way_to[fill.target].include(one_more);
            }
        }
        overall
    }
}
