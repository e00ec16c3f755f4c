//! `sgc completions`: a completion script for a shell.

use crate::error::{Result, Status};
use crate::output::Output;
use clap::CommandFactory;

#[derive(clap::Args)]
pub struct Args {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "sgc", &mut script);
    out.write(&script)?;
    Ok(Status::Success)
}
