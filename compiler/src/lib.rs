//! Compiles JSON Schema and grammars ahead of time into `.sgc` artifacts.
//!
//! A [`Compiler`] turns a [`Source`] and [`Options`] into a grammar for one vocabulary, or into a
//! [`Diagnostic`], which [`Diagnostic::report`] makes ready to print. `sgc-runtime` saves grammars
//! and gives their masks. Around that:
//!
//! - [`Cache`] keeps compiled grammars for a server, and [`BuildScript`] compiles from a `build.rs`.
//! - [`diff`] says what changed between two grammars.
//! - [`lint`] says whether a hosted API would take a schema.
//! - With the feature `typed`, `Compiler::typed` makes a grammar of a Rust type.

// The layers, from the top. Each imports only those below it, which `tests/layers.rs` checks.
mod api;

mod backend;
mod frontend;

mod base;

#[cfg(any(test, feature = "reference"))]
#[doc(hidden)]
pub mod reference;

pub use api::build_script::BuildScript;
pub use api::cache::{Cache, CacheStats, DiskUsage};
pub use api::compiler::{Compiled, Compiler};
#[doc(hidden)]
pub use api::internal;
pub use api::report::Report;
pub use api::templates::detect_tool_format;
#[cfg(feature = "typed")]
pub use api::typed::Typed;
pub use api::{diff, lint};
pub use base::{Diagnostic, Interrupt, KeyOrder, Limits, Options, Reasoning, Whitespace};
pub use frontend::formats::tool_format_names;
pub use frontend::source::{Format, Source};

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = concat!(include_str!("../../docs/runtime.md"), include_str!("../../docs/limits.md"))]
struct Manual;

#[cfg(doctest)]
#[doc = include_str!("../../docs/ci.md")]
struct CiManual;

#[cfg(all(doctest, feature = "typed"))]
#[doc = include_str!("../../docs/pydantic.md")]
struct TypesManual;
