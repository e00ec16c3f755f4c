//! Finds a shortest match of every expression.
//!
//! Each expression takes the best that its operands give so far, and is looked at again whenever
//! one of them improves. Matches only get shorter, so that ends even where rules recurse.

use super::MAX_LENGTH;
use crate::base::IdVec;
use crate::base::grammar::collection::MarkedSymbol;
use crate::base::grammar::{Expr, ExprKind, GrammarForm, Graph, RangeSet};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

pub(super) struct ShortestMatches<'a> {
    grammar: &'a GrammarForm,
    matches: IdVec<Expr, Option<String>>,
}

/// A text that leads to a state of a graph. The shortest text is the least.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct GraphPath {
    length: usize,
    text: String,
    state: u32,
}

impl<'a> ShortestMatches<'a> {
    pub fn new(grammar: &'a GrammarForm) -> Self {
        let mut users = grammar.table_of(Vec::new());
        for expr in grammar.exprs() {
            grammar.for_each_operand(expr, |operand| users[operand].push(expr));
        }
        let mut shortest = Self { grammar, matches: grammar.table_of(None) };
        let mut pending: BTreeSet<_> = grammar.exprs().collect();
        while let Some(expr) = pending.pop_first() {
            let length_to_beat = shortest.of(expr).map_or(MAX_LENGTH, str::len);
            if let Some(text) = shortest.best_from_operands(expr)
                && text.len() < length_to_beat
            {
                shortest.matches[expr] = Some(text);
                pending.extend(&users[expr]);
            }
        }
        shortest
    }

    /// A shortest match of `expr`, if it has one below [`MAX_LENGTH`].
    pub fn of(&self, expr: Expr) -> Option<&str> {
        self.matches[expr].as_deref()
    }

    /// The match of `item`, `count` times or until it passes [`MAX_LENGTH`].
    pub fn repeated(&self, item: Expr, count: u64) -> Option<String> {
        if count == 0 {
            return Some(String::new());
        }
        let text = self.of(item)?;
        let max_count = MAX_LENGTH / text.len().max(1) + 1;
        Some(text.repeat(count.min(max_count as u64) as usize))
    }

    /// A shortest text to each state of `graph`, by Dijkstra's algorithm.
    pub fn paths(&self, graph: &Graph) -> FxHashMap<u32, String> {
        let mut edges = graph.edges.clone();
        edges.sort_unstable();
        let mut paths = FxHashMap::default();
        let start = GraphPath { length: 0, text: String::new(), state: Graph::START };
        let mut pending = BinaryHeap::from([Reverse(start)]);
        while let Some(Reverse(path)) = pending.pop() {
            if paths.contains_key(&path.state) || path.length > MAX_LENGTH {
                continue;
            }
            let first_edge = edges.partition_point(|&(from, ..)| from < path.state);
            let leaving = edges[first_edge..].iter().take_while(|&&(from, ..)| from == path.state);
            for &(_, label, to) in leaving {
                let Some(label) = self.of(label) else { continue };
                let text = [&path.text, label].concat();
                pending.push(Reverse(GraphPath { length: text.len(), text, state: to }));
            }
            paths.insert(path.state, path.text);
        }
        paths
    }

    /// The shortest match of `expr` that its operands are known to give.
    fn best_from_operands(&self, expr: Expr) -> Option<String> {
        match self.grammar.node(expr) {
            ExprKind::Text(text) => Some(text.to_string()),
            &ExprKind::Mark(MarkedSymbol::Byte(byte), _) => Some(char::from(byte).into()),
            ExprKind::Chars(set) | ExprKind::TickedBytes(set) => {
                legible_char(set).map(String::from)
            }
            ExprKind::Seq(items) => items.iter().map(|&item| self.of(item)).collect(),
            ExprKind::Repeat(item, bounds) => self.repeated(*item, bounds.min),
            ExprKind::Graph(graph) => {
                let mut paths = self.paths(graph);
                let matches = graph.accepting.iter().filter_map(|state| paths.remove(state));
                matches.min_by_key(String::len)
            }
            _ => {
                let mut options = Vec::new();
                self.grammar.for_each_operand(expr, |operand| options.extend(self.of(operand)));
                options.into_iter().min_by_key(|text| text.len()).map(str::to_owned)
            }
        }
    }
}

/// A letter of `set`, or else a digit, a printable character or its first.
fn legible_char(set: &RangeSet) -> Option<char> {
    let mut preferred = ('a'..='z').chain('0'..='9').chain(' '..='~');
    preferred.find(|&c| set.contains(c.into())).or_else(|| char::from_u32(set.values().next()?))
}
