//! How a subcommand ends: with a status, or with an error to print.

use sgc_compiler::{Diagnostic, Report};
use std::fmt::Display;
use std::path::Path;

pub type Result<T> = std::result::Result<T, Error>;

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
    pub fn new(code: &str, message: impl Display) -> Self {
        Self(Report::new(code, message.to_string()))
    }

    /// For `map_err`: "cannot `verb` `path`", and why.
    pub fn io<E: Display>(verb: &str, path: &Path) -> impl FnOnce(E) -> Self {
        move |cause| Self::new("io", format!("cannot {verb} {}: {cause}", path.display()))
    }

    pub fn in_file(self, path: impl Into<String>) -> Self {
        Self(self.0.in_file(path))
    }

    /// Names the file, unless a nearer one is named.
    pub fn or_in_file(self, path: impl Into<String>) -> Self {
        if self.0.file().is_some() { self } else { self.in_file(path) }
    }

    pub fn with_help(self, help: impl Into<String>) -> Self {
        Self(self.0.with_help(help))
    }

    pub fn into_report(self) -> Report {
        self.0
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
        Self::new("tokenizer", error)
    }
}
