//! What can go wrong while loading a model or decoding.

/// A failure to load a model or to decode.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A sampling setting is out of range, or conflicts with another.
    #[error("{name} {problem}")]
    #[non_exhaustive]
    Setting {
        /// The setting's name.
        name: &'static str,
        /// What is wrong with it.
        problem: String,
    },
    /// No valid text fits in `max_tokens`.
    #[error("max_tokens is {max_tokens}, but the grammar needs a budget of {needed} tokens")]
    #[non_exhaustive]
    BudgetTooSmall {
        /// The smallest budget that would do, the end token included.
        needed: usize,
        /// The budget given.
        max_tokens: usize,
    },
    /// The prompt is empty, too long, or holds an id that is not a token.
    #[error("the prompt {problem}")]
    #[non_exhaustive]
    Prompt {
        /// What is wrong with it.
        problem: String,
    },
    /// The model gave NaN, so there is no distribution to sample from.
    #[error("the model gave a NaN logit for token {token}: damaged weights, or too narrow a dtype")]
    #[non_exhaustive]
    NanLogit {
        /// The first token whose logit is NaN.
        token: u32,
    },
    /// The logits do not have the shape or type that was expected.
    #[error("the logits {problem}")]
    #[non_exhaustive]
    Logits {
        /// What is wrong with them.
        problem: String,
    },
    /// The model's files are unreadable, or describe a model that is not supported.
    #[error("cannot load the model {model}: {problem}")]
    #[non_exhaustive]
    Load {
        /// The model's id or path.
        model: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The device is unknown or not available.
    #[error("cannot use the device `{name}`: {problem}")]
    #[non_exhaustive]
    Device {
        /// The name asked for.
        name: String,
        /// What is wrong with it.
        problem: String,
    },
    /// The chat template failed.
    #[error("the chat template failed: {problem}")]
    #[non_exhaustive]
    Template {
        /// What went wrong.
        problem: String,
    },
    /// The grammar is damaged, or was compiled for another tokenizer.
    #[error(transparent)]
    Grammar(#[from] sgc_runtime::Error),
    /// A file could not be fetched, or a text encoded.
    #[error(transparent)]
    Tokenizer(#[from] sgc_tokenizer::Error),
    /// A tensor operation failed.
    #[error(transparent)]
    Tensor(#[from] candle_core::Error),
}

impl Error {
    pub(crate) fn setting(name: &'static str, problem: impl Into<String>) -> Self {
        Self::Setting { name, problem: problem.into() }
    }

    pub(crate) fn prompt(problem: impl Into<String>) -> Self {
        Self::Prompt { problem: problem.into() }
    }

    pub(crate) fn logits(problem: impl Into<String>) -> Self {
        Self::Logits { problem: problem.into() }
    }

    /// The model has no logit for any of the tokens that a mask allows.
    pub(crate) fn no_candidate() -> Self {
        Self::logits("cover none of the tokens that may come next")
    }
}
