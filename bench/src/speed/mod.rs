//! How fast sgc is beside its peers.
//!
//! Each engine is a worker process that times itself with the harness's code. They take turns on
//! each source, so only one runs at a time and all meet the same state of the machine.

pub mod cliffs;
mod collections;
pub mod compiles;
pub mod grammars;
mod plot;
pub mod report;
pub mod scaling;
pub mod schemas;
mod sgc;

pub use sgc::{Sgc, SgcAnyOrder};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sgc_bench_harness::worker::{Allowance, Worker};
use sgc_bench_harness::{Job, Measured, Tokens};
use sgc_tokenizer::Tokenizer;
use std::path::PathBuf;
use std::process::Command;

/// An engine.
#[derive(Clone, Copy, PartialEq, clap::ValueEnum, Serialize, Deserialize)]
pub enum Name {
    Sgc,
    /// sgc with `--key-order any`.
    SgcAny,
    Glrmask,
    Llguidance,
}

impl Name {
    fn label(self) -> &'static str {
        match self {
            Self::Sgc => "sgc",
            Self::SgcAny => "sgc-any",
            Self::Glrmask => "GLRMask",
            Self::Llguidance => "llguidance",
        }
    }

    fn is_sgc(self) -> bool {
        matches!(self, Self::Sgc | Self::SgcAny)
    }
}

/// Which engines run, and on what vocabulary.
#[derive(clap::Args)]
pub struct Engines {
    /// A tokenizer's file or folder
    #[arg(short, long)]
    tokenizer: PathBuf,
    /// The engines to run
    #[arg(long = "engines", value_delimiter = ',', default_value = "sgc,glrmask,llguidance")]
    names: Vec<Name>,
    /// The folder with the peers' programs [default: where bench/build puts them]
    #[arg(long)]
    peers: Option<PathBuf>,
    /// The CPU seconds that an engine may spend on one source and its texts
    #[arg(long, default_value_t = 20)]
    seconds: u64,
    /// The memory that an engine may use, in GiB
    #[arg(long, default_value_t = 4)]
    gibibytes: u64,
}

/// What an engine did with a source.
#[derive(Serialize, Deserialize)]
enum Outcome {
    Compiled(Measured),
    Refused(String),
    /// It crashed, or ran out of time or memory.
    Died(String),
}

impl Outcome {
    fn passed(&self) -> Option<&Measured> {
        match self {
            Self::Compiled(it) if !it.wrong_accept && !it.wrong_reject => Some(it),
            _ => None,
        }
    }

    /// Lowers each step's time to that in `other`, which is another round of the same job.
    fn keep_quicker_steps(&mut self, other: &Self) {
        if let (Self::Compiled(own), Self::Compiled(other)) = (self, other) {
            for (step, &again) in own.steps.iter_mut().zip(&other.steps) {
                *step = again.min(*step);
            }
        }
    }
}

impl Engines {
    fn load_tokenizer(&self) -> Result<(Tokenizer, Tokens)> {
        if cfg!(debug_assertions) {
            eprintln!("warning: this is a debug build; bench/build makes the one to time");
        }
        let tokenizer = Tokenizer::from_path(&self.tokenizer)?;
        let tokens = tokens(&tokenizer);
        Ok((tokenizer, tokens))
    }

    /// The program of a peer, held to one thread.
    fn peer(&self, name: Name) -> Result<Command> {
        let built = std::env::current_exe()?.with_file_name("../peers/release");
        let file = format!("peer-{}", name.label().to_lowercase());
        let mut command = Command::new(self.peers.as_ref().unwrap_or(&built).join(file));
        command.env("RAYON_NUM_THREADS", "1").env("GLRMASK_COMPILE_THREADS", "1");
        Ok(command)
    }

    fn workers(&self, tokens: &Tokens) -> Result<Vec<Worker>> {
        let worker = |&name: &Name| {
            let mut command = self.peer(name)?;
            if name.is_sgc() {
                command = Command::new(std::env::current_exe()?);
                command.arg("speed-worker");
                command.args((name == Name::SgcAny).then_some("--any-order"));
            }
            let allowance = Allowance { seconds: self.seconds, gibibytes: self.gibibytes };
            Ok(Worker::new(command, allowance, tokens))
        };
        self.names.iter().map(worker).collect()
    }
}

fn tokens(tokenizer: &Tokenizer) -> Tokens {
    let vocabulary = tokenizer.vocabulary();
    let bytes = (0..vocabulary.len() as u32).map(|id| vocabulary.token_bytes(id).map(Vec::from));
    Tokens { bytes: bytes.collect(), end: vocabulary.end_tokens()[0] }
}

fn ask(worker: &mut Worker, job: &Job) -> Result<Outcome> {
    Ok(match worker.ask(job)? {
        Ok(Ok(measured)) => Outcome::Compiled(measured),
        Ok(Err(refusal)) => Outcome::Refused(refusal),
        Err(cause) => Outcome::Died(cause),
    })
}

/// Numbers in ascending order.
struct Sorted(Vec<f64>);

impl FromIterator<f64> for Sorted {
    fn from_iter<I: IntoIterator<Item = f64>>(values: I) -> Self {
        let mut values = Vec::from_iter(values);
        values.sort_by(f64::total_cmp);
        Self(values)
    }
}

impl Sorted {
    /// Steps, in microseconds.
    fn of_steps<'a>(nanoseconds: impl IntoIterator<Item = &'a u32>) -> Self {
        nanoseconds.into_iter().map(|&step| f64::from(step) / 1e3).collect()
    }

    fn mean(&self) -> Option<f64> {
        (!self.0.is_empty()).then(|| self.0.iter().sum::<f64>() / self.0.len() as f64)
    }

    /// The least value that `share` of the values do not exceed.
    fn quantile(&self, share: f64) -> Option<f64> {
        let rank = (share * self.0.len() as f64).ceil() as usize;
        self.0.get(rank.saturating_sub(1)).copied()
    }
}

/// A number with about three significant digits and grouped thousands.
fn figure(value: f64) -> String {
    let decimals = [100.0, 10.0].iter().filter(|&&step| value < step).count();
    let mut text = format!("{value:.decimals$}");
    if decimals == 0 {
        (1..text.len()).rev().skip(2).step_by(3).for_each(|at| text.insert(at, ','));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_are_nearest_ranks() {
        let values: Sorted = (1..=1000).rev().map(f64::from).collect();
        assert_eq!([0.5, 0.99, 1.0].map(|it| values.quantile(it)), [500.0, 990.0, 1e3].map(Some));
        assert_eq!(values.mean(), Some(500.5));
        assert_eq!(Sorted(Vec::new()).quantile(0.5), None);
    }

    #[test]
    fn figures_are_short() {
        let figures = [0.254, 12.34, 999.0, 1234.6, 1234567.0].map(figure);
        assert_eq!(figures, ["0.25", "12.3", "999", "1,235", "1,234,567"]);
    }
}
