//! Compares a project's grammars with earlier ones, under the options that each artifact has.
//!
//! A tokenizer's options can turn a verdict round: a new optional property narrows an open object,
//! and widens a closed one. So a grammar is compared once for each different pair of old and new
//! tokenizer options, and reported once for each different verdict.

use super::Plan;
use super::manifest::Settings;
use super::project::Unit;
use crate::batch::Batch;
use crate::diff;
use crate::error::{Error, Result};
use sgc_compiler::diff::Diff;
use sgc_compiler::{Compiler, Report};
use std::collections::BTreeMap;

/// A project as it was, in its lock or at a commit.
#[derive(Default)]
pub struct Baseline<'a> {
    /// By name. An error says why a source cannot be read.
    pub units: BTreeMap<String, std::result::Result<Unit, Report>>,
    /// The source and options of each, by name.
    pub tokenizers: BTreeMap<&'a str, (&'a str, &'a Settings)>,
}

/// The old and the new options of some tokenizers, and their names.
type Variants<'a> = BTreeMap<[&'a Settings; 2], Vec<&'a str>>;

impl Baseline<'_> {
    /// `compare` gets a grammar as it was and as it is, and gives `None` if it has not changed.
    pub(super) fn report(
        &self,
        plan: &Plan,
        batch: &Batch,
        compare: impl Fn(&Unit, &Unit, &Compiler) -> Result<Option<Diff>> + Sync,
    ) -> diff::Report {
        let variants = self.variants(plan);
        let results = batch.map(&plan.units, |now| {
            let was = self.units.get(now.name())?;
            let results = variants.iter().map(|([old, new], names)| {
                let was = was.as_ref().map_err(Report::clone)?;
                compare(&was.under(old)?, &now.under(new)?, &plan.compilers[names[0]])
            });
            Some(results.collect::<Vec<_>>())
        });
        let mut report = diff::Report::for_tokenizers(plan.compilers.keys().cloned().collect());
        for (unit, results) in plan.units.iter().zip(results) {
            let Some(results) = results else {
                report.added(unit.name());
                continue;
            };
            for (names, result) in variants.values().zip(results) {
                let cause = |error: Error| error.into_report().message().to_owned();
                if let Some(diff) = result.map_err(cause).transpose() {
                    report.compared_for(names, unit.name(), &unit.file.path, diff);
                }
            }
        }
        let removed = self.units.keys().filter(|name| !plan.lock.grammars.contains_key(*name));
        removed.for_each(|name| report.removed(name));
        report
    }

    /// A tokenizer was the one of its name, or else of its source. A new one has no options to lose.
    fn variants<'a>(&'a self, plan: &'a Plan) -> Variants<'a> {
        let mut variants = Variants::new();
        for (name, new) in &plan.lock.tokenizers {
            let renamed = || {
                let is_gone = |name: &str| !plan.lock.tokenizers.contains_key(name);
                let mut old = self.tokenizers.iter();
                old.find(|(name, old)| is_gone(name) && old.0 == new.source).map(|found| found.1)
            };
            let old = self.tokenizers.get(name.as_str()).or_else(renamed);
            let options = [old.map_or(&new.options, |old| old.1), &new.options];
            variants.entry(options).or_default().push(name);
        }
        variants
    }
}
