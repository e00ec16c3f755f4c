//! Compiles JSON Schema and grammars ahead of time into `.sgc` artifacts.

mod diagnostic;
mod frontend;
mod grammar;
mod json;
mod limits;
mod options;
mod record;
#[cfg(any(test, feature = "reference"))]
#[doc(hidden)]
pub mod reference;
mod regular;
mod report;
mod source;

pub use diagnostic::Diagnostic;
pub use limits::{Interrupt, Limits};
pub use options::{Options, Whitespace};
pub use report::Report;
pub use source::{Format, Source};
