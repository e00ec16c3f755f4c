//! The canonical automaton over characters, and how to run it and write it as an expression.

use super::minimise::{RawDfa, RawStateId};
use super::{first_symbol, singleton};
use crate::base::grammar::{Expr, GrammarForm, Graph, RangeSet};
use rustc_hash::FxHashMap;
use std::sync::Arc;

/// A minimal deterministic automaton over characters. Two are equal exactly if their languages are.
///
/// States are numbered breadth first from [`START`](Self::START). They are plain numbers, like
/// those of the [`Graph`] that the automaton becomes. Every state can reach an accepting one,
/// unless the language is empty. Clones share their states.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Dfa {
    pub(super) states: Arc<[CharDfaState]>,
}

#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct CharDfaState {
    pub accepting: bool,
    /// Each edge's characters and target. They are sorted by their characters, which are disjoint,
    /// and no two have the same target.
    pub edges: Box<[(RangeSet, u32)]>,
}

impl Dfa {
    /// The state in which a text begins.
    pub const START: u32 = 0;

    /// No text at all.
    pub fn none() -> Self {
        let start = CharDfaState { accepting: false, edges: [].into() };
        Self { states: [start].into() }
    }

    /// Every text.
    pub fn any() -> Self {
        let edges = [(RangeSet::any_char(), Self::START)].into();
        Self { states: [CharDfaState { accepting: true, edges }].into() }
    }

    /// Exactly these texts. The work is linear in their size, so it needs no allowance.
    pub fn words<'w>(words: impl IntoIterator<Item = &'w str>) -> Self {
        let mut trie = RawDfa::default();
        let root = trie.accepting.push(false);
        let mut children: FxHashMap<(RawStateId, char), RawStateId> = FxHashMap::default();
        for word in words {
            let mut state = root;
            for symbol in word.chars() {
                state = *children.entry((state, symbol)).or_insert_with(|| {
                    let child = trie.accepting.push(false);
                    trie.add_edge(state, &singleton(symbol), child);
                    child
                });
            }
            trie.accepting[state] = true;
        }
        trie.minimise()
    }

    /// Whether no text is accepted.
    pub fn is_empty(&self) -> bool {
        !self.is_accepting(Self::START) && self.edges(Self::START).is_empty()
    }

    /// Whether every text is accepted.
    pub fn is_any(&self) -> bool {
        self.accepts_all_from(Self::START)
    }

    /// Whether every text is accepted from `state`. In a minimal automaton such a state has a
    /// single edge, which loops on every character.
    pub(super) fn accepts_all_from(&self, state: u32) -> bool {
        let [(set, to)] = self.edges(state) else { return false };
        self.is_accepting(state) && *to == state && *set == RangeSet::any_char()
    }

    pub fn matches(&self, text: &str) -> bool {
        let end = text.chars().try_fold(Self::START, |state, symbol| self.step(state, symbol));
        end.is_some_and(|state| self.is_accepting(state))
    }

    /// The number of states.
    pub fn states(&self) -> usize {
        self.states.len()
    }

    /// Every state, in order.
    pub(super) fn state_numbers(&self) -> std::ops::Range<u32> {
        0..self.states.len() as u32
    }

    pub fn is_accepting(&self, state: u32) -> bool {
        self.states[state as usize].accepting
    }

    /// The characters and the target of each edge that leaves `state`.
    pub fn edges(&self, state: u32) -> &[(RangeSet, u32)] {
        &self.states[state as usize].edges
    }

    /// The state after `symbol`, or `None` if no accepted text goes on that way.
    pub fn step(&self, state: u32, symbol: impl Into<u32>) -> Option<u32> {
        let symbol = symbol.into();
        let edges = self.edges(state);
        // The edges' ranges interleave, so any edge that starts early enough may hold the symbol.
        let candidates = edges.partition_point(|(set, _)| first_symbol(set) <= symbol);
        let (_, to) = edges[..candidates].iter().rfind(|(set, _)| set.contains(symbol))?;
        Some(*to)
    }

    /// The language as an expression.
    pub fn to_expr(&self, grammar: &mut GrammarForm) -> Expr {
        self.spell(grammar, GrammarForm::chars)
    }

    /// The language as an expression in which `spell` says how each character is written. It is
    /// called once for each distinct set.
    pub fn spell(
        &self,
        grammar: &mut GrammarForm,
        mut spell: impl FnMut(&mut GrammarForm, &RangeSet) -> Expr,
    ) -> Expr {
        let mut graph = Graph::default();
        let mut spellings = FxHashMap::default();
        for from in self.state_numbers() {
            for (set, to) in self.edges(from) {
                let label = *spellings.entry(set).or_insert_with(|| spell(grammar, set));
                graph.edges.push((from, label, *to));
            }
            if self.is_accepting(from) {
                graph.accepting.push(from);
            }
        }
        grammar.graph(graph)
    }
}
