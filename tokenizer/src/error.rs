//! The crate's one error type: a kind, the file or model at fault, and the cause.

use std::fmt;
use std::path::Path;

pub(crate) type Result<T> = std::result::Result<T, Error>;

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
    origin: Option<String>,
    cause: String,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, cause: impl fmt::Display) -> Self {
        Self { kind, origin: None, cause: cause.to_string() }
    }

    pub(crate) fn malformed(cause: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Malformed, cause)
    }

    /// The refusal of a tokenizer whose tokens have no fixed bytes.
    pub(crate) fn no_fixed_bytes(kind: &str) -> Self {
        let cause = format!(
            "{kind} tokenizers are not supported: the spaces between their words belong to no \
             token, so tokens cannot be mapped to bytes; use a model with a byte-level BPE or \
             SentencePiece tokenizer"
        );
        Self::new(ErrorKind::Unsupported, cause)
    }

    /// Names the file or model at fault, unless a nearer one is already named.
    pub(crate) fn of(mut self, origin: impl fmt::Display) -> Self {
        self.origin.get_or_insert_with(|| origin.to_string());
        self
    }

    pub(crate) fn in_file(self, path: &Path) -> Self {
        self.of(path.display())
    }

    /// The kind of fault.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

#[doc(hidden)]
impl From<std::io::Error> for Error {
    fn from(error: std::io::Error) -> Self {
        match error.kind() {
            std::io::ErrorKind::NotFound => {
                Self::new(ErrorKind::NotFound, "no such file or folder")
            }
            std::io::ErrorKind::UnexpectedEof => Self::malformed("the file is cut short"),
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
