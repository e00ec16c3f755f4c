//! The frequencies of rotary position embedding (RoPE): the angle by which each pair of a head's
//! dimensions turns from one position to the next.
//!
//! `config.json` is read as transformers reads it, and GGUF metadata as llama.cpp does.

use std::f64::consts::TAU;

use candle_core::{Result, bail};
use serde_json::Value;

use super::settings::{GgufSection, Settings, require};

/// The base of the frequencies if the configuration gives none, in both formats.
const DEFAULT_BASE: f64 = 10_000.0;

const PARTIAL_ROPE_MESSAGE: &str = "RoPE on only a part of each head is not supported";

/// The key for the context that a model was trained on before its RoPE was scaled.
const TRAINED_CONTEXT: &str = "original_max_position_embeddings";

pub(super) fn from_json(json: &Value, head_size: usize) -> Result<Vec<f64>> {
    let rope = json_rope_settings(json)?;
    // Older versions of transformers keep these two at the top of the file.
    let here_or_at_top = |key| match rope.positive(key)? {
        None => json.positive(key),
        value => Ok(value),
    };
    if here_or_at_top("partial_rotary_factor")?.is_some_and(|share| share != 1.0) {
        bail!("{PARTIAL_ROPE_MESSAGE}");
    }
    let frequencies = unscaled(here_or_at_top("rope_theta")?, head_size);

    match rope.text("rope_type")?.or(rope.text("type")?) {
        None | Some("default") => Ok(frequencies),
        Some("linear") => Ok(scale_linearly(frequencies, required(rope, "factor")?)),
        Some("llama3") => scale_as_llama3(frequencies, rope, json),
        Some(kind) => bail!("the RoPE scaling `{kind}` is not supported"),
    }
}

/// The object that holds the RoPE settings, or `null`. The older key is the one that model cards
/// tell users to add, and it replaces the newer one whole.
fn json_rope_settings(json: &Value) -> Result<&Value> {
    for key in ["rope_scaling", "rope_parameters"] {
        match &json[key] {
            Value::Null => {}
            Value::Object(fields) if fields.is_empty() => {}
            Value::Object(fields) if fields.values().any(Value::is_object) => {
                bail!("`{key}` has RoPE settings for each type of layer, which is not supported");
            }
            Value::Object(_) => return Ok(&json[key]),
            other => bail!("`{key}` is {other}, not an object"),
        }
    }
    Ok(&Value::Null)
}

pub(super) fn from_gguf(model: &GgufSection<'_>, head_size: usize) -> Result<Vec<f64>> {
    if model.number("rope.dimension_count")?.is_some_and(|count| count != head_size as f64) {
        bail!("{PARTIAL_ROPE_MESSAGE}");
    }
    let frequencies = unscaled(model.positive("rope.freq_base")?, head_size);
    let factor = match model.text("rope.scaling.type")? {
        Some("none") => 1.0,
        None | Some("linear") => gguf_linear_factor(model)?,
        Some(kind) => bail!("the RoPE scaling `{kind}` is not supported"),
    };
    // llama.cpp multiplies the queries and keys by this, whatever the kind of scaling.
    if model.number("rope.scaling.attn_factor")?.is_some_and(|factor| factor != 1.0) {
        bail!("a `rope.scaling.attn_factor` other than 1 is not supported");
    }
    Ok(scale_linearly(frequencies, factor))
}

/// The factor under its present key, or else under its old one. A factor of 0 means none.
fn gguf_linear_factor(model: &GgufSection<'_>) -> Result<f64> {
    for key in ["rope.scaling.factor", "rope.scale_linear"] {
        match model.number(key)? {
            None => {}
            Some(0.0) => break,
            Some(_) => return required(model, key),
        }
    }
    Ok(1.0)
}

fn required(settings: &impl Settings, key: &str) -> Result<f64> {
    require(settings.positive(key)?, key)
}

fn unscaled(base: Option<f64>, head_size: usize) -> Vec<f64> {
    let base = base.unwrap_or(DEFAULT_BASE);
    let frequency = |pair| base.powf(-2.0 * pair as f64 / head_size as f64);
    (0..head_size / 2).map(frequency).collect()
}

fn scale_linearly(frequencies: Vec<f64>, factor: f64) -> Vec<f64> {
    frequencies.into_iter().map(|frequency| frequency / factor).collect()
}

/// Keeps the frequencies that make many turns within the context that the model was trained on,
/// divides those that make few by the factor, and blends the two for those between.
fn scale_as_llama3(mut frequencies: Vec<f64>, rope: &Value, json: &Value) -> Result<Vec<f64>> {
    let factor = required(rope, "factor")?;
    let few_turns = required(rope, "low_freq_factor")?;
    let many_turns = required(rope, "high_freq_factor")?;
    if many_turns < few_turns {
        bail!("`high_freq_factor` cannot be less than `low_freq_factor`");
    }
    // For this one setting, the top of the file wins.
    let trained_context = match json.positive(TRAINED_CONTEXT)?.or(rope.positive(TRAINED_CONTEXT)?)
    {
        Some(length) => length,
        None => required(json, "max_position_embeddings")?,
    };
    for frequency in &mut frequencies {
        let turns = trained_context * *frequency / TAU;
        let kept = ((turns - few_turns) / (many_turns - few_turns)).clamp(0.0, 1.0);
        *frequency *= kept + (1.0 - kept) / factor;
    }
    Ok(frequencies)
}

/// Divides each frequency by its own factor, which is how GGUF stores Llama 3's scaling.
pub(super) fn divide_each(frequencies: &mut [f64], factors: &[f32]) -> Result<()> {
    if factors.len() != frequencies.len() {
        bail!("it has {} RoPE factors for {} frequencies", factors.len(), frequencies.len());
    }
    for (frequency, &factor) in frequencies.iter_mut().zip(factors) {
        *frequency /= f64::from(factor);
    }
    Ok(())
}
