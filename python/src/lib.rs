//! The native module `sgc._native`: thin classes over the runtime, tokenizer and compiler crates.
//!
//! What needs Python's own objects (Pydantic models, transformers tokenizers, the hub) is done in
//! the `sgc` package, whose `_native.pyi` documents this module.

mod bitmask;
mod cache;
mod command;
mod compiler;
mod diff;
mod dlpack;
mod error;
mod explain;
mod fork;
mod grammar;
mod matcher;
mod source;
mod task;
mod vocabulary;

/// The native part of sgc. Import `sgc`, not this.
// The module asks for the GIL, because nothing else protects a mask while it is written.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use super::{
        cache::Cache,
        command::run_command,
        compiler::{Compiler, detect_tool_format},
        diff::diff,
        grammar::Grammar,
        matcher::{Matcher, fill_bitmasks},
        source::{Source, option_names, split_pointer, tool_format_of_file},
        vocabulary::Vocabulary,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        super::fork::register(module.py())
    }
}
