//! The steps from a model's files to its vocabulary.
//!
//! 1. [`formats`] finds the tokenizer file and reads it into a [`Definition`].
//! 2. [`ModelConfigs`] reads the config files beside it.
//! 3. [`completion`] applies the configs to the definition, and settles the end tokens.
//! 4. The definition gives the [`Vocabulary`].

use crate::configs::ModelConfigs;
use crate::definition::Definition;
use crate::error::Result;
use crate::files::{FileContent, LocalFiles, MemoryFiles, ModelFiles};
use crate::{completion, formats};
use sgc_runtime::Vocabulary;
use std::path::{Path, PathBuf};

/// All that a model's files say about its tokenizer.
pub struct LoadedTokenizer {
    /// What an encoder is built from.
    pub definition: Definition,
    /// What grammars are compiled for.
    pub vocabulary: Vocabulary,
}

impl LoadedTokenizer {
    /// Reads the tokenizer among `files`. `end_tokens` replace those that the files name.
    pub fn from_files(files: &dyn ModelFiles, end_tokens: Option<&[u32]>) -> Result<Self> {
        let path = formats::locate(files)?;
        let definition = read_definition(&path, files).map_err(|error| error.in_file(&path))?;
        // A GGUF file often shares a folder with other models, whose configs must not apply to it.
        let configs = if definition.is_self_contained {
            ModelConfigs::default()
        } else {
            ModelConfigs::read(files)?
        };
        Self::new(definition, &configs, end_tokens).map_err(|error| error.in_file(&path))
    }

    /// Reads the text of a `tokenizer.json`, with the model's configs in `config_folder`.
    /// `end_tokens` are added to those that the configs name.
    pub fn from_json(json: &str, config_folder: Option<&Path>, end_tokens: &[u32]) -> Result<Self> {
        let mut configs = match config_folder {
            Some(folder) => ModelConfigs::read(&LocalFiles::new(folder)?)?,
            None => ModelConfigs::default(),
        };
        configs.given_end_tokens = end_tokens.to_vec();
        Self::new(formats::read_json(json.to_owned())?, &configs, None)
    }

    /// Reads one nameless file of any format. `end_tokens` are added to those that it names.
    pub(crate) fn from_bytes(bytes: &[u8], end_tokens: &[u32]) -> Result<Self> {
        let content = FileContent::from_bytes(bytes);
        let definition = formats::read(content, Path::new(""), &MemoryFiles(&[]))?;
        let configs =
            ModelConfigs { given_end_tokens: end_tokens.to_vec(), ..ModelConfigs::default() };
        Self::new(definition, &configs, None)
    }

    fn new(
        mut definition: Definition,
        configs: &ModelConfigs,
        end_tokens: Option<&[u32]>,
    ) -> Result<Self> {
        completion::complete(&mut definition, configs)?;
        let vocabulary = definition.vocabulary(end_tokens)?;
        Ok(Self { definition, vocabulary })
    }
}

fn read_definition(path: &Path, files: &dyn ModelFiles) -> Result<Definition> {
    formats::read(files.open(path)?, path, files)
}

/// Every path that [`LoadedTokenizer::from_files`] may read. The tokenizer is not parsed.
pub fn input_paths(files: &dyn ModelFiles) -> Result<Vec<PathBuf>> {
    let tokenizer_path = formats::locate(files)?;
    if formats::is_gguf(&tokenizer_path, files) {
        return Ok(vec![tokenizer_path]);
    }
    let needs_merges = tokenizer_path.ends_with(formats::VOCAB_FILE);
    let mut paths = vec![tokenizer_path];
    paths.extend(ModelConfigs::paths(files)?);
    if needs_merges {
        paths.extend(files.find(formats::MERGES_FILE)?);
    }
    Ok(paths)
}
