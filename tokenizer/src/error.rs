//! The crate's one error type: a kind and a message.

use std::{fmt, io};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, for callers that react differently to different faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file, folder or model, or it holds no tokenizer.
    NotFound,
    /// A file could not be read or downloaded.
    Io,
    /// A file is damaged, or disagrees with another of the model's files.
    Malformed,
    /// The tokenizer is of a kind that masks cannot be made for.
    Unsupported,
    /// A text could not be encoded.
    Encode,
}

/// Why a tokenizer could not be loaded, or a text encoded.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    /// The cause, after the name of the file or model at fault if there is one.
    message: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self { kind, message: message.to_string() }
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

#[doc(hidden)]
impl From<sgc_vocabulary::Error> for Error {
    fn from(error: sgc_vocabulary::Error) -> Self {
        let kind = match error.kind() {
            sgc_vocabulary::ErrorKind::NotFound => ErrorKind::NotFound,
            sgc_vocabulary::ErrorKind::Io => ErrorKind::Io,
            sgc_vocabulary::ErrorKind::Unsupported => ErrorKind::Unsupported,
            _ => ErrorKind::Malformed,
        };
        Self::new(kind, error)
    }
}

#[doc(hidden)]
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        sgc_vocabulary::Error::from(error).into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
