//! Reads text and JSON, and puts their faults in this crate's words.

use crate::error::{Error, Result};
use crate::files::ModelFiles;
use serde::Deserialize;
use serde_json::error::Category;
use sgc_runtime::internal::{TextError, decode_text};
use std::io::Read;
use std::path::Path;

/// The text of one of a model's files. An error names the file.
pub(crate) fn read(files: &dyn ModelFiles, path: &Path) -> Result<String> {
    read_bytes(files, path).and_then(decode).map_err(|error| error.in_file(path))
}

fn read_bytes(files: &dyn ModelFiles, path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    files.open(path)?.reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The text of a file, in whichever Unicode encoding an editor saved it.
pub(crate) fn decode(bytes: Vec<u8>) -> Result<String> {
    decode_text(bytes).map_err(|error| match error {
        TextError::NotUtf8 { offset } => Error::malformed(format!("byte {offset} is not UTF-8")),
        TextError::Damaged { encoding } => {
            Error::malformed(format!("the file starts as {encoding}, but is not valid {encoding}"))
        }
    })
}

/// Parses the text of a JSON file.
pub fn parse_json<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).map_err(|error| match error.classify() {
        Category::Eof => Error::malformed(format!("the file is cut short: {error}")),
        Category::Syntax => Error::malformed(format!("invalid JSON: {error}")),
        Category::Data | Category::Io => Error::malformed(error),
    })
}
