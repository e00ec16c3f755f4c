//! RoPE settings and sliding windows, in the many ways that a model's files can give them.

use std::fs::{self, File};

use serde_json::{Value, json};
use sgc_decode::candle::quantized::gguf_file::{self, Value as Metadata};
use sgc_decode::candle::{Device, Tensor};
use sgc_decode::{Error, Model, Transformer};

use crate::toy::fixture;
use crate::transformer::{assert_close, read_json, try_load};

/// A tiny model with these keys of its `config.json` replaced. The value `"absent"` removes a key.
fn changed(family: &str, changes: &Value) -> Result<Transformer, Error> {
    let folder = tempfile::tempdir().unwrap();
    for file in fixture("models").join(family).read_dir().unwrap().map(Result::unwrap) {
        fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
    }
    let mut config = read_json(&format!("models/{family}/config.json"));
    let fields = config.as_object_mut().unwrap();
    fields.extend(changes.as_object().unwrap().clone());
    fields.retain(|_, value| value != "absent");
    fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    try_load(folder.path(), None)
}

/// The tiny GGUF Llama with more metadata, whose keys follow `llama.rope.`.
fn changed_gguf(changes: &[(&str, Metadata)]) -> Result<Transformer, Error> {
    let mut file = File::open(fixture("models/llama.gguf")).unwrap();
    let mut content = gguf_file::Content::read(&mut file).unwrap();
    for (key, value) in changes {
        content.metadata.insert(format!("llama.rope.{key}"), value.clone());
    }
    let mut tensors = Vec::new();
    for name in content.tensor_infos.keys() {
        tensors.push((name, content.tensor(&mut file, name, &Device::Cpu).unwrap()));
    }
    let tensors: Vec<_> = tensors.iter().map(|(name, tensor)| (name.as_str(), tensor)).collect();
    let metadata: Vec<_> = content.metadata.iter().map(|(key, it)| (key.as_str(), it)).collect();
    let mut copy = tempfile::NamedTempFile::new().unwrap();
    gguf_file::write(&mut copy, &metadata, &tensors).unwrap();
    try_load(copy.path(), None)
}

fn kind(name: &str) -> (&'static str, Metadata) {
    ("scaling.type", Metadata::String(name.to_owned()))
}

fn factor(value: f32) -> (&'static str, Metadata) {
    ("scaling.factor", Metadata::F32(value))
}

fn old_factor(value: f32) -> (&'static str, Metadata) {
    ("scale_linear", Metadata::F32(value))
}

#[test]
fn rope_settings_give_the_logits_of_transformers() {
    let expected = read_json("models/rope.json");
    let tokens: Vec<u32> = serde_json::from_value(expected["tokens"].clone()).unwrap();
    for case in expected["cases"].as_array().unwrap() {
        let logits: Vec<f32> = serde_json::from_value(case["logits"].clone()).unwrap();
        let model = changed("llama", &case["changes"]).unwrap();
        let found = model.forward(&tokens, &mut model.new_cache()).unwrap();
        let found = found.narrow(0, 0, logits.len()).unwrap();
        let logits = Tensor::new(logits, &Device::Cpu).unwrap();
        assert_close(&found, &logits, 1e-4, &case["changes"].to_string());
    }
}

#[test]
fn gguf_scaling_is_linear_by_default_and_has_an_old_key() {
    let logits = |changes: &[(&str, Metadata)]| {
        let model = changed_gguf(changes).unwrap();
        let logits = model.forward(&[3, 17, 0, 42, 9], &mut model.new_cache()).unwrap();
        logits.to_vec1::<f32>().unwrap()
    };
    let unscaled = logits(&[]);
    let scaled = logits(&[kind("linear"), factor(4.0)]);
    assert_ne!(scaled, unscaled);

    assert_eq!(logits(&[factor(4.0)]), scaled);
    assert_eq!(logits(&[("scaling.factor", Metadata::F64(4.0))]), scaled);
    assert_eq!(logits(&[old_factor(4.0)]), scaled);
    assert_eq!(logits(&[kind("linear"), old_factor(4.0)]), scaled);
    assert_eq!(logits(&[factor(4.0), old_factor(2.0)]), scaled);
    assert_eq!(logits(&[kind("none"), factor(4.0)]), unscaled);
    assert_eq!(logits(&[factor(0.0), old_factor(2.0)]), unscaled);
}

#[test]
fn rope_settings_that_cannot_be_followed_are_refused_by_name() {
    for (scaling, expected) in [
        (json!({"type": "yarn", "factor": 4.0}), "RoPE scaling `yarn`"),
        (json!({"rope_type": "dynamic", "factor": 4.0}), "RoPE scaling `dynamic`"),
        (json!({"type": "linear"}), "has no `factor`"),
        (json!({"type": "linear", "factor": 0}), "`factor` cannot be 0"),
        (json!({"rope_theta": "1e6"}), "`rope_theta` is \"1e6\", not a number"),
        (json!({"type": 1}), "`type` is 1, not a string"),
        (json!({"partial_rotary_factor": 0.5}), "only a part of each head"),
        (json!({"full_attention": {"rope_type": "yarn"}}), "for each type of layer"),
        (json!("linear"), "`rope_scaling` is \"linear\", not an object"),
    ] {
        let error = changed("qwen2", &json!({"rope_scaling": scaling})).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
    for (change, expected) in [
        (kind("yarn"), "RoPE scaling `yarn`"),
        (old_factor(-2.0), "`rope.scale_linear` cannot be -2"),
        (factor(f32::NAN), "`rope.scaling.factor` cannot be NaN"),
        (("scaling.attn_factor", Metadata::F32(1.2)), "`rope.scaling.attn_factor`"),
        (("freq_base", Metadata::Bool(true)), "`llama.rope.freq_base` is not a number"),
    ] {
        let error = changed_gguf(&[change]).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_sliding_window_is_the_context_only_if_a_layer_uses_it() {
    let context = |family, changes: Value| {
        let mut all = json!({
            "max_position_embeddings": 8192, "use_sliding_window": true, "sliding_window": 8,
            "layer_types": "absent", "max_window_layers": "absent",
        });
        all.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        changed(family, &all).map(|model| model.context_length().unwrap())
    };
    let full = ["full_attention", "full_attention"];
    let mixed = ["full_attention", "sliding_attention"];
    for (family, changes, expected) in [
        ("llama", json!({}), 8192),
        ("mistral", json!({}), 8),
        ("mistral", json!({"sliding_window": null}), 8192),
        ("mistral", json!({"sliding_window": "absent"}), 4096),
        ("mistral", json!({"layer_types": full}), 8192),
        ("mistral", json!({"layer_types": mixed}), 8),
        ("qwen2", json!({}), 8192),
        ("qwen2", json!({"max_window_layers": 2}), 8192),
        ("qwen2", json!({"max_window_layers": 1}), 8),
        ("qwen2", json!({"max_window_layers": 0, "use_sliding_window": false}), 8192),
        ("qwen3", json!({"max_window_layers": 0, "sliding_window": "absent"}), 4096),
        ("qwen3", json!({"max_window_layers": 0, "layer_types": full}), 8192),
        ("qwen3", json!({"layer_types": mixed}), 8),
    ] {
        assert_eq!(context(family, changes.clone()).unwrap(), expected, "{family}: {changes}");
    }
    let error = context("qwen3", json!({"layer_types": ["chunked_attention"]})).unwrap_err();
    assert!(error.to_string().contains("layer type \"chunked_attention\""), "{error}");
}
