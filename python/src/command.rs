//! The `sgc` command, which the package installs as a script.

use pyo3::prelude::*;
use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;

/// Runs the command, and gives its exit status. `library` is this module's own file.
#[pyfunction]
pub(crate) fn run_command(py: Python<'_>, arguments: Vec<OsString>, library: PathBuf) -> u8 {
    py.detach(|| {
        let status = sgc_cli::run(arguments, Some(library));
        // Rust flushes at the end of its own `main` only. A closed pipe is not worth a message.
        let _ = std::io::stdout().flush();
        status
    })
}
