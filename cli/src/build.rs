//! `sgc build`: compiles all that an `sgc.toml` lists, and keeps its snapshots and lock current.
//!
//! [`steps`] decides and writes, and returns an [`Outcome`](outcome::Outcome). What a user should
//! see before that, it tells an [`Observer`](outcome::Observer). Only [`print`] reaches the terminal.
//!
//! Each artifact is written once all its grammars have compiled, then the snapshots, then the
//! lock. Every file is replaced whole, so a build that is killed leaves each old or new, and the
//! next build mends the difference.

// What a build does.
mod baseline;
mod changes;
mod outcome;
mod plan;
mod print;
mod steps;

// The files that it reads and writes.
mod digest;
mod git;
mod lock;
pub mod manifest;
mod pattern;
pub mod project;
mod snapshots;
mod stamp;
mod tree;
mod version;
mod write_access;

use crate::batch::JobsArg;
use crate::diff::FailOn;
use crate::error::{Result, Status};
use crate::output::Output;
use print::Printer;
use std::path::PathBuf;
use std::time::Instant;
use steps::Build;

#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail with the changes if a snapshot or the lock is stale
    #[arg(long)]
    check: bool,
    /// Also report how the grammars differ from those at a branch, tag or commit
    #[arg(long, value_name = "GIT_REF")]
    against: Option<String>,
    /// Fail if a grammar is wider than at GIT_REF, breaks its readers, or differs at all
    #[arg(long, value_name = "CHANGE", requires = "against")]
    fail_on: Option<FailOn>,
    /// The manifest [default: the nearest sgc.toml, here or above]
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Compile everything afresh, and neither read nor write the compile cache
    #[arg(long)]
    no_cache: bool,
    #[command(flatten)]
    jobs: JobsArg,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    let start = Instant::now();
    let printer = Printer::new(out);
    let mut build = Build::open(&args, &out.levels, &printer)?;

    let outcome = build.run()?;
    printer.outcome(&outcome)?;
    let mut status = outcome.status();

    // A comparison can be slow or fail, so the outcome is printed first.
    if let Some(changes) = build.compare_with_commit()? {
        let changes = changes.with_gate(args.fail_on);
        printer.changes(&changes)?;
        status = status.max(Status::finding_if(changes.fails()));
    }
    if status == Status::Success {
        printer.finished(start.elapsed(), args.check);
    }
    Ok(status)
}
