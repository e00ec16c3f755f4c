//! The transformer, on tiny random models whose logits transformers gave (`fixtures/models`).

use serde_json::{Value, json};
use sgc_decode::candle::quantized::gguf_file::{self, Value as Metadata};
use sgc_decode::candle::{self, DType, Device, Tensor};
use sgc_decode::{Bitmask, Decoder, Error, Input, Model, Transformer, Verifier, open_device};
use sgc_tokenizer::Repository;

use crate::toy::*;

const MODELS: [&str; 7] =
    ["llama", "mistral", "qwen2", "qwen3", "llama.gguf", "qwen2.gguf", "qwen3.gguf"];

pub fn try_load(path: &std::path::Path, dtype: Option<DType>) -> Result<Transformer, Error> {
    Transformer::load(&Repository::from_path(path)?, &Device::Cpu, dtype)
}

fn load(name: &str) -> Transformer {
    try_load(&fixture("models").join(name), None).unwrap()
}

/// A transformer that does not claim to be exact, so greedy drafts do not depend on the clock.
pub struct Untimed(pub Transformer);

type Cache = <Transformer as Model>::Cache;

impl Model for Untimed {
    type Cache = Cache;

    fn new_cache(&self) -> Cache {
        self.0.new_cache()
    }

    fn forward(&self, tokens: &[u32], cache: &mut Cache) -> candle::Result<Tensor> {
        self.0.forward(tokens, cache)
    }

    fn verifier(&self) -> Option<&dyn Verifier<Cache>> {
        Some(self)
    }
}

impl Verifier<Cache> for Untimed {
    fn states(&self, batch: &mut [Input<'_, Cache>]) -> candle::Result<Tensor> {
        self.0.states(batch)
    }

    fn logits(&self, states: &Tensor, needed: Option<&Bitmask>) -> candle::Result<Tensor> {
        self.0.logits(states, needed)
    }

    fn rewind(&self, cache: &mut Cache, tokens: usize) {
        self.0.rewind(cache, tokens);
    }

    fn vocab(&self) -> usize {
        Verifier::vocab(&self.0)
    }

    fn token_cost(&self) -> f64 {
        0.05
    }
}

pub fn read_json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(fixture(path)).unwrap()).unwrap()
}

#[track_caller]
pub fn assert_close(found: &Tensor, expected: &Tensor, tolerance: f32, name: &str) {
    let gaps = (found.to_dtype(DType::F32).unwrap() - expected).unwrap().abs().unwrap();
    let gaps = gaps.flatten_all().unwrap().to_vec1::<f32>().unwrap();
    assert!(gaps.iter().all(|&gap| gap <= tolerance), "{name}: {gaps:?}");
}

/// Quantized products also quantize their input, which magnifies a rounding difference.
fn rounding(name: &str) -> f32 {
    if name.ends_with(".gguf") { 0.15 } else { 1e-4 }
}

#[test]
fn logits_agree_with_transformers() {
    let expected = read_json("models/expected.json");
    let tokens: Vec<u32> = serde_json::from_value(expected["tokens"].clone()).unwrap();
    let full = MODELS.map(|name| (name, DType::F32, rounding(name)));
    let half = [
        ("qwen3", DType::F16, 0.03),
        ("qwen2", DType::BF16, 0.15),
        ("llama.gguf", DType::F16, 0.15),
    ];
    for (name, dtype, tolerance) in full.into_iter().chain(half) {
        let logits: Vec<f32> = serde_json::from_value(expected["logits"][name].clone()).unwrap();
        let logits =
            Tensor::new(logits, &Device::Cpu).unwrap().reshape((tokens.len(), ())).unwrap();
        let model = try_load(&fixture("models").join(name), Some(dtype)).unwrap();
        let found = model.forward_each(&tokens, &mut model.new_cache()).unwrap();
        assert_close(&found.narrow(1, 0, logits.dims()[1]).unwrap(), &logits, tolerance, name);
    }
}

#[test]
fn runs_of_any_length_give_the_logits_of_single_steps() {
    let mut rng = fastrand::Rng::with_seed(1);
    for name in MODELS {
        let model = load(name);
        let (mut in_runs, mut in_steps) = (model.new_cache(), model.new_cache());
        // The caches have to grow at 256 tokens: one within a run, the other at a step.
        let start: Vec<u32> = (0..248).map(|_| rng.u32(..64)).collect();
        model.forward(&start, &mut in_runs).unwrap();
        for half in start.chunks(124) {
            model.forward(half, &mut in_steps).unwrap();
        }
        for length in [3, 1, 1, 5, 1, 2] {
            let run: Vec<u32> = (0..length).map(|_| rng.u32(..64)).collect();
            let steps = run.iter().map(|&token| model.forward(&[token], &mut in_steps).unwrap());
            let expected = steps.reduce(|_, last| last).unwrap();
            // Only candle's quantized products may depend on the length of a pass.
            let tolerance = if model.is_exact() { 0.0 } else { rounding(name) };
            assert_eq!(model.is_exact(), !name.ends_with(".gguf"), "{name}");
            assert_close(&model.forward(&run, &mut in_runs).unwrap(), &expected, tolerance, name);
        }
    }
}

#[test]
fn forks_in_one_ragged_batch_do_not_disturb_each_other() {
    let model = load("qwen3");
    let mut rng = fastrand::Rng::with_seed(2);
    let mut rows = vec![(Vec::new(), model.new_cache()); 3];
    for _ in 0..12 {
        rows[rng.usize(..3)] = rows[rng.usize(..3)].clone();
        let runs = [1, 3, 2].map(|length| (0..length).map(|_| rng.u32(..64)).collect::<Vec<_>>());
        let batch = rows.iter_mut().zip(&runs).map(|((_, cache), run)| Input::new(run, cache));
        let logits = model.forward_batch(&mut batch.collect::<Vec<_>>()).unwrap();
        for (row, ((history, _), run)) in rows.iter_mut().zip(runs).enumerate() {
            history.extend(run);
            let alone = model.forward(history, &mut model.new_cache()).unwrap();
            assert_close(&logits.get(row).unwrap(), &alone, 1e-4, "qwen3");
        }
    }
}

#[test]
fn drafts_and_a_cached_prefix_give_the_logprobs_of_single_steps() {
    let model = Untimed(load("llama"));
    let grammar = gbnf(r#"([a-z] " of the world in the end. "){3}"#);
    let prompt: Vec<u32> = (0..300).collect();
    let mut decoder = Decoder::new(&model, &TOKENIZER);
    let plain = decoder.generate(&prompt, Some(&grammar), &greedy(|_| {})).unwrap();
    decoder.cache_prefix(&prompt[..280]).unwrap();
    let scored =
        decoder.generate(&prompt, Some(&grammar), &greedy(|p| p.logprobs = Some(0))).unwrap();
    assert_eq!(plain.completions[0].tokens, scored.completions[0].tokens);
    // A random model spells forced text as it likes, so only some of the drafts are right.
    assert!(plain.stats.accepted_tokens > 0 && scored.stats.accepted_tokens > 0);

    let mut cache = model.new_cache();
    let mut logits = model.forward(&prompt, &mut cache).unwrap();
    for entry in &scored.completions[0].logprobs {
        let logprobs = candle_nn::ops::log_softmax(&logits, 0).unwrap().to_vec1::<f32>().unwrap();
        assert!((f64::from(logprobs[entry.token as usize]) - entry.logprob).abs() < 1e-4);
        logits = model.forward(&[entry.token], &mut cache).unwrap();
    }
}

#[test]
fn what_cannot_be_run_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let error = || try_load(folder.path(), None).unwrap_err().to_string();
    assert!(error().ends_with("neither config.json with safetensors, nor a GGUF file"));
    let gguf = std::fs::read(fixture("models/llama.gguf")).unwrap();
    std::fs::write(folder.path().join("cut.gguf"), &gguf[..gguf.len() / 2]).unwrap();
    assert!(error().contains("cannot read"), "{}", error());
    std::fs::write(folder.path().join("whole.gguf"), &gguf).unwrap();
    assert!(error().ends_with("name one: cut.gguf, whole.gguf"));

    let weights = folder.path().join("model.safetensors");
    std::fs::copy(fixture("models/qwen3/model.safetensors"), weights).unwrap();
    for (key, value, expected) in [
        ("model_type", json!("gemma3"), "its architecture is `gemma3`"),
        ("hidden_act", json!("gelu"), "activation `gelu`"),
        ("quantization_config", json!({}), "quantized safetensors"),
        ("rope_parameters", json!({"rope_type": "yarn"}), "RoPE scaling `yarn`"),
        ("partial_rotary_factor", json!(0.5), "only a part of each head"),
        ("hidden_size", json!(null), "has no `hidden_size`"),
        ("num_attention_heads", json!(0), "`num_attention_heads` cannot be 0"),
        ("num_key_value_heads", json!(4), "has shape [32, 32], but the configuration implies"),
        ("num_hidden_layers", json!(3), "it has no tensor `model.layers.2."),
        ("num_hidden_layers", json!(1), "belongs to no layer"),
        ("tie_word_embeddings", json!(false), "it has no tensor `lm_head.weight`"),
    ] {
        let mut config = read_json("models/qwen3/config.json");
        config[key] = value;
        std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
        assert!(error().contains(expected), "{}", error());
    }
}

#[test]
fn gguf_metadata_that_cannot_be_followed_is_refused() {
    let mut file = std::fs::File::open(fixture("models/llama.gguf")).unwrap();
    let metadata = gguf_file::Content::read(&mut file).unwrap().metadata;
    for (key, value, expected) in [
        ("llama.expert_count", 8, "mixtures of experts"),
        ("llama.rope.dimension_count", 2, "only a part of each head"),
        ("general.alignment", 0, "it is damaged"),
    ] {
        let mut metadata = metadata.clone();
        metadata.insert(key.into(), Metadata::U32(value));
        let entries: Vec<_> = metadata.iter().map(|(key, value)| (key.as_str(), value)).collect();
        let mut changed = tempfile::NamedTempFile::new().unwrap();
        gguf_file::write(&mut changed, &entries, &[]).unwrap();
        let error = try_load(changed.path(), None).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_named_file_is_never_passed_over_for_its_neighbour() {
    let folder = tempfile::tempdir().unwrap();
    for name in ["config.json", "model.safetensors"] {
        std::fs::copy(fixture("models/llama").join(name), folder.path().join(name)).unwrap();
    }
    try_load(&folder.path().join("model.safetensors"), None).unwrap();
    std::fs::write(folder.path().join("tuned.gguf"), "version https://git-lfs").unwrap();
    let error = try_load(&folder.path().join("tuned.gguf"), None).unwrap_err().to_string();
    assert!(error.ends_with("neither a GGUF nor a safetensors file"), "{error}");
}

#[test]
fn a_cache_of_another_depth_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let weights = fixture("models/llama/model.safetensors");
    let mut tensors = sgc_decode::candle::safetensors::load(weights, &Device::Cpu).unwrap();
    tensors.retain(|name, _| !name.contains("layers.") || name.contains("layers.0."));
    sgc_decode::candle::safetensors::save(&tensors, folder.path().join("model.safetensors"))
        .unwrap();
    let mut config = read_json("models/llama/config.json");
    config["num_hidden_layers"] = json!(1);
    std::fs::write(folder.path().join("config.json"), config.to_string()).unwrap();
    let mut cache = try_load(folder.path(), None).unwrap().new_cache();
    let error = load("llama").forward(&[1], &mut cache).unwrap_err();
    assert!(error.to_string().contains("another model"), "{error}");
}

#[test]
fn devices_are_opened_by_name() {
    assert!(open_device("cpu").unwrap().is_cpu() && open_device("auto").is_ok());
    assert!(open_device("cuda:x").unwrap_err().to_string().contains("expected auto, cpu"));
    assert!(open_device("cuda:999").is_err());
}
