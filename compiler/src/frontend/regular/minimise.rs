//! Makes a deterministic automaton minimal and canonical.
//!
//! This is Hopcroft's refinement, with character sets for labels. The states start in two blocks,
//! accepting and not. Two states stay in one block only while the same characters lead from each
//! of them into every block. Each edge is visited O(log n) times. The final blocks become the
//! states of the result. They are numbered breadth first, taking edges in the order of their
//! characters, so the numbering depends on the language alone.

use super::dfa::CharDfaState;
use super::partition::{BlockId, Partition, SplitKey};
use super::{CharSetId, CharSets, Dfa};
use crate::base::grammar::RangeSet;
use crate::base::{Id, IdVec, define_id};

define_id! {
    /// A state of a [`RawDfa`].
    pub(super) struct RawStateId;
}

impl RawStateId {
    const START: Self = Self(0);
}

/// A deterministic automaton that may have dead, unreachable and equivalent states.
#[derive(Default)]
pub(super) struct RawDfa {
    pub sets: CharSets,
    pub edges: Vec<RawEdge>,
    /// Whether each state accepts. Pushing to this adds a state, and the first one is the start.
    pub accepting: IdVec<RawStateId, bool>,
}

#[derive(Clone, Copy)]
pub(super) struct RawEdge {
    pub from: RawStateId,
    /// The characters that it reads, of which there is at least one.
    pub label: CharSetId,
    pub to: RawStateId,
}

impl RawDfa {
    pub fn add_edge(&mut self, from: RawStateId, set: &RangeSet, to: RawStateId) {
        let label = self.sets.intern_ref(set);
        self.edges.push(RawEdge { from, label, to });
    }

    /// The canonical automaton of the same language.
    pub fn minimise(mut self) -> Dfa {
        let incoming = EdgesByState::new(&self, |edge| edge.to);
        let mut partition = self.partition_live_states(&incoming);
        if !partition.contains(RawStateId::START) {
            return Dfa::none();
        }
        self.refine(&mut partition, &incoming);
        self.merge_blocks(&partition)
    }

    /// Two blocks: the accepting states, and the others that can reach one of them.
    fn partition_live_states(&self, incoming: &EdgesByState) -> Partition {
        let mut is_live = self.accepting.clone();
        let mut live: Vec<_> = is_live.ids().filter(|&state| is_live[state]).collect();
        let accepting_count = live.len();
        let mut visited = 0;
        while let Some(&state) = live.get(visited) {
            for edge in incoming.of(state) {
                if !is_live[edge.from] {
                    is_live[edge.from] = true;
                    live.push(edge.from);
                }
            }
            visited += 1;
        }
        Partition::new(self.accepting.len(), live, accepting_count)
    }

    /// Splits the blocks until only equivalent states share one.
    fn refine(&mut self, partition: &mut Partition, incoming: &EdgesByState) {
        let mut edges_in: Vec<RawEdge> = Vec::new();
        let mut keys = Vec::new();
        while let Some(splitter) = partition.next_splitter() {
            edges_in.clear();
            for &state in partition.members(splitter) {
                edges_in.extend_from_slice(incoming.of(state));
            }
            edges_in.sort_unstable_by_key(|edge| edge.from);

            keys.clear();
            for edges in edges_in.chunk_by(|a, b| a.from == b.from) {
                let state = edges[0].from;
                let label = self.union_of_labels(edges);
                keys.push(SplitKey { block: partition.block_of(state), label, state });
            }
            keys.sort_unstable();
            for keys_of_block in keys.chunk_by(|a, b| a.block == b.block) {
                partition.split(keys_of_block);
            }
        }
    }

    fn union_of_labels(&mut self, edges: &[RawEdge]) -> CharSetId {
        if let [only] = edges {
            return only.label;
        }
        let ranges = edges.iter().flat_map(|edge| self.sets[edge.label].ranges());
        let union = RangeSet::new(ranges.copied());
        self.sets.intern(union)
    }

    /// The automaton that has one state for each block that the start can reach.
    fn merge_blocks(mut self, partition: &Partition) -> Dfa {
        let outgoing = EdgesByState::new(&self, |edge| edge.from);
        let start = partition.block_of(RawStateId::START);
        let mut number_of = IdVec::<BlockId, _>::filled(None, partition.block_count());
        number_of[start] = Some(Dfa::START);
        let mut numbered = vec![start];
        let mut states = Vec::new();
        while let Some(&block) = numbered.get(states.len()) {
            // The members are equivalent, so any of them can stand for the block.
            let member = partition.members(block)[0];
            let mut number = |target: BlockId| {
                *number_of[target].get_or_insert_with(|| {
                    numbered.push(target);
                    numbered.len() as u32 - 1
                })
            };
            let edges = self.edges_to_blocks(outgoing.of(member), partition);
            let edges = edges.into_iter().map(|(set, target)| (set, number(target))).collect();
            states.push(CharDfaState { accepting: self.accepting[member], edges });
        }
        Dfa { states: states.into() }
    }

    /// The characters on which `edges` lead into each block, sorted by the characters.
    fn edges_to_blocks(
        &mut self,
        edges: &[RawEdge],
        partition: &Partition,
    ) -> Vec<(RangeSet, BlockId)> {
        let target = |edge: &RawEdge| partition.block_of(edge.to);
        let mut live = edges.to_vec();
        live.retain(|edge| partition.contains(edge.to));
        live.sort_unstable_by_key(target);

        let mut merged = Vec::new();
        for parallel in live.chunk_by(|a, b| target(a) == target(b)) {
            let label = self.union_of_labels(parallel);
            merged.push((self.sets[label].clone(), target(&parallel[0])));
        }
        merged.sort_unstable();
        merged
    }
}

/// An automaton's edges, grouped by one of their ends, in one allocation.
struct EdgesByState {
    /// Where each state's group starts in `edges`, and then where the last one ends.
    starts: Vec<usize>,
    edges: Vec<RawEdge>,
}

impl EdgesByState {
    /// Groups the edges by `end`, with a counting sort.
    fn new(raw: &RawDfa, end: impl Fn(&RawEdge) -> RawStateId) -> Self {
        let mut starts = vec![0; raw.accepting.len() + 1];
        for edge in &raw.edges {
            starts[end(edge).index()] += 1;
        }
        for index in 1..starts.len() {
            starts[index] += starts[index - 1];
        }
        // Each entry is at the end of its group, and moves to the start as the group is filled.
        let mut edges = raw.edges.clone();
        for edge in &raw.edges {
            let start = &mut starts[end(edge).index()];
            *start -= 1;
            edges[*start] = *edge;
        }
        Self { starts, edges }
    }

    fn of(&self, state: RawStateId) -> &[RawEdge] {
        &self.edges[self.starts[state.index()]..self.starts[state.index() + 1]]
    }
}
