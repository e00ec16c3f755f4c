//! The `sgc` command, run as a user runs it.

mod commands;
mod diff;
#[cfg(feature = "generate")]
mod generate;
mod sandbox;
