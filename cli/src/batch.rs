//! Compiles many sources at once, through the cache. Results keep the order of the sources.

use crate::error::{Code, Error, Result};
use crate::input::SourceFile;
use crate::warnings::Levels;
use rayon::prelude::*;
use sgc_compiler::{Cache, Compiler, Options, Report};
use sgc_runtime::Grammar;
use std::collections::HashSet;
use std::num::NonZero;

/// The bytes of each thread's stack. It is the usual size of a main thread's, so a source that
/// compiles alone also compiles in a batch.
const STACK_SIZE: usize = 8 << 20;

#[derive(clap::Args)]
pub struct JobsArg {
    /// How many threads to compile on [default: one for each core]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZero<usize>>,
}

/// One source to compile.
pub struct Job<'a> {
    pub file: &'a SourceFile,
    pub options: Options,
    pub levels: &'a Levels,
}

/// Follows the jobs of one call, from their threads. It is dropped when the last one is done.
pub trait JobProgress: Sync {
    fn started(&self, grammar_name: &str);
    fn finished(&self);
}

#[derive(Default)]
pub struct JobResults {
    /// Each job's grammar, or `None` if it failed.
    pub grammars: Vec<Option<Grammar>>,
    /// The errors, and the warnings that the batch has not given before.
    pub reports: Vec<Report>,
}

pub struct Batch {
    cache: Option<Cache>,
    pool: rayon::ThreadPool,
    /// A source that is compiled for several tokenizers gives each of its warnings only once.
    given_warnings: HashSet<String>,
}

impl Batch {
    pub fn new(cache: Option<Cache>, jobs: &JobsArg) -> Result<Self> {
        // To rayon, zero means a thread for each core.
        let threads = jobs.jobs.map_or(0, NonZero::get);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(STACK_SIZE)
            .build()
            .map_err(|error| Error::new(Code::Io, format!("cannot start threads: {error}")))?;
        Ok(Self { cache, pool, given_warnings: HashSet::new() })
    }

    pub fn cache(&self) -> Option<&Cache> {
        self.cache.as_ref()
    }

    /// How many compiles the cache has answered.
    pub fn hits(&self) -> usize {
        self.cache().map_or(0, |cache| cache.stats().hits as usize)
    }

    /// Does `work` for each item, on the batch's threads.
    pub fn map<T: Sync, U: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> U + Sync + Send,
    ) -> Vec<U> {
        // Compiles differ widely in length, so a thread takes one at a time.
        self.pool.install(|| items.par_iter().with_max_len(1).map(work).collect())
    }

    pub fn compile(
        &mut self,
        compiler: &Compiler,
        jobs: &[Job<'_>],
        progress: Box<dyn JobProgress>,
    ) -> JobResults {
        // The sources share the batch's threads, and one that is alone has them all.
        let threads = NonZero::new(self.pool.current_num_threads() / jobs.len().max(1));
        let compiler = &compiler.clone().with_threads(threads.unwrap_or(NonZero::<usize>::MIN));
        let compiles = self.map(jobs, |job| {
            progress.started(job.file.source.name());
            let compiled = job.file.compile(self.cache(), compiler, &job.options);
            progress.finished();
            compiled
        });

        let mut results = JobResults::default();
        for (job, compiled) in jobs.iter().zip(compiles) {
            match compiled {
                Ok(compiled) => {
                    let warnings = job.file.warnings(&compiled, job.levels);
                    let is_denied = !warnings.iter().all(Report::is_warning);
                    for warning in warnings {
                        if self.given_warnings.insert(warning.to_string()) {
                            results.reports.push(warning);
                        }
                    }
                    results.grammars.push((!is_denied).then(|| compiled.into_grammar()));
                }
                Err(error) => {
                    results.reports.push(job.file.report(&error));
                    results.grammars.push(None);
                }
            }
        }
        results
    }
}
