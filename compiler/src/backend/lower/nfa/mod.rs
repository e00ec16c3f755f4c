//! Units as the first passes see them: one nondeterministic automaton, with empty edges.
//!
//! [`build`] makes it from the grammar, and [`EmptyClosure`] follows its empty edges.

mod build;
mod closure;
mod counts;

pub(super) use build::build;
pub(super) use closure::{EmptyClosure, NfaItem};

use super::unit::{EdgeLabel, UnitId};
use crate::base::grammar::RuleId;
use crate::base::grammar::collection::CollectionRules;
use crate::base::grammar::module::Module;
use crate::base::{IdVec, define_id};
use rustc_hash::FxHashMap;
use std::sync::Arc;

define_id! {
    /// A state of an [`Nfa`].
    pub(super) struct NfaStateId;
}

define_id! {
    /// A [`LinkedEdge`] of an [`Nfa`].
    struct LinkedEdgeId;
}

impl LinkedEdgeId {
    /// Ends a list. No edge has this id.
    const END: Self = Self(u32::MAX);
}

/// What taking an [`NfaEdge`] does.
#[derive(Clone, Copy)]
pub(super) enum NfaLabel {
    Empty,
    /// Matches nothing, but makes the next edge that matches something tick.
    Tick,
    Match(EdgeLabel),
}

#[derive(Clone, Copy)]
pub(super) struct NfaEdge {
    pub label: NfaLabel,
    pub to: NfaStateId,
}

/// An edge in the list of the state that it leaves.
struct LinkedEdge {
    edge: NfaEdge,
    next: LinkedEdgeId,
}

/// A unit matches the paths from its `start` to its `end`.
#[derive(Clone, Copy)]
pub(super) struct NfaUnit {
    pub start: NfaStateId,
    pub end: NfaStateId,
    /// Whether its frame counts ticks.
    pub is_counted: bool,
    /// About how many states it can pass through.
    pub state_count: usize,
}

/// The states of all units. Their edges are linked lists in one array, so that any state can gain
/// an edge at any time without an allocation of its own.
#[derive(Default)]
pub(super) struct Nfa {
    pub units: IdVec<UnitId, NfaUnit>,
    /// The rules of the units that are collections.
    pub collections: FxHashMap<UnitId, Arc<CollectionRules>>,
    /// The rule of the grammar form that a unit matches, where it matches one.
    pub rules: FxHashMap<UnitId, RuleId>,
    /// The modules that units stand for.
    pub imports: FxHashMap<UnitId, Module>,
    /// Whether the root is called, as that of a module is.
    pub is_module: bool,
    newest_edges: IdVec<NfaStateId, LinkedEdgeId>,
    edges: IdVec<LinkedEdgeId, LinkedEdge>,
}

impl Nfa {
    pub fn state_count(&self) -> usize {
        self.newest_edges.len()
    }

    /// The edges that leave `state`, newest first.
    pub fn edges(&self, state: NfaStateId) -> impl Iterator<Item = NfaEdge> {
        let newest = self.edges.try_get(self.newest_edges[state]);
        let list = std::iter::successors(newest, |linked| self.edges.try_get(linked.next));
        list.map(|linked| linked.edge)
    }

    /// The targets of the [`NfaLabel::Empty`] edges that leave `state`.
    pub fn empty_targets(&self, state: NfaStateId) -> impl Iterator<Item = NfaStateId> {
        let empty_edges = self.edges(state).filter(|edge| matches!(edge.label, NfaLabel::Empty));
        empty_edges.map(|edge| edge.to)
    }

    pub fn add_state(&mut self) -> NfaStateId {
        self.newest_edges.push(LinkedEdgeId::END)
    }

    /// Adds a unit with a new start and a new end, and no edge between them yet.
    pub fn add_unit(&mut self, is_counted: bool) -> UnitId {
        let start = self.add_state();
        let end = self.add_state();
        self.units.push(NfaUnit { start, end, is_counted, state_count: 0 })
    }

    pub fn add_edge(&mut self, from: NfaStateId, label: NfaLabel, to: NfaStateId) {
        let next = self.newest_edges[from];
        self.newest_edges[from] = self.edges.push(LinkedEdge { edge: NfaEdge { label, to }, next });
    }

    pub fn add_empty_edge(&mut self, from: NfaStateId, to: NfaStateId) {
        self.add_edge(from, NfaLabel::Empty, to);
    }

    pub fn remove_edges(&mut self, from: NfaStateId) {
        self.newest_edges[from] = LinkedEdgeId::END;
    }
}
