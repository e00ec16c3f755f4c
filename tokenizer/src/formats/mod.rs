//! Finds the tokenizer among a model's files, and tells its format by its content.

mod gguf;
mod json;
mod ranks;
mod sentencepiece;
mod tekken;

pub(crate) use json::read as read_json;

use crate::definition::Definition;
use crate::error::{Error, ErrorKind, Result};
use crate::{Repository, text};
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

/// The usual names, best first: a `tokenizer.json` has the added tokens that the others lack.
const NAMES: [&str; 6] = [
    "tokenizer.json",
    "tekken.json",
    "tokenizer.model",
    "tiktoken.model",
    "spiece.model",
    "vocab.json",
];

const FORMATS: &str = "tokenizer.json, GGUF, tiktoken ranks, Tekken or a SentencePiece model";

pub(crate) fn locate(repository: &Repository) -> Result<PathBuf> {
    if let Some(file) = repository.file() {
        return Ok(file.to_owned());
    }
    for name in NAMES {
        if let Some(path) = repository.get(name)? {
            return Ok(path);
        }
    }
    let files = repository.files()?;
    let candidates: Vec<&str> = files.iter().map(String::as_str).filter(is_candidate).collect();
    let error = match candidates[..] {
        [name] => return repository.require(name),
        [] if files.iter().any(|name| name == "vocab.txt") => Error::no_fixed_bytes("WordPiece"),
        [] => Error::new(ErrorKind::NotFound, format!("no tokenizer here; expected {FORMATS}")),
        _ => {
            let cause = format!("several tokenizers; give the file: {}", candidates.join(", "));
            Error::new(ErrorKind::NotFound, cause)
        }
    };
    Err(error.of(repository))
}

/// Only the first part of a split GGUF file has the tokenizer, and a vision projector has none.
fn is_candidate(name: &&str) -> bool {
    let name = name.to_ascii_lowercase();
    let has_none = name.contains("mmproj") || name.contains("-of-0") && !name.contains("00001-of-");
    name.ends_with(".tiktoken")
        || name.starts_with("tekken") && name.ends_with(".json")
        || name.starts_with("tokenizer.model.")
        || name.ends_with(".gguf") && !has_none
}

pub(crate) fn read(path: &Path, repository: &Repository) -> Result<Definition> {
    /// Larger files are weights that were named by mistake.
    const MAX_SIZE: u64 = 1 << 28;
    let unknown = || Error::malformed(format!("this is not a tokenizer; expected {FORMATS}"));

    let file = File::open(path)?;
    let size = file.metadata()?.len();
    let mut reader = BufReader::new(file);
    if reader.fill_buf()?.starts_with(gguf::MAGIC) {
        return gguf::read(reader);
    }
    if size > MAX_SIZE {
        return Err(unknown());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    reader.take(MAX_SIZE).read_to_end(&mut bytes)?;
    if sentencepiece::is_model(&bytes) {
        return sentencepiece::read(&bytes);
    }
    let text = text::decode(bytes).map_err(|error| match path.extension() {
        Some(extension) if extension.eq_ignore_ascii_case("json") => error,
        _ => unknown(),
    })?;
    match text.trim_start() {
        "" => Err(Error::malformed("the file is empty")),
        start if start.starts_with('{') && path.ends_with("vocab.json") => {
            json::read_vocab_and_merges(&text, &text::read(&repository.require("merges.txt")?)?)
        }
        start if start.starts_with('{') => json::read(text),
        start if start.starts_with("version https://git-lfs") => {
            Err(Error::malformed("this is a Git LFS pointer, not the file; run `git lfs pull`"))
        }
        start if start.starts_with("[PAD]") => Err(Error::no_fixed_bytes("WordPiece")),
        start if ranks::is_rank_file(start) => ranks::read(&text),
        _ => Err(unknown()),
    }
}
