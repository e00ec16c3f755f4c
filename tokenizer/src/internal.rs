//! What the Python package of the same version shares with this crate. Not part of the API:
//! anything here may change in any release.

use crate::Tokenizer;
use crate::error::Result;
use sgc_vocabulary::internal::{LoadedTokenizer, LocalFiles};
use std::path::Path;

/// Loads a file or a folder. Given `end_tokens`, its own may be missing or wrong.
pub fn from_path(path: &Path, end_tokens: Option<&[u32]>) -> Result<Tokenizer> {
    let files = LocalFiles::new(path)?;
    Ok(Tokenizer::new(LoadedTokenizer::from_files(&files, end_tokens)?))
}

/// Reads the text of a `tokenizer.json`, with the model's configs in the folder `configs`.
/// `end_tokens` are added to those that the configs name.
pub fn from_json_and_configs(
    json: &str,
    configs: Option<&Path>,
    end_tokens: &[u32],
) -> Result<Tokenizer> {
    Ok(Tokenizer::new(LoadedTokenizer::from_json(json, configs, end_tokens)?))
}
