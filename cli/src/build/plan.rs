//! Compiles every source for every tokenizer, and works out what the snapshots and lock should be.
//!
//! A source that fails is dropped, so that its error is given once. The others are still compiled
//! for the remaining tokenizers, to find their errors too, but no more artifacts are written.

use super::lock::{Lock, PinnedGrammar, PinnedTokenizer};
use super::manifest::{self, TokenizerConfig};
use super::outcome::{ArtifactOutcome, ArtifactSummary, Observer};
use super::project::{Project, Unit};
use super::snapshots::{self, StaleSnapshot};
use super::write_access::WriteAccess;
use crate::batch::{Batch, Job};
use crate::error::Result;
use crate::{files, input};
use sgc_compiler::Compiler;
use sgc_compiler::internal::Caller;
use sgc_runtime::{Grammar, Info};
use sgc_tokenizer::Tokenizer;
use std::collections::BTreeMap;
use std::time::Instant;

/// What a build has compiled, and what its stored files should hold.
#[derive(Default)]
pub struct Plan {
    /// By the name of their tokenizer.
    pub compilers: BTreeMap<String, Compiler>,
    pub units: Vec<Unit>,
    pub summaries: Vec<ArtifactSummary>,
    /// The warnings about sources, as plain text.
    pub warnings: Vec<String>,
    pub lock: Lock,
    /// The lock on disk, if there is one.
    pub old_lock: Option<Lock>,
    pub stale_snapshots: Vec<StaleSnapshot>,
}

impl Plan {
    pub fn is_lock_stale(&self) -> bool {
        self.old_lock.as_ref() != Some(&self.lock)
    }
}

pub enum Planned {
    Complete(Box<Plan>),
    /// The observer was given the errors of this many sources.
    Failed {
        failed: usize,
    },
}

/// With `access`, each artifact is written as soon as its grammars have compiled.
pub fn make(
    project: &Project,
    batch: &mut Batch,
    access: Option<&WriteAccess>,
    observer: &dyn Observer,
) -> Result<Planned> {
    let plan = Plan { old_lock: Lock::read(&project.tree)?, ..Plan::default() };
    let writes_artifacts = access.is_some();
    let mut planner = Planner { project, batch, observer, writes_artifacts, plan, first: None };
    planner.read_sources()?;
    for (name, config) in &project.manifest.tokenizers {
        planner.build_artifact(name, config)?;
    }
    let failed = planner.failed_sources();
    match planner.first.take() {
        Some(first) if failed == 0 => {
            planner.pin_grammars(first)?;
            Ok(Planned::Complete(Box::new(planner.plan)))
        }
        _ => Ok(Planned::Failed { failed }),
    }
}

struct Planner<'a> {
    project: &'a Project,
    batch: &'a mut Batch,
    observer: &'a dyn Observer,
    writes_artifacts: bool,
    plan: Plan,
    first: Option<FirstTokenizer>,
}

/// The snapshots and the lock's grammars are made with the first tokenizer alone.
struct FirstTokenizer {
    compiler: Compiler,
    /// What each unit's grammar records.
    infos: Vec<Info>,
}

impl Planner<'_> {
    fn failed_sources(&self) -> usize {
        self.project.paths.len() - self.plan.units.len()
    }

    fn read_sources(&mut self) -> Result<()> {
        for path in &self.project.paths {
            match self.project.read_unit(path) {
                Ok(unit) => self.plan.units.push(unit),
                Err(error) => self.observer.diagnostic(&error.into_report()),
            }
        }
        input::check_names(self.plan.units.iter().map(|unit| &unit.file))
            .map_err(|error| error.with_help("rename one, or give it a `name` in `[[overrides]]`"))
    }

    fn build_artifact(&mut self, name: &str, config: &TokenizerConfig) -> Result<()> {
        let start = Instant::now();
        let earlier_hits = self.batch.hits();
        let repository = self.project.open_tokenizer(config, self.observer)?;
        let compiler = input::compiler_for(&Tokenizer::from_repository(&repository)?);
        let vocabulary = compiler.vocabulary();
        self.plan.lock.tokenizers.insert(name.into(), PinnedTokenizer::new(config, vocabulary));
        let grammars = self.compile_units(&compiler, config)?;
        if self.failed_sources() > 0 {
            return Ok(());
        }

        let path = self.project.artifact_path(name);
        let mut bytes = None;
        if self.writes_artifacts {
            let artifact = files::artifact(vocabulary, &grammars, config.thin)?;
            files::replace(&path, &artifact)?;
            bytes = Some(artifact.len());
        }
        if self.first.is_none() {
            let mut infos = Vec::new();
            for grammar in &grammars {
                infos.push(grammar.info()?);
            }
            self.first = Some(FirstTokenizer { compiler: compiler.clone(), infos });
        }
        self.plan.compilers.insert(name.into(), compiler);

        let summary = ArtifactSummary {
            tokenizer: name.into(),
            grammars: self.plan.units.iter().map(|unit| unit.name().to_owned()).collect(),
            cached: self.batch.hits() - earlier_hits,
            bytes,
            seconds: start.elapsed().as_secs_f64(),
        };
        self.plan.summaries.push(summary.clone());
        self.observer.compiled(&ArtifactOutcome { path, summary })
    }

    /// Drops the units that fail, and gives a grammar for each of the rest.
    fn compile_units(
        &mut self,
        compiler: &Compiler,
        config: &TokenizerConfig,
    ) -> Result<Vec<Grammar>> {
        let mut jobs = Vec::new();
        for unit in &self.plan.units {
            let options = manifest::apply(unit.options.clone(), &config.options)?;
            jobs.push(Job { file: &unit.file, options, levels: &unit.levels });
        }
        let results = self.batch.compile(compiler, &jobs, self.observer.compiling(jobs.len()));
        for report in &results.reports {
            self.observer.diagnostic(report);
            // A warning with no file is about the cache, and may not hold for the next build.
            if report.is_warning() && report.file().is_some() {
                self.plan.warnings.push(report.clone().for_caller(Caller::Manifest).to_string());
            }
        }

        let mut grammars = Vec::new();
        let units = std::mem::take(&mut self.plan.units);
        for (unit, grammar) in units.into_iter().zip(results.grammars) {
            if let Some(grammar) = grammar {
                self.plan.units.push(unit);
                grammars.push(grammar);
            }
        }
        Ok(grammars)
    }

    /// Gives each grammar its entry in the lock, and compares its snapshot with the one on disk.
    fn pin_grammars(&mut self, first: FirstTokenizer) -> Result<()> {
        let plan = &mut self.plan;
        let dumps = self.batch.map(&plan.units, |unit| unit.dump(&first.compiler));
        let mut dumps_by_name = BTreeMap::new();
        for ((unit, info), dump) in plan.units.iter().zip(first.infos).zip(dumps) {
            let dump = dump?;
            let name = unit.name();
            let earlier = plan.old_lock.as_ref().and_then(|lock| lock.grammars.get(name));
            plan.lock.grammars.insert(name.into(), PinnedGrammar::new(unit, info, &dump, earlier));
            dumps_by_name.insert(name.into(), dump);
        }
        let folder = &self.project.manifest.snapshot_dir;
        plan.stale_snapshots = snapshots::find_stale(&self.project.tree, folder, dumps_by_name)?;
        Ok(())
    }
}
