//! Joins a [fragment](super::fragment) and all the modules that it leads to into one automaton.
//!
//! The fragment comes first, so its states and units keep their numbers. Each module comes once,
//! after all that import it. So a call that is made before any symbol still goes to a higher state.

mod arrays;
mod token_edges;

use super::fragment::{Fragment, UnitFacts};
use super::symbols::SymbolSet;
use super::token_classes::TokenClasses;
use super::unit::UnitId;
use crate::base::grammar::module::{Contract, Module};
use crate::base::{Code, Diagnostic, Id, IdVec, Meter};
use arrays::ArrayJoiner;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use sgc_runtime::internal::automaton::{Automaton, StateId};
use std::cmp::Reverse;
use std::sync::Arc;

/// An automaton, with what the mask table needs to know of its shape.
pub(crate) struct Lowered {
    pub automaton: Automaton,
    /// The fragment that the others were linked to.
    pub root: Arc<Fragment>,
    /// In the order of their states.
    pub modules: Vec<PlacedModule>,
    /// The unit of each state.
    pub unit_of: IdVec<StateId, UnitId>,
    pub units: IdVec<UnitId, UnitFacts>,
    /// Whether each module is used as its contract says. If not, its table would be wrong.
    pub keeps_contracts: bool,
}

pub(crate) struct PlacedModule {
    pub module: Module,
    pub first_state: StateId,
}

impl Lowered {
    pub fn unit(&self, state: StateId) -> &UnitFacts {
        &self.units[self.unit_of[state]]
    }

    /// The module that `state` comes from, unless it is one of the root's.
    pub fn module_of(&self, state: StateId) -> Option<&PlacedModule> {
        let count = self.modules.partition_point(|placed| placed.first_state <= state);
        self.modules[..count].last()
    }
}

/// `first` and all that `imports_of` leads to from them, each before those that it imports.
pub(crate) fn importers_first<'m, Imports: Iterator<Item = &'m Module>>(
    first: impl Iterator<Item = &'m Module>,
    imports_of: impl Fn(&'m Module) -> Imports,
) -> IndexSet<&'m Module, FxBuildHasher> {
    let mut modules: IndexSet<_, _> = first.collect();
    let mut done = 0;
    while let Some(&module) = modules.get_index(done) {
        modules.extend(imports_of(module));
        done += 1;
    }
    modules.sort_by_key(|module| Reverse(module.depth));
    modules
}

pub(crate) fn link(root: &Arc<Fragment>, meter: &mut Meter<'_>) -> Result<Lowered, Diagnostic> {
    let modules = importers_first(imports_of(root), |module| imports_of(Fragment::of(module)));
    let mut placed = Vec::with_capacity(modules.len());
    let mut state_count = root.state_count();
    for &module in &modules {
        let first_state = StateId::from_index(state_count);
        placed.push(PlacedModule { module: module.clone(), first_state });
        state_count += Fragment::of(module).state_count();
        meter.check_states(state_count)?;
    }
    let imported = modules.iter().map(|module| Fragment::of(module));
    let fragments: Vec<_> = [&**root].into_iter().chain(imported).collect();
    let ranges = fragments.iter().flat_map(|fragment| &fragment.arrays.token_ranges);
    let classes = TokenClasses::of_ranges(ranges.map(|range| (range.lo, range.hi)).collect())?;

    let mut joiner = ArrayJoiner::new(classes.ranges, &fragments);
    let mut unit_of = Vec::with_capacity(state_count);
    let mut units: IdVec<UnitId, UnitFacts> = IdVec::default();
    let mut keeps_contracts = true;
    // What follows each fragment. That is known by the time that it is added.
    let mut follows = vec![SymbolSet::default(); fragments.len()];
    let mut entries = Vec::new();
    for (position, fragment) in fragments.into_iter().enumerate() {
        let follow = follows[position];
        entries.clear();
        for import in &fragment.imports {
            let index = modules.get_index_of(&import.module).expect("every import is placed");
            let entry = Fragment::of(&import.module).exports.entry;
            entries.push(placed[index].first_state.plus(entry.index()));

            let callers = &fragment.callers[import.unit];
            let follow_of_import = &mut follows[1 + index];
            follow_of_import.absorb(&callers.follow);
            if callers.is_last {
                follow_of_import.absorb(&follow);
            }
            let facts = &fragment.units[import.unit];
            keeps_contracts &= is_kept(&import.module.contract, follow_of_import, facts);
        }
        let offsets = joiner.add(fragment, &entries, &follow, meter)?;
        let first_unit = units.next_id();
        unit_of.extend(fragment.unit_of.iter().map(|unit| first_unit.plus(unit.index())));
        units.as_mut_vec().extend(fragment.units.iter().map(|facts| offsets.move_facts(facts)));
    }
    let automaton = Automaton::new(&joiner.finish())
        .map_err(|flaw| Diagnostic::new(Code::Internal, format!("the automaton {flaw}")))?;
    let (root, unit_of) = (Arc::clone(root), unit_of.into());
    Ok(Lowered { automaton, root, modules: placed, unit_of, units, keeps_contracts })
}

fn imports_of(fragment: &Fragment) -> impl Iterator<Item = &Module> {
    fragment.imports.iter().map(|import| &import.module)
}

/// Whether a module that `follow` comes after, and whose calls have these `facts`, may be used so.
fn is_kept(contract: &Contract, follow: &SymbolSet, facts: &UnitFacts) -> bool {
    let keeps_ticks = contract.ticks.is_none_or(|limits| {
        (limits.may_have_minimum || facts.greatest_min == 0)
            && limits.greatest_max.is_none_or(|max| u64::from(facts.greatest_max) <= max)
    });
    keeps_ticks && follow.has_bytes_only_of(&SymbolSet::of_bytes(&contract.follow))
}
