//! The canonical automaton, and the operations on it.

use super::explore::{Machine, explore};
use super::minimize::Draft;
use super::{Budget, Result};
use crate::grammar::{Expr, Grammar, Graph, RangeSet};
use std::sync::Arc;

/// A minimal deterministic automaton over characters. Two are equal exactly if their languages are.
///
/// State 0 is the start. Every state can reach an accepting one, unless the language is empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Dfa(pub(super) Arc<[State]>);

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct State {
    pub accepting: bool,
    /// Sorted by label, with at most one edge to each state.
    pub edges: Box<[(RangeSet, u32)]>,
}

impl Dfa {
    /// No text at all.
    pub fn none() -> Self {
        Self([State { accepting: false, edges: [].into() }].into())
    }

    /// Every text.
    pub fn any() -> Self {
        Self([State { accepting: true, edges: [(RangeSet::any_char(), 0)].into() }].into())
    }

    /// Exactly these texts. The work is linear in their size, so it needs no budget.
    pub fn words<'w>(words: impl IntoIterator<Item = &'w str>) -> Self {
        let mut trie = Draft { accepting: vec![false], ..Draft::default() };
        let mut children = rustc_hash::FxHashMap::default();
        for word in words {
            let end = word.chars().map(u32::from).fold(0, |from, symbol| {
                *children.entry((from, symbol)).or_insert_with(|| {
                    let to = trie.accepting.len() as u32;
                    trie.accepting.push(false);
                    trie.edges.push((from, trie.labels.id(&RangeSet::new([(symbol, symbol)])), to));
                    to
                })
            });
            trie.accepting[end as usize] = true;
        }
        trie.finish()
    }

    pub fn and(&self, other: &Self, budget: Budget) -> Result<Self> {
        match (self.is_any(), other.is_any() || self == other) {
            (true, _) => Ok(other.clone()),
            (_, true) => Ok(self.clone()),
            _ => self.product(other, |a, b| a && b, budget),
        }
    }

    pub fn or(&self, other: &Self, budget: Budget) -> Result<Self> {
        match (self.is_empty(), other.is_empty() || self == other) {
            (true, _) => Ok(other.clone()),
            (_, true) => Ok(self.clone()),
            _ => self.product(other, |a, b| a || b, budget),
        }
    }

    pub fn minus(&self, other: &Self, budget: Budget) -> Result<Self> {
        if other.is_empty() {
            return Ok(self.clone());
        }
        self.product(other, |a, b| a && !b, budget)
    }

    fn product(&self, other: &Self, keep: fn(bool, bool) -> bool, budget: Budget) -> Result<Self> {
        // The work that the operands have already been allowed is not charged again.
        let budget = Budget { states: budget.states.max(self.states() + other.states()), ..budget };
        explore(Product { sides: [self, other], keep }, [Some(0); 2], budget)
    }

    /// Every other text.
    pub fn not(&self) -> Self {
        let (mut draft, sink) = (Draft::default(), self.states() as u32);
        let refusing = State { accepting: false, edges: [].into() };
        for (from, state) in (0..).zip(self.0.iter().chain([&refusing])) {
            draft.accepting.push(!state.accepting);
            let used = RangeSet::new(state.edges.iter().flat_map(|e| e.0.ranges()).copied());
            let rest = (RangeSet::any_char().minus(&used), sink);
            for (label, to) in state.edges.iter().chain([&rest]).filter(|e| !e.0.is_empty()) {
                draft.edges.push((from, draft.labels.id(label), *to));
            }
        }
        draft.finish()
    }

    pub fn is_empty(&self) -> bool {
        !self.is_accepting(0) && self.edges(0).is_empty()
    }

    pub fn is_any(&self) -> bool {
        self.accepts_all_from(0)
    }

    pub(super) fn accepts_all_from(&self, state: u32) -> bool {
        self.is_accepting(state)
            && matches!(self.edges(state), [(set, to)] if *to == state && *set == RangeSet::any_char())
    }

    pub fn matches(&self, text: &str) -> bool {
        let end = text.chars().try_fold(0, |state, symbol| self.step(state, symbol));
        end.is_some_and(|state| self.is_accepting(state))
    }

    pub fn states(&self) -> usize {
        self.0.len()
    }

    pub fn is_accepting(&self, state: u32) -> bool {
        self.0[state as usize].accepting
    }

    pub fn edges(&self, state: u32) -> &[(RangeSet, u32)] {
        &self.0[state as usize].edges
    }

    pub fn step(&self, state: u32, symbol: impl Into<u32>) -> Option<u32> {
        let (edges, symbol) = (self.edges(state), symbol.into());
        let candidates = &edges[..edges.partition_point(|edge| edge.0.ranges()[0].0 <= symbol)];
        candidates.iter().rfind(|edge| edge.0.contains(symbol)).map(|edge| edge.1)
    }

    /// The language as an expression.
    pub fn to_expr(&self, grammar: &mut Grammar) -> Expr {
        self.spell(grammar, Grammar::chars)
    }

    /// The language as an expression in which `spell` says how each character is written.
    pub fn spell(
        &self,
        grammar: &mut Grammar,
        mut spell: impl FnMut(&mut Grammar, &RangeSet) -> Expr,
    ) -> Expr {
        let (mut graph, mut spelled) = (Graph::default(), rustc_hash::FxHashMap::default());
        for (from, state) in (0..).zip(self.0.iter()) {
            for (set, to) in &state.edges {
                let label = *spelled.entry(set).or_insert_with(|| spell(grammar, set));
                graph.edges.push((from, label, *to));
            }
            graph.accepting.extend(state.accepting.then_some(from));
        }
        grammar.graph(graph)
    }
}

/// Two automata in step. A side is `None` once it has refused the text.
struct Product<'a> {
    sides: [&'a Dfa; 2],
    keep: fn(bool, bool) -> bool,
}

impl Machine for Product<'_> {
    type State = [Option<u32>; 2];

    fn accepts(&self, state: &Self::State) -> bool {
        let [a, b] = [0, 1].map(|i| state[i].is_some_and(|s| self.sides[i].is_accepting(s)));
        (self.keep)(a, b)
    }

    fn distinctions(&self, state: &Self::State, mut visit: impl FnMut(&RangeSet)) {
        for (side, state) in self.sides.iter().zip(state) {
            state.iter().flat_map(|&s| side.edges(s)).for_each(|edge| visit(&edge.0));
        }
    }

    fn step(&mut self, state: &Self::State, symbol: u32) -> Option<Self::State> {
        let next = [0, 1].map(|i| self.sides[i].step(state[i]?, symbol));
        let [a, b] = next.map(|side| side.is_some());
        ((self.keep)(a, b) || (self.keep)(a, false) || (self.keep)(false, b)).then_some(next)
    }
}
