//! Text to tokens, by the `tokenizers` crate.
//!
//! A continuation runs through the same model as a prompt, but with the steps that change text
//! taken out. Its tokens are then checked against the vocabulary, so it is exact or an error.

use crate::definition::Definition;
use crate::error::{Error, ErrorKind, Result};
use crate::recipe;
use serde::Deserialize;
use serde_json::{Value, json};
use sgc_runtime::Vocabulary;
use std::panic::{AssertUnwindSafe, catch_unwind};
use tokenizers::{
    AddedVocabulary, Model, NormalizerWrapper, OffsetType, PreTokenizer, PreTokenizerWrapper,
};

pub(crate) struct Encoder {
    engine: tokenizers::Tokenizer,
    continuation: Continuation,
}

/// The steps before the model, for text that must come back unchanged.
struct Continuation {
    added: AddedVocabulary,
    normalizer: Option<NormalizerWrapper>,
    pre_tokenizer: Option<PreTokenizerWrapper>,
}

impl Encoder {
    pub(crate) fn new(definition: &Definition) -> Result<Self> {
        guarded(|| Self::from_json(&recipe::to_json(definition)?).map_err(damaged))
    }

    fn from_json(json: &Value) -> tokenizers::Result<Self> {
        let engine = tokenizers::Tokenizer::deserialize(json)?;
        let normalizer = Option::deserialize(&json!(lossless(&json["normalizer"])))?;
        let pre_tokenizer = Option::deserialize(&json!(lossless(&json["pre_tokenizer"])))?;
        let mut added = engine.get_added_vocabulary().clone();
        added.set_encode_special_tokens(true);
        added.refresh_normalized_tokens(normalizer.as_ref())?;
        Ok(Self { engine, continuation: Continuation { added, normalizer, pre_tokenizer } })
    }

    pub(crate) fn encode(&self, text: &str) -> Result<Vec<u32>> {
        guarded(|| match self.engine.encode_fast(text, false) {
            Ok(encoding) => Ok(encoding.get_ids().to_vec()),
            Err(error) => Err(Error::new(ErrorKind::Encode, error)),
        })
    }

    pub(crate) fn encode_exactly(&self, text: &str, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        guarded(|| self.spell(text, vocabulary))
    }

    /// Where the model's own encoding loses something (a literal `▁`, say), halves the text until
    /// the character at fault stands alone, and spells that one byte by byte.
    fn spell(&self, text: &str, vocabulary: &Vocabulary) -> Result<Vec<u32>> {
        let spells_text = |tokens: &Vec<u32>| {
            let rest = tokens.iter().try_fold(text.as_bytes(), |rest, &token| {
                rest.strip_prefix(vocabulary.token_bytes(token)?)
            });
            rest.is_some_and(<[u8]>::is_empty)
        };
        if let Some(tokens) = self.encode_unchanged(text).ok().filter(spells_text) {
            return Ok(tokens);
        }
        match text.char_indices().nth(text.chars().count() / 2) {
            Some((middle @ 1.., _)) => {
                let (left, right) = text.split_at(middle);
                let mut tokens = self.spell(left, vocabulary)?;
                tokens.extend(self.spell(right, vocabulary)?);
                Ok(tokens)
            }
            _ => text.bytes().map(|byte| byte_token(byte, text, vocabulary)).collect(),
        }
    }

    fn encode_unchanged(&self, text: &str) -> tokenizers::Result<Vec<u32>> {
        let Continuation { added, normalizer, pre_tokenizer } = &self.continuation;
        let mut words = added.extract_and_normalize(normalizer.as_ref(), text);
        if let Some(pre_tokenizer) = pre_tokenizer {
            pre_tokenizer.pre_tokenize(&mut words)?;
        }
        words.tokenize(|word| self.engine.get_model().tokenize(word.get()))?;
        Ok(words.into_encoding(None, 0, OffsetType::None)?.get_ids().to_vec())
    }
}

/// The engine panics on some damaged files: on a merge longer than every token when it is built,
/// and on a normalizer's broken table when it runs.
fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .unwrap_or_else(|_| Err(damaged("its merges or its normalizer are damaged")))
}

fn damaged(cause: impl std::fmt::Display) -> Error {
    Error::malformed(format!("the tokenizer cannot encode: {cause}"))
}

fn byte_token(byte: u8, character: &str, vocabulary: &Vocabulary) -> Result<u32> {
    (0..).take(vocabulary.len()).find(|&id| vocabulary.token_bytes(id) == Some(&[byte])).ok_or_else(
        || {
            let cause = format!("no token spells the byte 0x{byte:02X} of {character:?}");
            Error::new(ErrorKind::Encode, cause)
        },
    )
}

/// A normalizer or pre-tokenizer without the parts that add, drop or rewrite text.
fn lossless(step: &Value) -> Option<Value> {
    let mut step = step.clone();
    match step["type"].as_str()? {
        "Sequence" => {
            let lists = step.as_object_mut()?.values_mut().filter_map(Value::as_array_mut);
            lists.for_each(|steps| *steps = steps.iter().filter_map(lossless).collect());
        }
        "ByteLevel" if step["add_prefix_space"] == true => step["add_prefix_space"] = false.into(),
        "Metaspace" => {
            step.as_object_mut()?.remove("add_prefix_space");
            step["prepend_scheme"] = "never".into();
        }
        "Replace" if step["pattern"]["String"] == " " => {}
        "ByteLevel" | "Split" | "Digits" | "Punctuation" | "UnicodeScripts" => {}
        _ => return None,
    }
    Some(step)
}
