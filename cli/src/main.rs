//! The `sgc` command. Each subcommand is a module with its `Args` and a `run` function.

mod completions;
mod error;
mod options;
mod output;

use clap::{Parser, Subcommand};
use error::Status;
use output::Output;
use std::process::ExitCode;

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
    /// Print a completion script for a shell
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let out = &Output::new(&cli.output);
    let result = match cli.command {
        Command::Completions(args) => completions::run(args, out),
    };
    let status = result.unwrap_or_else(|error| {
        out.report(&error.into_report());
        Status::Error
    });
    ExitCode::from(status as u8)
}
