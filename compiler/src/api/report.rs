//! Errors and warnings as a person reads them: file, line, column, source line and fix.
//!
//! A report keeps only a window of the offending line, so its size does not depend on the
//! source's, and it shows control characters as symbols, so a source cannot drive the terminal.

use crate::api::caller::Caller;
use crate::base::Diagnostic;
use crate::frontend::source::Source;
use std::fmt;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// The characters shown of each of the text before the fault, the fault and the text after it. That
/// is all of an ordinary line, and a glimpse of a minified file.
const WINDOW: usize = 60;
/// The characters shown of a message, a path, a pointer or a fix. Only one that quotes a huge value
/// is longer.
const MAX_TEXT_LENGTH: usize = 1_000;
/// Unicode has a visible symbol for each ASCII control character, from this code point on.
const FIRST_CONTROL_PICTURE: u32 = 0x2400;

/// An error or a warning, ready to print. `{}` gives plain text and `{:#}` adds ANSI colours.
///
/// ```
/// use sgc_compiler::{Compiler, Format, Options, Source};
///
/// let source = Source::new("list", Format::Gbnf, "root ::= item+");
/// let error = Compiler::without_tokenizer().compile(&source, &Options::default()).unwrap_err();
/// let report = error.report(&source, "list.gbnf");
/// assert_eq!((report.line(), report.column()), (Some(1), Some(10)));
/// assert!(report.to_string().contains("--> list.gbnf:1:10"));
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Report(Box<ReportFields>);

/// These are boxed so that a `Result` that can hold a report stays small.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct ReportFields {
    is_warning: bool,
    code: String,
    message: String,
    file: Option<String>,
    excerpt: Option<Excerpt>,
    pointer: Option<String>,
    notes: Vec<String>,
    help: Option<String>,
}

/// The part of a line that is around a fault, made safe to print.
#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    /// Counted from 1.
    line: usize,
    /// Counted in characters from 1.
    column: usize,
    before: String,
    /// The offending text, which gets carets below it.
    marked: String,
    after: String,
}

impl Diagnostic {
    /// Places this diagnostic in `source`, which the reader knows as `path`.
    pub fn report(&self, source: &Source, path: &str) -> Report {
        let (written, text) = source.as_written(self);
        let report = Report::from(written.clone()).in_file(self.shown_file(path));
        match (text, written.span()) {
            (Some(text), Some(span)) => report.at(&text, span),
            _ => report,
        }
    }

    /// The file that holds the fault, given the `path` of the source.
    fn shown_file(&self, path: &str) -> String {
        match self.file() {
            None => path.to_owned(),
            Some(file) => format!("{}{file}", folder(path)),
        }
    }
}

/// The folder of `path`, with its last separator.
fn folder(path: &str) -> &str {
    match path.rfind(['/', '\\']) {
        Some(separator) => &path[..=separator],
        None => "",
    }
}

impl From<Diagnostic> for Report {
    /// A report with no line or column, for when there is no source to show.
    fn from(diagnostic: Diagnostic) -> Self {
        let mut report = Self::new(diagnostic.code(), diagnostic.message());
        report.0.file = diagnostic.file().map(Into::into);
        report.0.pointer = diagnostic.pointer().map(Into::into);
        report.0.help = diagnostic.help().map(Into::into);
        report
    }
}

impl From<sgc_runtime::Error> for Report {
    fn from(error: sgc_runtime::Error) -> Self {
        Diagnostic::from(error).into()
    }
}

impl Report {
    /// Makes this a warning.
    pub fn into_warning(mut self) -> Self {
        self.0.is_warning = true;
        self
    }

    /// Names the file that holds the fault.
    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.0.file = Some(path.into());
        self
    }

    /// Whether this is a warning rather than an error.
    pub fn is_warning(&self) -> bool {
        self.0.is_warning
    }

    /// The kind of fault.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// The cause, in words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file that holds the fault.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line, from 1.
    pub fn line(&self) -> Option<usize> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt.line)
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> Option<usize> {
        self.0.excerpt.as_ref().map(|excerpt| excerpt.column)
    }

    /// The JSON pointer of the offending part of a schema.
    pub fn pointer(&self) -> Option<&str> {
        self.0.pointer.as_deref()
    }

    /// A fix, where one is evident.
    pub fn help(&self) -> Option<&str> {
        self.0.help.as_deref()
    }
}

// For the errors of sgc's own command and bindings. These are not part of the API.
impl Report {
    /// An error with a stable `code` and its cause in words.
    #[doc(hidden)]
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        let message = message.into();
        Self(Box::new(ReportFields { code: code.into(), message, ..ReportFields::default() }))
    }

    /// Marks the bytes `span` of `text`, as far as the end of their first line.
    #[doc(hidden)]
    pub fn at(mut self, text: &str, span: Range<usize>) -> Self {
        self.0.excerpt = Some(Excerpt::new(text, span));
        self
    }

    /// Makes a warning an error, and says that it was denied.
    #[doc(hidden)]
    pub fn into_denied(mut self) -> Self {
        self.0.is_warning = false;
        self.0.message += " (this warning is denied)";
        self
    }

    /// The offending line, or as much of it as a report shows.
    pub(crate) fn line_text(&self) -> Option<String> {
        let Excerpt { before, marked, after, .. } = self.0.excerpt.as_ref()?;
        Some(format!("{before}{marked}{after}").trim().to_owned())
    }

    /// Names the options in its fix as `caller` gives them.
    #[doc(hidden)]
    pub fn for_caller(mut self, caller: Caller) -> Self {
        self.0.help = self.0.help.map(|help| caller.reworded(&help));
        self
    }

    /// Adds a line that leads to the cause.
    #[doc(hidden)]
    pub fn with_note(mut self, note: impl Into<String>) -> Self {
        self.0.notes.push(note.into());
        self
    }

    /// Adds a fix.
    #[doc(hidden)]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}

impl Excerpt {
    fn new(text: &str, span: Range<usize>) -> Self {
        let (earlier_text, later_text) = text.split_at(text.floor_char_boundary(span.start));
        let earlier_lines = earlier_text.bytes().filter(|&byte| byte == b'\n').count();
        let before = earlier_text.rsplit('\n').next().unwrap_or_default();
        let rest_of_line = later_text.lines().next().unwrap_or_default();
        let (marked, after) = rest_of_line.split_at(rest_of_line.ceil_char_boundary(span.len()));
        let is_marked_cut = marked.chars().nth(WINDOW).is_some();
        Self {
            line: earlier_lines + 1,
            column: before.chars().count() + 1,
            before: printable_end(before, WINDOW),
            marked: printable_start(marked, WINDOW),
            after: if is_marked_cut { String::new() } else { printable_start(after, WINDOW) },
        }
    }
}

/// The first `limit` characters of `text`, made [`printable`].
fn printable_start(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => printable(&text[..end]) + "…",
        None => printable(text),
    }
}

/// The last `limit` characters of `text` and the one before them, made [`printable`].
fn printable_end(text: &str, limit: usize) -> String {
    match text.char_indices().nth_back(limit) {
        Some((start, _)) => format!("…{}", printable(&text[start..])),
        None => printable(text),
    }
}

/// `text` with its control characters escaped, for where no carets have to line up with it.
pub fn escape_controls(text: &str) -> String {
    let mut escaped = String::new();
    for character in text.chars() {
        if character.is_control() {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// `text` on one line, and safe for a terminal.
fn printable(text: &str) -> String {
    let mut out = String::new();
    for c in text.chars() {
        match c {
            '\t' => out += "    ",
            '\0'..' ' => out.extend(char::from_u32(FIRST_CONTROL_PICTURE + u32::from(c))),
            // The other controls, and the marks that change the direction of writing.
            '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => {
                out.push(char::REPLACEMENT_CHARACTER);
            }
            _ => out.push(c),
        }
    }
    out
}

/// The ANSI escapes that start each style of a report. In plain text they are all empty.
#[derive(Default)]
struct ReportStyles {
    /// For the level, the code and the carets: bold red, or bold yellow in a warning.
    alert: &'static str,
    /// For the margin: bold blue.
    margin: &'static str,
    bold: &'static str,
    reset: &'static str,
}

impl ReportStyles {
    fn coloured(report: &Report) -> Self {
        let alert = if report.is_warning() { "\x1b[1;33m" } else { "\x1b[1;31m" };
        Self { alert, margin: "\x1b[1;34m", bold: "\x1b[1m", reset: "\x1b[0m" }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ReportFields { is_warning, code, message, file, excerpt, pointer, notes, help } =
            &*self.0;
        let ReportStyles { alert, margin, bold, reset } =
            if f.alternate() { ReportStyles::coloured(self) } else { ReportStyles::default() };
        let shown = |text: &str| printable_start(text, MAX_TEXT_LENGTH);
        // A new line starts with a margin as wide as the line number.
        let margin_width = self.line().map_or(1, |line| line.to_string().len());
        let new_line = format!("\n{margin}{}", " ".repeat(margin_width));

        let level = if *is_warning { "warning" } else { "error" };
        write!(f, "{alert}{level}[{code}]{reset}: {bold}{}{reset}", shown(message))?;
        if file.is_some() || excerpt.is_some() {
            write!(f, "{new_line}-->{reset} {}", shown(file.as_deref().unwrap_or("<source>")))?;
        }
        if let Some(Excerpt { line, column, before, marked, after }) = excerpt {
            let indent = " ".repeat(before.width());
            let carets = "^".repeat(marked.width().max(1));
            write!(f, ":{line}:{column}")?;
            write!(f, "{new_line} |{reset}")?;
            write!(f, "\n{margin}{line} |{reset} {before}{marked}{after}")?;
            write!(f, "{new_line} |{reset} {indent}{alert}{carets}{reset}")?;
        }
        if let Some(pointer) = pointer {
            write!(f, "{new_line} ={reset} pointer: #{}", shown(pointer))?;
        }
        for note in notes {
            write!(f, "{new_line} ={reset} note: {}", shown(note))?;
        }
        if let Some(help) = help {
            write!(f, "{new_line} ={reset} help: {}", shown(help))?;
        }
        Ok(())
    }
}

impl fmt::Debug for Report {
    /// As `Display`, because this is what a `main` that returns the error prints.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}")
    }
}

impl std::error::Error for Report {}

#[cfg(test)]
mod tests {
    use super::Report;

    #[test]
    fn carets_line_up_under_wide_characters_and_tabs() {
        let text = "a\r\n\t日本 ::= oops\r\nb";
        let start = text.find("oops").unwrap();
        let report = Report::new("x", "bad").in_file("g.gbnf").at(text, start..text.len());
        let expected =
            "error[x]: bad\n --> g.gbnf:2:9\n  |\n2 |     日本 ::= oops\n  |              ^^^^";
        assert_eq!(report.to_string(), expected);
    }

    #[test]
    fn the_alternate_form_has_colours() {
        let report = Report::new("x", "bad").with_help("mend it").into_warning();
        let expected =
            "\x1b[1;33mwarning[x]\x1b[0m: \x1b[1mbad\x1b[0m\n\x1b[1;34m  =\x1b[0m help: mend it";
        assert_eq!(format!("{report:#}"), expected);
    }

    #[test]
    fn a_megabyte_line_gives_a_short_report() {
        let text = format!("{0}X{0}", "é".repeat(1 << 20));
        for span in [2 << 20..(2 << 20) + 1, 0..text.len(), 1..2, usize::MAX..usize::MAX] {
            let report = Report::new("x", text.as_str()).at(&text, span);
            assert!(report.to_string().chars().count() < 1_500);
        }
        assert_eq!(Report::new("x", "").at(&text, 2 << 20..3 << 20).column(), Some((1 << 20) + 1));
    }

    #[test]
    fn a_source_cannot_drive_the_terminal() {
        let report = Report::new("x", "\x1b[2J\n::error").at("\x1b]0;title\x07", 0..1).to_string();
        assert!(!report.contains(['\x1b', '\x07']) && !report.contains("\n::"), "{report}");
    }
}
