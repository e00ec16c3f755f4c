//! Builds one automaton for each expression, by Thompson's construction.
//!
//! An operand is a call of its own automaton. The exception is one that holds a tick or a mark,
//! which is written out in place. So those end up in the automaton of their count or collection.

use super::members;
use super::nfa::{ExprNfa, ExprNfaId, ExprNfaLabel, ExprNfaState, ExprNfas};
use crate::base::grammar::collection::MarkedSymbol;
use crate::base::grammar::{Bounds, Expr, ExprKind, GrammarForm, Graph, RangeSet};
use crate::base::{IdVec, Interner};
use regex_syntax::utf8::Utf8Sequences;
use rustc_hash::FxHashMap;
use sgc_runtime::Vocabulary;
use std::ops::RangeInclusive;

/// The automaton of the grammar's start, and of all that it calls. They may have dead ends.
pub(super) fn build(grammar: &GrammarForm, vocabulary: Option<&Vocabulary>) -> ExprNfas {
    let mut builder = ThompsonBuilder {
        grammar,
        writable: WritableSymbols::new(vocabulary),
        is_in_place: find_open_ticks_and_marks(grammar),
        exprs: Interner::default(),
        automaton: ExprNfa::new(),
    };
    builder.exprs.intern(grammar.start);
    let mut automata = ExprNfas::default();
    while automata.len() < builder.exprs.len() {
        let expr = builder.exprs[automata.next_id()];
        automata.push(builder.automaton_of(expr));
    }
    automata
}

/// The bytes and the tokens that a model can write at all.
struct WritableSymbols {
    /// Whether each byte is a token by itself. With no vocabulary, all are.
    bytes: [bool; 256],
    tokens: RangeSet,
}

impl WritableSymbols {
    fn new(vocabulary: Option<&Vocabulary>) -> Self {
        let Some(vocabulary) = vocabulary else {
            return Self { bytes: [true; 256], tokens: RangeSet::default() };
        };
        let mut bytes = [false; 256];
        let mut tokens = Vec::new();
        for id in 0..vocabulary.len() as u32 {
            if vocabulary.end_tokens().contains(&id) {
                continue;
            }
            if vocabulary.token_bytes(id).is_some() || vocabulary.special_name(id).is_some() {
                tokens.push(id);
            }
            if let Some(&[byte]) = vocabulary.token_bytes(id) {
                bytes[usize::from(byte)] = true;
            }
        }
        Self { bytes, tokens: RangeSet::of_values(tokens) }
    }
}

/// Whether each expression holds a tick or a mark that belongs to something around it.
fn find_open_ticks_and_marks(grammar: &GrammarForm) -> IdVec<Expr, bool> {
    let mut is_open = grammar.table_of(false);
    for expr in grammar.exprs() {
        match grammar.node(expr) {
            ExprKind::Tick(_) | ExprKind::TickedBytes(_) | ExprKind::Mark(..) => {
                is_open[expr] = true
            }
            ExprKind::Rule(_) | ExprKind::Counted(..) | ExprKind::Collection(..) => {}
            _ => grammar.for_each_operand(expr, |operand| {
                is_open[expr] |= is_open[operand];
            }),
        }
    }
    is_open
}

/// Its `join` methods make an expression lead from one state to another. They add no edge into
/// `from` or out of `to`, so several expressions can share those two states.
struct ThompsonBuilder<'a> {
    grammar: &'a GrammarForm,
    writable: WritableSymbols,
    is_in_place: IdVec<Expr, bool>,
    /// The expression of each automaton that has been asked for.
    exprs: Interner<ExprNfaId, Expr>,
    /// The automaton that is being built.
    automaton: ExprNfa,
}

impl ThompsonBuilder<'_> {
    fn automaton_of(&mut self, expr: Expr) -> ExprNfa {
        if let ExprKind::Counted(body, bounds) = *self.grammar.node(expr) {
            self.join(ExprNfaState::START, body, ExprNfaState::END);
            return self.take_automaton().unrolled(bounds);
        }
        if let ExprKind::Collection(body, rules) = self.grammar.node(expr) {
            self.join(ExprNfaState::START, *body, ExprNfaState::END);
            return members::unrolled(&self.take_automaton(), rules);
        }
        self.join_in_place(ExprNfaState::START, expr, ExprNfaState::END);
        self.take_automaton()
    }

    fn take_automaton(&mut self) -> ExprNfa {
        std::mem::replace(&mut self.automaton, ExprNfa::new())
    }

    /// Joins two states by an operand: in place if it has ticks or marks, and otherwise by a call.
    fn join(&mut self, from: ExprNfaState, expr: Expr, to: ExprNfaState) {
        if self.is_in_place[expr] {
            self.join_in_place(from, expr, to);
            return;
        }
        let callee = self.exprs.intern(expr);
        self.automaton.add_edge(from, ExprNfaLabel::Call(callee), to);
        self.automaton.add_edge(from, ExprNfaLabel::Skip(callee), to);
    }

    /// A new state that `expr` leads to from `from`.
    fn state_after(&mut self, from: ExprNfaState, expr: Expr) -> ExprNfaState {
        let to = self.automaton.add_state();
        self.join(from, expr, to);
        to
    }

    fn join_in_place(&mut self, from: ExprNfaState, expr: Expr, to: ExprNfaState) {
        match self.grammar.node(expr) {
            ExprKind::Text(text) => self.join_bytes(from, text.bytes().map(|b| b..=b), false, to),
            ExprKind::Chars(set) => self.join_chars(from, set, false, to),
            ExprKind::TickedBytes(set) => self.join_chars(from, set, true, to),
            ExprKind::Tokens(ids) => {
                let label = ExprNfaLabel::Tokens(ids.intersect(&self.writable.tokens));
                self.automaton.add_edge(from, label, to);
            }
            ExprKind::Seq(items) => {
                let mut state = from;
                for &item in items {
                    state = self.state_after(state, item);
                }
                self.automaton.add_free_edge(state, to);
            }
            ExprKind::Alt(items) => {
                for &item in items {
                    self.join(from, item, to);
                }
            }
            ExprKind::Repeat(item, bounds) => self.join_repeat(from, *item, *bounds, to),
            ExprKind::Graph(graph) => self.join_graph(from, graph, to),
            ExprKind::Tick(item) => {
                let call = ExprNfaLabel::Call(self.exprs.intern(*item));
                self.automaton.add_edge(from, ExprNfaLabel::Tick(call.into()), to);
            }
            ExprKind::Rule(rule) => self.join(from, self.grammar.rule(*rule).body, to),
            ExprKind::Counted(..) | ExprKind::Collection(..) => self.join(from, expr, to),
            &ExprKind::Mark(symbol, marking) => {
                let label = match symbol {
                    MarkedSymbol::Byte(byte) if self.writable.bytes[usize::from(byte)] => {
                        ExprNfaLabel::Bytes(vec![byte])
                    }
                    MarkedSymbol::Token(id) if self.writable.tokens.contains(id) => {
                        ExprNfaLabel::Tokens(RangeSet::of_values([id]))
                    }
                    _ => return,
                };
                self.automaton.add_edge(from, ExprNfaLabel::Mark(label.into(), marking), to);
            }
            ExprKind::Import(_) => unreachable!("only a compile has modules"),
            ExprKind::Shared(item) | ExprKind::Described(item, _) => self.join(from, *item, to),
        }
    }

    /// Joins two states by one byte of each range in turn.
    fn join_bytes(
        &mut self,
        from: ExprNfaState,
        ranges: impl Iterator<Item = RangeInclusive<u8>>,
        ticks: bool,
        to: ExprNfaState,
    ) {
        let mut state = from;
        for range in ranges {
            let bytes = range.filter(|&byte| self.writable.bytes[usize::from(byte)]).collect();
            let next = self.automaton.add_state();
            let label = ExprNfaLabel::Bytes(bytes);
            let label = if ticks { ExprNfaLabel::Tick(label.into()) } else { label };
            self.automaton.add_edge(state, label, next);
            state = next;
        }
        self.automaton.add_free_edge(state, to);
    }

    fn join_chars(&mut self, from: ExprNfaState, set: &RangeSet, ticks: bool, to: ExprNfaState) {
        let as_char = |code_point| char::from_u32(code_point).expect("a set holds no surrogate");
        for &(first, last) in set.ranges() {
            for sequence in Utf8Sequences::new(as_char(first), as_char(last)) {
                let ranges = sequence.as_slice().iter().map(|range| range.start..=range.end);
                self.join_bytes(from, ranges, ticks, to);
            }
        }
    }

    /// Writes out a copy of `item` for each round up to the maximum, or a loop if there is none.
    fn join_repeat(&mut self, from: ExprNfaState, item: Expr, bounds: Bounds, to: ExprNfaState) {
        let mut state = from;
        for round in 0..bounds.max.unwrap_or(bounds.min) {
            if round >= bounds.min {
                self.automaton.add_free_edge(state, to);
            }
            state = self.state_after(state, item);
        }
        // The loop needs a state of its own, since `state` may still be `from`.
        let last = self.automaton.add_state();
        self.automaton.add_free_edge(state, last);
        self.automaton.add_free_edge(last, to);
        if bounds.max.is_none() {
            let again = self.state_after(last, item);
            self.automaton.add_free_edge(again, last);
        }
    }

    fn join_graph(&mut self, from: ExprNfaState, graph: &Graph, to: ExprNfaState) {
        let mut states = FxHashMap::default();
        let mut state_of = |automaton: &mut ExprNfa, graph_state: u32| {
            *states.entry(graph_state).or_insert_with(|| automaton.add_state())
        };
        let start = state_of(&mut self.automaton, Graph::START);
        self.automaton.add_free_edge(from, start);
        for &(source, label, target) in &graph.edges {
            let source = state_of(&mut self.automaton, source);
            let target = state_of(&mut self.automaton, target);
            self.join(source, label, target);
        }
        for &accepting in &graph.accepting {
            let accepting = state_of(&mut self.automaton, accepting);
            self.automaton.add_free_edge(accepting, to);
        }
    }
}
