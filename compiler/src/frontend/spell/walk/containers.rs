//! Spells a case of arrays or objects, by turning the graph of its layout into a graph of text.
//!
//! Each node of the layout's graph gives two states. In the one [`before`] a member, some member
//! has to follow. In the one [`after`] a member, a separator or the closing bracket does. For an
//! object with the optional keys `a` and `b`, whose nodes are 0, 1 and 2, the edges in JSON are:
//!
//! ```text
//! START     -- {      --> OPENED        OPENED   -- } --> CLOSED
//! OPENED    -- empty  --> before 0
//! before 0  -- "a": A --> after 1       before 0 -- empty --> before 1
//! after 1   -- ,      --> before 1      after 1  -- } --> CLOSED
//! before 1  -- "b": B --> after 2       after 2  -- } --> CLOSED
//! ```
//!
//! An optional member is left out by an empty edge between two `before` states. So no separator is
//! ever left dangling, and the size of this graph is linear in that of the layout's.
//!
//! Where the paths themselves do not keep to the bounds on the size, a counter counts the
//! separators. Counting the members instead would keep them from being inlined.
//!
//! Where states cannot remember enough, or would be too many, the case is a
//! [collection](super::collections) instead.

use super::Speller;
use super::collections::{Container, ObjectPurpose};
use super::counters::{CounterCost, CounterPurpose};
use super::labels::{LabelledExpr, SlotLabels, describe_conditions};
use super::layout_graph::{FillEdge, LayoutGraph, LayoutNodeId, UndeclaredKeys};
use super::site::Site;
use crate::base::Id;
use crate::base::grammar::{Bounds, Expr, Graph};
use crate::frontend::schema::algebra::{
    Layout, Result, Term, TermKind, Type, TypedTerm, ValueCase,
};
use crate::frontend::spell::punctuation::Separators;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;

/// Low estimates of the states that an item and a member are lowered to, with their separators. They
/// are low so that no counter is refused that lowering could afford.
const STATES_PER_ITEM: usize = 4;
const STATES_PER_MEMBER: usize = 8;
/// A counter's cost grows with the number of slots, and that of a count kept in the states grows
/// with the count. So a count of up to `MAX_UNROLLED_SEPARATORS` is kept in the states if there are
/// at least `MIN_SLOTS_TO_UNROLL` slots, where that is much the cheaper of the two.
const MAX_UNROLLED_SEPARATORS: u64 = 8;
const MIN_SLOTS_TO_UNROLL: u64 = 200;

/// An object whose conditions are only about which keys are there is a collection, if its graph has
/// more nodes than this and a few for each slot. Up to there, states are quicker to decode with.
const MAX_NODES_FOR_PRESENCE: usize = 256;
const NODES_PER_SLOT: usize = 4;
/// The same for any other object, which gets [blocks](super::blocks).
const MAX_NODES_WITHOUT_BLOCKS: usize = 512;

// The states of the graph of text. Those of the layout's nodes follow the first four.
const START: u32 = 0;
/// After the opening bracket.
const OPENED: u32 = 1;
/// After the closing bracket. This is the only accepting state.
const CLOSED: u32 = 2;
/// After a member that has to be the last.
const AFTER_LAST: u32 = 3;
const FIRST_NODE_STATE: u32 = 4;

/// The state in which a member has to follow, from `node` or from one that it skips to.
fn before(node: LayoutNodeId) -> u32 {
    FIRST_NODE_STATE + 2 * node.index() as u32
}

/// The state just after a member that leads to `node`.
fn after(node: LayoutNodeId) -> u32 {
    before(node) + 1
}

/// A counter that holds an array or object to the bounds on its size.
#[derive(Clone, Copy)]
struct SizeCounter {
    purpose: CounterPurpose,
    cost: CounterCost,
}

/// The graph of text for one array or object, while it is being built.
struct ContainerDraft<'c> {
    layout: &'c Layout,
    site: Site,
    /// What the names of the rules for its items or members start with.
    path: &'c str,
    close: Expr,
    /// With a tick, if the size has a counter.
    separator: Expr,
    text: Graph,
    labels: SlotLabels,
}

impl ContainerDraft<'_> {
    fn add_edge(&mut self, from: u32, expr: Expr, to: u32) {
        self.text.edges.push((from, expr, to));
    }
}

/// Some of the values of an item or member, and whether they tick the layout's tally.
struct TalliedValues {
    values: Term,
    ticks: bool,
}

impl Speller<'_, '_, '_> {
    /// One case of `branch`. `path` names the rules for its items or members.
    pub(super) fn container(
        &mut self,
        case: &ValueCase,
        branch: TypedTerm,
        site: Site,
        path: &str,
    ) -> Result<LabelledExpr> {
        let layout = self.algebra.layout(case)?;
        let container = Container { case, layout: &layout, site, path };
        self.refuse_undecided(&layout, branch)?;
        if case.kind == Type::Array {
            if let Some(array) = self.array_if_distinct(container, branch)? {
                return Ok(array);
            }
        } else if let Some(object) = self.object_if_unordered(container, branch)? {
            return Ok(object);
        }

        let keys = UndeclaredKeys::MayRepeat;
        let max_nodes = self.max_nodes(&layout)?;
        let graph = if max_nodes.is_none() && self.may_have_blocks(case, &layout) {
            let max_nodes = MAX_NODES_WITHOUT_BLOCKS + NODES_PER_SLOT * layout.slots.len();
            match LayoutGraph::explore_within(self.algebra, &layout, keys, max_nodes)? {
                Some(graph) => graph,
                None => LayoutGraph::explore_in_blocks(self.algebra, &layout)?,
            }
        } else {
            let max_nodes = max_nodes.unwrap_or(usize::MAX);
            match LayoutGraph::explore_within(self.algebra, &layout, keys, max_nodes)? {
                Some(graph) => graph,
                None => match self.object_collection(container, ObjectPurpose::FewerStates)? {
                    Some(object) => return Ok(object),
                    None => LayoutGraph::explore(self.algebra, &layout, keys)?,
                },
            }
        };
        if (graph.needs_distinct_keys || graph.counts_undeclared_keys(case.size.min))
            && let Some(object) = self.object_collection(container, ObjectPurpose::DistinctKeys)?
        {
            return Ok(object);
        }
        let graph = self.without_distinct_keys(graph, branch)?;
        self.container_of_states(container, branch, &graph)
    }

    /// A counter of the size could not count the members inside a block.
    fn may_have_blocks(&self, case: &ValueCase, layout: &Layout) -> bool {
        self.cx.is_only_compiled
            && case.kind == Type::Object
            && layout.conditions != Term::TRUE
            && case.size == (Bounds { min: 0, max: None })
    }

    /// The most nodes that the graph of `layout` may have before a collection is preferred. That is
    /// only where a snapshot shows both alike.
    fn max_nodes(&mut self, layout: &Layout) -> Result<Option<usize>> {
        if layout.conditions == Term::TRUE {
            return Ok(None);
        }
        let literals = self.algebra.literals(layout.conditions);
        let is_about_presence =
            |&literal: &Term| matches!(*self.algebra.node(literal), TermKind::Has(_));
        if literals.iter().all(is_about_presence)
            && describe_conditions(self.algebra, layout.conditions)?.is_some()
        {
            return Ok(Some(MAX_NODES_FOR_PRESENCE + NODES_PER_SLOT * layout.slots.len()));
        }
        Ok(None)
    }

    /// The container with a state for each node of `graph`.
    fn container_of_states(
        &mut self,
        container: Container<'_>,
        branch: TypedTerm,
        graph: &LayoutGraph<'_>,
    ) -> Result<LabelledExpr> {
        let Container { case, layout, site, path } = container;
        let counter = self.size_counter(case, branch, graph)?;

        let notation = self.notation(site);
        let gaps = notation.gaps(&self.shared(site));
        let grammar = &mut self.cx.grammar;
        let punctuation = notation.punctuation(case.kind);
        let separators = notation.separators(grammar, case.kind, gaps);
        let open = notation.markers.pattern(grammar, &punctuation.open);
        let mut draft = ContainerDraft {
            layout,
            site,
            path,
            close: notation.markers.pattern(grammar, &punctuation.close),
            separator: if counter.is_some() { separators.counted } else { separators.plain },
            text: Graph { edges: Vec::new(), accepting: vec![CLOSED] },
            labels: SlotLabels::new(layout),
        };
        draft.add_edge(START, grammar.seq([open, gaps.inside]), OPENED);
        let empty =
            punctuation.empty.as_ref().map(|empty| notation.markers.pattern(grammar, empty));
        add_first_edges(&mut draft, graph, case.size, empty);
        let mut blocks = FxHashMap::default();
        for (id, node) in graph.nodes.enumerate().filter(|&(id, _)| !graph.is_end(id)) {
            self.add_node_edges(&mut draft, graph, id)?;
            if let Some((block, next)) = node.block.clone().zip(node.skip) {
                let members = match blocks.entry(block.clone()) {
                    Entry::Occupied(known) => *known.get(),
                    Entry::Vacant(new) => {
                        *new.insert(self.block(container, block, draft.separator)?)
                    }
                };
                draft.add_edge(before(id), members, after(next));
            }
        }
        if self.left_out.is_some() && !can_close(&draft.text) {
            return Ok(LabelledExpr::unlabelled(Expr::NEVER));
        }

        let mut expr = match counter {
            Some(counter) => self.bound_size(case, draft.text, counter, separators)?,
            None => self.cx.grammar.graph(draft.text),
        };
        let mut conditions = layout.conditions;
        if let Some(tally) = &layout.tally {
            expr = self.cx.grammar.counted(expr, tally.bounds.min, tally.bounds.max);
            conditions = self.algebra.and(&[conditions, tally.formula]);
        }
        let Some(conditions) = describe_conditions(self.algebra, conditions)? else {
            return Ok(LabelledExpr::unlabelled(expr));
        };
        let label = draft.labels.container_label(layout, &conditions, case.size)
            + &self.notation_label(site);
        Ok(LabelledExpr::described(&mut self.cx.grammar, expr, label))
    }

    /// The counter that the size of `case` needs, if it needs one. A minimum that a counter would
    /// not enforce is refused.
    fn size_counter(
        &mut self,
        case: &ValueCase,
        branch: TypedTerm,
        graph: &LayoutGraph<'_>,
    ) -> Result<Option<SizeCounter>> {
        let filled = graph.filled_slots();
        let has_open_tail = graph.has_open_tail();
        if graph.counts_undeclared_keys(case.size.min) {
            let minimum = self.algebra.atom(TermKind::AtLeast(case.size.min));
            self.refuse(
                branch,
                minimum,
                "it would count undeclared keys, which may run out, or too many are needed",
            )?;
        }
        if graph.layout.tally.is_some() {
            // There is a tally only if it and the slots imply the bounds on the size.
            return Ok(None);
        }
        // A minimum of one needs no counter: it only takes away the edge between the brackets.
        let may_be_too_small = case.size.min > filled.fewest.max(1);
        let may_be_too_large = case.size.max.is_some_and(|max| has_open_tail || filled.most > max);
        let Some(purpose) = CounterPurpose::of(may_be_too_small, may_be_too_large) else {
            return Ok(None);
        };
        let fill_count: usize = graph.nodes.iter().map(|node| node.fills.len()).sum();
        let states_each =
            if case.kind == Type::Array { STATES_PER_ITEM } else { STATES_PER_MEMBER };
        // The loop of an open tail can make up any size beyond that of the shortest path to it.
        let ticks = if has_open_tail { filled.fewest } else { filled.most };
        let cost = CounterCost { states: fill_count * states_each, ticks };
        Ok(Some(SizeCounter { purpose, cost }))
    }

    /// Adds the edges that leave the two states of a node.
    fn add_node_edges(
        &mut self,
        draft: &mut ContainerDraft<'_>,
        graph: &LayoutGraph<'_>,
        id: LayoutNodeId,
    ) -> Result<()> {
        let node = &graph.nodes[id];
        if let Some(next) = node.skip
            && !graph.is_end(next)
        {
            draft.add_edge(before(id), Expr::EMPTY, before(next));
        }
        if node.can_end {
            draft.add_edge(after(id), draft.close, CLOSED);
        }
        draft.add_edge(after(id), draft.separator, before(id));
        for &FillEdge { slot, value, target, must_be_last } in &node.fills {
            let next_state = if must_be_last { AFTER_LAST } else { after(target) };
            for TalliedValues { values, ticks } in self.split_by_tally(draft.layout, value)? {
                let member = self.member(draft.layout, slot, values, draft.site, draft.path)?;
                let expr = if ticks { self.cx.grammar.tick(member.expr) } else { member.expr };
                draft.add_edge(before(id), expr, next_state);
                draft.labels.insert(node.state.position, member.label);
            }
            if must_be_last {
                draft.add_edge(AFTER_LAST, draft.close, CLOSED);
            }
        }
        Ok(())
    }

    /// Splits an item's values into those that the layout's tally counts and those that it does not.
    fn split_by_tally(&mut self, layout: &Layout, values: Term) -> Result<Vec<TalliedValues>> {
        let Some(tally) = &layout.tally else {
            return Ok(vec![TalliedValues { values, ticks: false }]);
        };
        let mut parts = Vec::new();
        for ticks in [true, false] {
            let values = self.algebra.and(&[values, tally.matches.signed(ticks)]);
            if self.algebra.inhabited(values)? {
                parts.push(TalliedValues { values, ticks });
            }
        }
        Ok(parts)
    }

    /// The paths of `text` whose number of counted separators suits the size of `case`.
    fn bound_size(
        &mut self,
        case: &ValueCase,
        text: Graph,
        counter: SizeCounter,
        spellings: Separators,
    ) -> Result<Expr> {
        let separators_for = |size: u64| size.saturating_sub(1);
        let separators =
            Bounds { min: separators_for(case.size.min), max: case.size.max.map(separators_for) };
        let highest_count = separators.max.unwrap_or(separators.min);
        if counter.cost.ticks >= MIN_SLOTS_TO_UNROLL && highest_count <= MAX_UNROLLED_SEPARATORS {
            return Ok(self.cx.grammar.graph(unroll_separators(&text, spellings, separators)));
        }
        self.check_counter_cost(case, counter.purpose, counter.cost)?;
        let body = self.cx.grammar.graph(text);
        Ok(self.cx.grammar.counted(body, separators.min, separators.max))
    }
}

/// Adds the edges from the opening bracket: to each start, and straight to the closing bracket. In
/// a notation of tags, the `empty` container has neither bracket.
fn add_first_edges(
    draft: &mut ContainerDraft<'_>,
    graph: &LayoutGraph<'_>,
    size: Bounds,
    empty: Option<Expr>,
) {
    if size.max != Some(0) {
        for start in graph.starts() {
            draft.add_edge(OPENED, Expr::EMPTY, before(start));
        }
    }
    if size.min == 0 && graph.starts().any(|start| graph.nodes[start].can_end) {
        match empty {
            Some(empty) => draft.add_edge(START, empty, CLOSED),
            None => draft.add_edge(OPENED, draft.close, CLOSED),
        }
    }
}

/// Whether some path leads to the closing bracket. None may, if a member's values were left out.
fn can_close(text: &Graph) -> bool {
    let mut passable = BTreeSet::new();
    for &(from, expr, to) in &text.edges {
        if expr != Expr::NEVER {
            passable.insert((from, to));
        }
    }
    let mut reached = BTreeSet::from([START]);
    let mut pending = vec![START];
    while let Some(from) = pending.pop() {
        for &(_, to) in passable.range((from, 0)..=(from, u32::MAX)) {
            if reached.insert(to) {
                pending.push(to);
            }
        }
    }
    reached.contains(&CLOSED)
}

/// A copy of `text` for each number of separators read so far, so that no counter is needed. With no
/// maximum, the copy for the minimum also stands for every greater number.
fn unroll_separators(text: &Graph, spellings: Separators, separators: Bounds) -> Graph {
    let last_count = separators.max.unwrap_or(separators.min) as u32;
    let copy_of = |state: u32, count: u32| state * (last_count + 1) + count;
    let mut unrolled = Graph::default();
    for count in 0..=last_count {
        for &(from, expr, to) in &text.edges {
            if expr != spellings.counted {
                unrolled.edges.push((copy_of(from, count), expr, copy_of(to, count)));
            } else if count < last_count || separators.max.is_none() {
                let to = copy_of(to, last_count.min(count + 1));
                unrolled.edges.push((copy_of(from, count), spellings.plain, to));
            }
        }
        if u64::from(count) >= separators.min {
            unrolled.accepting.extend(text.accepting.iter().map(|&end| copy_of(end, count)));
        }
    }
    unrolled
}
