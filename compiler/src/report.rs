//! Errors and warnings as a person reads them: file, line, column, source line and fix.
//!
//! A report keeps only a window of the offending line, so its size does not depend on the
//! source's, and it shows control characters as symbols, so a source cannot drive the terminal.

use crate::{Diagnostic, Source};
use std::fmt;
use std::ops::Range;
use unicode_width::UnicodeWidthStr;

/// The characters shown before, within and after the offending text.
const WINDOW: usize = 60;
/// The characters shown of a message, a pointer or a fix.
const LONGEST_TEXT: usize = 1_000;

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
pub struct Report(Box<Parts>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Parts {
    warning: bool,
    code: String,
    message: String,
    file: Option<String>,
    excerpt: Option<Excerpt>,
    pointer: Option<String>,
    help: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Excerpt {
    line: usize,
    column: usize,
    before: String,
    marked: String,
    after: String,
}

impl Diagnostic {
    /// Places this diagnostic in `source`, which the reader knows as `path`.
    pub fn report(&self, source: &Source, path: &str) -> Report {
        let report = Report::from(self.clone());
        let (report, text) = match self.file() {
            None => (report.in_file(path), Some(source.text().into())),
            Some(file) => {
                let folder = path.rfind(['/', '\\']).map_or("", |end| &path[..=end]);
                (report.in_file(format!("{folder}{file}")), source.referenced_text(file))
            }
        };
        match text.zip(self.span()) {
            Some((text, span)) => report.at(&text, span),
            None => report,
        }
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
        self.0.warning = true;
        self
    }

    /// Names the file that holds the fault.
    pub fn in_file(mut self, path: impl Into<String>) -> Self {
        self.0.file = Some(path.into());
        self
    }

    /// Whether this is a warning rather than an error.
    pub fn is_warning(&self) -> bool {
        self.0.warning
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
        Self(Box::new(Parts { code: code.into(), message: message.into(), ..Parts::default() }))
    }

    /// Marks the bytes `span` of `text`, as far as the end of their first line.
    #[doc(hidden)]
    pub fn at(mut self, text: &str, span: Range<usize>) -> Self {
        let (before, rest) = text.split_at(text.floor_char_boundary(span.start));
        let line = before.bytes().filter(|&byte| byte == b'\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default();
        let rest = rest.lines().next().unwrap_or_default();
        let (marked, after) = rest.split_at(rest.ceil_char_boundary(span.len()));
        let column = before.chars().count() + 1;
        let before = match before.char_indices().nth_back(WINDOW) {
            Some((start, _)) => format!("…{}", shown(&before[start..], usize::MAX)),
            None => shown(before, WINDOW),
        };
        let after = if marked.chars().nth(WINDOW).is_some() { "" } else { after };
        let (marked, after) = (shown(marked, WINDOW), shown(after, WINDOW));
        self.0.excerpt = Some(Excerpt { line, column, before, marked, after });
        self
    }

    /// Adds a fix.
    #[doc(hidden)]
    pub fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }
}

/// At most `limit` characters of `text`, on one line and safe for a terminal.
fn shown(text: &str, limit: usize) -> String {
    let mut out = String::new();
    for (count, c) in text.chars().enumerate() {
        match c {
            _ if count == limit => return out + "…",
            '\t' => out += "    ",
            '\0'..' ' => out.extend(char::from_u32(0x2400 + u32::from(c))),
            '\u{7f}'..='\u{9f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => out += "�",
            _ => out.push(c),
        }
    }
    out
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parts { warning, code, message, file, excerpt, pointer, help } = &*self.0;
        let (level, colour) = if *warning { ("warning", "1;33") } else { ("error", "1;31") };
        let [loud, frame, bold, plain] = [colour, "1;34", "1", "0"]
            .map(|style| if f.alternate() { format!("\x1b[{style}m") } else { String::new() });
        let number = self.line().map(|line| line.to_string()).unwrap_or_default();
        let gutter = format!("\n{frame}{}", " ".repeat(number.len().max(1)));

        write!(f, "{loud}{level}[{code}]{plain}: {bold}{}{plain}", shown(message, LONGEST_TEXT))?;
        if file.is_some() || excerpt.is_some() {
            let path = shown(file.as_deref().unwrap_or("<source>"), LONGEST_TEXT);
            write!(f, "{gutter}-->{plain} {path}")?;
        }
        if let Some(Excerpt { line, column, before, marked, after }) = excerpt {
            let (indent, carets) = (" ".repeat(before.width()), "^".repeat(marked.width().max(1)));
            write!(f, ":{line}:{column}{gutter} |{plain}")?;
            write!(f, "\n{frame}{number} |{plain} {before}{marked}{after}")?;
            write!(f, "{gutter} |{plain} {indent}{loud}{carets}{plain}")?;
        }
        if let Some(pointer) = pointer {
            write!(f, "{gutter} ={plain} pointer: #{}", shown(pointer, LONGEST_TEXT))?;
        }
        match help {
            Some(help) => write!(f, "{gutter} ={plain} help: {}", shown(help, LONGEST_TEXT)),
            None => Ok(()),
        }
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
