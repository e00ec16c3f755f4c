//! Reads a model's tokenizer files into the [`Vocabulary`] that grammars are compiled for.
//!
//! This crate cannot encode text or download a model, which keeps it small. `sgc-tokenizer` builds
//! on it and does both. It reads `tokenizer.json`, `vocab.json` with `merges.txt`, Tekken,
//! SentencePiece models, tiktoken ranks and GGUF, and tells them apart by their content.
//!
//! ```
//! let json = r#"{"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "</s>": 2}, "merges": []}}"#;
//! let vocabulary = sgc_vocabulary::from_bytes(json.as_bytes(), &[2])?;
//! assert_eq!(vocabulary.token_bytes(1), Some(&b"b"[..]));
//! assert_eq!(vocabulary.end_tokens(), [2]);
//! # Ok::<(), sgc_vocabulary::Error>(())
//! ```
//!
//! Only [`from_path`] needs a file system.

mod completion;
mod configs;
mod definition;
mod error;
mod files;
mod formats;
mod load;
mod recipe;
mod spelling;
mod text;

pub use error::{Error, ErrorKind};
pub use sgc_runtime::Vocabulary;

use files::{LocalFiles, MemoryFiles};
use load::LoadedTokenizer;
use std::path::Path;

/// Reads a tokenizer file, or the tokenizer in a model's folder. The configs beside it, such as
/// `generation_config.json`, give the end tokens and may mark more tokens as special.
pub fn from_path(path: impl AsRef<Path>) -> Result<Vocabulary, Error> {
    let files = LocalFiles::new(path.as_ref())?;
    Ok(LoadedTokenizer::from_files(&files, None)?.vocabulary)
}

/// Reads a model's folder from memory, given each file's name and content. The result is what
/// [`from_path`] gives for a folder with those files.
///
/// ```
/// let vocabulary = sgc_vocabulary::from_files(&[
///     ("tokenizer.json", br#"{"model": {"vocab": {"a": 0, "<stop>": 1}}}"#),
///     ("tokenizer_config.json", br#"{"eos_token": "<stop>"}"#),
/// ])?;
/// assert_eq!(vocabulary.end_tokens(), [1]);
/// # Ok::<(), sgc_vocabulary::Error>(())
/// ```
pub fn from_files(files: &[(&str, &[u8])]) -> Result<Vocabulary, Error> {
    Ok(LoadedTokenizer::from_files(&MemoryFiles(files), None)?.vocabulary)
}

/// Reads the content of one tokenizer file, with no configs.
///
/// `end_tokens` are added to any that the file names. If there are none at all, well-known names
/// such as `</s>` count. Configs can make more tokens special, so use [`from_files`] where the
/// result has to match an artifact that was compiled from the model's folder.
pub fn from_bytes(bytes: &[u8], end_tokens: &[u32]) -> Result<Vocabulary, Error> {
    Ok(LoadedTokenizer::from_bytes(bytes, end_tokens)?.vocabulary)
}

/// What `sgc-tokenizer` of the same version builds on. Not part of the API: anything here may
/// change in any release.
#[doc(hidden)]
pub mod internal {
    pub use crate::definition::{Definition, TokenMeaning};
    pub use crate::files::{FileContent, LocalFiles, MemoryFiles, ModelFiles, file_names_in};
    pub use crate::load::{LoadedTokenizer, input_paths};
    pub use crate::recipe::{PieceAlgorithm, Recipe, ScoredPiece};
    pub use crate::spelling::{SPACE_MARK, to_byte_level};
    pub use crate::text::parse_json;
}
