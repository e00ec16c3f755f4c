//! The `sgc` command, run as a user runs it.

mod build;
mod commands;
mod diff;
#[cfg(feature = "generate")]
mod generate;
#[cfg(unix)]
mod docs;
mod sandbox;
mod snapshots;
