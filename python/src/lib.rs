//! The native module `sgc._native`: thin classes over the runtime, tokenizer and compiler crates.
//!
//! What needs Python's own objects (Pydantic models, transformers tokenizers, the hub) is done in
//! the `sgc` package, whose `_native.pyi` documents this module.

mod bitmask;
mod compiler;
mod diff;
mod dlpack;
mod error;
mod grammar;
mod matcher;
mod task;
mod vocabulary;

/// The native part of sgc. Import `sgc`, not this.
// A mask is written with no lock but the GIL.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    #[pymodule_export]
    use super::{
        compiler::{Cache, Compiler, Source},
        diff::diff,
        grammar::Grammar,
        matcher::{Matcher, fill_bitmasks},
        vocabulary::Vocabulary,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
