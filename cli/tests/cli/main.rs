//! The `sgc` command, run as a user runs it.

mod commands;
mod diff;
mod sandbox;
