//! Builds an automaton from the states that a step function can reach.

use crate::base::grammar::{GrammarForm, Graph, RangeSet};
use crate::base::{Allowance, Diagnostic, IdVec, Interner, define_id};
use crate::frontend::regular::Dfa;
use std::hash::Hash;

/// The steps charged for each state of a graph that is made into a [`Dfa`]. One terminal may need
/// many such automata, each of them within the limit, so their sum is estimated beforehand.
pub(super) const STEPS_PER_GRAPH_STATE: usize = 50;

/// The non-empty texts that lead from `start` to an accepting state without passing through one.
pub(super) fn shortest_continuations(
    dfa: &Dfa,
    start: u32,
    allowance: Allowance<'_>,
) -> Result<Dfa, Diagnostic> {
    // Every accepting state is replaced by `None`, which has no edges.
    let graph = ReachableGraph::explore(Some(start), |state| {
        let Some(state) = state else { return Vec::new() };
        let mut edges = Vec::new();
        for &(ref chars, next) in dfa.edges(state) {
            let target = if dfa.is_accepting(next) { None } else { Some(next) };
            edges.push(EdgeTo { chars: chars.clone(), target });
        }
        edges
    });
    match graph.states.find(&None) {
        Some(end) => graph.texts_ending_in(&[end], allowance),
        None => Ok(Dfa::none()),
    }
}

define_id! {
    /// A state of a [`ReachableGraph`]. The first is the start.
    pub(super) struct ReachedId;
}

pub(super) struct EdgeTo<S> {
    pub chars: RangeSet,
    pub target: S,
}

/// The states that can be reached from a start, and the edges between them.
pub(super) struct ReachableGraph<S> {
    pub states: Interner<ReachedId, S>,
    edges: IdVec<ReachedId, Vec<EdgeTo<ReachedId>>>,
}

impl<S: Copy + Eq + Hash> ReachableGraph<S> {
    pub fn explore(start: S, edges_from: impl Fn(S) -> Vec<EdgeTo<S>>) -> Self {
        let mut states = Interner::default();
        let mut edges = IdVec::default();
        states.intern(start);
        while edges.len() < states.len() {
            let mut numbered = Vec::new();
            for EdgeTo { chars, target } in edges_from(states[edges.next_id()]) {
                if !chars.is_empty() {
                    numbered.push(EdgeTo { chars, target: states.intern(target) });
                }
            }
            edges.push(numbered);
        }
        Self { states, edges }
    }

    /// The texts that lead from the start to one of `ends`.
    pub fn texts_ending_in(
        &self,
        ends: &[ReachedId],
        allowance: Allowance<'_>,
    ) -> Result<Dfa, Diagnostic> {
        let mut grammar = GrammarForm::default();
        let accepting = ends.iter().map(|end| end.0).collect();
        let mut graph = Graph { edges: Vec::new(), accepting };
        for (from, edges) in self.edges.enumerate() {
            for edge in edges {
                graph.edges.push((from.0, grammar.chars(&edge.chars), edge.target.0));
            }
        }
        let expr = grammar.graph(graph);
        Dfa::from_expr(&grammar, expr, allowance)
    }
}
