//! The crate's one error type: a kind, the file or model at fault, and the cause.

use std::path::Path;
use std::{fmt, io};

pub(crate) type Result<T> = std::result::Result<T, Error>;

/// What went wrong, for callers that react differently to different faults.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no such file or folder, or it holds no tokenizer.
    NotFound,
    /// A file could not be read.
    Io,
    /// A file is damaged, or disagrees with another of the model's files.
    Malformed,
    /// The tokenizer is of a kind that masks cannot be made for.
    Unsupported,
}

/// Why a vocabulary could not be read.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    /// The file or model at fault, where it is known.
    origin: Option<String>,
    cause: String,
}

impl Error {
    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// Not API. An error that names no file yet.
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { kind, origin: None, cause: cause.to_string() }
    }

    /// Not API. Names the file or model at fault, unless one is named already. The first name is
    /// given nearest to the fault, so it is the most exact.
    #[doc(hidden)]
    pub fn with_origin(mut self, origin: impl fmt::Display) -> Self {
        self.origin.get_or_insert_with(|| origin.to_string());
        self
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        self.with_origin(path.display())
    }

    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    pub(crate) fn unsupported(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unsupported, cause)
    }

    /// The refusal of a family of tokenizers, such as WordPiece, whose tokens have no fixed bytes.
    pub(crate) fn no_fixed_bytes(family: &str) -> Self {
        Self::unsupported(format!(
            "{family} tokenizers are not supported: the spaces between their words belong to no \
             token, so tokens cannot be mapped to bytes; use a model with a byte-level BPE or \
             SentencePiece tokenizer"
        ))
    }
}

#[doc(hidden)]
impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::NotFound => Self::new(ErrorKind::NotFound, "no such file or folder"),
            io::ErrorKind::UnexpectedEof => Self::malformed("the file is cut short"),
            _ => Self::new(ErrorKind::Io, error),
        }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(origin) = &self.origin {
            write!(f, "{origin}: ")?;
        }
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Error {}
