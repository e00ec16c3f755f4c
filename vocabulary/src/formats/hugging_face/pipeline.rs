//! What the steps around the model of a `tokenizer.json` say about its tokens.
//!
//! The file does not say how its tokens are spelled. It lists a pipeline: a normalizer and a
//! pre-tokenizer before the model, a post-processor after it, and a decoder. Each of these is one
//! step, an object with a `type`, or a `Sequence` of steps. The spelling follows from the steps: a
//! `ByteLevel` step anywhere, for example, means that tokens are in GPT-2's alphabet.

use super::decoder::{self, fixed_pattern, metaspace_mark};
use super::file::{File, Model, TrainedTokens};
use crate::error::{Error, Result};
use crate::spelling::{Replacement, SPACE_MARK, Spelling, check_alphabet};
use serde::Deserialize;
use serde_json::Value;
use std::collections::HashSet;

/// The steps that throw away the whitespace between words.
const SPACE_DROPPING_STEPS: [&str; 4] =
    ["Whitespace", "WhitespaceSplit", "BertPreTokenizer", "CTC"];

/// How the model's tokens are spelled. It is an error if they have no fixed bytes.
pub(super) fn spelling(file: &File, model: &Model) -> Result<Spelling> {
    let steps = steps_of(&[&file.normalizer, &file.pre_tokenizer, &file.decoder]);
    let has_step = |kind: &str| steps.iter().any(|step| step["type"] == kind);
    let is_set = |affix: &Option<String>| affix.as_ref().is_some_and(|affix| !affix.is_empty());
    let kind = model.kind.as_deref().unwrap_or_default();

    if kind == "WordPiece" || has_step("WordPiece") || is_set(&model.continuing_subword_prefix) {
        return Err(Error::no_fixed_bytes("WordPiece"));
    }
    if has_step("BPEDecoder") || is_set(&model.end_of_word_suffix) {
        return Err(Error::no_fixed_bytes("word-suffix BPE"));
    }
    let mut replacements = decoder::replacements(&steps_of(&[&file.decoder]))?;
    if has_step("ByteLevel") {
        check_byte_level(&trained_tokens(file, model), &replacements)?;
        return Ok(Spelling::ByteLevel);
    }

    // The decoder knows best what a space is written as. If it does not say, the other steps may.
    let decodes_spaces = replacements.iter().any(|replacement| replacement.to == " ");
    let mark = steps_of(&[&file.normalizer, &file.pre_tokenizer]).into_iter().find_map(space_mark);
    // With neither a mark nor a `Fuse` step, the decoder joins tokens with spaces of its own.
    let decoder_adds_spaces = !decodes_spaces && mark.is_none() && !has_step("Fuse");
    let drops_spaces = kind == "WordLevel" || SPACE_DROPPING_STEPS.into_iter().any(has_step);
    if decoder_adds_spaces && drops_spaces {
        return Err(Error::no_fixed_bytes("word-level"));
    }
    let byte_fallback = model.byte_fallback == Some(true) || has_step("ByteFallback");
    if !decodes_spaces {
        let mark = mark.or(byte_fallback.then_some(SPACE_MARK));
        replacements.extend(mark.map(Replacement::of_space_mark));
    }
    Ok(Spelling::Pieces { replacements, byte_fallback })
}

/// The model's tokens without the added ones, which it may list too and which are plain text.
fn trained_tokens<'a>(file: &File, model: &'a Model) -> Vec<&'a str> {
    let added_ids: HashSet<u32> =
        file.added_tokens.iter().flatten().map(|token| token.id).collect();
    let TrainedTokens(tokens) = &model.vocab;
    let trained = tokens.iter().filter(|token| !added_ids.contains(&token.id));
    trained.map(|token| token.text.as_str()).collect()
}

/// The alphabet alone gives a byte-level token its bytes, so the decoder must change none.
fn check_byte_level(tokens: &[&str], replacements: &[Replacement]) -> Result<()> {
    for Replacement { from, to } in replacements {
        if let Some(token) = tokens.iter().find(|token| token.contains(from)) {
            return Err(Error::unsupported(format!(
                "the decoder replaces {from:?} by {to:?} in byte-level tokens such as {token:?}, \
                 which is not supported"
            )));
        }
    }
    check_alphabet(tokens)
}

/// The character that a step before the model writes for a space, or takes for one.
fn space_mark(step: &Value) -> Option<char> {
    match step["type"].as_str()? {
        "Metaspace" => Some(metaspace_mark(step)),
        "Replace" => match (fixed_pattern(step)?, step["content"].as_str()?) {
            // A normalizer may turn any character into a space, so only the usual mark counts.
            (from, " ") => from.parse().ok().filter(|&mark| mark == SPACE_MARK),
            (" ", to) => to.parse().ok(),
            _ => None,
        },
        _ => None,
    }
}

/// Whether a step before the model puts a space at the start of a text.
pub(super) fn adds_prefix_space(file: &File) -> bool {
    let steps = steps_of(&[&file.normalizer, &file.pre_tokenizer]);
    steps.into_iter().any(|step| match step["type"].as_str() {
        Some("Prepend") => true,
        Some("Metaspace") => step["prepend_scheme"] != "never" && step["add_prefix_space"] != false,
        _ => step["add_prefix_space"] == true,
    })
}

/// The tokens that the post-processor puts before a single text.
pub(super) fn prompt_start(file: &File) -> Vec<u32> {
    for step in steps_of(&[&file.post_processor]) {
        // BERT's and RoBERTa's processors give their start token as `[name, id]`.
        if let Ok(id) = u32::deserialize(&step["cls"][1]) {
            return vec![id];
        }
        if let Value::Array(template) = &step["single"] {
            return leading_tokens(template, &step["special_tokens"]);
        }
    }
    Vec::new()
}

/// The ids of the special tokens at the start of a `TemplateProcessing` step's template.
fn leading_tokens(template: &[Value], special_tokens: &Value) -> Vec<u32> {
    let mut tokens = Vec::new();
    for part in template {
        let Some(name) = part["SpecialToken"]["id"].as_str() else { break };
        if let Ok(ids) = Vec::<u32>::deserialize(&special_tokens[name]["ids"]) {
            tokens.extend(ids);
        }
    }
    tokens
}

/// The steps of some parts of the pipeline, in order, with every `Sequence` opened.
fn steps_of<'a>(parts: &[&'a Value]) -> Vec<&'a Value> {
    let mut steps = Vec::new();
    for part in parts {
        collect_steps(part, &mut steps);
    }
    steps
}

fn collect_steps<'a>(step: &'a Value, steps: &mut Vec<&'a Value>) {
    let Value::Object(fields) = step else { return };
    if step["type"] != "Sequence" {
        steps.push(step);
        return;
    }
    // Each part of the pipeline has its own name for the list, such as `normalizers`.
    for inner in fields.values().filter_map(Value::as_array).flatten() {
        collect_steps(inner, steps);
    }
}
