//! A model's shape, from `config.json` or from GGUF metadata.
//!
//! Whatever would change the result and is not implemented is refused by name.

use std::collections::HashMap;

use candle_core::quantized::gguf_file::Value as GgufValue;
use candle_core::{Result, bail};
use serde_json::Value;

use super::settings::{GgufSection, Settings};
use super::{rope, window};

/// The architectures that [`Transformer`](super::Transformer) runs, as both formats name them.
const FAMILIES: [&str; 4] = ["llama", "mistral", "qwen2", "qwen3"];

/// The epsilon of the normalisations if the configuration gives none, as in transformers' Llama.
const DEFAULT_NORM_EPSILON: f64 = 1e-6;

/// All that running a model needs to know besides its weights.
pub(super) struct Config {
    pub(super) layers: usize,
    /// The length of a token's state between layers.
    pub(super) hidden_size: usize,
    pub(super) heads: usize,
    /// It divides `heads`: several query heads may share one head of keys and values.
    pub(super) key_value_heads: usize,
    pub(super) head_size: usize,
    /// The most tokens in a sequence.
    pub(super) context_length: usize,
    pub(super) norm_epsilon: f32,
    /// The angle by which each pair of a head's dimensions turns from one position to the next.
    pub(super) rope_frequencies: Vec<f64>,
    pub(super) rope_pairs: RopePairs,
    /// Whether the embedding may stand in for a missing output matrix.
    pub(super) may_tie_embedding: bool,
}

/// Which of a head's dimensions are rotated together.
#[derive(Clone, Copy)]
pub(super) enum RopePairs {
    /// Dimension `i` goes with `i + head_size / 2`.
    HalfHeadApart,
    /// Dimension `2 * i` goes with `2 * i + 1`, as in GGUF's Llama.
    Adjacent,
}

/// What one file format calls the numbers that both formats have.
struct ConfigKeys {
    layers: &'static str,
    hidden_size: &'static str,
    heads: &'static str,
    key_value_heads: &'static str,
    head_size: &'static str,
    context_length: &'static str,
    norm_epsilon: &'static str,
}

const JSON_KEYS: ConfigKeys = ConfigKeys {
    layers: "num_hidden_layers",
    hidden_size: "hidden_size",
    heads: "num_attention_heads",
    key_value_heads: "num_key_value_heads",
    head_size: "head_dim",
    context_length: "max_position_embeddings",
    norm_epsilon: "rms_norm_eps",
};

/// In the file, each of these follows the family's name and a dot.
const GGUF_KEYS: ConfigKeys = ConfigKeys {
    layers: "block_count",
    hidden_size: "embedding_length",
    heads: "attention.head_count",
    key_value_heads: "attention.head_count_kv",
    head_size: "attention.key_length",
    context_length: "context_length",
    norm_epsilon: "attention.layer_norm_rms_epsilon",
};

impl Config {
    pub(super) fn from_json(json: &Value) -> Result<Self> {
        let family = json["model_type"].as_str().unwrap_or_default();
        check_family(family)?;
        if !json["quantization_config"].is_null() {
            bail!("quantized safetensors are not supported; use a GGUF file");
        }
        let activation = json["hidden_act"].as_str().unwrap_or("silu");
        if activation != "silu" {
            bail!("the activation `{activation}` is not supported");
        }

        let mut config = Self::from_numbers(&JSON_KEYS, json)?;
        config.rope_frequencies = rope::from_json(json, config.head_size)?;
        config.may_tie_embedding = json["tie_word_embeddings"] != false;
        // A sliding window is not implemented. It makes no difference to a sequence that fits in
        // it, so sequences are held to that length.
        if let Some(window) = window::window_in_use(json, family, config.layers)? {
            config.context_length = config.context_length.min(window);
        }
        Ok(config)
    }

    pub(super) fn from_gguf(metadata: &HashMap<String, GgufValue>) -> Result<Self> {
        let general = GgufSection { metadata, section: "general" };
        let family = general.text("architecture")?.unwrap_or_default();
        check_family(family)?;
        let model = GgufSection { metadata, section: family };

        let mut config = Self::from_numbers(&GGUF_KEYS, &model)?;
        if model.number("expert_count")?.is_some_and(|experts| experts > 0.0) {
            bail!("mixtures of experts are not supported");
        }
        config.rope_frequencies = rope::from_gguf(&model, config.head_size)?;
        if family == "llama" {
            config.rope_pairs = RopePairs::Adjacent;
        }
        Ok(config)
    }

    /// Reads the numbers that both formats have. The RoPE frequencies are left to the caller.
    fn from_numbers(keys: &ConfigKeys, settings: &impl Settings) -> Result<Self> {
        let hidden_size = settings.count(keys.hidden_size, None)?;
        let heads = settings.count(keys.heads, None)?;
        let key_value_heads = settings.count(keys.key_value_heads, Some(heads))?;
        let head_size = settings.count(keys.head_size, Some(hidden_size / heads))?;
        if heads % key_value_heads != 0 || head_size % 2 != 0 {
            bail!(
                "{heads} heads of size {head_size} cannot share {key_value_heads} key-value heads"
            );
        }

        let norm_epsilon = settings.number(keys.norm_epsilon)?.unwrap_or(DEFAULT_NORM_EPSILON);
        Ok(Self {
            layers: settings.count(keys.layers, None)?,
            hidden_size,
            heads,
            key_value_heads,
            head_size,
            context_length: settings.count(keys.context_length, None)?,
            norm_epsilon: norm_epsilon as f32,
            rope_frequencies: Vec::new(),
            rope_pairs: RopePairs::HalfHeadApart,
            may_tie_embedding: true,
        })
    }
}

fn check_family(family: &str) -> Result<()> {
    if !FAMILIES.contains(&family) {
        bail!("its architecture is `{family}`; the supported ones are {}", FAMILIES.join(", "));
    }
    Ok(())
}
