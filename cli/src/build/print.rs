//! All that `sgc build` prints, in every output format.

use super::outcome::{
    ArtifactOutcome, ArtifactSummary, DownloadCallback, Observer, Outcome, StaleCause, StaleFile,
};
use crate::batch::JobProgress;
use crate::diff::{self, ChangeSet};
use crate::error::{Code, Error, Result};
use crate::output::{Output, OutputFormat, code_block, count, printable, size};
use serde_json::json;
use sgc_compiler::Report;
use sgc_compiler::internal::Caller;
use std::time::Duration;

/// Up to this many updated snapshots are named. More are only counted.
const MAX_NAMED_SNAPSHOTS: usize = 5;
/// The lines shown of one snapshot's changes.
const MAX_PATCH_LINES: usize = 40;

pub struct Printer<'a> {
    out: &'a Output,
}

impl<'a> Printer<'a> {
    pub fn new(out: &'a Output) -> Self {
        Self { out }
    }

    pub fn outcome(&self, outcome: &Outcome) -> Result<()> {
        match outcome {
            Outcome::Fresh { warnings, artifacts } => {
                for warning in warnings {
                    self.out.remark(warning);
                }
                for artifact in artifacts {
                    self.artifact("Fresh", artifact)?;
                }
            }
            Outcome::Failed { failed, sources } => {
                self.out.status("Failed", format!("{failed} of {}", count(*sources, "source")));
            }
            Outcome::Written { snapshots, lock } => {
                if snapshots.len() > MAX_NAMED_SNAPSHOTS {
                    self.out.status("Updated", count(snapshots.len(), "snapshot"));
                } else {
                    for path in snapshots {
                        self.out.status("Updated", path);
                    }
                }
                if let Some(path) = lock {
                    self.out.status("Updated", path);
                }
            }
            Outcome::Checked { since_lock, stale } => {
                if let Some(changes) = since_lock {
                    self.changes(changes)?;
                }
                for file in stale {
                    self.stale_file(file)?;
                }
            }
        }
        Ok(())
    }

    pub fn changes(&self, changes: &ChangeSet) -> Result<()> {
        diff::print_changes(changes, self.out)
    }

    /// The last line of a build that succeeded.
    pub fn finished(&self, elapsed: Duration, is_check: bool) {
        let checked = if is_check { "; the snapshots and the lock are up to date" } else { "" };
        self.out.status("Finished", format!("in {:.2}s{checked}", elapsed.as_secs_f32()));
    }

    fn artifact(&self, verb: &str, artifact: &ArtifactOutcome) -> Result<()> {
        let ArtifactSummary { tokenizer, grammars, cached, bytes, seconds } = &artifact.summary;
        let path = artifact.path.display().to_string();
        let what = count(grammars.len(), "grammar");
        let hits = count(*cached, "cache hit");
        let mut line = format!("{what} for {tokenizer} ({hits}) in {seconds:.2}s");
        if let Some(bytes) = *bytes {
            line += &format!(": {path} ({})", size(bytes));
        }
        self.out.status(verb, line);

        if self.out.format != OutputFormat::Json {
            return Ok(());
        }
        self.out.line(json!({
            "kind": "artifact",
            "tokenizer": tokenizer,
            "artifact": bytes.is_some().then_some(path),
            "bytes": bytes,
            "grammars": grammars,
            "cached": cached,
            "seconds": seconds,
        }))
    }

    fn stale_file(&self, file: &StaleFile) -> Result<()> {
        let message = match file.cause {
            StaleCause::SnapshotMissing => "the snapshot is missing",
            StaleCause::SnapshotWithoutSource => "the snapshot has no source",
            StaleCause::SnapshotOutdated { .. } => "the snapshot is out of date",
            StaleCause::LockMissing => "the lock file is missing",
            StaleCause::LockOutdated => "the lock file is out of date",
        };
        let error = Error::new(Code::Stale, message)
            .in_file(&file.path)
            .with_help("run `sgc build`, and commit the result");
        self.out.finding(&error.into_report(), json!({"kind": "finding"}))?;
        if let StaleCause::SnapshotOutdated { patch } = &file.cause {
            self.patch(patch)?;
        }
        Ok(())
    }

    fn patch(&self, patch: &str) -> Result<()> {
        let mut lines: Vec<_> = patch.lines().take(MAX_PATCH_LINES).map(printable).collect();
        if patch.lines().count() > MAX_PATCH_LINES {
            lines.push("...".into());
        }
        let text = lines.join("\n");
        match self.out.format {
            OutputFormat::Text => self.out.line(text),
            OutputFormat::Markdown => self.out.line(code_block("diff", &text)),
            OutputFormat::Json | OutputFormat::Github => Ok(()),
        }
    }
}

impl Observer for Printer<'_> {
    /// An annotation needs a warning's file and line as fields.
    fn takes_plain_warnings(&self) -> bool {
        self.out.format != OutputFormat::Github
    }

    fn diagnostic(&self, report: &Report) {
        self.out.report(&report.clone().for_caller(Caller::Manifest));
    }

    fn waiting(&self) {
        self.out.status("Waiting", "for another build of this project");
    }

    fn downloads(&self) -> DownloadCallback {
        Box::new(self.out.download_bar())
    }

    fn compiling(&self, jobs: usize) -> Box<dyn JobProgress> {
        self.out.compile_bar(jobs)
    }

    fn compiled(&self, artifact: &ArtifactOutcome) -> Result<()> {
        self.artifact("Compiled", artifact)
    }
}
