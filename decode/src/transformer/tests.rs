//! The network that GPUs run, on the CPU. The integration tests hold the other one to transformers.

use candle_core::{DType, Device};
use sgc_tokenizer::Repository;

use super::Transformer;
use super::load::load;
use crate::{Input, Model, Verifier};

/// The logits of a few passes: a prompt, and then forks whose drafts are partly taken back.
fn logits_of_some_passes(model: &Transformer) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut random = |count| (0..count).map(|_| rng.u32(..64)).collect::<Vec<_>>();
    let mut cache = model.new_cache();
    // The buffers of the tensors have to grow at 256 tokens.
    let mut all = vec![model.forward(&random(250), &mut cache).unwrap()];
    let mut forks = [cache.clone(), cache];
    for _ in 0..4 {
        let (long, short) = (random(5), random(1));
        let [first, second] = &mut forks;
        let drafted = Input { tokens: &long, cache: first, drafted: 3 };
        let states = model.states(&mut [drafted, Input::new(&short, second)]).unwrap();
        all.push(model.logits(&states, None).unwrap());
        model.rewind(first, 2);
        forks.reverse();
    }
    let floats = all.iter().map(|logits| logits.flatten_all()?.to_dtype(DType::F32)?.to_vec1());
    floats.flat_map(Result::<Vec<f32>, _>::unwrap).collect()
}

#[test]
fn both_networks_give_the_same_logits() {
    let dense = ["llama", "mistral", "qwen2", "qwen3"].map(|name| (name, DType::F32, 1e-4));
    let rounded = [("qwen3", DType::F16, 0.05), ("llama.gguf", DType::F32, 0.2)];
    for (name, dtype, tolerance) in dense.into_iter().chain(rounded) {
        let path = format!("{}/../fixtures/models/{name}", env!("CARGO_MANIFEST_DIR"));
        let files = Repository::from_path(path).unwrap();
        let [own, on_tensors] = [true, false].map(|is_own_code| {
            logits_of_some_passes(&load(&files, &Device::Cpu, Some(dtype), is_own_code).unwrap())
        });
        assert_eq!(own.len(), on_tensors.len());
        for (own, other) in own.iter().zip(on_tensors) {
            assert!((own - other).abs() <= tolerance, "{name}: {own} is not {other}");
        }
    }
}
