//! How a subcommand ends: with a status, or with an error to print.

use sgc_compiler::{Diagnostic, Report};
use std::fmt::Display;
use std::ops::Range;
use std::path::Path;

pub use sgc_compiler::internal::Code;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The exit status. The worst of several is their maximum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Success = 0,
    /// A rejected text, a stale build, a failing diff or lint, or an output cut short.
    Finding = 1,
    /// An error that has been printed.
    Error = 2,
}

impl Status {
    pub fn finding_if(found: bool) -> Self {
        if found { Self::Finding } else { Self::Success }
    }
}

/// An error that has not been printed yet.
#[derive(Debug)]
pub struct Error(Report);

impl Error {
    pub fn new(code: Code, message: impl Display) -> Self {
        Self(Report::new(code.name(), message.to_string()))
    }

    /// For `map_err`: makes an error such as "cannot read a.json: permission denied".
    pub fn io<E: Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::new(Code::Io, format!("cannot {verb} {}: {cause}", path.display()))
    }

    pub fn in_file(self, path: impl Into<String>) -> Self {
        Self(self.0.in_file(path))
    }

    /// Names the file, unless the error already names one.
    pub fn or_in_file(self, path: impl Into<String>) -> Self {
        if self.0.file().is_some() { self } else { self.in_file(path) }
    }

    /// Marks the bytes `span` of the file's `text`.
    pub fn at(self, text: &str, span: Range<usize>) -> Self {
        Self(self.0.at(text, span))
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self(self.0.with_help(help))
    }

    pub fn into_report(self) -> Report {
        self.0
    }

    pub fn into_warning(self) -> Report {
        self.0.into_warning()
    }
}

impl From<Report> for Error {
    fn from(report: Report) -> Self {
        Self(report)
    }
}

impl From<Diagnostic> for Error {
    fn from(diagnostic: Diagnostic) -> Self {
        Self(diagnostic.into())
    }
}

impl From<sgc_runtime::Error> for Error {
    fn from(error: sgc_runtime::Error) -> Self {
        match error {
            sgc_runtime::Error::MissingVocabulary { .. } => {
                Self(error.into()).with_help("name the tokenizer with -t")
            }
            _ => Self(error.into()),
        }
    }
}

impl From<sgc_tokenizer::Error> for Error {
    fn from(error: sgc_tokenizer::Error) -> Self {
        Self::new(Code::Tokenizer, error)
    }
}
