//! Mistral's `tekken.json`: ranked byte strings, whose ids come after a block of special tokens.

use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::recipe::Recipe;
use crate::spelling::Spelling;
use crate::text;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;

/// The first special tokens of a file that does not list its own, separated by spaces.
const DEFAULT_SPECIALS: &str = "<unk> <s> </s> [INST] [/INST] [AVAILABLE_TOOLS] [/AVAILABLE_TOOLS] \
    [TOOL_RESULTS] [/TOOL_RESULTS] [TOOL_CALLS] [IMG] <pad> [IMG_BREAK] [IMG_END] [PREFIX] \
    [MIDDLE] [SUFFIX] [SYSTEM_PROMPT] [/SYSTEM_PROMPT] [TOOL_CONTENT]";

// The names of these four types appear in the errors for a file of the wrong shape.

#[derive(Deserialize)]
struct File {
    config: Config,
    vocab: Vec<Ranked>,
    special_tokens: Option<Vec<Special>>,
}

#[derive(Deserialize)]
struct Config {
    /// The pattern that cuts text into words.
    pattern: String,
    /// How many ids the model has, special ones included.
    default_vocab_size: u32,
    default_num_special_tokens: u16,
}

/// A text token. Its id is its rank plus the number of special tokens.
#[derive(Deserialize)]
struct Ranked {
    rank: u32,
    /// The bytes, in base64.
    token_bytes: String,
}

/// A special token. Its id is its rank.
#[derive(Deserialize)]
struct Special {
    rank: u32,
    token_str: String,
}

pub(super) fn read(json: &str) -> Result<Definition> {
    let File { config, vocab, special_tokens } = text::parse_json(json)?;
    let recipe = Recipe::Ranks { split: config.pattern };
    let mut definition = Definition::new(Spelling::ByteLevel, recipe);

    let special_count = u32::from(config.default_num_special_tokens);
    for id in 0..special_count {
        definition.add_special(id, &format!("<SPECIAL_{id}>"))?;
    }
    for special in special_tokens.unwrap_or_else(default_specials) {
        if special.rank < special_count {
            definition.add_special(special.rank, &special.token_str)?;
        }
    }

    // The file lists more ranks than the model has.
    let rank_count = config.default_vocab_size.saturating_sub(special_count);
    for Ranked { rank, token_bytes } in vocab {
        if rank >= rank_count {
            continue;
        }
        let bytes = STANDARD.decode(token_bytes).map_err(|error| {
            Error::malformed(format!("the token of rank {rank} is not base64: {error}"))
        })?;
        definition.add_text(special_count + rank, bytes)?;
    }

    definition.bos_token = definition.id_of("<s>");
    definition.prompt_start.extend(definition.bos_token);
    Ok(definition)
}

fn default_specials() -> Vec<Special> {
    let names = (0..).zip(DEFAULT_SPECIALS.split(' '));
    names.map(|(rank, name)| Special { rank, token_str: name.to_owned() }).collect()
}
