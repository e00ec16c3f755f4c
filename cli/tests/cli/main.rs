//! The `sgc` command, run as a user runs it.

mod build;
mod commands;
mod diff;
#[cfg(unix)]
mod docs;
#[cfg(feature = "generate")]
mod generate;
mod json;
mod lint;
mod sandbox;
mod snapshots;
mod stored;
