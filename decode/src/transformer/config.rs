//! A model's shape, from `config.json` or from GGUF metadata.
//!
//! Whatever would change the result and is not implemented is refused by name.

use std::collections::HashMap;
use std::f64::consts::TAU;
use std::iter::repeat;

use candle_core::quantized::gguf_file::Value as GgufValue;
use candle_core::{Result, bail};
use serde_json::Value;

/// The architectures that [`Transformer`](super::Transformer) runs, as both formats name them.
const FAMILIES: [&str; 4] = ["llama", "mistral", "qwen2", "qwen3"];

/// The largest size or count that a configuration may give. No real model comes near it, and the
/// product of two such numbers still fits in 64 bits.
const MAX_COUNT: f64 = (1 << 24) as f64;

/// The base of the RoPE frequencies if the configuration gives none, as in transformers' Llama.
const DEFAULT_ROPE_BASE: f64 = 10_000.0;

/// The epsilon of the normalisations if the configuration gives none, as in transformers' Llama.
const DEFAULT_NORM_EPSILON: f64 = 1e-6;

const PARTIAL_ROPE_MESSAGE: &str = "RoPE on only a part of each head is not supported";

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
    rope_base: &'static str,
}

const JSON_KEYS: ConfigKeys = ConfigKeys {
    layers: "num_hidden_layers",
    hidden_size: "hidden_size",
    heads: "num_attention_heads",
    key_value_heads: "num_key_value_heads",
    head_size: "head_dim",
    context_length: "max_position_embeddings",
    norm_epsilon: "rms_norm_eps",
    rope_base: "rope_theta",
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
    rope_base: "rope.freq_base",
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
        if json_number(json, "partial_rotary_factor").is_some_and(|share| share != 1.0) {
            bail!("{PARTIAL_ROPE_MESSAGE}");
        }

        let mut config = Self::from_numbers(&JSON_KEYS, |key| json_number(json, key))?;
        config.may_tie_embedding = json["tie_word_embeddings"] != false;
        // A sliding window is not implemented. It makes no difference to a sequence that fits in
        // it, so sequences are held to that length.
        let slides = family == "mistral" || json["use_sliding_window"] == true;
        if slides && let Some(window) = json_number(json, "sliding_window") {
            config.context_length = config.context_length.min(window as usize);
        }

        match json_rope_scaling(json) {
            None | Some("default") => {}
            Some("linear") => {
                let factor = required_json_number(json, "factor")?;
                config.divide_rope_frequencies(repeat(factor));
            }
            Some("llama3") => config.scale_rope_as_llama3(json)?,
            Some(kind) => bail!("the RoPE scaling `{kind}` is not supported"),
        }
        Ok(config)
    }

    pub(super) fn from_gguf(metadata: &HashMap<String, GgufValue>) -> Result<Self> {
        let family = gguf_text(metadata, "general.architecture").unwrap_or_default();
        check_family(family)?;
        let number = |key: &str| gguf_number(metadata, &format!("{family}.{key}"));

        let mut config = Self::from_numbers(&GGUF_KEYS, number)?;
        if number("expert_count").is_some_and(|experts| experts > 0.0) {
            bail!("mixtures of experts are not supported");
        }
        if number("rope.dimension_count").is_some_and(|count| count != config.head_size as f64) {
            bail!("{PARTIAL_ROPE_MESSAGE}");
        }
        if family == "llama" {
            config.rope_pairs = RopePairs::Adjacent;
        }

        match gguf_text(metadata, &format!("{family}.rope.scaling.type")) {
            None | Some("none") => {}
            Some("linear") => {
                let factor = number("rope.scaling.factor").unwrap_or(1.0);
                config.divide_rope_frequencies(repeat(factor));
            }
            Some(kind) => bail!("the RoPE scaling `{kind}` is not supported"),
        }
        Ok(config)
    }

    /// Reads the numbers that both formats have. `number` looks one up by its key.
    fn from_numbers(keys: &ConfigKeys, number: impl Fn(&str) -> Option<f64>) -> Result<Self> {
        let count = |key| to_count(key, require(number(key), key)?);
        let count_or = |key, default: usize| to_count(key, number(key).unwrap_or(default as f64));

        let hidden_size = count(keys.hidden_size)?;
        let heads = count(keys.heads)?;
        let key_value_heads = count_or(keys.key_value_heads, heads)?;
        let head_size = count_or(keys.head_size, hidden_size / heads)?;
        if heads % key_value_heads != 0 || head_size % 2 != 0 {
            bail!(
                "{heads} heads of size {head_size} cannot share {key_value_heads} key-value heads"
            );
        }

        let rope_base = number(keys.rope_base).unwrap_or(DEFAULT_ROPE_BASE);
        let frequency = |pair| rope_base.powf(-2.0 * pair as f64 / head_size as f64);
        Ok(Self {
            layers: count(keys.layers)?,
            hidden_size,
            heads,
            key_value_heads,
            head_size,
            context_length: count(keys.context_length)?,
            norm_epsilon: number(keys.norm_epsilon).unwrap_or(DEFAULT_NORM_EPSILON) as f32,
            rope_frequencies: (0..head_size / 2).map(frequency).collect(),
            rope_pairs: RopePairs::HalfHeadApart,
            may_tie_embedding: true,
        })
    }

    /// Divides each frequency by its own factor.
    pub(super) fn divide_rope_frequencies(&mut self, factors: impl IntoIterator<Item = f64>) {
        for (frequency, factor) in self.rope_frequencies.iter_mut().zip(factors) {
            *frequency /= factor;
        }
    }

    /// Keeps the frequencies that make many turns within the context that the model was trained
    /// on, divides those that make few by the factor, and blends the two for those between.
    fn scale_rope_as_llama3(&mut self, json: &Value) -> Result<()> {
        let factor = required_json_number(json, "factor")?;
        let trained_context = required_json_number(json, "original_max_position_embeddings")?;
        let few_turns = required_json_number(json, "low_freq_factor")?;
        let many_turns = required_json_number(json, "high_freq_factor")?;
        for frequency in &mut self.rope_frequencies {
            let turns = trained_context * *frequency / TAU;
            let kept = ((turns - few_turns) / (many_turns - few_turns)).clamp(0.0, 1.0);
            *frequency *= kept + (1.0 - kept) / factor;
        }
        Ok(())
    }
}

/// A number of `config.json`. Versions of transformers keep the RoPE settings in different places,
/// so each place is tried.
fn json_number(json: &Value, key: &str) -> Option<f64> {
    let places = [&json["rope_parameters"], &json["rope_scaling"], json];
    places.into_iter().find_map(|place| place[key].as_f64())
}

fn required_json_number(json: &Value, key: &str) -> Result<f64> {
    require(json_number(json, key), key)
}

/// The kind of RoPE scaling that `config.json` names, under any of its spellings.
fn json_rope_scaling(json: &Value) -> Option<&str> {
    let places = [&json["rope_parameters"], &json["rope_scaling"]];
    places.into_iter().find_map(|place| place["rope_type"].as_str().or(place["type"].as_str()))
}

fn gguf_text<'a>(metadata: &'a HashMap<String, GgufValue>, key: &str) -> Option<&'a str> {
    match metadata.get(key)? {
        GgufValue::String(text) => Some(text),
        _ => None,
    }
}

fn gguf_number(metadata: &HashMap<String, GgufValue>, key: &str) -> Option<f64> {
    match metadata.get(key)? {
        GgufValue::F32(number) => Some(f64::from(*number)),
        GgufValue::I32(number) => Some(f64::from(*number)),
        other => other.to_u64().ok().map(|number| number as f64),
    }
}

fn check_family(family: &str) -> Result<()> {
    if !FAMILIES.contains(&family) {
        bail!("its architecture is `{family}`; the supported ones are {}", FAMILIES.join(", "));
    }
    Ok(())
}

fn require(value: Option<f64>, key: &str) -> Result<f64> {
    match value {
        Some(value) => Ok(value),
        None => bail!("its configuration has no `{key}`"),
    }
}

/// Checks that the value of `key` is a whole number from 1 to [`MAX_COUNT`].
fn to_count(key: &str, value: f64) -> Result<usize> {
    if !(1.0..=MAX_COUNT).contains(&value) || value.fract() != 0.0 {
        bail!("`{key}` cannot be {value}");
    }
    Ok(value as usize)
}
