//! Writes the recipe of any tokenizer as a `tokenizer.json`, so that one engine encodes for all
//! formats.

use crate::error::{Error, ErrorKind, Result};
use serde_json::{Map, Value, json};
use sgc_vocabulary::internal::{
    Definition, PieceAlgorithm, Recipe, SPACE_MARK, ScoredPiece, TokenMeaning, parse_json,
    to_byte_level,
};
use std::collections::HashMap;

/// The id of each token, by its spelling in the file that is being written.
type TokenIds = HashMap<String, u32>;

/// The `tokenizer.json` that encodes as `definition` says. It adds no tokens around a text, and
/// neither cuts nor pads it.
pub(super) fn from_definition(definition: &Definition) -> Result<Value> {
    let mut json = match &definition.recipe {
        Recipe::Json(json) => parse_json(json)?,
        Recipe::Ranks { split } => from_ranks(definition, split),
        Recipe::Merges { splits, merges, prefers_whole_words } => {
            let pairs = merges.iter().filter_map(|merge| merge.split_once(' '));
            let merges = pairs.map(|(left, right)| json!([left, right])).collect();
            let mut model = bpe_model(byte_level_ids(definition), merges);
            model["ignore_merges"] = (*prefers_whole_words).into();
            byte_level_tokenizer(splits, model)
        }
        Recipe::Pieces { pieces, algorithm } => from_pieces(definition, pieces, algorithm),
        Recipe::Unknown { reason } => return Err(Error::new(ErrorKind::Unsupported, reason)),
    };
    for unwanted in ["truncation", "padding", "post_processor", "decoder"] {
        json[unwanted] = Value::Null;
    }
    // Dropout skips merges at random, which is for training.
    json["model"]["dropout"] = Value::Null;
    add_named_tokens(&mut json, definition);
    Ok(json)
}

/// Replaces the file's added tokens by the definition's, which the configs have completed.
fn add_named_tokens(json: &mut Value, definition: &Definition) {
    let listed = json["added_tokens"].take();
    let mut listed_by_id = HashMap::new();
    for token in listed.as_array().into_iter().flatten() {
        if let Some(id) = token["id"].as_u64() {
            listed_by_id.insert(id, token);
        }
    }
    let mut added_tokens = Vec::new();
    for (&id, name) in &definition.names {
        let is_special = matches!(definition.meaning(id), TokenMeaning::Special);
        let mut token = json!({"id": id, "content": name, "special": is_special});
        // The file still says how a token that it lists is matched.
        let listed_token = listed_by_id.get(&u64::from(id));
        for flag in ["single_word", "lstrip", "rstrip", "normalized"] {
            token[flag] = listed_token.is_some_and(|listed| listed[flag] == true).into();
        }
        added_tokens.push(token);
    }
    json["added_tokens"] = added_tokens.into();

    // The engine numbers added tokens itself unless its model has them, so each goes there too.
    if let Some(model_ids) = json["model"]["vocab"].as_object_mut() {
        for (&id, name) in &definition.names {
            model_ids.entry(name).or_insert(id.into());
        }
    }
}

fn from_ranks(definition: &Definition, split: &str) -> Value {
    let ids = byte_level_ids(definition);
    let merges = merges_by_rank(&ids, f64::from);
    let mut model = bpe_model(ids, merges);
    // As in tiktoken, a word that is a token becomes that token.
    model["ignore_merges"] = true.into();
    byte_level_tokenizer(&[split], model)
}

/// Where several ids have the same bytes, the first is the one to encode with.
fn byte_level_ids(definition: &Definition) -> TokenIds {
    let mut ids = TokenIds::new();
    for (id, bytes) in definition.text_tokens() {
        ids.entry(to_byte_level(bytes)).or_insert(id);
    }
    ids
}

/// A tokenizer that cuts text by each of the `splits`, and writes it in the byte-level alphabet.
fn byte_level_tokenizer(splits: &[&str], model: Value) -> Value {
    let mut steps: Vec<Value> = splits.iter().copied().map(split_step).collect();
    steps.push(json!({
        "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false,
    }));
    let mut json = json!({"pre_tokenizer": {"type": "Sequence", "pretokenizers": steps}});
    json["model"] = model;
    json
}

/// A step that cuts text into the matches of `pattern`, and what lies between them.
fn split_step(pattern: &str) -> Value {
    json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false})
}

fn from_pieces(
    definition: &Definition,
    pieces: &[ScoredPiece],
    algorithm: &PieceAlgorithm,
) -> Value {
    let mut steps = Vec::new();
    if definition.adds_prefix_space {
        steps.push(json!({"type": "Prepend", "prepend": SPACE_MARK}));
    }
    steps.push(json!({"type": "Replace", "pattern": {"String": " "}, "content": SPACE_MARK}));
    let mut json = json!({"normalizer": {"type": "Sequence", "normalizers": steps}});
    json["model"] = match algorithm {
        PieceAlgorithm::Unigram => unigram_model(pieces),
        PieceAlgorithm::Bpe => scored_bpe_model(definition, pieces),
        PieceAlgorithm::Merges(merges) => {
            json["pre_tokenizer"] = split_step(r"\n+");
            listed_bpe_model(definition, pieces, merges)
        }
    };
    json["model"]["byte_fallback"] = true.into();
    json
}

fn unigram_model(pieces: &[ScoredPiece]) -> Value {
    let unknown_id = pieces.iter().position(|piece| piece.text == "<unk>");
    let mut model = json!({"type": "Unigram", "unk_id": unknown_id});
    model["vocab"] = pieces.iter().map(|piece| json!([piece.text, piece.score])).collect();
    model
}

/// The ids of the pieces that are text.
fn piece_ids(definition: &Definition, pieces: &[ScoredPiece]) -> TokenIds {
    let mut ids = TokenIds::new();
    for (id, piece) in (0..).zip(pieces) {
        if let TokenMeaning::Text(_) = definition.meaning(id) {
            ids.entry(piece.text.clone()).or_insert(id);
        }
    }
    ids
}

fn scored_bpe_model(definition: &Definition, pieces: &[ScoredPiece]) -> Value {
    let ids = piece_ids(definition, pieces);
    // The piece with the highest score is merged first.
    let merges = merges_by_rank(&ids, |id| -f64::from(pieces[id as usize].score));
    bpe_model(ids, merges)
}

fn listed_bpe_model(definition: &Definition, pieces: &[ScoredPiece], merges: &[String]) -> Value {
    let ids = piece_ids(definition, pieces);
    let mut pairs = Vec::new();
    for (left, right) in merges.iter().filter_map(|merge| merge.split_once(' ')) {
        // The list may also have the merges that make a special token, which is never text.
        let whole = format!("{left}{right}");
        if [left, right, &whole].iter().all(|piece| ids.contains_key(*piece)) {
            pairs.push(json!([left, right]));
        }
    }
    bpe_model(ids, pairs)
}

/// The large parts are moved in afterwards, because `json!` would copy them.
fn bpe_model(ids: TokenIds, merges: Vec<Value>) -> Value {
    let ids: Map<String, Value> = ids.into_iter().map(|(text, id)| (text, id.into())).collect();
    let mut model = json!({"type": "BPE", "ignore_merges": false});
    model["vocab"] = ids.into();
    model["merges"] = merges.into();
    model
}

/// One way to cut a token into two tokens.
struct RankedMerge<'a> {
    /// The rank of the whole token.
    rank: f64,
    /// The ids of the whole, the left part and the right part, which order merges of equal rank.
    ids: [u32; 3],
    parts: [&'a str; 2],
}

/// The list of merges for a format that has only ranks: every way to cut a token into two tokens,
/// with the lowest rank first.
fn merges_by_rank(ids: &TokenIds, rank_of: impl Fn(u32) -> f64) -> Vec<Value> {
    let mut merges = Vec::new();
    for (token, &id) in ids {
        for (cut, _) in token.char_indices().skip(1) {
            let (left, right) = token.split_at(cut);
            let Some(&left_id) = ids.get(left) else { continue };
            let Some(&right_id) = ids.get(right) else { continue };
            let ids = [id, left_id, right_id];
            merges.push(RankedMerge { rank: rank_of(id), ids, parts: [left, right] });
        }
    }
    merges.sort_unstable_by(|a, b| a.rank.total_cmp(&b.rank).then(a.ids.cmp(&b.ids)));
    merges.into_iter().map(|merge| json!(merge.parts)).collect()
}

#[cfg(test)]
mod tests {
    use super::to_byte_level;
    use tokenizers::{NormalizedString, Normalizer, normalizers::ByteLevel};

    #[test]
    fn the_alphabet_is_that_of_the_engine() {
        let text: String = ('\0'..='\u{7FF}').chain(['한', '🦀']).collect();
        let mut theirs = NormalizedString::from(text.as_str());
        ByteLevel::new().normalize(&mut theirs).unwrap();
        assert_eq!(to_byte_level(text.as_bytes()), theirs.get());
    }
}
