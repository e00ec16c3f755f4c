//! Makes a deterministic automaton minimal and canonical.
//!
//! This is Hopcroft's refinement with character sets for labels: two states stay in one block only
//! while the same characters lead from each into every block. It visits each edge O(log n) times.
//! The blocks are then numbered breadth first, taking edges in the order of their characters.

use super::Dfa;
use super::dfa::State;
use super::explore::Interner;
use crate::grammar::RangeSet;
use std::ops::Range;

/// A deterministic automaton that may have dead, unreachable and equivalent states.
#[derive(Default)]
pub(super) struct Draft {
    pub labels: Interner<RangeSet>,
    /// `(from, label, to)`. No label is empty.
    pub edges: Vec<(u32, u32, u32)>,
    /// One flag for each state. State 0 is the start.
    pub accepting: Vec<bool>,
}

impl Draft {
    pub fn finish(mut self) -> Dfa {
        let count = self.accepting.len();
        let incoming = Adjacency::new(count, self.edges.iter().map(|e| (e.2, (e.0, e.1))));
        let Some(mut blocks) = self.live_states(&incoming) else { return Dfa::none() };
        let (mut sources, mut marked) = (Vec::new(), Vec::new());
        while let Some(splitter) = blocks.next_splitter() {
            sources.clear();
            sources.extend(blocks.members(splitter).iter().flat_map(|&state| incoming.of(state)));
            sources.sort_unstable();
            marked.clear();
            for edges in sources.chunk_by(|a, b| a.0 == b.0) {
                let state = edges[0].0;
                marked.push((blocks.of[state as usize], self.union(edges), state));
            }
            marked.sort_unstable();
            marked.chunk_by(|a, b| a.0 == b.0).for_each(|marked| blocks.split(marked));
        }
        self.number(&blocks)
    }

    /// The states that can reach an accepting one, in two blocks. `None` if the start cannot.
    fn live_states(&self, incoming: &Adjacency) -> Option<Blocks> {
        let mut live = self.accepting.clone();
        let mut order: Vec<u32> = (0..live.len() as u32).filter(|&s| live[s as usize]).collect();
        let (accepting, mut next) = (order.len(), 0);
        while let Some(&state) = order.get(next) {
            for (from, _) in incoming.of(state) {
                if !std::mem::replace(&mut live[from as usize], true) {
                    order.push(from);
                }
            }
            next += 1;
        }
        live[0].then(|| Blocks::new(live.len(), order, accepting))
    }

    /// The union of the labels of `(state, label)` pairs.
    fn union(&mut self, edges: &[(u32, u32)]) -> u32 {
        if let [(_, label)] = edges {
            return *label;
        }
        let union = RangeSet::new(edges.iter().flat_map(|e| self.labels[e.1].ranges()).copied());
        self.labels.id(&union)
    }

    fn number(mut self, blocks: &Blocks) -> Dfa {
        let edges = self.edges.iter().map(|e| (e.0, (blocks.of[e.2 as usize], e.1)));
        let outgoing = Adjacency::new(self.accepting.len(), edges.filter(|e| e.1.0 != DEAD));
        let mut numbers = vec![DEAD; blocks.spans.len()];
        let (mut order, mut states) = (vec![blocks.of[0]], Vec::new());
        numbers[order[0] as usize] = 0;
        while let Some(&block) = order.get(states.len()) {
            let state = blocks.members(block)[0];
            let mut targets: Vec<_> = outgoing.of(state).collect();
            targets.sort_unstable();
            let mut edges = Vec::new();
            for parallel in targets.chunk_by(|a, b| a.0 == b.0) {
                let label = self.union(parallel);
                edges.push((self.labels[label].clone(), parallel[0].0));
            }
            edges.sort_unstable();
            for (_, target) in &mut edges {
                if numbers[*target as usize] == DEAD {
                    numbers[*target as usize] = order.len() as u32;
                    order.push(*target);
                }
                *target = numbers[*target as usize];
            }
            states.push(State { accepting: self.accepting[state as usize], edges: edges.into() });
        }
        Dfa(states.into())
    }
}

/// The block of a state that cannot reach an accepting one.
const DEAD: u32 = u32::MAX;

/// A list of pairs for each state, in one allocation.
struct Adjacency {
    starts: Vec<usize>,
    items: Vec<(u32, u32)>,
}

impl Adjacency {
    fn new(states: usize, items: impl Iterator<Item = (u32, (u32, u32))> + Clone) -> Self {
        let mut starts = vec![0; states + 1];
        items.clone().for_each(|(state, _)| starts[state as usize] += 1);
        (1..=states).for_each(|state| starts[state] += starts[state - 1]);
        let mut placed = vec![(0, 0); starts[states]];
        for (state, item) in items {
            starts[state as usize] -= 1;
            placed[starts[state as usize]] = item;
        }
        Self { starts, items: placed }
    }

    fn of(&self, state: u32) -> impl Iterator<Item = (u32, u32)> {
        self.items[self.starts[state as usize]..self.starts[state as usize + 1]].iter().copied()
    }
}

/// A partition of the live states. Each block is one span of `order`.
struct Blocks {
    order: Vec<u32>,
    position: Vec<usize>,
    /// The block of each state.
    of: Vec<u32>,
    spans: Vec<Range<usize>>,
    /// The blocks that others have yet to be split by, as a stack and as flags.
    splitters: Vec<u32>,
    pending: Vec<bool>,
}

impl Blocks {
    /// Two blocks: `order` before `boundary`, and the rest.
    fn new(states: usize, order: Vec<u32>, boundary: usize) -> Self {
        let (mut position, mut of) = (vec![0; states], vec![DEAD; states]);
        for (at, &state) in order.iter().enumerate() {
            position[state as usize] = at;
            of[state as usize] = u32::from(at >= boundary);
        }
        let spans = vec![0..boundary, boundary..order.len()];
        Self { order, position, of, spans, splitters: vec![1, 0], pending: vec![true; 2] }
    }

    fn members(&self, block: u32) -> &[u32] {
        &self.order[self.spans[block as usize].clone()]
    }

    fn next_splitter(&mut self) -> Option<u32> {
        self.splitters.pop().inspect(|&block| self.pending[block as usize] = false)
    }

    /// Splits one block by the sorted `(block, label, state)` marks on some of its states.
    fn split(&mut self, marked: &[(u32, u32, u32)]) {
        let (block, first_new) = (marked[0].0 as usize, self.spans.len());
        for group in marked.chunk_by(|a, b| a.1 == b.1) {
            if group.len() == self.spans[block].len() {
                break;
            }
            let start = self.spans[block].start;
            for (to, &(_, _, state)) in (start..).zip(group) {
                let from = std::mem::replace(&mut self.position[state as usize], to);
                self.order.swap(from, to);
                self.position[self.order[from] as usize] = from;
                self.of[state as usize] = self.spans.len() as u32;
            }
            self.spans[block].start += group.len();
            self.spans.push(start..start + group.len());
            self.pending.push(false);
        }
        // Splitting by a block and by all its pieces but one implies the split by that one.
        let pieces = std::iter::once(block).chain(first_new..self.spans.len());
        let largest = pieces.clone().max_by_key(|&piece| self.spans[piece].len());
        let skipped = if self.pending[block] { Some(block) } else { largest };
        for piece in pieces.filter(|&piece| Some(piece) != skipped) {
            self.pending[piece] = true;
            self.splitters.push(piece as u32);
        }
    }
}
