//! Errors and warnings: a stable code, a cause, a place and a fix.

use std::fmt;
use std::ops::Range;

/// An error or a warning about a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Details {
    code: String,
    message: String,
    file: Option<String>,
    span: Option<Range<usize>>,
    pointer: Option<String>,
    help: Option<String>,
}

impl Diagnostic {
    pub(crate) fn new(code: &str, message: impl Into<String>) -> Self {
        let (code, message) = (code.to_owned(), message.into());
        Self(Box::new(Details { code, message, ..Details::default() }))
    }

    pub(crate) fn at(mut self, span: Range<usize>) -> Self {
        self.0.span = Some(span);
        self
    }

    /// The same, for a source that is worded differently.
    pub(crate) fn unplaced(&self) -> Self {
        Self(Box::new(Details { span: None, ..(*self.0).clone() }))
    }

    pub(crate) fn at_pointer(mut self, pointer: impl Into<String>) -> Self {
        self.0.pointer = Some(pointer.into());
        self
    }

    pub(crate) fn in_file(mut self, file: impl Into<String>) -> Self {
        self.0.file = Some(file.into());
        self
    }

    pub(crate) fn with_help(mut self, help: impl Into<String>) -> Self {
        self.0.help = Some(help.into());
        self
    }

    /// The kind of fault, such as `undefined-rule`. A code keeps its meaning between releases.
    /// New ones may be added, and the words of a message or a fix may change.
    pub fn code(&self) -> &str {
        &self.0.code
    }

    /// The cause, in words.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The referenced file that holds the fault, if it is not in the source itself.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The offending bytes of the source's text, or of [`file`](Self::file)'s.
    pub fn span(&self) -> Option<Range<usize>> {
        self.0.span.clone()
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

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())?;
        if let Some(pointer) = self.pointer() {
            write!(f, " (at {}#{pointer})", self.file().unwrap_or_default())?;
        }
        self.help().map_or(Ok(()), |help| write!(f, "; {help}"))
    }
}

impl std::error::Error for Diagnostic {}

impl From<sgc_runtime::Error> for Diagnostic {
    fn from(error: sgc_runtime::Error) -> Self {
        use sgc_runtime::Error;
        let code = match error {
            Error::Io { .. } => "io",
            Error::WrongTokenizer { .. } => "wrong-tokenizer",
            Error::BudgetTooSmall { .. } => "budget",
            _ => "artifact",
        };
        Self::new(code, error.to_string())
    }
}
