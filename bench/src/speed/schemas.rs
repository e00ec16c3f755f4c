//! Runs the engines on MaskBench, one schema at a time.

use super::report::{self, Header, Row};
use super::{Engines, Name, Sgc, Sorted, ask};
use crate::corpus::Selection;
use anyhow::{Context, Result};
use sgc_bench_harness::clock::Laps;
use sgc_bench_harness::{Job, Language, Text};
use sgc_runtime::Vocabulary;
use std::fs::File;
use std::hint::black_box;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    selection: Selection,
    /// Time a new process for this many schemas; the peers need a byte-level tokenizer.json
    #[arg(long, default_value_t = 25)]
    processes: usize,
    /// Have each engine compile and step this many times, and keep the least time of each step
    #[arg(long, default_value_t = 1)]
    rounds: usize,
    /// How sgc's new process gets its artifact; `nothing` times the start of a process alone
    #[arg(long, default_value = "open", value_parser = ["open", "map", "nothing"])]
    load: String,
    /// Write each schema's measurements here as they come, for `report`
    #[arg(long)]
    log: Option<PathBuf>,
    /// Draw the figures in this SVG file
    #[arg(long)]
    plot: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let engines = &args.engines;
    let (tokenizer, tokens) = engines.load_tokenizer()?;
    let vocabulary = Sgc::vocabulary(&tokens);
    let mut workers = engines.workers(&tokens)?;
    let (source, mut mask) =
        (vec![1_u32; vocabulary.mask_words()], vec![0; vocabulary.mask_words()]);
    let header = Header {
        engines: engines.names.clone(),
        tokens: vocabulary.len(),
        clock: mean_lap(|| ()),
        copy: mean_lap(|| black_box(&mut mask).copy_from_slice(black_box(&source))),
    };
    let mut log: Box<dyn Write> = match &args.log {
        Some(path) => Box::new(File::create(path)?),
        None => Box::new(std::io::sink()),
    };
    writeln!(log, "{}", serde_json::to_string(&header)?)?;
    let scratch = tempfile::tempdir()?;
    let mut rows = Vec::new();
    for schema in args.selection.schemas(true)? {
        let mut texts = Vec::new();
        for it in &schema.instances {
            texts.push(Text { valid: it.valid, tokens: tokenizer.encode_continuation(&it.text)? });
        }
        let save_to = (rows.len() < args.processes).then(|| scratch.path().join("saved"));
        let first_steps = texts.iter().find(|text| text.valid).map_or(0, |text| text.tokens.len());
        let job = Job { language: Language::JsonSchema, source: schema.text, texts, save_to };
        let mut row =
            Row { id: schema.id, first_steps, outcomes: Vec::new(), new_process: Vec::new() };
        for (&name, worker) in engines.names.iter().zip(&mut workers) {
            let mut outcome = ask(worker, &job)?;
            for _ in 1..args.rounds {
                if outcome.passed().is_some() {
                    outcome.keep_quicker_steps(&ask(worker, &job)?);
                }
            }
            let saved = job.save_to.as_ref().filter(|_| outcome.passed().is_some());
            let time = saved.map(|saved| new_process(args, name, saved, &vocabulary));
            row.new_process.push(time.transpose()?);
            row.outcomes.push(outcome);
        }
        writeln!(log, "{}", serde_json::to_string(&row)?)?;
        rows.push(row);
    }
    report::print(&header, &rows, args.plot.as_deref())
}

/// The microseconds of `step` when timed as an engine's step is.
fn mean_lap(mut step: impl FnMut()) -> f64 {
    let mut times = vec![u32::MAX; 200_000];
    let mut laps = Laps::start();
    for time in &mut times {
        step();
        *time = laps.lap();
    }
    Sorted::of_steps(&times).mean().unwrap_or_default()
}

/// The CPU time from the start of a process to its first mask of the schema that is in `saved`.
fn new_process(
    Args { engines, load, .. }: &Args,
    name: Name,
    saved: &Path,
    vocabulary: &Vocabulary,
) -> Result<Duration> {
    let mut command = engines.peer(name)?;
    if name.is_sgc() {
        Sgc::make_full(saved, vocabulary)?;
        command = Command::new(std::env::current_exe()?.with_file_name("sgc-first-mask"));
        command.arg(load);
    } else if engines.tokenizer.is_dir() {
        command.arg(engines.tokenizer.join("tokenizer.json"));
    } else {
        command.arg(&engines.tokenizer);
    }
    let output = command.arg(saved).output().with_context(|| format!("cannot run {command:?}"))?;
    let nanoseconds =
        String::from_utf8_lossy(&output.stdout).trim().parse().with_context(|| {
            format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr))
        })?;
    Ok(Duration::from_nanos(nanoseconds))
}
