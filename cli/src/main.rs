//! The `sgc` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(sgc_cli::run(std::env::args_os(), None))
}
