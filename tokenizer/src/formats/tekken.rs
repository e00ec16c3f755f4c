//! Mistral's `tekken.json`: ranked byte strings, whose ids come after a block of special tokens.

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::recipe::Recipe;
use crate::spelling::Spelling;
use crate::text;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

/// The special tokens of files that do not list theirs.
const FIRST_SPECIALS: &str = "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] \
    [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] \
    [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]";

#[derive(Deserialize)]
struct File {
    config: Config,
    vocab: Vec<Ranked>,
    special_tokens: Option<Vec<Special>>,
}

#[derive(Deserialize)]
struct Config {
    pattern: String,
    default_vocab_size: u32,
    default_num_special_tokens: u16,
}

#[derive(Deserialize)]
struct Ranked {
    rank: u32,
    token_bytes: String,
}

#[derive(Deserialize)]
struct Special {
    rank: u32,
    token_str: String,
}

pub(super) fn read(json: &str) -> Result<Definition> {
    let File { config, vocab, special_tokens } = text::parse_json(json)?;
    let reserved = u32::from(config.default_num_special_tokens);
    let mut definition =
        Definition::new(Spelling::ByteLevel, Recipe::Ranks { split: config.pattern });
    for (id, name) in (0..reserved).map(|id| (id, format!("<SPECIAL_{id}>"))) {
        definition.add_named(id, &name, true)?;
    }
    let specials = special_tokens.unwrap_or_else(|| {
        let named = (0..).zip(FIRST_SPECIALS.split(' '));
        named.map(|(rank, name)| Special { rank, token_str: name.to_owned() }).collect()
    });
    for special in specials.iter().filter(|special| special.rank < reserved) {
        definition.add_named(special.rank, &special.token_str, true)?;
    }
    // The file lists more ranks than the model has.
    let ranks = config.default_vocab_size.saturating_sub(reserved);
    for Ranked { rank, token_bytes } in vocab.into_iter().filter(|token| token.rank < ranks) {
        let bytes = STANDARD.decode(token_bytes).map_err(|error| {
            Error::malformed(format!("the token of rank {rank} is not base64: {error}"))
        })?;
        definition.add_text(reserved + rank, bytes)?;
    }
    definition.bos = definition.named("<s>");
    definition.prompt_start.extend(definition.bos);
    Ok(definition)
}
