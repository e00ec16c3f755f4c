//! Whether sgc is right: corpora of sources and texts, judged in worker processes.
//!
//! Each corpus prints its findings and returns a [`Tally`], which `check` compares with the record.

pub mod cases;
pub mod check;
pub mod edits;
pub mod judge;
pub mod maskbench;
mod reorder;
mod sample;
pub mod suite;

pub use sample::allows;

use anyhow::Result;
use judge::{Case, Judgement};
use sgc_bench_harness::worker::{Allowance, Worker};
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};

/// How to run a corpus.
#[derive(clap::Args, Clone)]
pub struct Run {
    /// A tokenizer's file or folder; without one, each byte is a token, which is much quicker
    #[arg(short, long)]
    tokenizer: Option<PathBuf>,
    /// The number of worker processes
    #[arg(short, long, default_value_t = 1)]
    jobs: usize,
    /// The CPU seconds that one source and its texts may take
    #[arg(long, default_value_t = 20)]
    seconds: u64,
    /// The GiB of memory that a worker may hold
    #[arg(long, default_value_t = 4)]
    memory: u64,
    /// List every finding in full, not only the first few of each kind
    #[arg(short, long)]
    verbose: bool,
}

/// A judgement, or how the case ended its worker.
type Outcome = Result<Judgement, String>;

impl Run {
    /// The outcome of each case, in order.
    fn judge(&self, cases: &[Case]) -> Result<Vec<Outcome>> {
        let next = AtomicUsize::new(0);
        let work = || -> Result<Vec<(usize, Outcome)>> {
            let mut command = Command::new(std::env::current_exe()?);
            command.arg("judge-worker");
            let allowance = Allowance { seconds: self.seconds, gibibytes: self.memory };
            let mut worker = Worker::new(command, allowance, &self.tokenizer);
            std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed))
                .take_while(|&index| index < cases.len())
                .map(|index| Ok((index, worker.ask(&cases[index])?)))
                .collect()
        };
        let mut outcomes = BTreeMap::new();
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..self.jobs.max(1)).map(|_| scope.spawn(work)).collect();
            for thread in threads {
                outcomes.extend(thread.join().expect("the thread only passes messages")?);
            }
            Ok(outcomes.into_values().collect())
        })
    }
}

/// Counts of faults by name: each is better when lower.
pub type Tally = BTreeMap<String, usize>;

/// Examples, grouped by kind and cause.
#[derive(Default)]
struct Findings(BTreeMap<&'static str, BTreeMap<String, Vec<String>>>);

impl Findings {
    fn add(&mut self, kind: &'static str, cause: impl Into<String>, id: &str, detail: &str) {
        let examples = self.0.entry(kind).or_default().entry(cause.into()).or_default();
        examples.push(format!("{id}: {detail}"));
    }

    fn count(&self, kind: &str) -> usize {
        self.0.get(kind).map_or(0, |causes| causes.values().map(Vec::len).sum())
    }

    fn tally(&self, kinds: &[&str]) -> Tally {
        kinds.iter().map(|&kind| (kind.to_owned(), self.count(kind))).collect()
    }

    fn print(&self, verbose: bool) {
        let (shown, width) = if verbose { (usize::MAX, usize::MAX) } else { (3, 240) };
        for (kind, causes) in &self.0 {
            println!("{kind}: {}", self.count(kind));
            let mut causes: Vec<_> = causes.iter().collect();
            causes.sort_by_key(|(_, examples)| std::cmp::Reverse(examples.len()));
            for (cause, examples) in causes {
                println!("  {:>5}  {cause}", examples.len());
                for example in examples.iter().take(shown) {
                    let line = example.replace('\n', "\\n");
                    println!("           {}", line.chars().take(width).collect::<String>());
                }
            }
        }
    }
}

/// The text around a byte, with that place marked.
fn excerpt(text: &str, offset: usize) -> String {
    let cut = |offset| text.floor_char_boundary(offset);
    let (before, after) = (cut(offset.saturating_sub(70)), cut(offset + 40));
    format!("{}‸{}", &text[before..cut(offset)], &text[cut(offset)..after])
}

/// A refusal's code, and the first word that its message quotes if that could be a keyword.
fn refusal_cause(refusal: &judge::Refusal) -> String {
    let is_keyword = |word: &&str| word.chars().all(|c| c.is_ascii_alphabetic() || c == '$');
    let keyword = refusal.message.split('`').nth(1).filter(is_keyword);
    format!("{} {}", refusal.code, keyword.unwrap_or_default())
}
