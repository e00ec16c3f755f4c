//! The tokenizer in a GGUF file's metadata. The weights that follow it are never read.
//!
//! No length in the file sizes an allocation: a value grows only as its bytes arrive.

use super::sentencepiece::{self, NORMAL, UNUSED, USER_DEFINED};
use crate::definition::Definition;
use crate::error::{Error, ErrorKind, Result};
use crate::recipe::{Recipe, split};
use crate::spelling::Spelling;
use std::collections::HashMap;
use std::io::{self, Read};

pub(super) const MAGIC: &[u8] = b"GGUF";

pub(super) fn read(reader: impl Read) -> Result<Definition> {
    let metadata = Metadata::read(reader)?;
    let tokens = metadata.list("tokens");
    let model = metadata.text("ggml.model").unwrap_or_default();
    let mut definition = match model.as_str() {
        "bert" => return Err(Error::no_fixed_bytes("WordPiece")),
        _ if tokens.is_empty() => {
            return Err(Error::malformed(
                "this GGUF file has no tokenizer; of a split model, give the first part",
            ));
        }
        "gpt2" => Definition::new(Spelling::ByteLevel, byte_level_recipe(&metadata)),
        "llama" | "t5" => {
            let scores = metadata.list("scores");
            let score =
                |id: usize| if let Some(Value::Real(x)) = scores.get(id) { *x } else { 0.0 };
            let pieces = tokens.iter().enumerate().map(|(id, token)| (token.text(), score(id)));
            let recipe = Recipe::Pieces { pieces: pieces.collect(), unigram: model == "t5" };
            let mut definition = Definition::new(sentencepiece::SPELLING, recipe);
            definition.prefix_space = metadata.number("add_space_prefix") != Some(0);
            definition
        }
        other => {
            let cause = format!(
                "GGUF tokenizers of the kind {other:?} are not supported; use the model's \
                 tokenizer.json"
            );
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
    };
    let kinds = metadata.list("token_type");
    for (id, token) in (0..).zip(tokens) {
        let kind = match kinds.get(id as usize).and_then(Value::number).unwrap_or(NORMAL) {
            // Older converters marked the padding of a vocabulary as added text.
            USER_DEFINED if token.text() == format!("[PAD{id}]") => UNUSED,
            kind => kind,
        };
        sentencepiece::add_piece(&mut definition, id, token.bytes(), kind)?;
    }

    let id = |name: &str| {
        let id = u32::try_from(metadata.number(&format!("{name}_token_id"))?).ok()?;
        Some((id, tokens.get(id as usize)?.text()))
    };
    for (id, name) in ["bos", "eos", "unknown"].into_iter().filter_map(id) {
        // A file with no kinds marks nothing else as special.
        if kinds.is_empty() {
            definition.add_named(id, &name, true)?;
        }
    }
    let id = |name: &str| id(name).map(|(id, _)| id);
    (definition.bos, definition.eos) = (id("bos"), id("eos"));
    // The file names one token of each role, so a chat model's others are known only by name.
    definition.end_tokens = definition.ends_by_name();
    definition.end_tokens.extend(["eot", "eom"].into_iter().filter_map(id));
    let usually_adds_bos = model == "llama" || is_llama3(&metadata.pre_tokenizer());
    if metadata.number("add_bos_token").map_or(usually_adds_bos, |add| add != 0) {
        definition.prompt_start.extend(definition.bos);
    }
    definition.chat_template = metadata.text("chat_template");
    definition.self_contained = true;
    Ok(definition)
}

fn is_llama3(pre_tokenizer: &str) -> bool {
    ["llama3", "llama-v3", "llama-bpe"].contains(&pre_tokenizer)
}

/// The file only names its way of splitting words.
fn byte_level_recipe(metadata: &Metadata) -> Recipe {
    let name = metadata.pre_tokenizer();
    let splits: &[&str] = match name.as_str() {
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
        _ => {
            return Recipe::Unknown(format!(
                "cannot encode text for the GGUF pre-tokenizer {name:?}; use the model's \
                 tokenizer.json"
            ));
        }
    };
    let merges = metadata.list("merges").iter().map(Value::text).collect();
    Recipe::Merges { splits, merges, whole_words: is_llama3(&name) || name == "tekken" }
}

enum Value {
    /// Any integer or a truth value. A negative number reads as a large one.
    Number(u64),
    Real(f32),
    Text(Vec<u8>),
    List(Vec<Value>),
}

impl Value {
    fn number(&self) -> Option<u64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    fn bytes(&self) -> &[u8] {
        if let Self::Text(bytes) = self { bytes } else { &[] }
    }

    fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

/// The values under `tokenizer.`, by the rest of their keys.
struct Metadata(HashMap<String, Value>);

impl Metadata {
    fn read(reader: impl Read) -> Result<Self> {
        let mut input = Input(reader);
        let (_magic, version) = (input.number(4)?, input.number(4)?);
        if !(2..=3).contains(&version) {
            let cause = match version.trailing_zeros() {
                24..32 => "big-endian GGUF files are not supported".to_owned(),
                _ => format!("GGUF version {version} is not supported, only 2 and 3"),
            };
            return Err(Error::new(ErrorKind::Unsupported, cause));
        }
        let (_tensors, entries) = (input.number(8)?, input.number(8)?);
        let mut values = HashMap::new();
        for _ in 0..entries {
            let (key, kind) = (Value::Text(input.bytes()?).text(), input.number(4)?);
            let value = input.value(kind, 0)?;
            if let Some(key) = key.strip_prefix("tokenizer.") {
                values.insert(key.to_owned(), value);
            }
        }
        Ok(Self(values))
    }

    fn text(&self, key: &str) -> Option<String> {
        self.0.get(key).map(Value::text)
    }

    fn pre_tokenizer(&self) -> String {
        self.text("ggml.pre").unwrap_or_default()
    }

    fn number(&self, key: &str) -> Option<u64> {
        self.0.get(&format!("ggml.{key}"))?.number()
    }

    fn list(&self, key: &str) -> &[Value] {
        if let Some(Value::List(list)) = self.0.get(&format!("ggml.{key}")) { list } else { &[] }
    }
}

struct Input<R>(R);

impl<R: Read> Input<R> {
    fn number(&mut self, width: usize) -> io::Result<u64> {
        let mut bytes = [0; 8];
        self.0.read_exact(&mut bytes[..width])?;
        Ok(u64::from_le_bytes(bytes))
    }

    /// A length that is far beyond any tokenizer's would swallow the weights.
    fn length(&mut self) -> Result<u64> {
        match self.number(8)? {
            length @ ..=0x400_0000 => Ok(length),
            length => Err(Error::malformed(format!("damaged GGUF metadata: a length of {length}"))),
        }
    }

    fn bytes(&mut self) -> Result<Vec<u8>> {
        let (length, mut bytes) = (self.length()?, Vec::new());
        if self.0.by_ref().take(length).read_to_end(&mut bytes)? as u64 != length {
            return Err(io::Error::from(io::ErrorKind::UnexpectedEof).into());
        }
        Ok(bytes)
    }

    fn value(&mut self, kind: u64, depth: u8) -> Result<Value> {
        Ok(match kind {
            0 | 1 | 7 => Value::Number(self.number(1)?),
            2 | 3 => Value::Number(self.number(2)?),
            4 | 5 => Value::Number(self.number(4)?),
            10 | 11 => Value::Number(self.number(8)?),
            6 => Value::Real(f32::from_bits(self.number(4)? as u32)),
            12 => Value::Real(f64::from_bits(self.number(8)?) as f32),
            8 => Value::Text(self.bytes()?),
            9 if depth < 8 => {
                let (kind, length) = (self.number(4)?, self.length()?);
                Value::List(
                    (0..length).map(|_| self.value(kind, depth + 1)).collect::<Result<_>>()?,
                )
            }
            _ => {
                return Err(Error::malformed(format!(
                    "damaged GGUF metadata: a value of type {kind}"
                )));
            }
        })
    }
}
