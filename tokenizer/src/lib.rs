//! Reads a model's tokenizer into the [`Vocabulary`] that grammars are compiled for, and encodes
//! text with it.
//!
//! ```no_run
//! let tokenizer = sgc_tokenizer::Tokenizer::load("models/smollm2")?;
//! let vocabulary = tokenizer.vocabulary();
//! let prompt = tokenizer.encode("The review, as JSON:")?;
//! # Ok::<(), sgc_tokenizer::Error>(())
//! ```
//!
//! Each file format is read into one form, which the model's configs then complete. Loading reads
//! only what the vocabulary needs; the encoder is built when text is first encoded.

mod definition;
mod encoder;
mod error;
mod formats;
mod hints;
#[cfg(feature = "hub")]
mod hub;
#[doc(hidden)]
pub mod internal;
mod recipe;
mod repository;
mod spelling;
mod text;

pub use error::{Error, ErrorKind};
pub use repository::{Progress, Repository};

use definition::Definition;
use encoder::Encoder;
use error::Result;
use hints::ModelHints;
use sgc_runtime::Vocabulary;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A model's vocabulary, encoder and chat template. Clones share them.
#[derive(Clone)]
pub struct Tokenizer {
    vocabulary: Vocabulary,
    shared: Arc<Shared>,
}

struct Shared {
    definition: Definition,
    encoder: OnceLock<Result<Encoder>>,
}

impl Tokenizer {
    /// Loads a file, a folder or, with the `hub` feature, `owner/name[@revision]`.
    pub fn load(spec: &str) -> Result<Self> {
        Self::from_repository(&Repository::open(spec)?)
    }

    /// Loads a file or a folder, and never looks on the hub.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_repository(&Repository::from_path(path)?)
    }

    /// Loads the tokenizer among a model's files.
    pub fn from_repository(repository: &Repository) -> Result<Self> {
        Self::read(repository, None)
    }

    /// `end_tokens` replace those that the model's files name.
    fn read(repository: &Repository, end_tokens: Option<&[u32]>) -> Result<Self> {
        let path = formats::locate(repository)?;
        let definition = formats::read(&path, repository).map_err(|e| e.in_file(&path))?;
        // A GGUF file is complete, and often shares a folder with other models.
        let hints = if definition.self_contained {
            ModelHints::default()
        } else {
            ModelHints::read(repository)?
        };
        Self::new(definition, &hints, end_tokens).map_err(|e| e.in_file(&path))
    }

    /// Not API. The local files that `from_repository` may read, downloaded if need be but not
    /// parsed. While they are unchanged, so is the tokenizer.
    #[doc(hidden)]
    pub fn files(repository: &Repository) -> Result<Vec<PathBuf>> {
        let mut files = vec![formats::locate(repository)?];
        let merges = files[0].ends_with("vocab.json").then_some("merges.txt");
        for name in hints::FILES.into_iter().chain(merges) {
            files.extend(repository.get(name)?);
        }
        Ok(files)
    }

    /// Reads the text of a `tokenizer.json`. That file names no end tokens: if `end_tokens` is
    /// empty, well-known names such as `</s>` count.
    pub fn from_json(json: &str, end_tokens: &[u32]) -> Result<Self> {
        internal::from_json_and_configs(json, None, end_tokens)
    }

    fn new(
        mut definition: Definition,
        hints: &ModelHints,
        end_tokens: Option<&[u32]>,
    ) -> Result<Self> {
        definition.complete(hints)?;
        Ok(Self {
            vocabulary: definition.vocabulary(end_tokens)?,
            shared: Arc::new(Shared { definition, encoder: OnceLock::new() }),
        })
    }

    /// The same tokenizer with other end tokens. A text token among them becomes special, which
    /// changes the vocabulary's fingerprint.
    pub fn with_end_tokens(&self, end_tokens: &[u32]) -> Result<Self> {
        let vocabulary = self.shared.definition.vocabulary(Some(end_tokens))?;
        Ok(Self { vocabulary, shared: Arc::clone(&self.shared) })
    }

    /// Every token's bytes, the special tokens and the end tokens.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Encodes a prompt: the model's start token comes first, if it has one, and the name of a
    /// special token in the text becomes that token.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let start = &self.shared.definition.prompt_start;
        let tokens = self.encode_chat(text)?;
        Ok(if tokens.starts_with(start) { tokens } else { [start.clone(), tokens].concat() })
    }

    /// Encodes a rendered chat template: as [`encode`](Self::encode), but adds no start token.
    pub fn encode_chat(&self, text: &str) -> Result<Vec<u32>> {
        self.encoder()?.encode(text)
    }

    /// Encodes text that follows other text: nothing is added or normalised, and no special token
    /// is used. The tokens' bytes, joined, are exactly `text`; where the vocabulary cannot spell
    /// it, this is an error.
    pub fn encode_continuation(&self, text: &str) -> Result<Vec<u32>> {
        self.encoder()?.encode_exactly(text, &self.vocabulary)
    }

    fn encoder(&self) -> Result<&Encoder> {
        let Shared { definition, encoder } = &*self.shared;
        encoder.get_or_init(|| Encoder::new(definition)).as_ref().map_err(Error::clone)
    }

    /// The Jinja text of the model's chat template.
    pub fn chat_template(&self) -> Option<&str> {
        self.shared.definition.chat_template.as_deref()
    }

    /// What a chat template calls `bos_token`.
    pub fn bos_token(&self) -> Option<&str> {
        self.shared.definition.bos.and_then(|id| self.shared.definition.name(id))
    }

    /// What a chat template calls `eos_token`.
    pub fn eos_token(&self) -> Option<&str> {
        self.shared.definition.eos.and_then(|id| self.shared.definition.name(id))
    }

    /// Whether the encoder puts a space before a text, as SentencePiece does. Such a model tends
    /// to start its output with one, so its grammars should allow a leading space.
    pub fn adds_prefix_space(&self) -> bool {
        self.shared.definition.prefix_space
    }
}

impl fmt::Debug for Tokenizer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tokenizer")
            .field("tokens", &self.vocabulary.len())
            .field("end_tokens", &self.vocabulary.end_tokens())
            .finish_non_exhaustive()
    }
}

/// Runs the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../docs/tokenizers.md")]
struct Manual;
