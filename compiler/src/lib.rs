//! Compiles JSON Schema and grammars ahead of time into `.sgc` artifacts.
//!
//! A [`Compiler`] turns a [`Source`] and [`Options`] into a grammar for one vocabulary, or into a
//! [`Diagnostic`], which [`Diagnostic::report`] makes ready to print. `sgc-runtime` saves grammars
//! and gives their masks. Around that:
//!
//! - [`Cache`] keeps compiled grammars for a server, and [`BuildScript`] compiles from a `build.rs`.
//! - [`diff`] says what changed between two grammars.
//! - [`lint`] says whether a hosted API would take a schema.

mod build_script;
mod cache;
mod compiler;
mod diagnostic;
pub mod diff;
mod frontend;
mod grammar;
#[doc(hidden)]
pub mod internal;
mod json;
mod lexicon;
mod limits;
pub mod lint;
mod lower;
mod offsets;
mod options;
mod record;
#[cfg(any(test, feature = "reference"))]
#[doc(hidden)]
pub mod reference;
mod regular;
mod report;
mod source;
mod table;

pub use build_script::BuildScript;
pub use cache::{Cache, CacheStats, DiskUsage};
pub use compiler::{Compiled, Compiler};
pub use diagnostic::Diagnostic;
pub use limits::{Interrupt, Limits};
pub use options::{Options, Whitespace};
pub use report::Report;
pub use source::{Format, Source};

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../docs/runtime.md"), include_str!("../../docs/limits.md"))]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/ci.md")]
struct CiManual;
