//! The `sgc` command, run as a user runs it.

mod build;
mod commands;
#[cfg(feature = "generate")]
mod compat;
mod diff;
#[cfg(unix)]
mod docs;
mod explain;
#[cfg(feature = "generate")]
mod generate;
mod inspect;
mod json;
mod lint;
mod options;
mod parts;
mod review;
mod sandbox;
mod snapshots;
mod stored;
#[cfg(unix)]
mod text;
mod tools;
mod warnings;
