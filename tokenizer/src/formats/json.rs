//! Hugging Face's `tokenizer.json`, and the older `vocab.json` with `merges.txt`.
//!
//! One pass reads the tokens and skips the merges, which are most of the file. How tokens are
//! spelled follows from the steps that the file lists.

use super::tekken;
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::hints::AddedToken;
use crate::recipe::{Recipe, split};
use crate::spelling::{SPACE_MARK, Spelling, outside_alphabet};
use crate::text;
use serde::Deserialize;
use serde::de::{Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::Value;
use std::collections::HashSet;

#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    model: Option<Model>,
    added_tokens: Option<Vec<AddedToken>>,
    normalizer: Value,
    pre_tokenizer: Value,
    post_processor: Value,
    decoder: Value,
    /// Only a Tekken file has its tokens at the top.
    vocab: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct Model {
    #[serde(rename = "type")]
    kind: Option<String>,
    vocab: Tokens,
    unk_token: Option<String>,
    unk_id: Option<u32>,
    byte_fallback: Option<bool>,
    continuing_subword_prefix: Option<String>,
    end_of_word_suffix: Option<String>,
}

/// A map from token to id, or a Unigram model's list of tokens and scores.
struct Tokens(Vec<(String, u32)>);

impl<'de> Deserialize<'de> for Tokens {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_any(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Tokens {
    type Value = Self;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a map from token to id, or a list of tokens and scores")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut seq: A) -> std::result::Result<Self, A::Error> {
        while let Some((token, IgnoredAny)) = seq.next_element()? {
            self.0.push((token, self.0.len() as u32));
        }
        Ok(self)
    }
}

pub(crate) fn read(json: String) -> Result<Definition> {
    let file: File = text::parse_json(&json)?;
    let Some(model) = &file.model else {
        return match file.vocab {
            Some(_) => tekken::read(&json),
            None => Err(Error::malformed(
                "this JSON is not a tokenizer: it has no \"model\"; give tokenizer.json or its folder",
            )),
        };
    };
    let mut encoding = Vec::new();
    flatten(&file.normalizer, &mut encoding);
    flatten(&file.pre_tokenizer, &mut encoding);
    let mut steps = encoding.clone();
    flatten(&file.decoder, &mut steps);

    let spelling = spelling(model, &steps)?;
    if let Spelling::ByteLevel = spelling {
        check_alphabet(&model.vocab, file.added_tokens.as_deref().unwrap_or_default())?;
    }
    let mut definition = Definition::new(spelling, Recipe::Json(json));
    for (token, id) in &model.vocab.0 {
        definition.add_text(*id, spelling.bytes(token))?;
        if model.unk_token.as_ref() == Some(token) || model.unk_id == Some(*id) {
            definition.add_named(*id, token, true)?;
        }
    }
    for token in file.added_tokens.iter().flatten() {
        definition.add_named(token.id, &token.content, token.special)?;
    }
    definition.prefix_space = encoding.iter().any(|step| adds_space(step));
    definition.prompt_start = prompt_start(&file.post_processor).unwrap_or_default();
    Ok(definition)
}

pub(super) fn read_vocab_and_merges(vocab: &str, merges: &str) -> Result<Definition> {
    if merges.contains("</w>") {
        return Err(Error::no_fixed_bytes("word-suffix BPE"));
    }
    let merges = merges.lines().filter(|line| !line.starts_with("#version")).map(str::to_owned);
    let recipe =
        Recipe::Merges { splits: &[split::GPT2], merges: merges.collect(), whole_words: false };
    let mut definition = Definition::new(Spelling::ByteLevel, recipe);
    let tokens = text::parse_json(vocab)?;
    check_alphabet(&tokens, &[])?;
    for (token, id) in tokens.0 {
        definition.add_text(id, Spelling::ByteLevel.bytes(&token))?;
        // This format marks nothing as special, so the usual names have to do.
        if ["<s>", "</s>", "<pad>", "<unk>", "<mask>", "<|endoftext|>"].contains(&token.as_str()) {
            definition.add_named(id, &token, true)?;
        }
    }
    Ok(definition)
}

/// A file that was saved in another normal form or encoding still parses, but to the wrong bytes.
fn check_alphabet(tokens: &Tokens, added: &[AddedToken]) -> Result<()> {
    let added: HashSet<_> = added.iter().map(|token| token.id).collect();
    let trained = tokens.0.iter().filter(|(_, id)| !added.contains(id));
    match outside_alphabet(trained.map(|(token, _)| token.as_str())) {
        Some(token) => Err(Error::malformed(format!(
            "the token {token:?} is not in the byte-level alphabet; if the file was saved in \
             another encoding or Unicode normal form, get the original"
        ))),
        None => Ok(()),
    }
}

/// Lists a step, or the steps of a sequence.
fn flatten<'a>(step: &'a Value, steps: &mut Vec<&'a Value>) {
    match step.as_object() {
        Some(fields) if step["type"] == "Sequence" => {
            let inner = fields.values().filter_map(Value::as_array).flatten();
            inner.for_each(|step| flatten(step, steps));
        }
        Some(_) => steps.push(step),
        None => {}
    }
}

fn spelling(model: &Model, steps: &[&Value]) -> Result<Spelling> {
    let has = |kind: &str| steps.iter().any(|step| step["type"] == kind);
    let is_set = |affix: &Option<String>| affix.as_ref().is_some_and(|affix| !affix.is_empty());
    let kind = model.kind.as_deref().unwrap_or_default();
    if kind == "WordPiece" || has("WordPiece") || is_set(&model.continuing_subword_prefix) {
        return Err(Error::no_fixed_bytes("WordPiece"));
    }
    if has("BPEDecoder") || is_set(&model.end_of_word_suffix) {
        return Err(Error::no_fixed_bytes("word-suffix BPE"));
    }
    if has("ByteLevel") {
        return Ok(Spelling::ByteLevel);
    }
    let space = steps.iter().find_map(|step| match step["type"].as_str()? {
        "Metaspace" => Some(step["replacement"].as_str().and_then(one_char).unwrap_or(SPACE_MARK)),
        "Replace" if step["content"] == " " => {
            one_char(step["pattern"]["String"].as_str()?).filter(|&mark| mark == SPACE_MARK)
        }
        "Replace" if step["pattern"]["String"] == " " => one_char(step["content"].as_str()?),
        _ => None,
    });
    let drops_spaces = ["Whitespace", "WhitespaceSplit", "BertPreTokenizer", "CTC"].map(has);
    if space.is_none() && !has("Fuse") && (kind == "WordLevel" || drops_spaces.contains(&true)) {
        return Err(Error::no_fixed_bytes("word-level"));
    }
    let byte_fallback = model.byte_fallback == Some(true) || has("ByteFallback");
    let space = space.unwrap_or(if byte_fallback { SPACE_MARK } else { ' ' });
    Ok(Spelling::Pieces { space, byte_fallback })
}

fn one_char(text: &str) -> Option<char> {
    text.parse().ok()
}

fn adds_space(step: &Value) -> bool {
    match step["type"].as_str() {
        Some("Prepend") => true,
        Some("Metaspace") => step["prepend_scheme"] != "never" && step["add_prefix_space"] != false,
        _ => step["add_prefix_space"] == true,
    }
}

/// The tokens that the post-processor puts before a single text.
fn prompt_start(post_processor: &Value) -> Option<Vec<u32>> {
    let mut steps = Vec::new();
    flatten(post_processor, &mut steps);
    steps.into_iter().find_map(|step| {
        if let Ok(id) = u32::deserialize(&step["cls"][1]) {
            return Some(vec![id]);
        }
        let names =
            step["single"].as_array()?.iter().map_while(|p| p["SpecialToken"]["id"].as_str());
        let ids =
            names.filter_map(|n| Vec::<u32>::deserialize(&step["special_tokens"][n]["ids"]).ok());
        Some(ids.flatten().collect())
    })
}
