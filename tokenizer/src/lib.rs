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
//! `sgc-vocabulary` reads the files. This crate adds the encoder, which is built when text is first
//! encoded, and with the feature `hub` it downloads models by their Hugging Face id.

mod encoder;
mod error;
#[cfg(feature = "hub")]
mod hub;
#[doc(hidden)]
pub mod internal;
mod repository;

pub use error::{Error, ErrorKind};
pub use repository::{Progress, Repository};

use encoder::Encoder;
use error::Result;
use sgc_runtime::Vocabulary;
use sgc_vocabulary::internal::{Definition, LoadedTokenizer, input_paths};
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// A model's vocabulary, encoder and chat template. Clones share them.
#[derive(Clone)]
pub struct Tokenizer {
    vocabulary: Vocabulary,
    shared: Arc<SharedParts>,
}

/// The parts of a tokenizer that do not depend on the choice of end tokens.
struct SharedParts {
    definition: Definition,
    /// Built on first use, because it takes far longer than the vocabulary and masks never need it.
    encoder: OnceLock<Result<Encoder>>,
}

impl Tokenizer {
    fn new(loaded: LoadedTokenizer) -> Self {
        let shared = SharedParts { definition: loaded.definition, encoder: OnceLock::new() };
        Self { vocabulary: loaded.vocabulary, shared: Arc::new(shared) }
    }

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
        Ok(Self::new(LoadedTokenizer::from_files(repository, None)?))
    }

    /// Not API. The local files that `from_repository` may read, downloaded if need be but not
    /// parsed. While they are unchanged, so is the tokenizer.
    #[doc(hidden)]
    pub fn files(repository: &Repository) -> Result<Vec<PathBuf>> {
        Ok(input_paths(repository)?)
    }

    /// Reads the text of a `tokenizer.json`. That file names no end tokens: if `end_tokens` is
    /// empty, well-known names such as `</s>` count.
    pub fn from_json(json: &str, end_tokens: &[u32]) -> Result<Self> {
        internal::from_json_and_configs(json, None, end_tokens)
    }

    /// The same tokenizer with other end tokens. A text token among them becomes special, which
    /// changes the vocabulary's fingerprint.
    pub fn with_end_tokens(&self, end_tokens: &[u32]) -> Result<Self> {
        let vocabulary = self.definition().vocabulary(Some(end_tokens))?;
        Ok(Self { vocabulary, shared: Arc::clone(&self.shared) })
    }

    /// Every token's bytes, the special tokens and the end tokens.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    /// Encodes a prompt: the model's start token comes first, if it has one, and the name of a
    /// special token in the text becomes that token.
    pub fn encode(&self, text: &str) -> Result<Vec<u32>> {
        let start = self.definition().prompt_start.as_slice();
        let tokens = self.encode_chat(text)?;
        if tokens.starts_with(start) {
            return Ok(tokens);
        }
        Ok([start, &tokens].concat())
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

    /// The Jinja text of the model's chat template.
    pub fn chat_template(&self) -> Option<&str> {
        self.definition().chat_template.as_deref()
    }

    /// The chat template for a conversation with tools: the one named `tool_use` if the model has
    /// several, and otherwise [`chat_template`](Self::chat_template).
    pub fn tool_chat_template(&self) -> Option<&str> {
        self.definition().template_for_tools()
    }

    /// What a chat template calls `bos_token`.
    pub fn bos_token(&self) -> Option<&str> {
        self.definition().name_of(self.definition().bos_token?)
    }

    /// What a chat template calls `eos_token`.
    pub fn eos_token(&self) -> Option<&str> {
        self.definition().name_of(self.definition().eos_token?)
    }

    /// Whether the encoder puts a space before a text, as SentencePiece does. Such a model tends
    /// to start its output with one, so its grammars should allow a leading space.
    pub fn adds_prefix_space(&self) -> bool {
        self.definition().adds_prefix_space
    }

    fn definition(&self) -> &Definition {
        &self.shared.definition
    }

    fn encoder(&self) -> Result<&Encoder> {
        let encoder = self.shared.encoder.get_or_init(|| Encoder::new(self.definition()));
        encoder.as_ref().map_err(Error::clone)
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
