//! Earley's algorithm over [trimmed](super::trim) automata.
//!
//! An item names the set where its automaton began, and not an offset in the text. So equal sets
//! have equal futures, each is stored once, and a step is worked out once. That alone makes it fast
//! enough to try every token of a real vocabulary.

use super::nfa::{ExprNfaId, ExprNfaLabel, ExprNfaState, ExprNfas, TextSymbol};
use crate::base::{Interner, define_id};
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

define_id! {
    /// An [`EarleySet`], which many prefixes may share.
    pub(super) struct EarleySetId;
}

/// A match in progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct EarleyItem {
    pub automaton: ExprNfaId,
    pub state: ExprNfaState,
    pub origin: EarleyOrigin,
}

/// Where an item's automaton began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum EarleyOrigin {
    /// At the very start, as the whole text.
    Top,
    /// In the set that holds the item.
    Here,
    Earlier(EarleySetId),
}

/// All that matters about a prefix for what may follow it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct EarleySet {
    /// The items that wait for a byte, a token or the end of a call.
    items: BTreeSet<EarleyItem>,
    /// Whether the prefix is a whole text.
    is_complete: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SymbolAfterSet {
    set: EarleySetId,
    symbol: TextSymbol,
}

/// The Earley sets of all the prefixes that have been asked about.
pub(super) struct EarleyChart {
    automata: ExprNfas,
    /// Whether any edge takes a whole token. Most grammars have none, and skip that scan.
    has_token_edges: bool,
    sets: Interner<EarleySetId, EarleySet>,
    known_steps: FxHashMap<SymbolAfterSet, Option<EarleySetId>>,
}

impl EarleyChart {
    pub fn new(automata: ExprNfas) -> Self {
        let mut edges = automata.iter().flat_map(|automaton| automaton.edges.iter().flatten());
        let has_token_edges = edges.any(|edge| matches!(edge.label, ExprNfaLabel::Tokens(_)));
        Self {
            automata,
            has_token_edges,
            sets: Interner::default(),
            known_steps: FxHashMap::default(),
        }
    }

    pub fn start(&mut self) -> Option<EarleySetId> {
        self.close(vec![EarleyItem::at_start(ExprNfaId::WHOLE_TEXT, EarleyOrigin::Top)])
    }

    pub fn is_complete(&self, set: EarleySetId) -> bool {
        self.sets[set].is_complete
    }

    pub fn after_bytes(&mut self, set: EarleySetId, bytes: &[u8]) -> Option<EarleySetId> {
        bytes.iter().try_fold(set, |set, &byte| self.after_symbol(set, TextSymbol::Byte(byte)))
    }

    pub fn after_symbol(&mut self, set: EarleySetId, symbol: TextSymbol) -> Option<EarleySetId> {
        let step = SymbolAfterSet { set, symbol };
        if let Some(&known) = self.known_steps.get(&step) {
            return known;
        }
        let next = self.close(self.advanced(set, |label| label.takes_symbol(symbol)));
        self.known_steps.insert(step, next);
        next
    }

    /// The set with `token` added as itself, and not as its bytes.
    pub fn after_whole_token(&mut self, set: EarleySetId, token: u32) -> Option<EarleySetId> {
        if !self.has_token_edges {
            return None;
        }
        self.close(self.advanced(set, |label| label.takes_token(token)))
    }

    /// Whether any whole token may come next.
    pub fn takes_a_token(&self, set: EarleySetId) -> bool {
        !self.advanced(set, |label| matches!(label, ExprNfaLabel::Tokens(_))).is_empty()
    }

    /// The items of a set, as a later set would hold them.
    pub fn items(&self, set: EarleySetId) -> impl Iterator<Item = EarleyItem> {
        self.sets[set].items.iter().map(move |&item| match item.origin {
            EarleyOrigin::Here => EarleyItem { origin: EarleyOrigin::Earlier(set), ..item },
            _ => item,
        })
    }

    /// The items of a set, moved over each of their edges whose label `is_taken`.
    pub fn advanced(
        &self,
        set: EarleySetId,
        is_taken: impl Fn(&ExprNfaLabel) -> bool,
    ) -> Vec<EarleyItem> {
        let mut moved = Vec::new();
        for item in self.items(set) {
            for edge in &self.automata[item.automaton].edges[item.state] {
                if is_taken(&edge.label) {
                    moved.push(EarleyItem { state: edge.to, ..item });
                }
            }
        }
        moved
    }

    /// Predicts and completes from `pending` until nothing is new. Gives `None` for an empty set.
    fn close(&mut self, mut pending: Vec<EarleyItem>) -> Option<EarleySetId> {
        let mut seen = BTreeSet::new();
        let mut set = EarleySet::default();
        while let Some(item) = pending.pop() {
            if !seen.insert(item) {
                continue;
            }
            if item.state == ExprNfaState::END {
                match item.origin {
                    EarleyOrigin::Top => set.is_complete = true,
                    EarleyOrigin::Earlier(origin) => {
                        pending.extend(self.advanced(origin, |label| label.calls(item.automaton)));
                    }
                    // A call stands for a non-empty match. An empty one has a free edge of its own.
                    EarleyOrigin::Here => {}
                }
            }
            for edge in &self.automata[item.automaton].edges[item.state] {
                if let ExprNfaLabel::Free = edge.label {
                    pending.push(EarleyItem { state: edge.to, ..item });
                    continue;
                }
                if let ExprNfaLabel::Call(callee) = edge.label {
                    pending.push(EarleyItem::at_start(callee, EarleyOrigin::Here));
                }
                set.items.insert(item);
            }
        }
        if set.items.is_empty() && !set.is_complete {
            return None;
        }
        Some(self.sets.intern(set))
    }
}

impl EarleyItem {
    fn at_start(automaton: ExprNfaId, origin: EarleyOrigin) -> Self {
        Self { automaton, state: ExprNfaState::START, origin }
    }
}
