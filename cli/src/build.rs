//! `sgc build`: compiles all that an `sgc.toml` lists, and keeps its snapshots and lock current.
//!
//! Each artifact is written once all its grammars have compiled, then the snapshots, then the
//! lock. Every file is replaced whole, so a build that is killed leaves each old or new, and the
//! next build mends the difference.

mod baseline;
mod changes;
mod lock;
pub mod manifest;
mod pattern;
mod project;
mod snapshots;
mod stamp;
mod tree;

use crate::batch::{Batch, JobsArg};
use crate::diff::FailOn;
use crate::error::{Error, Result, Status};
use crate::output::{Output, OutputFormat, count, size};
use crate::{files, input};
use lock::{Lock, PinnedGrammar, PinnedTokenizer};
use project::{Project, Unit};
use serde::{Deserialize, Serialize};
use serde_json::json;
use sgc_compiler::{Compiler, Report};
use sgc_runtime::{Grammar, Info};
use stamp::{Digests, Inputs, Stamp, Turn, digest};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;
use tree::Tree;

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail with the changes if a snapshot or the lock is stale
    #[arg(long)]
    check: bool,
    /// Also report how the grammars differ from those at a branch, tag or commit
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Fail if a grammar is wider than at GIT_REF, or differs at all
    #[arg(long, value_name = "CHANGE", requires = "against")]
    fail_on: Option<FailOn>,
    /// The manifest [default: the nearest sgc.toml, here or above]
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Compile everything afresh, and neither read nor write the compile cache
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    jobs: JobsArg,
}

/// One tokenizer's line of the summary.
#[derive(Clone, Serialize, Deserialize)]
struct Built {
    tokenizer: String,
    grammars: Vec<String>,
    cached: usize,
    /// The artifact's size, if it was written.
    bytes: Option<usize>,
    seconds: f64,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let start = Instant::now();
    let (root, manifest) = project::locate(args.manifest_path.as_deref())?;
    let project = Project::open(Tree::on_disk(&root), &manifest)?.ok_or_else(|| {
        Error::new("manifest", format!("there is no {}", root.join(&manifest).display()))
    })?;
    project.warnings.iter().for_each(|warning| out.report(warning));
    if project.paths.is_empty() {
        return Err(Error::new("manifest", "there are no sources to build"));
    }
    let base = args.against.as_ref().map(|reference| project.tree.at(reference)).transpose()?;
    let inputs = Inputs::of(&project, out)?;
    let turn = (!args.check).then(|| Turn::take(&project, out)).transpose()?;

    let may_skip = base.is_none() && !args.no_cache && out.format != OutputFormat::Github;
    let status = match may_skip.then(|| Stamp::fresh(&project, &inputs)).flatten() {
        Some(stamp) => {
            stamp.warnings.iter().for_each(|warning| out.remark(warning));
            for built in stamp.built {
                Built { cached: built.grammars.len(), seconds: 0.0, ..built }
                    .print("Fresh", &project, out)?;
            }
            Status::Success
        }
        None => {
            let cache =
                (!args.no_cache).then(|| project.manifest.cache.open().read_only(args.check));
            let batch = Batch::new(cache, &args.jobs)?;
            let mut build = Build { project: &project, batch, built: Vec::new(), out };
            let Some(plan) = build.compile(turn.is_some())? else { return Ok(Status::Error) };
            let mut status = match turn {
                Some(turn) => build.commit(&plan, turn, inputs)?,
                None => changes::check(&project, &plan, &build.batch, base.is_none(), out)?,
            };
            if let Some(base) = base {
                let report = changes::against(base, &manifest, &plan, &build.batch, out)?;
                report.write(out)?;
                let fails = args.fail_on.is_some_and(|change| report.fails(change));
                status = status.max(Status::finding_if(fails));
            }
            status
        }
    };
    if status == Status::Success {
        let checked = if args.check { "; the snapshots and the lock are up to date" } else { "" };
        out.status("Finished", format!("in {:.2}s{checked}", start.elapsed().as_secs_f32()));
    }
    Ok(status)
}

/// Refuses a stored file in a format that is later than the `latest` that this release knows.
fn check_version(path: &str, version: u64, latest: u64) -> Result<()> {
    let help = match version {
        0 => "versions start at 1",
        _ if version <= latest => return Ok(()),
        _ => "upgrade sgc",
    };
    let message = format!("this file is of version {version}, and this sgc reads up to {latest}");
    Err(Error::new("unsupported-version", message).in_file(path).with_help(help))
}

struct Build<'a> {
    project: &'a Project,
    batch: Batch,
    built: Vec<Built>,
    out: &'a Output,
}

/// What the snapshots and the lock should hold, and what they do.
struct Plan {
    /// By the name of their tokenizer.
    compilers: BTreeMap<String, Compiler>,
    units: Vec<Unit>,
    lock: Lock,
    old_lock: Option<Lock>,
    stale: Vec<snapshots::Stale>,
}

impl Plan {
    fn is_lock_stale(&self) -> bool {
        self.old_lock.as_ref() != Some(&self.lock)
    }
}

impl Build<'_> {
    /// Compiles every pair. `None` means that errors were printed.
    fn compile(&mut self, write: bool) -> Result<Option<Plan>> {
        let (project, out) = (self.project, self.out);
        let Project { tree, manifest, .. } = project;
        let old_lock = Lock::read(tree)?;
        let mut units = out.sift(project.units());
        input::check_names(units.iter().map(|unit| &unit.file)).map_err(|error| {
            error.with_help("rename one, or give it a `name` in `[[overrides]]`")
        })?;

        let (mut lock, mut compilers, mut first) = (Lock::default(), BTreeMap::new(), None);
        for (name, target) in &manifest.tokenizers {
            let (start, hits) = (Instant::now(), self.batch.hits());
            let vocabulary = input::vocabulary(&project.tokenizer(&target.source), out)?;
            lock.tokenizers.insert(name.clone(), PinnedTokenizer::new(target, &vocabulary));
            let compiler = Compiler::new(&vocabulary);
            let jobs = units.iter().map(|unit| {
                Ok((&unit.file, manifest::apply(unit.options.clone(), &target.options)?))
            });
            let results = self.batch.compile(&compiler, &jobs.collect::<Result<Vec<_>>>()?, out);
            let grammars: Vec<Grammar>;
            (units, grammars) =
                units.into_iter().zip(results).filter_map(|(u, g)| Some((u, g?))).unzip();
            if units.len() < project.paths.len() {
                continue;
            }
            let mut bytes = None;
            if write {
                let artifact = files::artifact(&vocabulary, &grammars, target.thin)?;
                files::replace(&project.artifact(name), &artifact)?;
                bytes = Some(artifact.len());
            }
            compilers.insert(name.clone(), compiler.clone());
            // Snapshots are made for the first tokenizer.
            if first.is_none() {
                let infos = grammars.iter().map(|grammar| Ok(grammar.info()?));
                first = Some((compiler, infos.collect::<Result<Vec<Info>>>()?));
            }
            let (cached, seconds) =
                ((self.batch.hits() - hits) as usize, start.elapsed().as_secs_f64());
            let grammars = units.iter().map(|unit| unit.name().to_owned()).collect();
            let built = Built { tokenizer: name.clone(), grammars, cached, bytes, seconds };
            built.print("Compiled", project, out)?;
            self.built.push(built);
        }
        let failed = project.paths.len() - units.len();
        let Some((compiler, infos)) = first.filter(|_| failed == 0) else {
            out.status("Failed", format!("{failed} of {}", count(project.paths.len(), "source")));
            return Ok(None);
        };

        let texts = self.batch.map(&units, |unit| unit.dump(&compiler));
        let mut dumps = BTreeMap::new();
        for ((unit, info), dump) in units.iter().zip(infos).zip(texts) {
            let (name, dump) = (unit.name(), dump?);
            let earlier = old_lock.as_ref().and_then(|lock| lock.grammars.get(name));
            lock.grammars.insert(name.into(), PinnedGrammar::new(unit, info, &dump, earlier));
            dumps.insert(name.into(), dump);
        }
        let stale = snapshots::stale(tree, &manifest.snapshot_dir, dumps)?;
        Ok(Some(Plan { compilers, units, lock, old_lock, stale }))
    }

    /// Writes the snapshots and the lock.
    fn commit(&self, plan: &Plan, turn: Turn, inputs: Inputs) -> Result<Status> {
        let (tree, out) = (&self.project.tree, self.out);
        let mut written = Digests::new();
        for stale in &plan.stale {
            stale.mend(tree)?;
            written
                .insert(stale.path.clone(), stale.expected.as_ref().map(|t| digest(t.as_bytes())));
        }
        let mut updated: Vec<_> = plan.stale.iter().map(|stale| tree.shown(&stale.path)).collect();
        if updated.len() > 5 {
            updated = vec![count(updated.len(), "snapshot")];
        }
        if plan.is_lock_stale() {
            for change in plan.old_lock.iter().flat_map(|old| plan.lock.tokenizer_changes(old)) {
                let warning = Report::new("tokenizer-changed", change).into_warning();
                out.report(&warning.in_file(tree.shown(lock::FILE)));
            }
            let text = plan.lock.text()?;
            files::replace(&tree.path(lock::FILE), text.as_bytes())?;
            written.insert(lock::FILE.into(), Some(digest(text.as_bytes())));
            updated.push(tree.shown(lock::FILE));
        }
        updated.iter().for_each(|what| out.status("Updated", what));
        let (built, warnings) = (self.built.clone(), self.batch.warnings.clone());
        turn.finish(&Stamp::new(self.project, inputs, written, built, warnings));
        Ok(Status::Success)
    }
}

impl Built {
    fn print(&self, verb: &str, project: &Project, out: &Output) -> Result<()> {
        let Self { tokenizer, grammars, cached, bytes, seconds } = self;
        let path = bytes.map(|_| project.artifact(tokenizer).display().to_string());
        let file = path.as_ref().zip(*bytes).map(|(path, n)| format!(": {path} ({})", size(n)));
        let (what, hits) = (count(grammars.len(), "grammar"), count(*cached, "cache hit"));
        let file = file.unwrap_or_default();
        out.status(verb, format!("{what} for {tokenizer} ({hits}) in {seconds:.2}s{file}"));
        if out.format != OutputFormat::Json {
            return Ok(());
        }
        out.line(json!({
            "kind": "artifact",
            "tokenizer": tokenizer,
            "artifact": path,
            "bytes": bytes,
            "grammars": grammars,
            "cached": cached,
            "seconds": seconds,
        }))
    }
}
