//! Benchmarks of decoding: how often output is valid, what drafts save, and what a mask costs
//! on a tensor. docs/performance.md has the figures.

mod kit;
mod masks;
mod speed;
mod validity;

use clap::{Parser, Subcommand};
use sgc_decode::{Transformer, open_device};
use sgc_tokenizer::{Repository, Tokenizer};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

#[derive(Parser)]
struct Args {
    #[command(subcommand)]
    benchmark: Benchmark,
    #[arg(long, global = true, default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: String,
    /// auto, cpu, cuda[:N] or metal[:N]
    #[arg(long, global = true, default_value = "cpu")]
    device: String,
}

#[derive(Subcommand)]
enum Benchmark {
    /// Generate for the MaskBench schemas on standard input, and validate the outputs
    Validity(validity::Args),
    /// Time decoding with drafts against a pass for each token
    Speed(speed::Args),
    /// Check masking on the device against a plain loop, and time it
    Masks,
    /// Check and time everything on the device, with a random model
    Kit(kit::Args),
}

fn main() -> Result<()> {
    let args = Args::parse();
    let started = std::time::Instant::now();
    let device = open_device(&args.device)?;
    let opening = started.elapsed().as_secs_f64();
    let load = || -> Result<_> {
        let files = Repository::open(&args.model)?;
        Ok((Transformer::load(&files, &device, None)?, Tokenizer::from_repository(&files)?))
    };
    // With RAYON_NUM_THREADS=1, all the work is then on this one thread.
    sgc_decode::candle::utils::with_threadpool(|| match &args.benchmark {
        Benchmark::Validity(args) => load().and_then(|(m, t)| validity::run(args, &m, &t)),
        Benchmark::Speed(args) => load().and_then(|(m, t)| speed::run(args, &m, &t)),
        Benchmark::Masks => masks::run(&device),
        Benchmark::Kit(args) => {
            println!("The device opened in {opening:.2} s, its kernels included.");
            kit::run(args, &device)
        }
    })
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
