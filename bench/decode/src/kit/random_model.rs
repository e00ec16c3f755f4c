//! A small Llama with random weights, and a tokenizer about as large as Llama 3's.

use std::collections::HashMap;
use std::path::Path;

use serde_json::{Map, Value, json};
use sgc_decode::candle::{DType, Device, Tensor, safetensors};

use crate::Result;

/// The tokens that have text. The end token follows them.
const TEXT_TOKENS: usize = 128_000;
/// Real models have spare logits too. This number is no multiple of any block's size.
const LOGITS: usize = 128_259;
const HIDDEN: usize = 256;
const LAYERS: usize = 4;

pub fn write(folder: &Path) -> Result<()> {
    let config = json!({
        "model_type": "llama",
        "hidden_size": HIDDEN,
        "num_hidden_layers": LAYERS,
        "num_attention_heads": 4,
        "num_key_value_heads": 2,
        "max_position_embeddings": 1024,
        "eos_token_id": TEXT_TOKENS,
    });
    std::fs::write(folder.join("config.json"), config.to_string())?;
    std::fs::write(folder.join("tokenizer.json"), tokenizer().to_string())?;
    Ok(safetensors::save(&weights()?, folder.join("model.safetensors"))?)
}

fn weights() -> Result<HashMap<String, Tensor>> {
    let mut matrices = vec![("embed_tokens".to_owned(), LOGITS, HIDDEN)];
    let mut norms = vec!["norm".to_owned()];
    for layer in 0..LAYERS {
        for (name, outputs, inputs) in [
            ("self_attn.q_proj", HIDDEN, HIDDEN),
            ("self_attn.k_proj", HIDDEN / 2, HIDDEN),
            ("self_attn.v_proj", HIDDEN / 2, HIDDEN),
            ("self_attn.o_proj", HIDDEN, HIDDEN),
            ("mlp.gate_proj", 3 * HIDDEN, HIDDEN),
            ("mlp.up_proj", 3 * HIDDEN, HIDDEN),
            ("mlp.down_proj", HIDDEN, 3 * HIDDEN),
        ] {
            matrices.push((format!("layers.{layer}.{name}"), outputs, inputs));
        }
        let names = ["input_layernorm", "post_attention_layernorm"];
        norms.extend(names.map(|name| format!("layers.{layer}.{name}")));
    }

    let mut rng = fastrand::Rng::with_seed(0);
    let mut tensors = HashMap::new();
    for (name, outputs, inputs) in matrices {
        // This keeps the variance of the outputs at that of the inputs.
        let spread = (12.0 / inputs as f32).sqrt();
        let values = (0..outputs * inputs).map(|_| (rng.f32() - 0.5) * spread).collect();
        let matrix = Tensor::from_vec(values, (outputs, inputs), &Device::Cpu)?;
        tensors.insert(format!("model.{name}.weight"), matrix.to_dtype(DType::BF16)?);
    }
    for name in norms {
        let ones = Tensor::ones(HIDDEN, DType::BF16, &Device::Cpu)?;
        tensors.insert(format!("model.{name}.weight"), ones);
    }
    Ok(tensors)
}

/// A byte-level BPE of the bytes, some of JSON's signs, and short runs of letters.
fn tokenizer() -> Value {
    // A byte that prints as itself stands for itself, and the others get characters from U+0100 on.
    let mut stand_ins = '\u{100}'..;
    let prints = |byte: u8| matches!(byte, 33..=126 | 161..=172 | 174..=255);
    let characters = (0..=255)
        .filter_map(|byte| if prints(byte) { Some(byte.into()) } else { stand_ins.next() });
    let mut tokens: Vec<String> = characters.map(|character: char| character.into()).collect();

    let signs = [["\"", ":"], ["\"", ","], ["{", "\""], ["\"", "}"], ["Ġ", "\""], ["Ġ", "Ġ"]];
    let mut merges: Vec<[String; 2]> = signs.map(|pair| pair.map(String::from)).into();
    let mut stems: Vec<String> = ('a'..='z').chain(['Ġ']).map(String::from).collect();
    let mut next_stem = 0;
    while tokens.len() + merges.len() < TEXT_TOKENS {
        for letter in 'a'..='z' {
            merges.push([stems[next_stem].clone(), letter.into()]);
            stems.push(format!("{}{letter}", stems[next_stem]));
        }
        next_stem += 1;
    }
    merges.truncate(TEXT_TOKENS - tokens.len());
    tokens.extend(merges.iter().map(|pair| pair.concat()));

    let vocab: Map<_, _> = tokens.into_iter().zip((0..).map(Value::from)).collect();
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
    let end = json!({
        "id": TEXT_TOKENS, "content": "<end>", "special": true,
        "single_word": false, "lstrip": false, "rstrip": false, "normalized": false,
    });
    json!({
        "added_tokens": [end],
        "pre_tokenizer": bytes,
        "decoder": bytes,
        "model": {"type": "BPE", "vocab": vocab, "merges": merges},
    })
}
