//! Runs the engines on Lark grammars, the one grammar notation that all three read.

use super::{Engines, Outcome, Sorted, ask, figure};
use crate::corpus;
use anyhow::Result;
use sgc_bench_harness::{Job, Language, Text};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    engines: Engines,
    /// Each has a .txt file beside it: valid texts, with a blank line between them. For a .gbnf
    /// file, the peers read the .lark file beside it
    #[arg(default_values = ["bench/grammars/sql.lark", "bench/grammars/c.lark"])]
    grammars: Vec<PathBuf>,
    /// How often to compile each grammar afresh and run its texts
    #[arg(long, default_value_t = 3)]
    rounds: usize,
}

pub fn run(args: &Args) -> Result<()> {
    let (tokenizer, tokens) = args.engines.load_tokenizer()?;
    let mut workers = args.engines.workers(&tokens)?;
    println!("| grammar | engine | step, mean (µs) | p50 | p99 | compile (ms) | saved (KiB) |");
    println!("|---|---|--:|--:|--:|--:|--:|");
    for path in &args.grammars {
        let mut texts = Vec::new();
        for text in corpus::read(&path.with_extension("txt"))?.split("\n\n") {
            texts.push(Text { valid: true, tokens: tokenizer.encode_continuation(text.trim())? });
        }
        let count: usize = texts.iter().map(|text| text.tokens.len()).sum();
        let title = format!("{}, {count} steps", path.file_name().unwrap_or_default().display());
        let mut job = Job { language: Language::Lark, source: String::new(), texts, save_to: None };
        for (&name, worker) in args.engines.names.iter().zip(&mut workers) {
            (job.language, job.source) = match path.extension() {
                Some(extension) if extension == "gbnf" && name.is_sgc() => {
                    (Language::Gbnf, corpus::read(path)?)
                }
                _ => (Language::Lark, corpus::read(&path.with_extension("lark"))?),
            };
            let rounds = (0..args.rounds.max(1)).map(|_| ask(worker, &job));
            println!(
                "| {title} | {} | {} |",
                name.label(),
                cells(&rounds.collect::<Result<Vec<_>>>()?)
            );
        }
    }
    Ok(())
}

fn cells(rounds: &[Outcome]) -> String {
    let mut passed = Vec::new();
    for round in rounds {
        match round {
            Outcome::Refused(cause) | Outcome::Died(cause) => return cause.replace('\n', " "),
            Outcome::Compiled(it) if it.wrong_reject => return "rejects a valid text".to_owned(),
            Outcome::Compiled(it) => passed.push(it),
        }
    }
    let steps = Sorted::of_steps(passed.iter().flat_map(|it| &it.steps));
    let compile: Sorted = passed.iter().map(|it| it.compile.as_secs_f64() * 1e3).collect();
    let size = passed[0].saved_bytes.map(|bytes| bytes as f64 / 1024.0);
    let values =
        [steps.mean(), steps.quantile(0.5), steps.quantile(0.99), compile.quantile(0.5), size];
    values.map(|value| value.map(figure).unwrap_or_default()).join(" | ")
}
