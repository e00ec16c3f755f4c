//! Errors and warnings: a stable code, a cause, a place and a fix.

use sgc_spec::json::Value;
use sgc_spec::{Code, Fault};
use std::fmt;
use std::ops::Range;

/// An error or a warning about a source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Fault);

impl Diagnostic {
    pub(crate) fn new(code: Code, message: impl Into<String>) -> Self {
        Self(Fault::new(code, message))
    }

    pub(crate) fn at(self, span: Range<usize>) -> Self {
        Self(self.0.at(span))
    }

    pub(crate) fn at_pointer(self, pointer: impl Into<String>) -> Self {
        Self(self.0.at_pointer(pointer))
    }

    pub(crate) fn in_file(self, file: impl Into<String>) -> Self {
        Self(self.0.in_file(file))
    }

    pub(crate) fn with_code(self, code: Code) -> Self {
        Self(self.0.with_code(code))
    }

    pub(crate) fn within(self, place: &str) -> Self {
        Self(self.0.within(place))
    }

    pub(crate) fn with_help(self, help: impl Into<String>) -> Self {
        Self(self.0.with_help(help))
    }

    /// The [`code`](Self::code), in the form that the compiler's own decisions use.
    pub(crate) fn kind(&self) -> Code {
        self.0.code
    }

    /// The kind of fault, such as `undefined-rule`. A code keeps its meaning between releases.
    /// New ones may be added, and the words of a message or a fix may change.
    pub fn code(&self) -> &str {
        self.0.code.name()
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
        self.0.fmt(f)
    }
}

impl std::error::Error for Diagnostic {}

impl From<sgc_runtime::Error> for Diagnostic {
    fn from(error: sgc_runtime::Error) -> Self {
        use sgc_runtime::Error;
        let code = match error {
            Error::Io { .. } => Code::Io,
            Error::WrongTokenizer { .. } => Code::WrongTokenizer,
            Error::BudgetTooSmall { .. } => Code::Budget,
            Error::Unfinished => Code::Unfinished,
            Error::Overruled { .. } => Code::Overruled,
            _ => Code::Artifact,
        };
        Self::new(code, error.to_string())
    }
}

#[doc(hidden)]
impl From<Fault> for Diagnostic {
    fn from(fault: Fault) -> Self {
        Self(fault)
    }
}

/// Makes diagnostics about a value of a JSON document.
pub(crate) trait PlacedValue {
    /// As [`Value::fault`].
    fn diagnostic(self, code: Code, message: impl Into<String>) -> Diagnostic;
}

impl PlacedValue for Value<'_> {
    fn diagnostic(self, code: Code, message: impl Into<String>) -> Diagnostic {
        self.fault(code, message).into()
    }
}
