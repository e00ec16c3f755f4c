//! `sgc check`: whether texts are in a grammar's language, and if not, where they leave it.

use crate::error::{Code, Error, Result, Status};
use crate::input::{self, GrammarArgs, SourceFile, TokenizerArg};
use crate::output::{Output, OutputFormat, printable};
use serde_json::json;
use sgc_compiler::internal::explain::{Explainer, Reading};
use sgc_compiler::internal::writes_json;
use sgc_runtime::Grammar;
use sgc_runtime::internal::rejection;
use std::ffi::OsString;
use std::io::IsTerminal;
use std::ops::Range;
use std::path::PathBuf;

/// The byte order mark in UTF-8.
const UTF8_MARK: &[u8] = "\u{feff}".as_bytes();

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    grammar: GrammarArgs,
    /// Files that each hold one text (`-`, or none and no --text, is standard input)
    #[arg(value_name = "FILE", help_heading = None)]
    files: Vec<PathBuf>,
    /// A text, taken exactly as given
    #[arg(long = "text", value_name = "TEXT", allow_hyphen_values = true, help_heading = None)]
    texts: Vec<OsString>,
    #[command(flatten, next_help_heading = None)]
    tokenizer: TokenizerArg,
}

pub fn run(args: Args, out: &Output) -> Result<Status> {
    args.for_each_text(out, |checker, text| {
        if checker.report_rejection(text)? {
            return Ok(Status::Finding);
        }
        match out.format {
            OutputFormat::Json => out.line(json!({"accepted": true, "file": text.name}))?,
            _ => out.line(format!("{}: accepted", printable(text.name)))?,
        }
        Ok(Status::Success)
    })
}

/// One text, as a part of the file or argument that holds it.
pub struct Text<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
    pub part: Range<usize>,
}

impl Args {
    /// Loads the grammar, hands each text to `judge`, and gives the worst status.
    pub fn for_each_text(
        mut self,
        out: &Output,
        judge: impl Fn(&Checker<'_>, &Text<'_>) -> Result<Status>,
    ) -> Result<Status> {
        if self.files.is_empty() && self.texts.is_empty() {
            if std::io::stdin().is_terminal() {
                return Err(
                    Error::new(Code::Usage, "no text is given").with_help("give a FILE or --text")
                );
            }
            self.files.push("-".into());
        }
        let compiler = self.tokenizer.compiler(out)?;
        let (grammar, file) = self.grammar.load_with_source(compiler.as_ref(), out)?;
        let is_json = writes_json(&grammar.info()?);
        let explainer = Explainer::new(&grammar, file.as_ref().map(SourceFile::written))?;
        let checker = Checker { grammar, explainer, out };

        let mut status = Status::Success;
        for path in &self.files {
            let judged = input::read(path).and_then(|bytes| {
                let part = if is_json { trimmed(&bytes) } else { 0..bytes.len() };
                judge(&checker, &Text { name: &input::shown(path), bytes: &bytes, part })
            });
            status = status.max(judged.unwrap_or_else(|error| out.fail(error)));
        }
        for (number, text) in (1..).zip(&self.texts) {
            let bytes = text.as_encoded_bytes();
            let text = Text { name: &format!("<text {number}>"), bytes, part: 0..bytes.len() };
            status = status.max(judge(&checker, &text)?);
        }
        Ok(status)
    }
}

/// The part of a JSON file within any byte order mark and whitespace.
fn trimmed(bytes: &[u8]) -> Range<usize> {
    let is_space = |byte: &&u8| b" \t\r\n".contains(byte);
    let mut start = if bytes.starts_with(UTF8_MARK) { UTF8_MARK.len() } else { 0 };
    start += bytes[start..].iter().take_while(is_space).count();
    let trailing_spaces = bytes[start..].iter().rev().take_while(is_space).count();
    start..bytes.len() - trailing_spaces
}

pub struct Checker<'a> {
    pub grammar: Grammar,
    explainer: Explainer,
    out: &'a Output,
}

impl Checker<'_> {
    /// Prints where a text leaves the language, and says whether it does.
    pub fn report_rejection(&self, Text { name, bytes, part }: &Text<'_>) -> Result<bool> {
        let text = &bytes[part.clone()];
        let Some(end) = rejection(&self.grammar, text) else { return Ok(false) };
        let explanation = self.explainer.explain(text, Reading::Whole);
        let Some(rejection) = &explanation.rejection else { return Ok(false) };
        let offset_in_file = part.start + end.offset;
        // The report shows the file with its invalid bytes replaced, which moves the offset.
        let shown_offset = String::from_utf8_lossy(&bytes[..offset_in_file]).len();
        let mut report = Error::new(Code::Rejected, rejection.sentence())
            .in_file(*name)
            .at(&String::from_utf8_lossy(bytes), shown_offset..shown_offset + 1)
            .into_report();
        if let Some(place) = rejection.frame().and_then(|frame| frame.place()) {
            report = report.with_note(place);
        }
        let saving_help = saving_help(text, &text[end.offset..], end.matcher.is_accepting());
        let has_windows_ending = text[end.offset..].starts_with(b"\r\n");
        let last_help = has_windows_ending.then_some("the text has Windows line endings");
        if let Some(help) = saving_help.or(rejection.help.as_deref()).or(last_help) {
            report = report.with_help(help);
        }

        let mut fields = json!({
            "accepted": false,
            "offset": offset_in_file,
            "expected": explanation.expected,
            "path": explanation.path,
        });
        let causes = rejection.to_json();
        for key in ["keyword", "rule", "causes"] {
            fields[key] = causes[key].clone();
        }
        self.out.finding(&report, fields)?;
        Ok(true)
    }
}

/// What in the way that `text` was saved may have stopped it before `rest`.
fn saving_help(text: &[u8], rest: &[u8], is_whole_before: bool) -> Option<&'static str> {
    if text.starts_with(b"\xff\xfe") || text.starts_with(b"\xfe\xff") {
        Some("this is UTF-16; save it as UTF-8")
    } else if rest.starts_with(UTF8_MARK) {
        Some("this is a byte order mark; save the file without one")
    } else if matches!(rest, b"\n" | b"\r\n") && is_whole_before {
        Some("the text would be accepted without its last line break")
    } else {
        None
    }
}
