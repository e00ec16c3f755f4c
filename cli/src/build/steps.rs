//! The steps of a build, in order.
//!
//! A build opens the project, and stops early if the last build's [`Stamp`] still holds. Otherwise
//! it compiles, which gives a [`Plan`]. It then writes the plan's snapshots and lock, or with
//! `--check` says how they differ from those on disk.

use super::digest::{Digests, digest};
use super::outcome::{ArtifactOutcome, ArtifactSummary, Observer, Outcome, StaleCause, StaleFile};
use super::plan::{self, Plan, Planned};
use super::project::Project;
use super::stamp::{Inputs, Stamp};
use super::tree::Tree;
use super::write_access::WriteAccess;
use super::{Args, changes, lock};
use crate::batch::Batch;
use crate::diff::ChangeSet;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::warnings::Levels;
use sgc_compiler::Report;

pub struct Build<'a> {
    args: &'a Args,
    observer: &'a dyn Observer,
    project: Project,
    /// The manifest's file name.
    manifest_name: String,
    /// The project's folder at the commit that `--against` names.
    old_tree: Option<Tree>,
    /// What [`run`](Self::run) leaves for the comparison, if every source compiled.
    compiled: Option<(Plan, Batch)>,
}

impl<'a> Build<'a> {
    /// Reads the manifest, lists the sources and finds the commit to compare with.
    pub fn open(args: &'a Args, levels: &Levels, observer: &'a dyn Observer) -> Result<Self> {
        let show = |report: &Report| observer.diagnostic(report);
        let (project, manifest_name) = Project::find(args.manifest_path.as_deref(), levels, show)?;
        let old_tree = match &args.against {
            Some(reference) => Some(project.tree.at(reference)?),
            None => None,
        };
        Ok(Self { args, observer, project, manifest_name, old_tree, compiled: None })
    }

    pub fn run(&mut self) -> Result<Outcome> {
        let inputs = Inputs::of(&self.project, self.observer)?;
        let mut access = None;
        if !self.args.check {
            access = Some(WriteAccess::acquire(&self.project, self.observer)?);
        }
        if self.may_skip()
            && let Some(stamp) = Stamp::read_if_fresh(&self.project, &inputs)
        {
            return Ok(self.fresh_outcome(stamp));
        }

        let mut cache = None;
        if !self.args.no_cache {
            cache = Some(self.project.manifest.cache.open().read_only(self.args.check));
        }
        let mut batch = Batch::new(cache, &self.args.jobs)?;
        let plan = match plan::make(&self.project, &mut batch, access.as_ref(), self.observer)? {
            Planned::Complete(plan) => *plan,
            Planned::Failed { failed } => {
                return Ok(Outcome::Failed { failed, sources: self.project.paths.len() });
            }
        };
        let outcome = match access {
            Some(access) => self.write(&plan, access, inputs)?,
            None => self.check(&plan, &batch),
        };
        self.compiled = Some((plan, batch));
        Ok(outcome)
    }

    /// How the grammars differ from those at the commit of `--against`. It is `None` without that
    /// flag, or unless [`run`](Self::run) compiled every source.
    pub fn compare_with_commit(self) -> Result<Option<ChangeSet>> {
        let (Some(old_tree), Some((plan, batch))) = (self.old_tree, self.compiled) else {
            return Ok(None);
        };
        changes::since_commit(old_tree, &self.manifest_name, &plan, &batch, self.observer).map(Some)
    }

    /// Whether the last build's stamp may stand in for this build.
    fn may_skip(&self) -> bool {
        self.old_tree.is_none() && !self.args.no_cache && self.observer.takes_plain_warnings()
    }

    fn fresh_outcome(&self, stamp: Stamp) -> Outcome {
        let mut artifacts = Vec::new();
        for built in stamp.built {
            let path = self.project.artifact_path(&built.tokenizer);
            let summary = ArtifactSummary { cached: built.grammars.len(), seconds: 0.0, ..built };
            artifacts.push(ArtifactOutcome { path, summary });
        }
        Outcome::Fresh { warnings: stamp.warnings, artifacts }
    }

    /// Writes the snapshots, the lock and the stamp.
    fn write(&self, plan: &Plan, access: WriteAccess, inputs: Inputs) -> Result<Outcome> {
        let tree = &self.project.tree;
        for change in plan.old_lock.iter().flat_map(|old| plan.lock.tokenizer_changes(old)) {
            let warning =
                Error::new(Code::TokenizerChanged, change).in_file(tree.shown(lock::FILE));
            self.project.warn(warning.into_warning(), |report| self.observer.diagnostic(report))?;
        }
        let mut written = Digests::new();
        let mut snapshots = Vec::new();
        for snapshot in &plan.stale_snapshots {
            snapshot.update(tree)?;
            let new_digest = snapshot.expected.as_ref().map(|text| digest(text.as_bytes()));
            written.insert(snapshot.path.clone(), new_digest);
            snapshots.push(tree.shown(&snapshot.path));
        }

        let mut lock = None;
        if plan.is_lock_stale() {
            let text = plan.lock.text()?;
            files::replace(&tree.path(lock::FILE), text.as_bytes())?;
            written.insert(lock::FILE.into(), Some(digest(text.as_bytes())));
            lock = Some(tree.shown(lock::FILE));
        }

        access.finish(&Stamp::new(&self.project, inputs, written, plan));
        Ok(Outcome::Written { snapshots, lock })
    }

    /// Finds what [`write`](Self::write) would change.
    fn check(&self, plan: &Plan, batch: &Batch) -> Outcome {
        let tree = &self.project.tree;
        let mut stale = Vec::new();
        for snapshot in &plan.stale_snapshots {
            let cause = match (&snapshot.found, &snapshot.expected) {
                (None, _) => StaleCause::SnapshotMissing,
                (_, None) => StaleCause::SnapshotWithoutSource,
                _ => StaleCause::SnapshotOutdated { patch: snapshot.patch() },
            };
            stale.push(StaleFile { path: tree.shown(&snapshot.path), cause });
        }

        let mut since_lock = None;
        let path = tree.shown(lock::FILE);
        match &plan.old_lock {
            None => stale.push(StaleFile { path, cause: StaleCause::LockMissing }),
            Some(old_lock) if plan.is_lock_stale() => {
                stale.push(StaleFile { path, cause: StaleCause::LockOutdated });
                if self.old_tree.is_none() {
                    since_lock = Some(changes::since_lock(old_lock, plan, batch));
                }
            }
            Some(_) => {}
        }
        Outcome::Checked { since_lock, stale }
    }
}
