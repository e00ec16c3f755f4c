//! How the project differs from its lock (`--check`) or from a commit (`--against`).

use super::Plan;
use super::lock::{self, Lock, PinnedGrammar};
use super::project::{Project, Unit};
use super::tree::Tree;
use crate::batch::Batch;
use crate::diff;
use crate::error::{Result, Status};
use crate::output::{Output, OutputFormat, code_block, printable};
use serde_json::json;
use sgc_compiler::Report;
use sgc_compiler::diff::{Diff, Side, compare};
use std::collections::BTreeMap;

/// The lines shown of one snapshot's changes.
const LONGEST_PATCH: usize = 40;

/// Prints what is stale and, if `explain`, what that means for each language.
pub(super) fn check(
    project: &Project,
    plan: &Plan,
    batch: &Batch,
    explain: bool,
    out: &Output,
) -> Result<Status> {
    let empty = Lock::default();
    let old = plan.old_lock.as_ref().unwrap_or(&empty);
    let is_changed = |name: &str| old.grammars.get(name) != plan.lock.grammars.get(name);
    if explain && plan.is_lock_stale() && plan.old_lock.is_some() {
        let changed = |unit: &Unit| is_changed(unit.name());
        let compared = |unit: &Unit| {
            let (source, options) = old.grammars[unit.name()].source(unit.name())?;
            let now = Side::source(&unit.file.source, &unit.options)?;
            Ok(compare(&Side::source(&source, &options)?, &now)?)
        };
        report(plan, &old.grammars, Some(old), batch, changed, compared).write(out)?;
    }

    let stale = |path: &str, message: &str| {
        let report = Report::new("stale", message).in_file(project.tree.shown(path));
        out.finding(&report.with_help("run `sgc build`, and commit the result"), json!({}))
    };
    for snapshot in &plan.stale {
        match (&snapshot.found, &snapshot.expected) {
            (None, _) => stale(&snapshot.path, "the snapshot is missing")?,
            (_, None) => stale(&snapshot.path, "the snapshot has no source")?,
            _ => {
                stale(&snapshot.path, "the snapshot is out of date")?;
                let patch = snapshot.patch();
                let mut lines: Vec<_> = patch.lines().take(LONGEST_PATCH).map(printable).collect();
                lines.extend(patch.lines().nth(LONGEST_PATCH).map(|_| "...".into()));
                match out.format {
                    OutputFormat::Text => out.line(lines.join("\n"))?,
                    OutputFormat::Markdown => out.line(code_block("diff", &lines.join("\n")))?,
                    OutputFormat::Json | OutputFormat::Github => {}
                }
            }
        }
    }
    match plan.old_lock {
        None => stale(lock::FILE, "the lock file is missing")?,
        Some(_) if plan.is_lock_stale() => stale(lock::FILE, "the lock file is out of date")?,
        Some(_) => {}
    }
    Ok(Status::finding_if(plan.is_lock_stale() || !plan.stale.is_empty()))
}

/// Reads the sources as they were in `base`. Its snapshots, which may have been stale, are not used.
pub(super) fn against(
    base: Tree,
    manifest: &str,
    plan: &Plan,
    batch: &Batch,
    out: &Output,
) -> Result<diff::Report> {
    let old_lock = Lock::read(&base).unwrap_or_default();
    let project = Project::open(base, manifest)?;
    let (mut old, mut unreadable) = (BTreeMap::new(), Vec::new());
    for (path, unit) in project.iter().flat_map(|project| project.paths.iter().zip(project.units()))
    {
        match unit {
            Ok(unit) => drop(old.insert(unit.name().to_owned(), Ok(unit))),
            Err(error) => unreadable.push((path, error.into_report())),
        }
    }
    for (path, error) in unreadable {
        match plan.units.iter().find(|unit| unit.path == *path) {
            Some(unit) => drop(old.insert(unit.name().to_owned(), Err(error))),
            None => out.report(&error.into_warning()),
        }
    }

    let compile = |unit: &Unit| -> Result<_> {
        let compiled = unit.file.compile(batch.cache.as_ref(), &plan.compiler, &unit.options);
        Ok(compiled.map_err(|error| unit.file.report(&error))?.into_grammar())
    };
    let changed = |unit: &Unit| {
        let now = &plan.lock.grammars[unit.name()];
        let pin = |was: &Unit| -> Result<_> {
            Ok(PinnedGrammar::new(
                was,
                compile(was)?.info()?,
                &was.dump(&plan.compiler)?,
                Some(now),
            ))
        };
        !old[unit.name()].as_ref().is_ok_and(|was| pin(was).is_ok_and(|was| was == *now))
    };
    let compared = |unit: &Unit| {
        let was = compile(old[unit.name()].as_ref().map_err(Report::clone)?)?;
        Ok(compare(&Side::grammar(&was)?, &Side::grammar(&compile(unit)?)?)?)
    };
    Ok(report(plan, &old, old_lock.as_ref(), batch, changed, compared))
}

/// The changes from the grammars named in `old`. The closures get only units that are there too.
fn report<T: Sync>(
    plan: &Plan,
    old: &BTreeMap<String, T>,
    old_lock: Option<&Lock>,
    batch: &Batch,
    changed: impl Fn(&Unit) -> bool + Sync,
    compared: impl Fn(&Unit) -> Result<Diff> + Sync,
) -> diff::Report {
    let diffs = batch.map(&plan.units, |unit| {
        (old.contains_key(unit.name()) && changed(unit)).then(|| compared(unit))
    });
    let mut report = diff::Report::new();
    for (unit, diff) in plan.units.iter().zip(diffs) {
        let (name, file) = (unit.name(), &unit.file.path);
        match diff {
            Some(Ok(diff)) => report.compared(name, file, diff),
            Some(Err(error)) => report.unknown(name, file, error.into_report().message()),
            None if old.contains_key(name) => {}
            None => report.added(name),
        }
    }
    let removed = old.keys().filter(|name| !plan.lock.grammars.contains_key(*name));
    removed.for_each(|name| report.removed(name));
    // Sources are compared under their own options, which leave out those of a tokenizer.
    for (name, new) in &plan.lock.tokenizers {
        let Some(was) = old_lock.and_then(|lock| lock.tokenizers.get(name)) else { continue };
        let shaping = ["closed-objects", "lenient", "reasoning-end"];
        if shaping.iter().any(|&key| was.options.get(key) != new.options.get(key)) {
            report.unknown(name, lock::FILE, "the tokenizer's options change every grammar");
        }
    }
    let notes = old_lock.into_iter().flat_map(|old| plan.lock.tokenizer_changes(old));
    notes.for_each(|note| report.note(note));
    report
}
