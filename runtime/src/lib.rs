//! Loads compiled `.sgc` grammars and gives token masks for constrained decoding.

/// The tokens of one tokenizer.
pub struct Vocabulary;
