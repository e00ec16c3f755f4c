//! Turns text into tokens with the `tokenizers` crate, which is called the engine here.
//!
//! A prompt goes through the engine's whole pipeline. A continuation goes through the same model,
//! but without the steps that change text. Its tokens are then checked against the vocabulary, so
//! their bytes are exactly the text, or it is an error.

mod engine_json;

use crate::error::{Error, ErrorKind, Result};
use serde::Deserialize;
use serde_json::Value;
use sgc_runtime::Vocabulary;
use sgc_vocabulary::internal::Definition;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tokenizers::{
    AddedVocabulary, Model, NormalizerWrapper, OffsetType, PreTokenizer, PreTokenizerWrapper,
};

pub(crate) struct Encoder {
    engine: tokenizers::Tokenizer,
    lossless_steps: LosslessSteps,
}

/// The steps before the model, for text that must come back unchanged.
struct LosslessSteps {
    /// Finds the added text tokens, and leaves the names of special tokens as text.
    added_tokens: AddedVocabulary,
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
}

impl Encoder {
    pub(crate) fn new(definition: &Definition) -> Result<Self> {
        catch_engine_panic(|| {
            let json = engine_json::from_definition(definition)?;
            Self::from_json(&json).map_err(cannot_encode)
        })
    }

    fn from_json(json: &Value) -> tokenizers::Result<Self> {
        let engine = tokenizers::Tokenizer::deserialize(json)?;
        let normalizer = Option::deserialize(&lossless(&json["normalizer"]).unwrap_or_default())?;
        let pre_tokenizer =
            Option::deserialize(&lossless(&json["pre_tokenizer"]).unwrap_or_default())?;
        let mut added_tokens = engine.get_added_vocabulary().clone();
        added_tokens.set_encode_special_tokens(true);
        added_tokens.refresh_normalized_tokens(normalizer.as_ref())?;
        let lossless_steps = LosslessSteps { added_tokens, normalizer, pre_tokenizer };
        Ok(Self { engine, lossless_steps })
    }

    /// Encodes a prompt, and adds no start token.
    pub(crate) fn encode(&self, text: &str) -> Result<Vec<u32>> {
        catch_engine_panic(|| match self.engine.encode_fast(text, false) {
            Ok(encoding) => Ok(encoding.get_ids().to_vec()),
            Err(error) => Err(Error::new(ErrorKind::Encode, error)),
        })
    }

    /// Encodes a continuation.
    pub(crate) fn encode_exactly(&self, text: &str, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        catch_engine_panic(|| self.encode_or_halve(text, vocabulary))
    }

    /// Even the lossless steps can lose something: a literal `▁` comes back as a space. Such a text
    /// is halved until the character at fault stands alone, and that one is spelled byte by byte.
    fn encode_or_halve(&self, text: &str, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        if let Ok(tokens) = self.encode_with_lossless_steps(text)
            && spells_exactly(&tokens, text, vocabulary)
        {
            return Ok(tokens);
        }
        let half_count = text.chars().count() / 2;
        if half_count == 0 {
            return text.bytes().map(|byte| byte_token(byte, text, vocabulary)).collect();
        }
        let middle = text.chars().take(half_count).map(char::len_utf8).sum();
        let (left, right) = text.split_at(middle);
        let mut tokens = self.encode_or_halve(left, vocabulary)?;
        tokens.extend(self.encode_or_halve(right, vocabulary)?);
        Ok(tokens)
    }

    fn encode_with_lossless_steps(&self, text: &str) -> tokenizers::Result<Vec<u32>> {
        let LosslessSteps { added_tokens, normalizer, pre_tokenizer } = &self.lossless_steps;
        let mut words = added_tokens.extract_and_normalize(normalizer.as_ref(), text);
        if let Some(pre_tokenizer) = pre_tokenizer {
            pre_tokenizer.pre_tokenize(&mut words)?;
        }
        words.tokenize(|word| self.engine.get_model().tokenize(word.get()))?;
        let encoding = words.into_encoding(None, 0, OffsetType::None)?;
        Ok(encoding.get_ids().to_vec())
    }
}

/// Whether all the tokens are text, and their bytes, joined, are `text`.
fn spells_exactly(tokens: &[u32], text: &str, vocabulary: &Vocabulary) -> bool {
    let mut rest = text.as_bytes();
    for &token in tokens {
        let Some(bytes) = vocabulary.token_bytes(token) else { return false };
        let Some(after) = rest.strip_prefix(bytes) else { return false };
        rest = after;
    }
    rest.is_empty()
}

/// The first token that is just `byte`. The `character` that it belongs to is for the error.
fn byte_token(byte: u8, character: &str, vocabulary: &Vocabulary) -> Result<u32> {
    for token in (0..).take(vocabulary.len()) {
        if vocabulary.token_bytes(token) == Some(&[byte]) {
            return Ok(token);
        }
    }
    let cause = format!("no token spells the byte 0x{byte:02X} of {character:?}");
    Err(Error::new(ErrorKind::Encode, cause))
}

/// The engine panics on some damaged files: on a merge longer than every token when it is built,
/// and on a normalizer's broken table when it runs.
fn catch_engine_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(cannot_encode("its merges or its normalizer are damaged")))
}

fn cannot_encode(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Malformed, format!("the tokenizer cannot encode: {cause}"))
}

/// A step of a normalizer or pre-tokenizer without the parts that add, drop or rewrite text, or
/// `None` if nothing of it is left.
fn lossless(step: &Value) -> Option<Value> {
    let mut step = step.clone();
    match step["type"].as_str()? {
        "Sequence" => {
            for field in step.as_object_mut()?.values_mut() {
                if let Value::Array(steps) = field {
                    *steps = steps.iter().filter_map(lossless).collect();
                }
            }
        }
        "ByteLevel" if step["add_prefix_space"] == true => step["add_prefix_space"] = false.into(),
        "Metaspace" => {
            step.as_object_mut()?.remove("add_prefix_space");
            step["prepend_scheme"] = "never".into();
        }
        // This writes a space as the mark that the tokens have for it.
        "Replace" if step["pattern"]["String"] == " " => {}
        "ByteLevel" | "Split" | "Digits" | "Punctuation" | "UnicodeScripts" => {}
        _ => return None,
    }
    Some(step)
}
