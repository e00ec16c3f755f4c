//! Everything that can go wrong in the runtime.

use crate::Fingerprint;
use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The most names of grammars that a message lists. An artifact may hold thousands.
const MAX_NAMES_SHOWN: usize = 20;

/// A fault in an artifact, or a call that a matcher cannot honour.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[non_exhaustive]
    Io {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The bytes do not start as an artifact does.
    NotAnArtifact,
    /// The artifact ends too early.
    #[non_exhaustive]
    Truncated {
        /// The bytes that there should be, at least.
        expected: u64,
        /// The bytes that there are.
        found: u64,
    },
    /// A part of the artifact fails its checksum or makes no sense.
    #[non_exhaustive]
    Damaged {
        /// Which part.
        part: String,
        /// What is wrong with it.
        cause: &'static str,
    },
    /// The artifact needs a later version of this crate.
    #[non_exhaustive]
    TooNew {
        /// What this version does not know.
        feature: String,
    },
    /// The artifact has no grammar of this name.
    #[non_exhaustive]
    UnknownGrammar {
        /// The name asked for.
        name: String,
        /// The names that it has.
        available: Vec<String>,
    },
    /// Two grammars of one artifact have the same name.
    #[non_exhaustive]
    DuplicateGrammar {
        /// The name.
        name: String,
    },
    /// The artifact is thin, and was given no vocabulary.
    #[non_exhaustive]
    MissingVocabulary {
        /// The vocabulary that it was compiled for.
        expected: Fingerprint,
    },
    /// The grammar was compiled for another tokenizer.
    #[non_exhaustive]
    WrongTokenizer {
        /// The vocabulary that it was compiled for.
        expected: Fingerprint,
        /// The one that it was used with.
        found: Fingerprint,
    },
    /// The vocabulary has more tokens or bytes than the format holds.
    VocabularyTooLarge,
    /// The id is not in the vocabulary.
    #[non_exhaustive]
    UnknownToken {
        /// The id.
        token: u32,
    },
    /// The grammar or the token budget does not allow this token here.
    #[non_exhaustive]
    TokenRefused {
        /// The id.
        token: u32,
    },
    /// The grammar does not allow this text here.
    #[non_exhaustive]
    TextRefused {
        /// The first byte that does not fit.
        offset: usize,
    },
    /// The mask is too short to have a bit for every text token.
    #[non_exhaustive]
    MaskTooNarrow {
        /// The words needed.
        needed: usize,
        /// The words given.
        found: usize,
    },
    /// A rollback asks to undo more accept calls than were made.
    #[non_exhaustive]
    RollbackTooFar {
        /// The calls to undo.
        requested: usize,
        /// The calls made.
        available: usize,
    },
    /// The text cannot be finished within the token budget.
    #[non_exhaustive]
    BudgetTooSmall {
        /// The smallest budget that would do, the end token included.
        needed: usize,
        /// The budget.
        budget: usize,
    },
    /// The text is only the start of an output, so it cannot be parsed.
    Unfinished,
    /// The token budget overruled the model in a turn, so its calls may not be the ones it meant.
    #[non_exhaustive]
    Overruled {
        /// The bytes of the text that the model chose freely.
        offset: usize,
    },
    /// The text is a whole output, but cannot be parsed.
    #[non_exhaustive]
    Unreadable {
        /// Why not.
        cause: String,
    },
}

impl Error {
    /// Turns the system's error for the file at `path` into one that names the file.
    pub(crate) fn io_at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Io { path: path.into(), source }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Io { path, source } => write!(f, "{}: {source}", path.display()),
            Self::NotAnArtifact => f.write_str(
                "not an .sgc artifact: the signature in its header is missing or damaged",
            ),
            Self::Truncated { expected, found } => {
                write!(f, "the artifact is truncated: it has {found} of at least {expected} bytes")
            }
            Self::Damaged { part, cause } => write!(f, "the artifact is damaged: {part} {cause}"),
            Self::TooNew { feature } => {
                write!(f, "the artifact uses {feature}, which needs a later version of sgc")
            }
            Self::UnknownGrammar { name, available } => {
                write!(f, "the artifact has no grammar named `{name}`; it has ")?;
                write_names(f, available)
            }
            Self::DuplicateGrammar { name } => write!(f, "two grammars are named `{name}`"),
            Self::MissingVocabulary { expected } => write!(
                f,
                "the artifact is thin: it needs the vocabulary of its tokenizer (fingerprint {expected})"
            ),
            Self::WrongTokenizer { expected, found } => write!(
                f,
                "wrong tokenizer: the grammar was compiled for the vocabulary with fingerprint \
                 {expected}, not {found}; compile it again for this tokenizer"
            ),
            Self::VocabularyTooLarge => {
                f.write_str("the vocabulary has over 16,777,216 tokens or over 2 GiB of text")
            }
            Self::UnknownToken { token } => write!(f, "token {token} is not in the vocabulary"),
            Self::TokenRefused { token } => write!(f, "token {token} is not allowed here"),
            Self::TextRefused { offset } => write!(f, "the text is not allowed from byte {offset}"),
            Self::Unfinished => f.write_str("the output is unfinished"),
            Self::Overruled { offset } => write!(
                f,
                "the token budget overruled the model from byte {offset}, so this turn is not whole"
            ),
            Self::Unreadable { cause } => write!(f, "the output cannot be parsed: {cause}"),
            Self::MaskTooNarrow { needed, found } => {
                write!(f, "the mask has {found} words, and the vocabulary needs {needed}")
            }
            Self::RollbackTooFar { requested, available } => {
                write!(f, "cannot roll back {requested} steps: only {available} were taken")
            }
            Self::BudgetTooSmall { needed, budget } => write!(
                f,
                "a budget of {budget} tokens is too small: to be sure of finishing, the text needs \
                 {needed}, the end token included"
            ),
        }
    }
}

impl std::error::Error for Error {}

fn write_names(f: &mut fmt::Formatter<'_>, names: &[String]) -> fmt::Result {
    if names.is_empty() {
        return f.write_str("none");
    }
    let (shown, others) = names.split_at(names.len().min(MAX_NAMES_SHOWN));
    f.write_str(&shown.join(", "))?;
    if !others.is_empty() {
        write!(f, " and {} more", others.len())?;
    }
    Ok(())
}

/// An [`Error::Unreadable`], which no other crate could otherwise make.
pub fn unreadable(cause: impl fmt::Display) -> Error {
    Error::Unreadable { cause: cause.to_string() }
}
