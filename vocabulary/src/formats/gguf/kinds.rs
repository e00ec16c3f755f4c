//! The kinds of tokenizer in GGUF files: how each spells its tokens, and how it encodes.
//!
//! The kind `gpt2` stands for any BPE with a list of merges. Most such vocabularies are byte-level,
//! but some are SentencePiece text. llama.cpp knows those by the name of their pre-tokenizer. New
//! names keep coming, so here the tokens themselves count too.

use super::metadata::{GgufMetadata, GgufValue};
use super::token_kind;
use crate::definition::Definition;
use crate::error::{Error, Result};
use crate::formats::sentencepiece::PieceKind;
use crate::recipe::{PieceAlgorithm, Recipe, ScoredPiece, split};
use crate::spelling::{Spelling, check_alphabet, is_sentencepiece_text};

/// The pre-tokenizers that merge SentencePiece text line by line, as Gemma 4 does.
const MERGING_PIECES: [&str; 4] =
    ["gemma4", "granite-embed-multi-311m", "sarvam-moe", "domyn-small"];

/// A definition with the spelling and the recipe of the file's kind of tokenizer.
pub(super) fn empty_definition(metadata: &GgufMetadata) -> Result<Definition> {
    let kind = metadata.text("ggml.model");
    if kind == "bert" {
        return Err(Error::no_fixed_bytes("WordPiece"));
    }
    if metadata.list("ggml.tokens").is_empty() {
        let cause = "this GGUF file has no tokenizer; of a split model, give the first part";
        return Err(Error::malformed(cause));
    }
    match kind.as_str() {
        "gpt2" | "gemma4" => with_merges(metadata),
        "llama" => Ok(with_scores(metadata, PieceAlgorithm::Bpe)),
        "t5" => Ok(with_scores(metadata, PieceAlgorithm::Unigram)),
        other => Err(Error::unsupported(format!(
            "GGUF tokenizers of the kind {other:?} are not supported; use the model's \
             tokenizer.json"
        ))),
    }
}

/// The name of the file's way of cutting text into words. The kind `gemma4` has just one.
pub(super) fn pre_tokenizer(metadata: &GgufMetadata) -> String {
    let kind = metadata.text("ggml.model");
    if kind == "gemma4" { kind } else { metadata.text("ggml.pre") }
}

pub(super) fn is_llama3(pre_tokenizer: &str) -> bool {
    ["llama3", "llama-v3", "llama-bpe"].contains(&pre_tokenizer)
}

fn with_scores(metadata: &GgufMetadata, algorithm: PieceAlgorithm) -> Definition {
    let recipe = Recipe::Pieces { pieces: pieces(metadata), algorithm };
    let mut definition = Definition::new(Spelling::sentencepiece(), recipe);
    definition.adds_prefix_space = metadata.integer("ggml.add_space_prefix") != Some(0);
    definition
}

fn with_merges(metadata: &GgufMetadata) -> Result<Definition> {
    let pre_tokenizer = pre_tokenizer(metadata);
    if pre_tokenizer == "whitespace" {
        return Err(Error::no_fixed_bytes("word-level"));
    }
    if MERGING_PIECES.contains(&pre_tokenizer.as_str()) {
        let algorithm = PieceAlgorithm::Merges(merges(metadata));
        let recipe = Recipe::Pieces { pieces: pieces(metadata), algorithm };
        return Ok(Definition::new(Spelling::sentencepiece(), recipe));
    }
    let trained = trained_tokens(metadata);
    if is_sentencepiece_text(&trained) {
        return Ok(Definition::new(Spelling::sentencepiece(), unknown_recipe(&pre_tokenizer)));
    }
    check_alphabet(&trained)?;
    Ok(Definition::new(Spelling::ByteLevel, byte_level_recipe(metadata, &pre_tokenizer)))
}

/// The tokens that show the file's spelling. Special and added ones are plain text in any file.
fn trained_tokens(metadata: &GgufMetadata) -> Vec<&str> {
    let kinds = metadata.list("ggml.token_type");
    let mut trained = Vec::new();
    for (index, token) in metadata.list("ggml.tokens").iter().enumerate() {
        if token_kind(kinds, index) == PieceKind::Trained {
            trained.extend(str::from_utf8(token.bytes()));
        }
    }
    trained
}

fn pieces(metadata: &GgufMetadata) -> Vec<ScoredPiece> {
    let scores = metadata.list("ggml.scores");
    let mut pieces = Vec::new();
    for (index, token) in metadata.list("ggml.tokens").iter().enumerate() {
        let score = scores.get(index).and_then(GgufValue::real).unwrap_or(0.0);
        pieces.push(ScoredPiece { text: token.text(), score });
    }
    pieces
}

fn merges(metadata: &GgufMetadata) -> Vec<String> {
    metadata.list("ggml.merges").iter().map(GgufValue::text).collect()
}

/// The file only names its way of cutting text into words, so the patterns are listed here.
fn byte_level_recipe(metadata: &GgufMetadata, pre_tokenizer: &str) -> Recipe {
    let splits: &[&str] = match pre_tokenizer {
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
        name => return unknown_recipe(name),
    };
    Recipe::Merges {
        splits,
        merges: merges(metadata),
        prefers_whole_words: is_llama3(pre_tokenizer) || pre_tokenizer == "tekken",
    }
}

fn unknown_recipe(pre_tokenizer: &str) -> Recipe {
    let reason = format!(
        "cannot encode text for the GGUF pre-tokenizer {pre_tokenizer:?}; use the model's \
         tokenizer.json"
    );
    Recipe::Unknown { reason }
}
