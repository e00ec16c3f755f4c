//! The parts of a `tokenizer.json` that the vocabulary depends on.
//!
//! The names [`File`] and [`Model`] appear in the errors for a file of the wrong shape.

use crate::configs::AddedToken;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::fmt;

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct File {
    pub model: Option<Model>,
    pub added_tokens: Option<Vec<AddedToken>>,
    pub normalizer: Value,
    pub pre_tokenizer: Value,
    pub post_processor: Value,
    pub decoder: Value,
    /// Only a Tekken file has its tokens at the top.
    pub vocab: Option<IgnoredAny>,
}

#[derive(Deserialize)]
pub(super) struct Model {
    /// `BPE`, `Unigram`, `WordPiece` or `WordLevel`. Old files leave it out.
    #[serde(rename = "type")]
    pub kind: Option<String>,
    pub vocab: TrainedTokens,
    /// The unknown token of a BPE model.
    pub unk_token: Option<String>,
    /// The unknown token of a Unigram model.
    pub unk_id: Option<u32>,
    /// Whether a token `<0xNN>` stands for a lone byte.
    pub byte_fallback: Option<bool>,
    /// What marks a token that continues a word, such as WordPiece's `##`.
    pub continuing_subword_prefix: Option<String>,
    /// What marks a token that ends a word, such as `</w>`.
    pub end_of_word_suffix: Option<String>,
}

pub(super) struct TrainedToken {
    /// The token as the file spells it.
    pub text: String,
    pub id: u32,
}

/// The model's tokens in the order of the file. The file has a map from token to id or, for a
/// Unigram model, a list of tokens and scores in which the position is the id.
pub(super) struct TrainedTokens(pub Vec<TrainedToken>);

impl<'de> Deserialize<'de> for TrainedTokens {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(TrainedTokensVisitor)
    }
}

struct TrainedTokensVisitor;

impl<'de> Visitor<'de> for TrainedTokensVisitor {
    type Value = TrainedTokens;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from token to id, or a list of tokens and scores")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<TrainedTokens, A::Error> {
        let mut tokens = Vec::new();
        while let Some((text, id)) = map.next_entry()? {
            tokens.push(TrainedToken { text, id });
        }
        Ok(TrainedTokens(tokens))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<TrainedTokens, A::Error> {
        let mut tokens = Vec::new();
        while let Some((text, IgnoredAny)) = list.next_element()? {
            tokens.push(TrainedToken { text, id: tokens.len() as u32 });
        }
        Ok(TrainedTokens(tokens))
    }
}
