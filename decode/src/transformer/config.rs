//! A model's shape, from `config.json` or from GGUF metadata.
//!
//! Whatever would change the result and is not implemented is refused by name.

use std::collections::HashMap;
use std::f64::consts::TAU;

use candle_core::quantized::gguf_file::Value as Metadata;
use candle_core::{Result, bail};
use serde_json::Value;

const FAMILIES: [&str; 4] = ["llama", "mistral", "qwen2", "qwen3"];
const PARTIAL_ROPE: &str = "RoPE on only a part of each head is not supported";

pub(super) struct Config {
    pub(super) layers: usize,
    pub(super) hidden: usize,
    pub(super) heads: usize,
    pub(super) kv_heads: usize,
    pub(super) head_dim: usize,
    pub(super) context: usize,
    pub(super) norm_eps: f32,
    /// The angle by which each pair of a head's dimensions turns from one position to the next.
    pub(super) frequencies: Vec<f64>,
    /// Whether those pairs are neighbours, as in GGUF's Llama, or half a head apart.
    pub(super) interleaved: bool,
    /// Whether the embedding may stand in for a missing output matrix.
    pub(super) tied: bool,
}

impl Config {
    pub(super) fn from_json(json: &Value) -> Result<Self> {
        let family = json["model_type"].as_str().unwrap_or_default();
        check_family(family)?;
        if !json["quantization_config"].is_null() {
            bail!("quantized safetensors are not supported; use a GGUF file");
        }
        if let Some(activation) = json["hidden_act"].as_str().filter(|&name| name != "silu") {
            bail!("the activation `{activation}` is not supported");
        }
        let rope = [&json["rope_parameters"], &json["rope_scaling"]];
        let number = |key: &str| rope.into_iter().chain([json]).find_map(|json| json[key].as_f64());
        if number("partial_rotary_factor").is_some_and(|share| share != 1.0) {
            bail!("{PARTIAL_ROPE}");
        }
        let mut config = Self::new(
            number,
            ["num_hidden_layers", "hidden_size", "num_attention_heads", "max_position_embeddings"],
            ["num_key_value_heads", "head_dim", "rms_norm_eps", "rope_theta"],
        )?;
        config.tied = json["tie_word_embeddings"] != false;
        // Within its window a sliding model attends to everything, so that is how far we go.
        if let Some(window) = number("sliding_window")
            && (family == "mistral" || json["use_sliding_window"] == true)
        {
            config.context = config.context.min(window as usize);
        }

        let kinds = rope.into_iter().flat_map(|rope| [&rope["rope_type"], &rope["type"]]);
        let required = |key| require(number(key), key);
        match kinds.filter_map(Value::as_str).next() {
            None | Some("default") => {}
            Some("linear") => config.slow_down(std::iter::repeat(required("factor")?)),
            Some("llama3") => {
                let (factor, trained) =
                    (required("factor")?, required("original_max_position_embeddings")?);
                let (low, high) = (required("low_freq_factor")?, required("high_freq_factor")?);
                // Pairs that turn often within the trained context stay; slow ones are stretched.
                for frequency in &mut config.frequencies {
                    let kept = ((trained * *frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                    *frequency *= kept + (1.0 - kept) / factor;
                }
            }
            Some(kind) => bail!("the RoPE scaling `{kind}` is not supported"),
        }
        Ok(config)
    }

    pub(super) fn from_gguf(metadata: &HashMap<String, Metadata>) -> Result<Self> {
        let text = |key: &str| Some(metadata.get(key)?.to_string().ok()?.as_str());
        let family = text("general.architecture").unwrap_or_default();
        check_family(family)?;
        let number = |key: &str| match *metadata.get(&format!("{family}.{key}"))? {
            Metadata::F32(number) => Some(number.into()),
            Metadata::I32(number) => Some(number.into()),
            ref other => other.to_u64().ok().map(|number| number as f64),
        };
        let mut config = Self::new(
            number,
            ["block_count", "embedding_length", "attention.head_count", "context_length"],
            [
                "attention.head_count_kv",
                "attention.key_length",
                "attention.layer_norm_rms_epsilon",
                "rope.freq_base",
            ],
        )?;
        if number("expert_count").is_some_and(|experts| experts > 0.0) {
            bail!("mixtures of experts are not supported");
        }
        if number("rope.dimension_count").is_some_and(|count| count != config.head_dim as f64) {
            bail!("{PARTIAL_ROPE}");
        }
        config.interleaved = family == "llama";
        match text(&format!("{family}.rope.scaling.type")) {
            None | Some("none") => {}
            Some("linear") => {
                config.slow_down(std::iter::repeat(number("rope.scaling.factor").unwrap_or(1.0)));
            }
            Some(kind) => bail!("the RoPE scaling `{kind}` is not supported"),
        }
        Ok(config)
    }

    /// Reads the numbers that both formats have, by that format's names for them.
    fn new(
        number: impl Fn(&str) -> Option<f64>,
        [layers, hidden, heads, context]: [&str; 4],
        [kv_heads, head_dim, norm_eps, theta]: [&str; 4],
    ) -> Result<Self> {
        let count = |key, default: Option<usize>| {
            let value = require(number(key).or(default.map(|count| count as f64)), key)?;
            if !(1.0..=f64::from(1 << 24)).contains(&value) || value.fract() != 0.0 {
                bail!("`{key}` cannot be {value}");
            }
            Ok(value as usize)
        };
        let (hidden, heads) = (count(hidden, None)?, count(heads, None)?);
        let kv_heads = count(kv_heads, Some(heads))?;
        let head_dim = count(head_dim, Some(hidden / heads))?;
        if heads % kv_heads != 0 || head_dim % 2 != 0 {
            bail!("{heads} heads of size {head_dim} cannot share {kv_heads} key-value heads");
        }
        let theta = number(theta).unwrap_or(10_000.0);
        let frequency = |pair| theta.powf(-2.0 * pair as f64 / head_dim as f64);
        Ok(Self {
            layers: count(layers, None)?,
            hidden,
            heads,
            kv_heads,
            head_dim,
            context: count(context, None)?,
            norm_eps: number(norm_eps).unwrap_or(1e-6) as f32,
            frequencies: (0..head_dim / 2).map(frequency).collect(),
            interleaved: false,
            tied: true,
        })
    }

    /// Divides each frequency by its factor.
    pub(super) fn slow_down(&mut self, factors: impl IntoIterator<Item = f64>) {
        for (frequency, factor) in self.frequencies.iter_mut().zip(factors) {
            *frequency /= factor;
        }
    }
}

fn check_family(family: &str) -> Result<()> {
    if !FAMILIES.contains(&family) {
        bail!("its architecture is `{family}`; the supported ones are {}", FAMILIES.join(", "));
    }
    Ok(())
}

fn require(value: Option<f64>, key: &str) -> Result<f64> {
    value.ok_or_else(|| candle_core::Error::msg(format!("its configuration has no `{key}`")))
}
