//! The tokenizer in a GGUF file's metadata. The weights that follow the metadata are never read.

mod kinds;
mod metadata;

use super::sentencepiece::{self, PieceKind};
use crate::completion::{GEMMA4_END_NAMES, end_tokens_by_name, make_special};
use crate::definition::Definition;
use crate::error::Result;
use kinds::{empty_definition, is_llama3, pre_tokenizer};
use metadata::{GgufMetadata, GgufValue};
use std::io::Read;

/// The first bytes of every GGUF file.
pub(super) const MAGIC: &[u8] = b"GGUF";

pub(super) fn read(reader: impl Read) -> Result<Definition> {
    let metadata = GgufMetadata::read(reader)?;
    let mut definition = empty_definition(&metadata)?;
    add_tokens(&mut definition, &metadata)?;

    definition.bos_token = token_with_role(&metadata, "bos");
    definition.eos_token = token_with_role(&metadata, "eos");
    add_end_tokens(&mut definition, &metadata)?;
    if adds_bos_token(&metadata) {
        definition.prompt_start.extend(definition.bos_token);
    }
    definition.chat_template = metadata.get("chat_template").map(GgufValue::text);
    definition.tool_template = metadata.get("chat_template.tool_use").map(GgufValue::text);
    definition.is_self_contained = true;
    Ok(definition)
}

fn add_tokens(definition: &mut Definition, metadata: &GgufMetadata) -> Result<()> {
    let tokens = metadata.list("ggml.tokens");
    let kinds = metadata.list("ggml.token_type");
    for (id, token) in (0..).zip(tokens) {
        let mut kind = token_kind(kinds, id as usize);
        // Older converters marked the padding of a vocabulary as added text.
        if kind == PieceKind::UserDefined && token.text() == format!("[PAD{id}]") {
            kind = PieceKind::Unused;
        }
        sentencepiece::add_piece(definition, id, token.bytes(), kind)?;
    }
    // In a file that gives no kinds, only a role shows that a token is special.
    if kinds.is_empty() {
        for role in ["bos", "eos", "unknown"] {
            if let Some(id) = token_with_role(metadata, role) {
                definition.add_special(id, &tokens[id as usize].text())?;
            }
        }
    }
    Ok(())
}

fn token_kind(kinds: &[GgufValue], index: usize) -> PieceKind {
    PieceKind::from_code(kinds.get(index).and_then(GgufValue::integer))
}

fn add_end_tokens(definition: &mut Definition, metadata: &GgufMetadata) -> Result<()> {
    // Gemma 4's files may list its end tokens as trained ones.
    if metadata.text("ggml.model") == "gemma4" {
        for name in GEMMA4_END_NAMES {
            make_special(definition, name)?;
        }
    }
    // The file names one token for each role, so a chat model's others are known only by name.
    definition.end_tokens = end_tokens_by_name(definition);
    for role in ["eot", "eom"] {
        definition.end_tokens.extend(token_with_role(metadata, role));
    }
    for role in ["eos", "eot", "eom"] {
        // An id of -1, which reads as a large one, means that there is no such token.
        if let Some(id) = metadata.integer(&format!("ggml.{role}_token_id"))
            && i32::try_from(id).is_ok()
            && token_with_role(metadata, role).is_none()
        {
            let count = metadata.list("ggml.tokens").len();
            let fault = format!("its {role}_token_id is {id}, but it has only {count} tokens");
            definition.lost_end_token = Some(fault);
        }
    }
    Ok(())
}

/// The id that the file gives for a role such as `eos`, if it is the id of a token.
fn token_with_role(metadata: &GgufMetadata, role: &str) -> Option<u32> {
    let id = metadata.integer(&format!("ggml.{role}_token_id"))?;
    let token_count = metadata.list("ggml.tokens").len();
    u32::try_from(id).ok().filter(|&id| (id as usize) < token_count)
}

fn adds_bos_token(metadata: &GgufMetadata) -> bool {
    let pre_tokenizer = pre_tokenizer(metadata);
    match metadata.integer("ggml.add_bos_token") {
        // Gemma 4 needs the token, though its first files say otherwise.
        _ if pre_tokenizer == "gemma4" => true,
        Some(flag) => flag != 0,
        None => metadata.text("ggml.model") == "llama" || is_llama3(&pre_tokenizer),
    }
}
