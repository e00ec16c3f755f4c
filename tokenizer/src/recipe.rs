//! How a tokenizer splits and merges text, kept unbuilt until something is encoded.
//!
//! Every recipe is written out as a `tokenizer.json`, so one engine encodes for all formats.

use crate::definition::{Definition, Entry};
use crate::error::{Error, ErrorKind, Result};
use crate::spelling::{SPACE_MARK, to_byte_level};
use crate::text;
use serde_json::{Map, Value, json};
use std::collections::HashMap;

/// The patterns that cut text into words before merging, by the model that introduced them.
pub(crate) mod split {
    pub const GPT2: &str =
        r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
    pub const CL100K: &str = concat!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}",
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const QWEN: &str = concat!(
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}",
        r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const O200K: &str = concat!(
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?",
        r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*",
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?",
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const TEKKEN: &str = concat!(
        r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+",
        r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*",
        r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    );
    pub const DIGITS: &str = r"\p{N}";
}

pub(crate) enum Recipe {
    /// The text of a `tokenizer.json`.
    Json(String),
    /// Byte-level BPE in which the token with the lowest id is merged first.
    Ranks { split: String },
    /// Byte-level BPE with a list of merges, each written `left right`.
    Merges { splits: &'static [&'static str], merges: Vec<String>, whole_words: bool },
    /// SentencePiece: each id's piece and score.
    Pieces { pieces: Vec<(String, f32)>, unigram: bool },
    /// The vocabulary is known, but not how to encode with it, for this reason.
    Unknown(String),
}

/// The `tokenizer.json` that encodes as `definition` says, with no special tokens added.
pub(crate) fn to_json(definition: &Definition) -> Result<Value> {
    let mut json = match &definition.recipe {
        Recipe::Json(json) => text::parse_json(json)?,
        Recipe::Ranks { split } => {
            let vocab = byte_level_vocab(definition);
            let merges = merges_by_rank(&vocab, f64::from);
            byte_level(&[split], bpe(vocab, merges, true))
        }
        Recipe::Merges { splits, merges, whole_words } => {
            let merges = merges.iter().filter_map(|merge| merge.split_once(' '));
            let merges = merges.map(|(left, right)| json!([left, right])).collect();
            byte_level(splits, bpe(byte_level_vocab(definition), merges, *whole_words))
        }
        Recipe::Pieces { pieces, unigram } => sentencepiece(definition, pieces, *unigram),
        Recipe::Unknown(reason) => return Err(Error::new(ErrorKind::Unsupported, reason)),
    };
    for unwanted in ["truncation", "padding", "post_processor", "decoder"] {
        json[unwanted] = Value::Null;
    }
    json["model"]["dropout"] = Value::Null;
    add_named_tokens(&mut json, definition);
    Ok(json)
}

/// The engine numbers added tokens itself unless its model has them, so each goes there too.
fn add_named_tokens(json: &mut Value, definition: &Definition) {
    let listed = json["added_tokens"].take();
    let listed: HashMap<_, _> =
        listed.as_array().into_iter().flatten().map(|t| (t["id"].as_u64(), t)).collect();
    let added = definition.names.iter().map(|(&id, name)| {
        let flag = |key| listed.get(&Some(id.into())).is_some_and(|token| token[key] == true);
        json!({
            "id": id,
            "content": name,
            "special": matches!(definition.entries[id as usize], Entry::Special),
            "single_word": flag("single_word"),
            "lstrip": flag("lstrip"),
            "rstrip": flag("rstrip"),
            "normalized": flag("normalized"),
        })
    });
    json["added_tokens"] = added.collect();
    if let Some(vocab) = json["model"]["vocab"].as_object_mut() {
        for (&id, name) in &definition.names {
            vocab.entry(name).or_insert(id.into());
        }
    }
}

/// Where ids have equal bytes, the first is the one to encode with.
fn byte_level_vocab(definition: &Definition) -> HashMap<String, u32> {
    let mut vocab = HashMap::new();
    for (id, entry) in (0..).zip(&definition.entries) {
        if let Entry::Text(bytes) = entry {
            vocab.entry(to_byte_level(bytes)).or_insert(id);
        }
    }
    vocab
}

/// Every way to cut a token into two tokens, ordered by the rank of the whole.
fn merges_by_rank(vocab: &HashMap<String, u32>, rank: impl Fn(u32) -> f64) -> Vec<Value> {
    let mut merges = Vec::new();
    for (token, &id) in vocab {
        for (cut, _) in token.char_indices().skip(1) {
            let (left, right) = token.split_at(cut);
            if let (Some(&left_id), Some(&right_id)) = (vocab.get(left), vocab.get(right)) {
                merges.push((rank(id), (id, left_id, right_id), [left, right]));
            }
        }
    }
    merges.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
    merges.into_iter().map(|(.., pair)| json!(pair)).collect()
}

fn bpe(vocab: HashMap<String, u32>, merges: Vec<Value>, whole_words: bool) -> Value {
    let mut model = json!({"type": "BPE", "ignore_merges": whole_words});
    model["vocab"] = Map::from_iter(vocab.into_iter().map(|(text, id)| (text, id.into()))).into();
    model["merges"] = merges.into();
    model
}

fn byte_level(splits: &[&str], model: Value) -> Value {
    let splits = splits.iter().map(|pattern| {
        json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
    });
    let alphabet = json!({
        "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false,
    });
    let steps: Value = splits.chain([alphabet]).collect();
    let mut json = json!({"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}});
    json["model"] = model;
    json
}

fn sentencepiece(definition: &Definition, pieces: &[(String, f32)], unigram: bool) -> Value {
    let prefix = definition.prefix_space.then(|| json!({"type": "Prepend", "prepend": SPACE_MARK}));
    let spaces = json!({"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK});
    let steps: Value = prefix.into_iter().chain([spaces]).collect();
    let mut json = json!({"normalizer": {"type": "Sequence", "normalizers": steps}});
    json["model"] = if unigram {
        let unknown = pieces.iter().position(|(piece, _)| piece == "<unk>");
        json!({"type": "Unigram", "vocab": pieces, "unk_id": unknown})
    } else {
        let mut vocab = HashMap::new();
        for ((id, (piece, _)), entry) in (0..).zip(pieces).zip(&definition.entries) {
            if matches!(entry, Entry::Text(_)) {
                vocab.entry(piece.clone()).or_insert(id);
            }
        }
        let merges = merges_by_rank(&vocab, |id| -f64::from(pieces[id as usize].1));
        bpe(vocab, merges, false)
    };
    json["model"]["byte_fallback"] = true.into();
    json
}
