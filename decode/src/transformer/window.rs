//! Finds out from `config.json` whether any layer attends through a sliding window.
//!
//! Many files give a window that no layer uses. Each family has its own rule, and the rules here
//! are those of transformers.

use candle_core::{Result, bail};
use serde_json::Value;

use super::settings::Settings;

/// The window of Mistral and Qwen if the file leaves the key out. `null` means that there is none.
const DEFAULT_WINDOW: f64 = 4096.0;

/// How many of Qwen's layers come before the first one with a window, if the file does not say.
const DEFAULT_FULL_LAYERS: f64 = 28.0;

/// The length of the window in tokens, if some layer uses it.
pub(super) fn window_in_use(json: &Value, family: &str, layers: usize) -> Result<Option<usize>> {
    let is_used = match family {
        "mistral" => lists_sliding_layer(json)?.unwrap_or(true),
        "qwen2" | "qwen3" => {
            let full_layers = json.number("max_window_layers")?.unwrap_or(DEFAULT_FULL_LAYERS);
            let has_sliding_layer =
                lists_sliding_layer(json)?.unwrap_or(layers as f64 > full_layers);
            has_sliding_layer && json["use_sliding_window"] == true
        }
        _ => false,
    };
    if !is_used {
        return Ok(None);
    }
    let window = match json.get("sliding_window") {
        Some(_) => json.positive("sliding_window")?,
        None => Some(DEFAULT_WINDOW),
    };
    Ok(window.map(|window| window.ceil() as usize))
}

/// Whether `layer_types` has a layer with a window, or `None` if the file has no such list.
fn lists_sliding_layer(json: &Value) -> Result<Option<bool>> {
    let layer_types = match &json["layer_types"] {
        Value::Null => return Ok(None),
        Value::Array(layer_types) => layer_types,
        other => bail!("`layer_types` is {other}, not a list"),
    };
    let mut has_sliding_layer = false;
    for layer_type in layer_types {
        match layer_type.as_str() {
            Some("full_attention" | "attention") => {}
            Some("sliding_attention") => has_sliding_layer = true,
            _ => bail!("the layer type {layer_type} is not supported"),
        }
    }
    Ok(Some(has_sliding_layer))
}
