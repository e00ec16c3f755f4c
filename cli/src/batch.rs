//! Compiling many sources at once, through the cache, with every fault reported in order.

use crate::error::{Error, Result};
use crate::input::SourceFile;
use crate::output::Output;
use rayon::prelude::*;
use sgc_compiler::{Cache, Compiler, Options, Report};
use sgc_runtime::Grammar;
use std::collections::HashSet;
use std::num::NonZero;

#[derive(clap::Args)]
pub struct JobsArg {
    /// How many sources to compile at once [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

pub struct Batch {
    pub cache: Option<Cache>,
    pool: rayon::ThreadPool,
    /// The warnings printed so far. A source that is compiled again does not repeat its own.
    pub warnings: Vec<String>,
    seen: HashSet<String>,
}

impl Batch {
    pub fn new(cache: Option<Cache>, jobs: &JobsArg) -> Result<Self> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(jobs.jobs.map_or(0, NonZero::get))
            .stack_size(8 << 20)
            .build()
            .map_err(|error| Error::new("io", format!("cannot start threads: {error}")))?;
        Ok(Self { cache, pool, warnings: Vec::new(), seen: HashSet::new() })
    }

    /// The compiles that the cache has answered.
    pub fn hits(&self) -> u64 {
        self.cache.as_ref().map_or(0, |cache| cache.stats().hits)
    }

    pub fn map<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> U + Sync + Send,
    ) -> Vec<U> {
        self.pool.install(|| items.par_iter().with_max_len(1).map(work).collect())
    }

    /// Each job's grammar, or `None` once its error is printed.
    pub fn compile(
        &mut self,
        compiler: &Compiler,
        jobs: &[(&SourceFile, Options)],
        out: &Output,
    ) -> Vec<Option<Grammar>> {
        let bar = out.progress("Compiling", jobs.len() as u64, "{pos}/{len}");
        let results = self.map(jobs, |(file, options)| {
            bar.set_message(crate::output::printable(file.source.name()));
            let result = file.compile(self.cache.as_ref(), compiler, options);
            bar.inc(1);
            result
        });
        bar.finish_and_clear();
        let grammars = results.into_iter().zip(jobs).map(|(result, (file, _))| {
            let compiled = result.inspect_err(|error| out.report(&file.report(error))).ok()?;
            file.warnings(&compiled).for_each(|warning| self.warn(&warning, out));
            Some(compiled.into_grammar())
        });
        grammars.collect()
    }

    fn warn(&mut self, warning: &Report, out: &Output) {
        if self.seen.insert(warning.to_string()) {
            out.report(warning);
            self.warnings.extend(warning.file().map(|_| warning.to_string()));
        }
    }
}
