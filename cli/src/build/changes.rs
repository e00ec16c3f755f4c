//! How the project differs from its lock (`--check`) or from a commit (`--against`).

use super::Plan;
use super::baseline::Baseline;
use super::lock::{self, Lock, PinnedGrammar};
use super::project::{Project, Unit};
use super::tree::Tree;
use crate::batch::Batch;
use crate::diff;
use crate::error::{Error, Result, Status};
use crate::output::{Output, OutputFormat, code_block, printable};
use serde_json::json;
use sgc_compiler::Report;
use sgc_compiler::diff::{Side, compare};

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
    if let Some(old) = plan.old_lock.as_ref().filter(|_| explain && plan.is_lock_stale()) {
        against_lock(old, plan, batch).write(out)?;
    }

    let stale = |path: &str, message: &str| {
        let report = Report::new("stale", message).in_file(project.tree.shown(path));
        let report = report.with_help("run `sgc build`, and commit the result");
        out.finding(&report, json!({"kind": "finding"}))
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

fn against_lock(old: &Lock, plan: &Plan, batch: &Batch) -> diff::Report {
    let mut baseline = Baseline::default();
    for (name, pinned) in &old.grammars {
        baseline.units.insert(name.clone(), pinned.unit(name).map_err(Error::into_report));
    }
    for (name, pinned) in &old.tokenizers {
        baseline.tokenizers.insert(name, (&pinned.source, &pinned.options));
    }
    let mut report = baseline.report(plan, batch, |was, now, _| {
        let name = now.name();
        if old.grammars[name] == plan.lock.grammars[name] && was.options == now.options {
            return Ok(None);
        }
        let [was, now] = [was, now].map(|unit| Side::source(&unit.file.source, &unit.options));
        Ok(Some(compare(&was?, &now?)?))
    });
    report.tokenizer_changes = plan.lock.tokenizer_changes(old);
    report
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
    let baseline = project.as_ref().map(|old| baseline(old, plan, out)).unwrap_or_default();
    let mut report = baseline.report(plan, batch, |was, now, compiler| {
        let compile = |unit: &Unit| -> Result<_> {
            let compiled = unit.file.compile(batch.cache.as_ref(), compiler, &unit.options);
            Ok(compiled.map_err(|error| unit.file.report(&error))?.into_grammar())
        };
        let (old, new) = (compile(was)?, compile(now)?);
        let pinned = PinnedGrammar::new(now, new.info()?, &now.dump(compiler)?, None);
        if PinnedGrammar::new(was, old.info()?, &was.dump(compiler)?, Some(&pinned)) == pinned {
            return Ok(None);
        }
        Ok(Some(compare(&Side::grammar(&old)?, &Side::grammar(&new)?)?))
    });
    report.tokenizer_changes =
        old_lock.map(|old| plan.lock.tokenizer_changes(&old)).unwrap_or_default();
    Ok(report)
}

fn baseline<'a>(old: &'a Project, plan: &Plan, out: &Output) -> Baseline<'a> {
    let mut baseline = Baseline::default();
    for (name, target) in &old.manifest.tokenizers {
        baseline.tokenizers.insert(name, (&target.source, &target.options));
    }
    for (path, unit) in old.paths.iter().zip(old.units()) {
        // A source that cannot be read has no name but the one that it has now.
        let now = || plan.units.iter().find(|unit| unit.path == *path);
        let name = unit.as_ref().ok().or_else(now).map(|unit| unit.name().to_owned());
        match (name, unit.map_err(Error::into_report)) {
            (Some(name), unit) => _ = baseline.units.insert(name, unit),
            (None, unit) => unit.err().into_iter().for_each(|e| out.report(&e.into_warning())),
        }
    }
    baseline
}
