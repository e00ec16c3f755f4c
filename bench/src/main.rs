//! Measures whether sgc is right and how fast it is beside its peers. See `docs/performance.md`.

mod conformance;
mod corpus;
mod json;
mod speed;

use anyhow::{Result, ensure};
use clap::Parser;
use conformance::{Run, cases, check, edits, judge, maskbench, suite};
use corpus::{Data, Selection};
use sgc_bench_harness::Engine;
use sgc_compiler::KeyOrder;
use std::path::PathBuf;

/// Conformance of sgc, and its speed beside its peers
#[derive(Parser)]
enum Command {
    /// Judge the instances of MaskBench, and group the failures by cause
    Maskbench {
        #[command(flatten)]
        run: Run,
        #[command(flatten)]
        selection: Selection,
        /// Also draw this many outputs from each schema and validate them
        #[arg(long, default_value_t = 0)]
        samples: usize,
        /// With `any`, each instance is also judged with its keys shuffled
        #[arg(long, default_value = "declared")]
        key_order: KeyOrder,
    },
    /// Run the official JSON Schema test suite
    Suite {
        #[command(flatten)]
        run: Run,
        #[command(flatten)]
        data: Data,
    },
    /// Run the cases modelled on reports against other engines
    Reported {
        #[command(flatten)]
        run: Run,
        #[command(flatten)]
        data: Data,
        /// Only the cases of these topics, such as `order`
        #[arg(long)]
        topic: Vec<String>,
    },
    /// Make a random edit to each MaskBench schema, and check what diff says of it
    Edits {
        #[command(flatten)]
        selection: Selection,
        /// List every finding in full
        #[arg(short, long)]
        verbose: bool,
    },
    /// Run large and extreme sources, each in a process of its own, with time and memory
    Stress {
        #[command(flatten)]
        run: Run,
        /// The folder that holds cases.jsonl and the sources
        folder: PathBuf,
        /// Only the cases whose id contains one of these
        #[arg(long)]
        id: Vec<String>,
    },
    /// Run a sample of maskbench, and suite; fail if a count is worse than recorded
    Check {
        #[command(flatten)]
        run: Run,
        #[command(flatten)]
        data: Data,
        /// The recorded counts
        #[arg(long, default_value = "bench/counts.json")]
        record: PathBuf,
        /// Record the counts instead
        #[arg(long)]
        update: bool,
    },
    /// Time the engines on MaskBench
    Speed(speed::schemas::Args),
    /// Print the tables of a `speed --log` file, finished or not
    Report {
        log: PathBuf,
        /// Also draw the figures in this SVG file
        #[arg(long)]
        plot: Option<PathBuf>,
    },
    /// Time the engines on Lark grammars
    Grammars(speed::grammars::Args),
    /// Time sgc's step against output length, depth, threads and collections, and count its allocations
    Scaling {
        /// A tokenizer's file or folder
        #[arg(short, long)]
        tokenizer: PathBuf,
    },
    /// Time sgc's step under nested counts, under an ambiguous rule, and at the edge of a token budget
    Cliffs {
        /// A tokenizer's file or folder
        #[arg(short, long)]
        tokenizer: PathBuf,
    },
    /// Time the compile of whole source files, on one thread and on all cores
    Compiles(speed::compiles::Args),
    #[command(hide = true)]
    JudgeWorker,
    #[command(hide = true)]
    SpeedWorker {
        #[arg(long)]
        any_order: bool,
    },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::Maskbench { run, selection, samples, key_order } => {
            maskbench::run(&run, &selection, samples, key_order)?;
        }
        Command::Suite { run, data } => _ = suite::run(&run, &data)?,
        Command::Reported { run, data, topic } => {
            let tally = cases::reported(&run, &data, &topic)?;
            ensure!(tally.values().all(|&wrong| wrong == 0), "some cases are wrong");
        }
        Command::Edits { selection, verbose } => edits::run(&selection, verbose)?,
        Command::Stress { run, folder, id } => {
            let tally = cases::stress(&run, &folder.join("cases.jsonl"), &id)?;
            ensure!(tally["wrong"] == 0, "{} cases are wrong", tally["wrong"]);
        }
        Command::Check { run, data, record, update } => check::run(&run, &data, &record, update)?,
        Command::Speed(args) => speed::schemas::run(&args)?,
        Command::Report { log, plot } => speed::report::from_log(&log, plot.as_deref())?,
        Command::Grammars(args) => speed::grammars::run(&args)?,
        Command::Scaling { tokenizer } => speed::scaling::run(&tokenizer)?,
        Command::Cliffs { tokenizer } => speed::cliffs::run(&tokenizer)?,
        Command::Compiles(args) => speed::compiles::run(&args)?,
        Command::JudgeWorker => judge::serve(),
        Command::SpeedWorker { any_order: false } => speed::Sgc::serve(),
        Command::SpeedWorker { any_order: true } => speed::SgcAnyOrder::serve(),
    }
    Ok(())
}
