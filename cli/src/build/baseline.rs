//! Compares a project's grammars with earlier ones, under the options that each artifact has.
//!
//! A tokenizer's options can reverse a verdict: a new optional property narrows an open object,
//! and widens a closed one. So a grammar is compared once for each different pair of old and new
//! tokenizer options, and reported once for each different verdict.

use super::lock::{Lock, PinnedTokenizer};
use super::manifest::Settings;
use super::plan::Plan;
use super::project::Unit;
use crate::batch::Batch;
use crate::diff::{ChangeKind, ChangeSet, Comparison};
use crate::error::Result;
use sgc_compiler::{Compiler, Report};
use std::collections::BTreeMap;

/// A project as it was, in its lock or at a commit.
#[derive(Default)]
pub struct Baseline<'a> {
    /// By name. An error says why a source cannot be read.
    pub units: BTreeMap<String, Result<Unit, Report>>,
    /// By name.
    pub tokenizers: BTreeMap<&'a str, OldTokenizer<'a>>,
}

pub struct OldTokenizer<'a> {
    pub source: &'a str,
    pub options: &'a Settings,
}

/// The options that a tokenizer had, and those that it has.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct OptionsPair<'a> {
    old: &'a Settings,
    new: &'a Settings,
}

impl Baseline<'_> {
    /// `compare` gets a grammar as it was and as it is, and gives `None` if it has not changed.
    pub fn changes(
        &self,
        plan: &Plan,
        batch: &Batch,
        compare: impl Fn(&Unit, &Unit, &Compiler) -> Result<Option<Comparison>> + Sync,
    ) -> ChangeSet {
        let groups = self.tokenizers_by_options(&plan.lock);
        // A unit gets a result for each group, or `None` if it is new.
        let results = batch.map(&plan.units, |new| {
            let old = self.units.get(new.name())?;
            let results = groups.iter().map(|(options, tokenizers)| {
                let old = old.as_ref().map_err(Report::clone)?.with_settings(options.old)?;
                let new = new.with_settings(options.new)?;
                compare(&old, &new, &plan.compilers[tokenizers[0]])
            });
            Some(results.collect::<Vec<_>>())
        });

        let mut changes = ChangeSet::for_tokenizers(plan.compilers.keys().cloned().collect());
        for (unit, results) in plan.units.iter().zip(results) {
            let Some(results) = results else {
                changes.push(unit.name(), &unit.file.path, ChangeKind::Added);
                continue;
            };
            for (tokenizers, result) in groups.values().zip(results) {
                let comparison = match result {
                    Ok(None) => continue,
                    Ok(Some(comparison)) => comparison,
                    Err(error) => Comparison::failed(error.into_report().message().to_owned()),
                };
                changes.push_for(tokenizers, unit.name(), &unit.file.path, comparison.into());
            }
        }
        for (name, old) in &self.units {
            if !plan.lock.grammars.contains_key(name) {
                let file = old.as_ref().map_or("its old source", |old| &old.file.path);
                changes.push(name, file, ChangeKind::Removed);
            }
        }
        changes
    }

    /// The names of the present tokenizers, grouped by their old and new options.
    fn tokenizers_by_options<'a>(
        &'a self,
        lock: &'a Lock,
    ) -> BTreeMap<OptionsPair<'a>, Vec<&'a str>> {
        let mut groups: BTreeMap<_, Vec<&str>> = BTreeMap::new();
        for (name, tokenizer) in &lock.tokenizers {
            let new = &tokenizer.options;
            // A new tokenizer is taken to have had its options all along.
            let old = self.old_options(name, tokenizer, lock).unwrap_or(new);
            groups.entry(OptionsPair { old, new }).or_default().push(name);
        }
        groups
    }

    /// The options of the old tokenizer with this name, or else of one that was renamed to it.
    fn old_options(&self, name: &str, new: &PinnedTokenizer, lock: &Lock) -> Option<&Settings> {
        if let Some(old) = self.tokenizers.get(name) {
            return Some(old.options);
        }
        for (&old_name, old) in &self.tokenizers {
            if old.source == new.source && !lock.tokenizers.contains_key(old_name) {
                return Some(old.options);
            }
        }
        None
    }
}
