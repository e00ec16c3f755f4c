//! Tabulates the masks of an automaton for a vocabulary. The runtime's `table` module says what
//! overhangs, entries, cases and guards are, and how they are used.
//!
//! Here an overhang is a list of trie nodes. If the tokens `",` and `"]` both leave a string after
//! their quote, the overhang is the node for `"`, and what is left to match is the subtree below.
//!
//! One operation fills the table. It [walks](walk) an overhang from a state, not knowing the stack
//! below, and finds the tokens that are allowed and the overhangs that remain. It is applied to the
//! whole trie from every state, and to each remaining overhang from every state that can lie below.
//! What a walk [found](findings) becomes the [cases] of an entry, whose tokens go into [sets].
//! The [guards] of a count, the [guards of a collection](collection_guards) and the [watches] for
//! duplicates are each chosen in a module of their own.
//!
//! Each module is tabulated alone, and a large grammar in several [parts](part), each by a [builder]
//! of its own. The table is all the parts, [linked](link).
//!
//! When the work limit is reached, whatever is not yet tabulated is marked as missing.

mod annotated_dfa;
mod builder;
mod cases;
mod collection_guards;
mod findings;
mod guards;
mod likeness;
mod link;
mod open_states;
mod part;
mod sets;
mod shared_findings;
mod subtrees;
#[cfg(test)]
mod tests;
mod verify;
mod walk;
mod watches;

pub(super) use part::ModuleTable;

use crate::backend::Thresholds;
use crate::backend::lexicon::Lexicon;
use crate::backend::lower::{self, Lowered};
use crate::base::grammar::module::Module;
use crate::base::parallel::{Jobs, Metered};
use crate::base::{Allowance, Diagnostic, Id, IdVec, Work};
use builder::{PartBuilder, TableInputs};
use link::TableLinker;
use part::TablePart;
use sgc_runtime::internal::automaton::{EdgeTarget, StateId};
use sgc_runtime::internal::table::TableArrays;
use shared_findings::SharedFindings;

/// The most parts that a fragment's states are cut into. Each part works out some things anew that
/// another has, so more would cost more time in all, to keep more cores busy.
const MAX_PARTS: usize = 16;

/// How far the modules of an automaton have been tabulated.
#[derive(Default)]
pub(super) struct ImportedTables {
    /// How many of the first modules the work limit has left with no table.
    pub missing: usize,
    pub steps: u64,
}

/// Tabulates as much as the work limit allows. It fails only if the compile is interrupted.
pub(super) fn tabulate(
    lowered: &Lowered,
    imported: &ImportedTables,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<TableArrays, Diagnostic> {
    let mut own = Vec::new();
    if imported.missing == 0 {
        let inputs = TableInputs { lowered, lexicon, thresholds, earlier_steps: imported.steps };
        own = tabulate_root(inputs, allowance)?.parts;
    }
    let (missing, tabulated) = lowered.modules.split_at(imported.missing);
    let mut parts: Vec<_> = own.iter().map(|part| (part, StateId::START)).collect();
    for placed in tabulated {
        let table = ModuleTable::of(&placed.module);
        parts.extend(table.parts.iter().map(|part| (part, placed.first_state)));
    }

    let mut linker = TableLinker::new(&lowered.automaton, parts.iter().map(|&(part, _)| part));
    for (part, first_state) in parts {
        linker.add(part, first_state);
    }
    if !missing.is_empty() {
        let end = StateId::from_index(lowered.automaton.state_count());
        linker.leave_out_states_before(tabulated.first().map_or(end, |placed| placed.first_state));
    }
    let table = linker.finish();
    verify::verify(&table, &lowered.automaton);
    Ok(table)
}

/// Tabulates a module that has been lowered, and whose imports have their tables.
pub(super) fn tabulate_module(
    module: &Module,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<ModuleTable, Diagnostic> {
    let fragment = module.automaton.share().expect("the module has been lowered");
    let lowered = lower::link(&fragment, &mut allowance.meter(Work::Automaton))?;
    let inputs = TableInputs { lowered: &lowered, lexicon, thresholds, earlier_steps: 0 };
    let mut table = tabulate_root(inputs, allowance)?;
    if module.contract.is_common {
        table.parts.iter_mut().for_each(TablePart::find_inner_lists);
        table.findings = Some(SharedFindings::new(lowered));
    }
    Ok(table)
}

/// Tabulates the states of the root fragment.
fn tabulate_root(
    inputs: TableInputs<'_>,
    allowance: Allowance<'_>,
) -> Result<ModuleTable, Diagnostic> {
    let states = head_states(inputs.lowered);
    let mut states = &states[..];
    let mut parts = Vec::new();
    let mut steps = 0;
    if states.len() >= 2 * inputs.thresholds.states_per_part {
        let part_size = inputs.thresholds.states_per_part.max(states.len().div_ceil(MAX_PARTS));
        let items: Vec<_> = states.chunks(part_size).collect();
        let budget = allowance.meter(Work::Table).steps_left().saturating_sub(inputs.earlier_steps);
        let jobs = Jobs { items: &items, budget, are_large: true };
        let results = jobs.run(allowance, |states, allowance| {
            PartBuilder::new(inputs, states.len(), allowance).with_whole_entries(states)
        })?;
        states = &states[items[..results.len()].iter().map(|states| states.len()).sum()..];
        for Metered { value, steps: own_steps } in results {
            parts.push(value);
            steps += own_steps;
        }
    }

    // The last part has what is left, and the entries for all the overhangs.
    let inputs = TableInputs { earlier_steps: inputs.earlier_steps + steps, ..inputs };
    let builder = PartBuilder::new(inputs, states.len(), allowance);
    let last: Metered<TablePart> = builder.with_all_entries(states, &parts)?;
    parts.push(last.value);
    Ok(ModuleTable { parts, steps: steps + last.steps, findings: None })
}

/// The states of the root fragment in which a head can rest. That is never so in an entry, because a
/// call goes on until it has shifted a symbol. They come depth first, so neighbours stay together.
fn head_states(lowered: &Lowered) -> Vec<StateId> {
    let automaton = &lowered.automaton;
    let mut is_seen = IdVec::filled(false, lowered.root.state_count());
    let mut states = Vec::with_capacity(is_seen.len());
    let mut pending: Vec<StateId> = is_seen.ids().rev().collect();
    while let Some(state) = pending.pop() {
        if is_seen.try_get(state) != Some(&false) {
            continue;
        }
        is_seen[state] = true;
        if !automaton.state(state).is_entry() {
            states.push(state);
        }
        pending.extend(automaton.edges(state).iter().rev().map(
            |edge| match edge.action.target() {
                EdgeTarget::Shift(target) => target,
                EdgeTarget::Mark(mark) => automaton.collections().mark(mark).target,
                EdgeTarget::Call(call) => automaton.call(call).resume,
            },
        ));
    }
    states
}
