"""Writes SmolLM2 as a GGUF file of BF16 weights: to_gguf.py MODEL OUT"""

import sys

import gguf
from checkpoint import Checkpoint

LAYER_TENSORS = {
    "attn_norm": "input_layernorm",
    "attn_q": "self_attn.q_proj",
    "attn_k": "self_attn.k_proj",
    "attn_v": "self_attn.v_proj",
    "attn_output": "self_attn.o_proj",
    "ffn_norm": "post_attention_layernorm",
    "ffn_gate": "mlp.gate_proj",
    "ffn_up": "mlp.up_proj",
    "ffn_down": "mlp.down_proj",
}
SETTINGS = {
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "block_count": "num_hidden_layers",
    "feed_forward_length": "intermediate_size",
    "attention.head_count": "num_attention_heads",
    "attention.head_count_kv": "num_key_value_heads",
}


def add_tokenizer(file: gguf.GGUFWriter, model: Checkpoint) -> None:
    tokenizer = model.read_json("tokenizer.json")
    names = {token: name for name, token in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(names)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list([names[token] for token in range(len(names))])
    file.add_token_types(kinds)
    gguf.SpecialVocab(model.folder, load_merges=True).add_to_gguf(file)


def add_tensor(file: gguf.GGUFWriter, model: Checkpoint, name: str, source: str) -> None:
    weight = model.weight(source)
    if name.endswith(("attn_q", "attn_k")):
        # llama.cpp rotates neighbouring dimensions, where transformers pairs a head's two halves.
        halves = weight.reshape(-1, 2, model.head_size // 2, weight.shape[1])
        weight = halves.transpose(0, 2, 1, 3).reshape(weight.shape)
    kind = gguf.GGMLQuantizationType.BF16 if weight.ndim == 2 else gguf.GGMLQuantizationType.F32
    file.add_tensor(f"{name}.weight", gguf.quantize(weight, kind), raw_dtype=kind)


def main() -> None:
    model, file = Checkpoint(sys.argv[1]), gguf.GGUFWriter(sys.argv[2], "llama")
    for key, source in SETTINGS.items():
        file.add_uint32(f"llama.{key}", model.config[source])
    file.add_layer_norm_rms_eps(model.config["rms_norm_eps"])
    file.add_rope_freq_base(model.config["rope_theta"])
    add_tokenizer(file, model)
    add_tensor(file, model, "token_embd", "embed_tokens")
    add_tensor(file, model, "output_norm", "norm")
    for layer in range(model.config["num_hidden_layers"]):
        for name, source in LAYER_TENSORS.items():
            add_tensor(file, model, f"blk.{layer}.{name}", f"layers.{layer}.{source}")
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()


if __name__ == "__main__":
    main()
