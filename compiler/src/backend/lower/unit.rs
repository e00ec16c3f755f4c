//! Units as the later passes see them: states whose edges each match a symbol or a call.

use super::symbols::SymbolInterval;
use crate::base::grammar::collection::{CollectionRules, Marking};
use crate::base::grammar::module::{Contract, Module};
use crate::base::{IdVec, define_id};
use sgc_runtime::internal::automaton::{MAX_BOUND, Symbol, UNBOUNDED};
use std::sync::Arc;

define_id! {
    /// A unit: a part of the grammar that runs in one stack frame.
    pub(crate) struct UnitId;
}

impl UnitId {
    /// The whole grammar or module. That of a grammar is never called, and is the only unit that may
    /// match the empty text.
    pub(crate) const ROOT: Self = Self(0);
}

define_id! {
    /// A state of one [`Unit`]. Each unit numbers its own.
    pub(super) struct UnitStateId;
}

impl UnitStateId {
    /// The state in which a unit begins. No edge leads to it.
    pub const ENTRY: Self = Self(0);
}

/// How many times a called unit must tick. Both bounds are inclusive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct TickBounds {
    pub min: u32,
    /// [`UNBOUNDED`] if there is no upper bound.
    pub max: u32,
}

impl TickBounds {
    /// The bounds of every call of a unit that is not counted.
    pub const ANY: Self = Self { min: 0, max: UNBOUNDED };

    /// The greatest minimum and the greatest maximum with which a root can be called.
    pub fn widest_under(contract: Option<&Contract>) -> Self {
        let Some(limits) = contract.and_then(|contract| contract.ticks) else { return Self::ANY };
        let max = limits.greatest_max.map_or(UNBOUNDED, |max| max.min(MAX_BOUND.into()) as u32);
        Self { min: if limits.may_have_minimum { max.min(MAX_BOUND) } else { 0 }, max }
    }
}

/// What a call matches: a non-empty match of `unit`, whose ticks are within `bounds`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Callee {
    pub unit: UnitId,
    pub bounds: TickBounds,
}

/// What a [`MatchEdge`] matches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum EdgeLabel {
    /// Any one of these symbols.
    Symbols(SymbolInterval),
    Call(Callee),
    /// This symbol, which does something to the unit's collection.
    Marked(Symbol, Marking),
}

impl EdgeLabel {
    pub fn callee(self) -> Option<Callee> {
        match self {
            Self::Call(callee) => Some(callee),
            Self::Symbols(_) | Self::Marked(..) => None,
        }
    }
}

/// An edge that matches at least one symbol. `To` is the kind of state that it leads to.
///
/// Edges sort by their fields in this order, which decides how the artifact's states are numbered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct MatchEdge<To> {
    /// Whether it adds one to the count of the frame that takes it.
    pub ticks: bool,
    pub label: EdgeLabel,
    pub to: To,
}

impl<To> MatchEdge<To> {
    /// The same edge, leading to another state.
    pub fn leading_to<Other>(self, to: Other) -> MatchEdge<Other> {
        MatchEdge { ticks: self.ticks, label: self.label, to }
    }
}

/// An edge between two states of one [`Unit`].
pub(super) type UnitEdge = MatchEdge<UnitStateId>;

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct UnitState {
    /// Whether the unit may end here.
    pub returns: bool,
    pub edges: Vec<UnitEdge>,
}

/// The automaton of one unit. A unit that the root does not lead to has no states.
#[derive(Clone, Default)]
pub(super) struct Unit {
    /// Whether its frame counts ticks.
    pub is_counted: bool,
    /// The rules for its marks, if it is a collection.
    pub collection: Option<Arc<CollectionRules>>,
    /// The module that it stands for, if it is one. It then has an entry and no edges.
    pub import: Option<Module>,
    /// Whether determinisation surely merged all the edges that match the same thing.
    pub is_deterministic: bool,
    pub states: IdVec<UnitStateId, UnitState>,
}

impl Unit {
    /// What each of its calls matches.
    pub fn callees(&self) -> impl Iterator<Item = Callee> {
        let edges = self.states.iter().flat_map(|state| &state.edges);
        edges.filter_map(|edge| edge.label.callee())
    }
}
