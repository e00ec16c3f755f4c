//! How the project's grammars differ from those in its lock (`--check`) or a commit (`--against`).

use super::baseline::{Baseline, OldTokenizer};
use super::lock::{Lock, PinnedGrammar};
use super::outcome::Observer;
use super::plan::Plan;
use super::project::{Project, Unit};
use super::tree::Tree;
use crate::batch::Batch;
use crate::diff::{ChangeSet, Comparison};
use crate::error::{Error, Result};
use sgc_compiler::Compiler;
use sgc_compiler::diff::{Side, changed_descriptions};
use sgc_runtime::Grammar;

pub fn since_lock(old_lock: &Lock, plan: &Plan, batch: &Batch) -> ChangeSet {
    let mut baseline = Baseline::default();
    for (name, pinned) in &old_lock.grammars {
        baseline.units.insert(name.clone(), pinned.unit(name).map_err(Error::into_report));
    }
    for (name, pinned) in &old_lock.tokenizers {
        let tokenizer = OldTokenizer { source: &pinned.source, options: &pinned.options };
        baseline.tokenizers.insert(name, tokenizer);
    }
    let mut changes = baseline.changes(plan, batch, |old, new, _| {
        let name = new.name();
        if old_lock.grammars[name] == plan.lock.grammars[name] && old.options == new.options {
            return Ok(None);
        }
        let old = Side::source(&old.file.source, &old.options)?;
        let new = Side::source(&new.file.source, &new.options)?;
        let mut comparison = Comparison::new(&old, &new)?;
        // A lock does not keep the wording.
        comparison.descriptions.clear();
        Ok(Some(comparison))
    });
    changes.tokenizer_changes = plan.lock.tokenizer_changes(old_lock);
    changes
}

/// Compiles the sources as they are in `old_tree`. Its snapshots may be stale, so they are not used.
pub fn since_commit(
    old_tree: Tree,
    manifest_name: &str,
    plan: &Plan,
    batch: &Batch,
    observer: &dyn Observer,
) -> Result<ChangeSet> {
    let old_lock = Lock::read(&old_tree).unwrap_or_default();
    let old_project = Project::open(old_tree, manifest_name)?;
    let baseline = match &old_project {
        Some(old_project) => baseline_of(old_project, plan, observer),
        None => Baseline::default(),
    };
    let mut changes = baseline
        .changes(plan, batch, |old, new, compiler| compare_compiled(old, new, compiler, batch));
    if let Some(old_lock) = &old_lock {
        changes.tokenizer_changes = plan.lock.tokenizer_changes(old_lock);
    }
    Ok(changes)
}

fn baseline_of<'a>(old: &'a Project, plan: &Plan, observer: &dyn Observer) -> Baseline<'a> {
    let mut baseline = Baseline::default();
    for (name, config) in &old.manifest.tokenizers {
        let tokenizer = OldTokenizer { source: &config.source, options: &config.options };
        baseline.tokenizers.insert(name, tokenizer);
    }
    for path in &old.paths {
        match old.read_unit(path) {
            Ok(unit) => {
                baseline.units.insert(unit.name().into(), Ok(unit));
            }
            // A source that cannot be read goes by the name that it has now, if it is still there.
            Err(error) => match plan.units.iter().find(|unit| unit.path == *path) {
                Some(unit) => {
                    baseline.units.insert(unit.name().into(), Err(error.into_report()));
                }
                None => observer.diagnostic(&error.into_warning()),
            },
        }
    }
    baseline
}

/// Gives `None` if the two units would have the same entry in a lock, and the same descriptions.
fn compare_compiled(
    old: &Unit,
    new: &Unit,
    compiler: &Compiler,
    batch: &Batch,
) -> Result<Option<Comparison>> {
    let compile = |unit: &Unit| -> Result<Grammar> {
        let compiled = unit.file.compile(batch.cache(), compiler, &unit.options);
        Ok(compiled.map_err(|error| unit.file.report(&error))?.into_grammar())
    };
    let old_grammar = compile(old)?;
    let new_grammar = compile(new)?;
    let new_pinned = PinnedGrammar::new(new, new_grammar.info()?, &new.dump(compiler)?, None);
    let old_pinned =
        PinnedGrammar::new(old, old_grammar.info()?, &old.dump(compiler)?, Some(&new_pinned));
    let (old, new) = (Side::grammar(&old_grammar)?, Side::grammar(&new_grammar)?);
    if old_pinned == new_pinned && changed_descriptions(&old, &new).is_empty() {
        return Ok(None);
    }
    Comparison::new(&old, &new).map(Some)
}
