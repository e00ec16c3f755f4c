//! All that the command prints: results to standard output, the rest to standard error.
//!
//! A closed pipe is not an error. Later results are dropped and the command still ends with its
//! true status, so `sgc diff --fail-on any | head` fails when it should.

use crate::error::{Error, Result, Status};
use indicatif::{HumanBytes, ProgressBar, ProgressStyle};
use serde_json::{Value, json};
use sgc_compiler::Report;
use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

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
    closed: Arc<AtomicBool>,
}

impl Output {
    pub fn new(args: &Args) -> Self {
        let closed = Arc::default();
        Self { format: args.output_format, color: args.color, quiet: args.quiet, closed }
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
        let (green, plain) =
            if self.colours(&io::stderr()) { ("\x1b[1;32m", "\x1b[0m") } else { ("", "") };
        if !self.quiet {
            self.remark(format!("{green}{verb:>12}{plain} {what}"));
        }
    }

    /// Prints a line to standard error. There is nowhere to report a failure to do so.
    pub fn remark(&self, line: impl Display) {
        let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
    }

    /// Prints an error or a warning to standard error, and as an annotation if those are asked for.
    pub fn report(&self, report: &Report) {
        match self.colours(&io::stderr()) {
            true => self.remark(format!("{report:#}")),
            false => self.remark(report),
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

    /// Prints the errors among `results`, and keeps the rest.
    pub fn sift<T>(&self, results: impl Iterator<Item = Result<T>>) -> Vec<T> {
        results.filter_map(|result| result.map_err(|error| self.fail(error)).ok()).collect()
    }

    pub fn warn(&self, code: &str, message: impl Into<String>) {
        self.report(&Report::new(code, message).into_warning());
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
                for (key, value) in fields.into_iter().filter(|field| !field.1.is_null()) {
                    extra[key] = value;
                }
                self.line(extra)
            }
            OutputFormat::Markdown => self.line(code_block("text", &report.to_string())),
            OutputFormat::Text if self.colours(&io::stdout()) => self.line(format!("{report:#}")),
            OutputFormat::Text => self.line(report),
        }
    }

    /// A bar of `len` steps, drawn only on a terminal. `counter` is an indicatif template.
    pub fn progress(&self, verb: &'static str, len: u64, counter: &str) -> ProgressBar {
        let template = format!("{{prefix:>12.cyan.bold}} [{{bar:25}}] {counter} {{wide_msg}}");
        let style = ProgressStyle::with_template(&template).expect("the templates are valid");
        let bar = if self.quiet { ProgressBar::hidden() } else { ProgressBar::new(len) };
        bar.with_style(style.progress_chars("=> ")).with_prefix(verb)
    }

    fn colours(&self, stream: &(impl anstream::stream::RawStream + io::IsTerminal)) -> bool {
        match self.color {
            clap::ColorChoice::Always => true,
            clap::ColorChoice::Never => false,
            clap::ColorChoice::Auto => {
                anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never
            }
        }
    }
}

/// A GitHub workflow command. Text from a source cannot end it or start another.
fn annotation(report: &Report) -> String {
    let escape = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| escape(text).replace(':', "%3A").replace(',', "%2C");
    let mut place = String::new();
    if let Some(path) = report.file() {
        place += &format!("file={},", property(path));
    }
    if let Some((line, column)) = report.line().zip(report.column()) {
        place += &format!("line={line},col={column},");
    }
    let pointer = report.pointer().map(|pointer| format!("\npointer: #{pointer}"));
    let help = report.help().map(|help| format!("\nhelp: {help}"));
    let message = [report.message(), &pointer.unwrap_or_default(), &help.unwrap_or_default()];
    let level = if report.is_warning() { "warning" } else { "error" };
    format!("::{level} {place}title=sgc {}::{}", property(report.code()), escape(&message.concat()))
}

fn fence(text: &str, shortest: usize) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    "`".repeat(shortest.max(longest_run + 1))
}

/// Markdown that shows `text` as it is, on one line.
pub fn code_span(text: &str) -> String {
    format!("{0} {1} {0}", fence(text, 1), printable(text))
}

/// Markdown that shows `text` as it is.
pub fn code_block(language: &str, text: &str) -> String {
    format!("{0}{language}\n{1}\n{0}", fence(text, 3), text.trim_end_matches('\n'))
}

/// `text` with its control characters escaped.
pub fn printable(text: &str) -> String {
    let escaped =
        |c: char| if c.is_control() { c.escape_default().collect() } else { String::from(c) };
    text.chars().map(escaped).collect()
}

/// "1 grammar", "2 grammars".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "1.50 MiB".
pub fn size(bytes: usize) -> String {
    HumanBytes(bytes as u64).to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_from_a_source_stays_text() {
        let report = Report::new("x", "100%\n::stop-commands::a").in_file("a,b::c");
        let expected = "::error file=a%2Cb%3A%3Ac,title=sgc x::100%25%0A::stop-commands::a";
        assert_eq!(annotation(&report), expected);
        assert_eq!(code_span("a`b\n<img>"), "`` a`b\\n<img> ``");
        assert_eq!(code_block("diff", "```\n# title\n"), "````diff\n```\n# title\n````");
    }
}
