//! The `sgc` command. Each subcommand is a module with its `Args` and a `run` function.
//!
//! It is a library only so that the Python package can carry it too. Nothing here is API.

#![doc(hidden)]

mod batch;
mod build;
mod cache;
mod check;
#[cfg(all(test, feature = "generate"))]
mod compat;
mod compile;
mod completions;
mod diff;
mod error;
mod explain;
mod files;
#[cfg(feature = "generate")]
mod generate;
mod init;
mod input;
mod inspect;
mod lint;
mod options;
mod output;
mod parse;
mod sample;
mod warnings;

use clap::{Parser, Subcommand};
use output::Output;
use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::OnceLock;

/// The file that holds this code, if that is not the process's executable.
static LIBRARY: OnceLock<PathBuf> = OnceLock::new();

/// Compiles JSON Schema and grammars ahead of time, for constrained decoding with no warm-up.
#[derive(Parser)]
#[command(name = "sgc", version)]
#[command(after_help = "Exit status: 0 success, 1 a finding, 2 an error.")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    output: output::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Compile sources into one artifact for a tokenizer
    Compile(compile::Args),
    /// Say whether texts are in a grammar's language, and if not, where they leave it
    Check(check::Args),
    /// Print a finished output as JSON: its value, or a message with its tool calls
    Parse(check::Args),
    /// Say where a text stands in a grammar, what may follow, and why a token is masked
    Explain(explain::Args),
    /// Print random valid outputs, drawn through the real masks with no model
    Sample(sample::Args),
    /// Run a model under a grammar
    #[cfg(feature = "generate")]
    Generate(Box<generate::Args>),
    /// Show an artifact's contents, or its grammars as text or diagrams
    Inspect(inspect::Args),
    /// Write an sgc.toml that lists the sources in a folder
    Init(init::Args),
    /// Build all that an sgc.toml lists, with snapshots and a lock file
    Build(build::Args),
    /// Say what changed between two grammars, with outputs that only one allows
    Diff(diff::Args),
    /// Say whether OpenAI, Anthropic or Gemini would take a schema
    Lint(lint::Args),
    /// Look after the compile cache
    Cache(cache::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

/// Runs the command, and gives its exit status. `library` is the file that holds this code, if a
/// process has loaded it. After `--help` or a mistake in the arguments, it ends the process.
pub fn run(arguments: impl IntoIterator<Item = OsString>, library: Option<PathBuf>) -> u8 {
    if let Some(library) = library {
        LIBRARY.get_or_init(|| library);
    }
    let cli = Cli::parse_from(arguments);
    let out = &Output::new(&cli.output);
    let result = match cli.command {
        Command::Compile(args) => compile::run(args, out),
        Command::Check(args) => check::run(args, out),
        Command::Parse(args) => parse::run(args, out),
        Command::Explain(args) => explain::run(args, out),
        Command::Sample(args) => sample::run(args, out),
        #[cfg(feature = "generate")]
        Command::Generate(args) => generate::run(*args, out),
        Command::Inspect(args) => inspect::run(args, out),
        Command::Init(args) => init::run(args, out),
        Command::Build(args) => build::run(args, out),
        Command::Diff(args) => diff::run(args, out),
        Command::Lint(args) => lint::run(args, out),
        Command::Cache(args) => cache::run(args, out),
        Command::Completions(args) => completions::run(args, out),
    };
    let status = result.unwrap_or_else(|error| out.fail(error));
    status.max(out.status_of_warnings()) as u8
}

/// The file that changes when this program is replaced by another version.
fn program_file() -> Option<PathBuf> {
    LIBRARY.get().cloned().or_else(|| std::env::current_exe().ok())
}
