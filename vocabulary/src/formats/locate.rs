//! Finds the tokenizer among a model's files, by their names.

use super::{EXPECTED_FORMATS, VOCAB_FILE};
use crate::error::{Error, ErrorKind, Result};
use crate::files::ModelFiles;
use std::path::PathBuf;

/// The usual names, best first: a `tokenizer.json` has the added tokens that the others lack.
const USUAL_NAMES: [&str; 6] = [
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "tiktoken.model",
    "spiece.model",
    VOCAB_FILE,
];

/// The file that the user named, or else the first with a usual name, or else the only one whose
/// name suggests a tokenizer.
pub(crate) fn locate(files: &dyn ModelFiles) -> Result<PathBuf> {
    if let Some(path) = files.named_file() {
        return Ok(path.to_owned());
    }
    for name in USUAL_NAMES {
        if let Some(path) = files.find(name)? {
            return Ok(path);
        }
    }
    let mut candidates = files.names()?;
    let has_word_pieces = candidates.iter().any(|name| name == "vocab.txt");
    candidates.retain(|name| suggests_tokenizer(name));
    let error = match candidates.as_slice() {
        [name] => return files.require(name),
        [] if has_word_pieces => Error::no_fixed_bytes("WordPiece"),
        [] => {
            let cause = format!("no tokenizer here; expected {EXPECTED_FORMATS}");
            Error::new(ErrorKind::NotFound, cause)
        }
        several => {
            let cause = format!("several tokenizers; give the file: {}", several.join(", "));
            Error::new(ErrorKind::NotFound, cause)
        }
    };
    Err(error.with_origin(files))
}

fn suggests_tokenizer(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    let is_ranks = name.ends_with(".tiktoken");
    let is_tekken = name.starts_with("tekken") && name.ends_with(".json");
    let is_versioned_model = name.starts_with("tokenizer.model.");
    is_ranks || is_tekken || is_versioned_model || is_gguf_with_tokenizer(&name)
}

/// Only the first part of a split GGUF file has the tokenizer, and a vision projector has none.
fn is_gguf_with_tokenizer(name: &str) -> bool {
    let is_projector = name.contains("mmproj");
    let is_later_part = name.contains("-of-0") && !name.contains("00001-of-");
    name.ends_with(".gguf") && !is_projector && !is_later_part
}
