//! What lowering makes of one grammar or module, before it is [linked](super::link) with the
//! modules that it imports.

use super::costs::UnitCosts;
use super::emit::CollectionFacts;
use super::symbols::SymbolSet;
use super::unit::UnitId;
use crate::base::IdVec;
use crate::base::grammar::RuleId;
use crate::base::grammar::module::Module;
use sgc_runtime::internal::automaton::{AutomatonArrays, StateId};

/// An automaton that lacks the states of its imports.
pub(crate) struct Fragment {
    /// A call of the first import has the entry that comes after the last state, and so on.
    pub(super) arrays: AutomatonArrays,
    /// The unit of each state.
    pub unit_of: IdVec<StateId, UnitId>,
    pub(super) units: IdVec<UnitId, UnitFacts>,
    pub callers: IdVec<UnitId, Callers>,
    /// The modules that a text can lead into.
    pub imports: Vec<Import>,
    pub(super) exports: Exports,
    /// The rules under which steps get slower as a text goes on.
    pub ambiguous_rules: Vec<RuleId>,
    /// What it counts for against the limit on states.
    pub steps: u64,
}

pub(crate) struct Import {
    /// The unit that stands for the module.
    pub unit: UnitId,
    pub module: Module,
}

/// What an importer has to know of a module.
pub(super) struct Exports {
    pub entry: StateId,
    /// The costs of the entry, as those of a unit with no other state.
    pub costs: UnitCosts,
    pub first_symbols: SymbolSet,
    pub matches_empty: bool,
}

/// What a walk of the vocabulary has to know of a unit.
#[derive(Clone, Default)]
pub(crate) struct UnitFacts {
    /// The symbols that can come after it.
    pub follow: SymbolSet,
    /// The most ticks that a call of it needs.
    pub greatest_min: u32,
    /// The most ticks that a call of it has room for.
    pub greatest_max: u32,
    /// The least `max - min` of the calls that need any ticks.
    pub least_slack: Option<u32>,
    /// It is counted, and every few bytes are a tick, as the characters of a string are.
    pub counts_text: bool,
    pub collection: Option<CollectionFacts>,
}

/// Where a unit returns to, within its fragment.
#[derive(Clone, Default)]
pub(crate) struct Callers {
    /// The states that its callers go on from, sorted.
    pub resumes: Vec<StateId>,
    /// The units that end by calling it, so that it returns to their callers. They are sorted.
    pub tail_callers: Vec<UnitId>,
    /// The symbols of this fragment that can come after it.
    pub(super) follow: SymbolSet,
    /// Whether the whole fragment can end right after it.
    pub(super) is_last: bool,
}

impl Fragment {
    /// The fragment of a module that has been lowered.
    pub fn of(module: &Module) -> &Self {
        module.automaton.get().expect("a module is lowered before its importers")
    }

    pub fn state_count(&self) -> usize {
        self.unit_of.len()
    }

    /// The bytes that it holds, roughly.
    pub fn size(&self) -> usize {
        let AutomatonArrays { states, edges, calls, costs, collections, .. } = &self.arrays;
        let of_units = (size_of::<UnitFacts>() + size_of::<Callers>()) * self.units.len();
        let of_states = size_of_val(&**states) + size_of_val(&*self.unit_of);
        let of_edges = size_of_val(&**edges) + size_of_val(&**calls);
        of_units + of_states + of_edges + size_of_val(&**costs) + size_of_val(&*collections.routes)
    }
}
