//! The nondeterministic automaton of one expression, which calls the automata of its operands.

use crate::base::grammar::collection::Marking;
use crate::base::grammar::{Bounds, RangeSet};
use crate::base::{IdVec, define_id};
use rustc_hash::FxHashMap;

define_id! {
    /// One of a grammar's [`ExprNfas`].
    pub(super) struct ExprNfaId;
}

impl ExprNfaId {
    /// The automaton of the grammar's start.
    pub const WHOLE_TEXT: Self = Self(0);
}

define_id! {
    /// A state of one [`ExprNfa`].
    pub(super) struct ExprNfaState;
}

impl ExprNfaState {
    pub const START: Self = Self(0);
    /// The only accepting state.
    pub const END: Self = Self(1);
}

/// One byte of a text, with what [`repeats`](super::repeats) has found out about it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum TextSymbol {
    Byte(u8),
    /// A comma before a key or item that its object or array already has.
    CommaBeforeRepeat,
}

/// What an edge matches.
#[derive(Clone, Debug)]
pub(super) enum ExprNfaLabel {
    /// The empty text.
    Free,
    /// Any one of these bytes.
    Bytes(Vec<u8>),
    /// Any one of these tokens, as a whole.
    Tokens(RangeSet),
    /// A non-empty match of this automaton.
    Call(ExprNfaId),
    /// The empty match of this automaton, if it has one. Trimming settles that.
    Skip(ExprNfaId),
    /// A label that counts. It becomes a plain one when its count is [unrolled](ExprNfa::unrolled).
    Tick(Box<Self>),
    /// A marked label. It becomes a plain one when its collection is [unrolled](super::members).
    Mark(Box<Self>, Marking),
    /// Any comma but a [`TextSymbol::CommaBeforeRepeat`].
    CommaBeforeNewValue,
}

impl ExprNfaLabel {
    pub fn takes_symbol(&self, symbol: TextSymbol) -> bool {
        match (self, symbol) {
            (Self::Bytes(bytes), TextSymbol::Byte(byte)) => bytes.contains(&byte),
            (Self::Bytes(bytes), TextSymbol::CommaBeforeRepeat) => bytes.contains(&b','),
            (Self::CommaBeforeNewValue, _) => symbol == TextSymbol::Byte(b','),
            _ => false,
        }
    }

    pub fn takes_token(&self, token: u32) -> bool {
        matches!(self, Self::Tokens(ids) if ids.contains(token))
    }

    pub fn calls(&self, automaton: ExprNfaId) -> bool {
        matches!(self, Self::Call(callee) if *callee == automaton)
    }

    pub fn reads_nothing(&self) -> bool {
        matches!(self, Self::Free | Self::Skip(_))
    }
}

#[derive(Clone, Debug)]
pub(super) struct ExprNfaEdge {
    pub label: ExprNfaLabel,
    pub to: ExprNfaState,
}

#[derive(Debug)]
pub(super) struct ExprNfa {
    /// The edges that leave each state.
    pub edges: IdVec<ExprNfaState, Vec<ExprNfaEdge>>,
}

/// All the automata of a grammar.
pub(super) type ExprNfas = IdVec<ExprNfaId, ExprNfa>;

/// A state of a count's body, after some number of ticks.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StateAfterTicks {
    state: ExprNfaState,
    ticks: u64,
}

impl ExprNfa {
    /// An automaton with only its start and its end, which matches nothing.
    pub fn new() -> Self {
        Self { edges: IdVec::filled(Vec::new(), 2) }
    }

    pub fn add_state(&mut self) -> ExprNfaState {
        self.edges.push(Vec::new())
    }

    pub fn add_edge(&mut self, from: ExprNfaState, label: ExprNfaLabel, to: ExprNfaState) {
        self.edges[from].push(ExprNfaEdge { label, to });
    }

    pub fn add_free_edge(&mut self, from: ExprNfaState, to: ExprNfaState) {
        self.add_edge(from, ExprNfaLabel::Free, to);
    }

    /// The automaton of the matches whose ticks are within `bounds`. Its states also hold the
    /// number of ticks so far.
    pub fn unrolled(&self, Bounds { min, max }: Bounds) -> Self {
        // With no maximum, all counts from the minimum on are alike.
        let last_count = max.unwrap_or(min);
        let start = StateAfterTicks { state: ExprNfaState::START, ticks: 0 };
        let mut product = Self::new();
        let mut product_states = FxHashMap::from_iter([(start, ExprNfaState::START)]);
        let mut pending = vec![start];
        while let Some(current) = pending.pop() {
            let from = product_states[&current];
            if current.state == ExprNfaState::END && current.ticks >= min {
                product.add_free_edge(from, ExprNfaState::END);
            }
            for edge in &self.edges[current.state] {
                let mut label = edge.label.clone();
                let mut next = StateAfterTicks { state: edge.to, ..current };
                if let ExprNfaLabel::Tick(counted) = label {
                    if max == Some(current.ticks) {
                        continue;
                    }
                    label = *counted;
                    next.ticks = last_count.min(current.ticks + 1);
                }
                let to = *product_states.entry(next).or_insert_with(|| {
                    pending.push(next);
                    product.add_state()
                });
                product.add_edge(from, label, to);
            }
        }
        product
    }
}
