//! Compiles whole source files, each in a process of its own, on one thread and then on all cores.

use anyhow::{Result, ensure};
use sgc_bench_harness::clock;
use sgc_compiler::{Compiler, Format, Options, Source};
use sgc_runtime::{ArtifactWriter, Grammar};
use sgc_tokenizer::Tokenizer;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

#[derive(clap::Args)]
pub struct Args {
    /// A tokenizer's file or folder
    #[arg(short, long)]
    tokenizer: PathBuf,
    /// The sources
    #[arg(required = true)]
    files: Vec<PathBuf>,
    /// Print only the row of the first source, from this process
    #[arg(long, hide = true)]
    row: bool,
}

pub fn run(args: &Args) -> Result<()> {
    if args.row {
        return print_row(&args.tokenizer, &args.files[0]);
    }
    println!("| source | CPU (s) | peak MiB | on all cores (s) | states | KiB | fallback |");
    println!("|---|--:|--:|--:|--:|--:|---|");
    for file in &args.files {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["compiles", "--row", "--tokenizer"]).args([&args.tokenizer, file]);
        ensure!(command.status()?.success(), "{} failed", file.display());
    }
    Ok(())
}

fn print_row(tokenizer: &Path, file: &Path) -> Result<()> {
    let vocabulary = Tokenizer::from_path(tokenizer)?.vocabulary().clone();
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let text = std::fs::read(file)?;
    let compile = |compiler: &Compiler| -> Result<Grammar> {
        let source = Source::from_bytes(&name, &text, None)?;
        Ok(compiler.compile(&source, &Options::default())?.into_grammar())
    };
    // A first compile prepares the vocabulary, and this one makes no module.
    let prepared = || -> Result<Compiler> {
        let compiler = Compiler::new(&vocabulary);
        compiler.compile(&Source::new("first", Format::Regex, "a"), &Options::default())?;
        Ok(compiler)
    };

    let compiler = prepared()?.with_threads(NonZeroUsize::MIN);
    let start = clock::process_time();
    let alone = compile(&compiler)?;
    let (cpu, peak) = (clock::process_time() - start, clock::peak_memory() >> 20);

    let compiler = prepared()?;
    let start = Instant::now();
    let shared = compile(&compiler)?;
    let wall = start.elapsed();
    ensure!(thin_bytes(&alone)? == thin_bytes(&shared)?, "threads have changed the artifact");

    let stats = alone.stats();
    let (cpu, wall) = (cpu.as_secs_f64(), wall.as_secs_f64());
    let (states, size) = (stats.states, stats.bytes >> 10);
    let fallback = if stats.has_fallback { "yes" } else { "no" };
    println!("| {name} | {cpu:.2} | {peak} | {wall:.2} | {states} | {size} | {fallback} |");
    Ok(())
}

fn thin_bytes(grammar: &Grammar) -> Result<Vec<u8>> {
    let mut writer = ArtifactWriter::new(grammar.vocabulary()).thin(true);
    writer.add(grammar)?;
    Ok(writer.to_bytes())
}
