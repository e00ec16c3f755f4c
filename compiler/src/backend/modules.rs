//! Lowers and tabulates the [modules](crate::base::grammar::module) of a grammar.
//!
//! A module that an earlier compile has done is charged the steps that it took then. So a grammar
//! passes a limit or not whatever was compiled before it. Modules of one depth do not import each
//! other, and are shared among threads.

use super::lower::{self, Fragment, Lowered};
use super::table::{self, ImportedTables, ModuleTable};
use super::{Lexicon, Thresholds};
use crate::base::grammar::GrammarForm;
use crate::base::grammar::module::{Module, Slot};
use crate::base::parallel::{Jobs, Metered};
use crate::base::{Allowance, Diagnostic, Work};
use std::any::Any;
use std::sync::Arc;

/// From how many new modules of one depth it pays to start threads.
const MANY_MODULES: usize = 32;

/// What a pass makes of a module.
trait Product: Any + Send + Sync {
    const WORK: Work;

    fn slot(module: &Module) -> &Slot;
    fn steps(&self) -> u64;
    fn size(&self) -> usize;
}

impl Product for Fragment {
    const WORK: Work = Work::Automaton;

    fn slot(module: &Module) -> &Slot {
        &module.automaton
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn size(&self) -> usize {
        self.size()
    }
}

impl Product for ModuleTable {
    const WORK: Work = Work::Table;

    fn slot(module: &Module) -> &Slot {
        &module.table
    }

    fn steps(&self) -> u64 {
        self.steps
    }

    fn size(&self) -> usize {
        self.size()
    }
}

/// Lowers every module that `grammar` leads to.
pub(super) fn lower_imports(
    grammar: &GrammarForm,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<(), Diagnostic> {
    let imports = grammar.imports();
    let modules = lower::importers_first(imports.iter(), |module| module.imports.iter());
    let modules: Vec<_> = modules.into_iter().rev().collect();
    let done = make_each(&modules, allowance, |module, allowance| {
        lower::lower_alone(&module.form, Some(&module.contract), lexicon, allowance, thresholds)
    })?;
    if done.value < modules.len() {
        return Err(allowance.meter(Work::Automaton).over_limit());
    }
    Ok(())
}

/// Tabulates the modules of `lowered`, as far as the work limit allows.
pub(super) fn tabulate_imports(
    lowered: &Lowered,
    lexicon: &Lexicon,
    allowance: Allowance<'_>,
    thresholds: Thresholds,
) -> Result<ImportedTables, Diagnostic> {
    let modules: Vec<_> = lowered.modules.iter().rev().map(|placed| &placed.module).collect();
    let done = make_each(&modules, allowance, |module, allowance| {
        table::tabulate_module(module, lexicon, allowance, thresholds).map(Arc::new)
    })?;
    Ok(ImportedTables { missing: modules.len() - done.value, steps: done.steps })
}

/// Fills a slot of each of `modules`, which are sorted by depth, until their steps pass the limit.
/// Gives how many of them that was.
fn make_each<T: Product>(
    modules: &[&Module],
    allowance: Allowance<'_>,
    make: impl Fn(&Module, Allowance<'_>) -> Result<Arc<T>, Diagnostic> + Sync,
) -> Result<Metered<usize>, Diagnostic> {
    let limit = allowance.meter(T::WORK).steps_left();
    let mut done = Metered { value: 0, steps: 0 };
    for items in modules.chunk_by(|a, b| a.depth == b.depth) {
        let Some(budget) = limit.checked_sub(done.steps) else { break };
        let new_count = items.iter().filter(|module| !T::slot(module).is_filled()).count();
        let jobs = Jobs { items, budget, are_large: new_count >= MANY_MODULES };
        let results = jobs.run(allowance, |module, allowance| {
            if let Some(known) = T::slot(module).get::<T>() {
                return Ok(Metered { value: None, steps: known.steps() });
            }
            let made = make(module, allowance)?;
            Ok(Metered { steps: made.steps(), value: Some(made) })
        })?;
        let is_cut_short = results.len() < items.len();
        for (module, Metered { value, steps }) in items.iter().zip(results) {
            if let Some(made) = value {
                let size = made.size();
                T::slot(module).fill(made, size);
            }
            done.value += 1;
            done.steps += steps;
        }
        if is_cut_short {
            break;
        }
    }
    Ok(done)
}
