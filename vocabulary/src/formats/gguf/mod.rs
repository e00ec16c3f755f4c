//! The tokenizer in a GGUF file's metadata. The weights that follow the metadata are never read.

mod metadata;

use super::sentencepiece::{self, PieceKind};
use crate::completion::end_tokens_by_name;
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::recipe::{PieceAlgorithm, Recipe, ScoredPiece, split};
use crate::spelling::Spelling;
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
    // The file names one token for each role, so a chat model's others are known only by name.
    definition.end_tokens = end_tokens_by_name(&definition);
    definition.end_tokens.extend(token_with_role(&metadata, "eot"));
    definition.end_tokens.extend(token_with_role(&metadata, "eom"));
    if adds_bos_token(&metadata) {
        definition.prompt_start.extend(definition.bos_token);
    }
    definition.chat_template = metadata.get("chat_template").map(GgufValue::text);
    definition.tool_template = metadata.get("chat_template.tool_use").map(GgufValue::text);
    definition.is_self_contained = true;
    Ok(definition)
}

/// A definition with the spelling and the recipe of the file's kind of tokenizer.
fn empty_definition(metadata: &GgufMetadata) -> Result<Definition> {
    let kind = metadata.text("ggml.model");
    if kind == "bert" {
        return Err(Error::no_fixed_bytes("WordPiece"));
    }
    if metadata.list("ggml.tokens").is_empty() {
        let cause = "this GGUF file has no tokenizer; of a split model, give the first part";
        return Err(Error::malformed(cause));
    }
    match kind.as_str() {
        "gpt2" => Ok(Definition::new(Spelling::ByteLevel, byte_level_recipe(metadata))),
        "llama" => Ok(empty_sentencepiece_definition(metadata, PieceAlgorithm::Bpe)),
        "t5" => Ok(empty_sentencepiece_definition(metadata, PieceAlgorithm::Unigram)),
        other => Err(Error::unsupported(format!(
            "GGUF tokenizers of the kind {other:?} are not supported; use the model's \
             tokenizer.json"
        ))),
    }
}

fn empty_sentencepiece_definition(
    metadata: &GgufMetadata,
    algorithm: PieceAlgorithm,
) -> Definition {
    let scores = metadata.list("ggml.scores");
    let mut pieces = Vec::new();
    for (index, token) in metadata.list("ggml.tokens").iter().enumerate() {
        let score = scores.get(index).and_then(GgufValue::real).unwrap_or(0.0);
        pieces.push(ScoredPiece { text: token.text(), score });
    }
    let recipe = Recipe::Pieces { pieces, algorithm };
    let mut definition = Definition::new(sentencepiece::SPELLING, recipe);
    definition.adds_prefix_space = metadata.integer("ggml.add_space_prefix") != Some(0);
    definition
}

/// The file only names its way of cutting text into words, so the patterns are listed here.
fn byte_level_recipe(metadata: &GgufMetadata) -> Recipe {
    let pre_tokenizer = metadata.text("ggml.pre");
    let splits: &[&str] = match pre_tokenizer.as_str() {
        "" | "default" | "gpt-2" | "phi-2" | "mpt" | "olmo" | "jais" | "roberta-bpe" => {
            &[split::GPT2]
        }
        "smollm" | "starcoder" | "refact" | "command-r" | "codeshell" | "exaone" => {
            &[split::DIGITS, split::GPT2]
        }
        "qwen2" | "stablelm2" | "deepseek-r1-qwen" => &[split::QWEN],
        "gpt-4o" | "llama4" => &[split::O200K],
        "tekken" => &[split::TEKKEN],
        "dbrx" | "smaug-bpe" | "glm4" | "chatglm-bpe" => &[split::CL100K],
        name if is_llama3(name) => &[split::CL100K],
        name => {
            let reason = format!(
                "cannot encode text for the GGUF pre-tokenizer {name:?}; use the model's \
                 tokenizer.json"
            );
            return Recipe::Unknown { reason };
        }
    };
    Recipe::Merges {
        splits,
        merges: metadata.list("ggml.merges").iter().map(GgufValue::text).collect(),
        prefers_whole_words: is_llama3(&pre_tokenizer) || pre_tokenizer == "tekken",
    }
}

fn is_llama3(pre_tokenizer: &str) -> bool {
    ["llama3", "llama-v3", "llama-bpe"].contains(&pre_tokenizer)
}

fn add_tokens(definition: &mut Definition, metadata: &GgufMetadata) -> Result<()> {
    let tokens = metadata.list("ggml.tokens");
    let kinds = metadata.list("ggml.token_type");
    for (id, token) in (0..).zip(tokens) {
        let code = kinds.get(id as usize).and_then(GgufValue::integer);
        let mut kind = PieceKind::from_code(code);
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

/// The id that the file gives for a role such as `eos`, if it is the id of a token.
fn token_with_role(metadata: &GgufMetadata, role: &str) -> Option<u32> {
    let id = metadata.integer(&format!("ggml.{role}_token_id"))?;
    let token_count = metadata.list("ggml.tokens").len();
    u32::try_from(id).ok().filter(|&id| (id as usize) < token_count)
}

fn adds_bos_token(metadata: &GgufMetadata) -> bool {
    match metadata.integer("ggml.add_bos_token") {
        Some(flag) => flag != 0,
        None => metadata.text("ggml.model") == "llama" || is_llama3(&metadata.text("ggml.pre")),
    }
}
