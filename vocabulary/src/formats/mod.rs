//! Tells a tokenizer file's format by its content, and hands it to that format's reader.

mod gguf;
mod hugging_face;
mod locate;
mod protobuf;
mod ranks;
mod sentencepiece;
mod tekken;

pub(crate) use hugging_face::read as read_json;
pub(crate) use locate::locate;

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::files::{FileContent, ModelFiles};
use crate::text;
use std::io::{BufRead, Read};
use std::path::Path;

/// The tokens of GPT-2's pair of files. This is the one format that is told by its name.
pub(crate) const VOCAB_FILE: &str = "vocab.json";
/// The merges of GPT-2's pair of files.
pub(crate) const MERGES_FILE: &str = "merges.txt";

/// The formats, as errors list them.
const EXPECTED_FORMATS: &str =
    "tokenizer.json, GGUF, tiktoken ranks, Tekken or a SentencePiece model";

/// The most bytes that are read into memory, 256 MiB. Real tokenizers have a few tens of MiB at
/// most, so a larger file is a model's weights, named by mistake.
const MAX_FILE_SIZE: u64 = 1 << 28;

/// Reads `content`, which is that of the file `path` among `files`.
pub(crate) fn read(
    content: FileContent<'_>,
    path: &Path,
    files: &dyn ModelFiles,
) -> Result<Definition> {
    let FileContent { mut reader, size } = content;
    if reader.fill_buf()?.starts_with(gguf::MAGIC) {
        return gguf::read(reader);
    }
    if size > MAX_FILE_SIZE {
        return Err(not_a_tokenizer());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    reader.take(MAX_FILE_SIZE).read_to_end(&mut bytes)?;
    if sentencepiece::is_model(&bytes) {
        return sentencepiece::read(&bytes);
    }
    let is_named_json = path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("json"));
    match text::decode(bytes) {
        Ok(text) => read_text_format(text, path, files),
        // A fault in the encoding is worth reporting only for a file that was meant to be text.
        Err(error) if is_named_json => Err(error),
        Err(_) => Err(not_a_tokenizer()),
    }
}

/// Whether `path` is a GGUF file. Only one with that ending is opened, as another may be a pipe.
pub(crate) fn is_gguf(path: &Path, files: &dyn ModelFiles) -> bool {
    if !path.extension().is_some_and(|ending| ending.eq_ignore_ascii_case("gguf")) {
        return false;
    }
    let Ok(mut content) = files.open(path) else { return false };
    content.reader.fill_buf().is_ok_and(|start| start.starts_with(gguf::MAGIC))
}

fn read_text_format(text: String, path: &Path, files: &dyn ModelFiles) -> Result<Definition> {
    let start = text.trim_start();
    if start.is_empty() {
        return Err(Error::malformed("the file is empty"));
    }
    if start.starts_with('{') && path.ends_with(VOCAB_FILE) {
        let merges = text::read(files, &files.require(MERGES_FILE)?)?;
        return hugging_face::read_vocab_and_merges(&text, &merges);
    }
    if start.starts_with('{') {
        return hugging_face::read(text);
    }
    if start.starts_with("version https://git-lfs") {
        return Err(Error::malformed(
            "this is a Git LFS pointer, not the file; run `git lfs pull`",
        ));
    }
    // This is the first line of BERT's `vocab.txt`.
    if start.starts_with("[PAD]") {
        return Err(Error::no_fixed_bytes("WordPiece"));
    }
    if ranks::is_rank_file(start) {
        return ranks::read(&text);
    }
    Err(not_a_tokenizer())
}

fn not_a_tokenizer() -> Error {
    Error::malformed(format!("this is not a tokenizer; expected {EXPECTED_FORMATS}"))
}
