//! All that the command prints: results to standard output, the rest to standard error.
//!
//! A closed pipe is not an error. Later results are dropped and the command still ends with its
//! true status, so `sgc diff --fail-on any | head` fails when it should.

mod escape;
mod progress;
mod quantity;

pub use escape::{code_block, code_span, printable};
pub use quantity::{count, size};

use crate::error::{Error, Result, Status};
use crate::warnings::{self, Levels};
use escape::annotation;
use serde_json::{Value, json};
use sgc_compiler::Report;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The columns that the verb of a status line or a progress bar is aligned in.
const VERB_WIDTH: usize = 12;
/// The ANSI escape that starts bold green text.
const BOLD_GREEN: &str = "\x1b[1;32m";
/// The ANSI escape that returns to plain text.
const RESET: &str = "\x1b[0m";

#[derive(clap::Args)]
#[group(id = "output-options")]
#[command(next_help_heading = "Output options")]
pub struct Args {
    /// How to print results
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    output_format: OutputFormat,
    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto")]
    color: clap::ColorChoice,
    /// Print no progress or summaries
    #[arg(short, long, global = true)]
    quiet: bool,
    #[command(flatten)]
    warnings: warnings::Args,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum OutputFormat {
    /// For people
    Text,
    /// One JSON object per line
    Json,
    /// GitHub Actions annotations
    Github,
    /// For a pull request, from `diff` and `build`
    Markdown,
}

#[derive(Clone)]
pub struct Output {
    pub format: OutputFormat,
    color: clap::ColorChoice,
    quiet: bool,
    /// Whether the reader of standard output has gone.
    closed: Arc<AtomicBool>,
    /// What the flags say of warnings.
    pub levels: Levels,
    /// Whether [`warning`](Self::warning) has printed one as an error.
    has_denied: Arc<AtomicBool>,
}

impl Output {
    pub fn new(args: &Args) -> Self {
        Self {
            format: args.output_format,
            color: args.color,
            quiet: args.quiet,
            closed: Arc::default(),
            levels: args.warnings.levels(),
            has_denied: Arc::default(),
        }
    }

    /// Writes part of a result at once.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == ErrorKind::BrokenPipe => {
                self.closed.store(true, Ordering::Relaxed);
                Ok(())
            }
            result => result.map_err(Error::io("write to", "standard output".as_ref())),
        }
    }

    /// Writes a line of results. A `serde_json::Value` prints as one line.
    pub fn line(&self, line: impl Display) -> Result<()> {
        self.write(format!("{line}\n").as_bytes())
    }

    /// Whether the reader has gone, so that a long job can stop.
    pub fn is_closed(&self) -> bool {
        self.closed.load(Ordering::Relaxed)
    }

    /// Prints a line of progress, as cargo does: a verb, then what it applies to.
    pub fn status(&self, verb: &str, what: impl Display) {
        if self.quiet {
            return;
        }
        let what = printable(&what.to_string());
        if self.uses_colour(&io::stderr()) {
            self.remark(format!("{BOLD_GREEN}{verb:>VERB_WIDTH$}{RESET} {what}"));
        } else {
            self.remark(format!("{verb:>VERB_WIDTH$} {what}"));
        }
    }

    /// Prints a line to standard error. There is nowhere to report a failure to do so.
    pub fn remark(&self, line: impl Display) {
        let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    }

    /// Prints an error or a warning to standard error, and as an annotation if those are asked for.
    pub fn report(&self, report: &Report) {
        if self.uses_colour(&io::stderr()) {
            self.remark(format!("{report:#}"));
        } else {
            self.remark(report);
        }
        if self.format == OutputFormat::Github {
            let _ = self.line(annotation(report));
        }
    }

    /// Prints an error, for a command that goes on to its other inputs.
    pub fn fail(&self, error: Error) -> Status {
        self.report(&error.into_report());
        Status::Error
    }

    /// Prints a warning at its level. If it is denied the command goes on, but fails in the end.
    pub fn warning(&self, warning: Error) {
        if let Some(report) = self.levels.apply(warning.into_warning()) {
            self.has_denied.fetch_or(!report.is_warning(), Ordering::Relaxed);
            self.report(&report);
        }
    }

    pub fn status_of_warnings(&self) -> Status {
        if self.has_denied.load(Ordering::Relaxed) { Status::Error } else { Status::Success }
    }

    /// Prints a report that is a result. Its JSON object also gets the fields of `extra`.
    pub fn finding(&self, report: &Report, mut extra: Value) -> Result<()> {
        match self.format {
            OutputFormat::Github => self.line(annotation(report)),
            OutputFormat::Json => {
                let fields = [
                    ("code", json!(report.code())),
                    ("message", json!(report.message())),
                    ("file", json!(report.file())),
                    ("line", json!(report.line())),
                    ("column", json!(report.column())),
                    ("pointer", json!(report.pointer())),
                    ("help", json!(report.help())),
                ];
                for (key, value) in fields {
                    if !value.is_null() {
                        extra[key] = value;
                    }
                }
                self.line(extra)
            }
            OutputFormat::Markdown => self.line(code_block("text", &report.to_string())),
            OutputFormat::Text if self.uses_colour(&io::stdout()) => {
                self.line(format!("{report:#}"))
            }
            OutputFormat::Text => self.line(report),
        }
    }

    fn uses_colour(&self, stream: &(impl anstream::stream::RawStream + io::IsTerminal)) -> bool {
        match self.color {
            clap::ColorChoice::Always => true,
            clap::ColorChoice::Never => false,
            clap::ColorChoice::Auto => {
                anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never
            }
        }
    }
}
