//! Hugging Face's `tokenizer.json`, and the older `vocab.json` with `merges.txt`.
//!
//! One pass over the JSON reads the tokens and skips the merges, which are most of the file. The
//! text is kept as the recipe, and is parsed in full only if something is encoded.

mod decoder;
mod file;
mod pipeline;

use super::tekken;
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::recipe::{Recipe, split};
use crate::spelling::{Spelling, check_alphabet};
use crate::text;
use file::{File, TrainedToken, TrainedTokens};

/// A `vocab.json` marks no token as special, so the tokens with these names count as such.
const USUAL_SPECIAL_NAMES: [&str; 6] = ["<s>", "</s>", "<pad>", "<unk>", "<mask>", "<|endoftext|>"];

/// Reads a `tokenizer.json`, or a Tekken file, which only parsing can tell from one.
pub(crate) fn read(json: String) -> Result<Definition> {
    let file: File = text::parse_json(&json)?;
    let Some(model) = &file.model else {
        if file.vocab.is_some() {
            return tekken::read(&json);
        }
        return Err(Error::malformed(
            "this JSON is not a tokenizer: it has no \"model\"; give tokenizer.json or its folder",
        ));
    };
    let TrainedTokens(trained_tokens) = &model.vocab;
    let added_tokens = file.added_tokens.as_deref().unwrap_or_default();
    let spelling = pipeline::spelling(&file, model)?;

    let mut definition = Definition::new(spelling, Recipe::Json(json));
    for TrainedToken { text, id } in trained_tokens {
        definition.add_text(*id, definition.spelling.token_bytes(text))?;
        if model.unk_token.as_ref() == Some(text) || model.unk_id == Some(*id) {
            definition.add_special(*id, text)?;
        }
    }
    for token in added_tokens {
        token.add_to(&mut definition)?;
    }
    definition.adds_prefix_space = pipeline::adds_prefix_space(&file);
    definition.prompt_start = pipeline::prompt_start(&file);
    Ok(definition)
}

/// Reads GPT-2's pair of files, which are always byte-level.
pub(super) fn read_vocab_and_merges(vocab: &str, merges: &str) -> Result<Definition> {
    if merges.contains("</w>") {
        return Err(Error::no_fixed_bytes("word-suffix BPE"));
    }
    let TrainedTokens(tokens) = text::parse_json(vocab)?;
    let texts: Vec<&str> = tokens.iter().map(|token| token.text.as_str()).collect();
    check_alphabet(&texts)?;

    let merge_lines = merges.lines().filter(|line| !line.starts_with("#version"));
    let recipe = Recipe::Merges {
        splits: &[split::GPT2],
        merges: merge_lines.map(str::to_owned).collect(),
        prefers_whole_words: false,
    };
    let mut definition = Definition::new(Spelling::ByteLevel, recipe);
    for TrainedToken { text, id } in tokens {
        definition.add_text(id, Spelling::ByteLevel.token_bytes(&text))?;
        if USUAL_SPECIAL_NAMES.contains(&text.as_str()) {
            definition.add_special(id, &text)?;
        }
    }
    Ok(definition)
}
