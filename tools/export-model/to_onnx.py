"""Writes SmolLM2 as a folder that transformers.js loads: to_onnx.py MODEL OUT

The graph is in F32, uses ONNX Runtime's own attention, and takes no padding.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from checkpoint import Checkpoint
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, numpy_helper


class Graph:
    def __init__(self, model: Checkpoint) -> None:
        self.model = model
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: ArrayLike) -> str:
        self.constants.append(numpy_helper.from_array(np.asarray(value), f"c{len(self.constants)}"))
        return self.constants[-1].name

    def op(self, kind: str, *inputs: str, outputs: tuple[str, ...] = (), **settings: Any) -> str:
        """Adds a node, and gives its first output. `outputs` names any after that."""
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name, *outputs], **settings))
        return name

    def times(self, states: str, weight: str) -> str:
        return self.op("MatMul", states, self.constant(self.model.weight(weight).T))

    def normed(self, states: str, weight: str) -> str:
        scale, epsilon = self.constant(self.model.weight(weight)), self.model.config["rms_norm_eps"]
        return self.op("SimplifiedLayerNormalization", states, scale, epsilon=epsilon)

    def position_inputs(self) -> list[str]:
        """Each row's last position, the longest length, and the tables of cosines and sines."""
        lengths = self.op("ReduceSum", "attention_mask", self.constant([1]), keepdims=0)
        last = self.op("Sub", lengths, self.constant(1))
        longest = self.op("ReduceMax", lengths, keepdims=0)
        size, config = self.model.head_size, self.model.config
        frequencies = config["rope_theta"] ** (-np.arange(0, size, 2) / size)
        angles = np.outer(np.arange(config["max_position_embeddings"]), frequencies)
        counts = [self.op("Cast", count, to=TensorProto.INT32) for count in (last, longest)]
        return counts + [self.constant(wave(angles).astype("f4")) for wave in (np.cos, np.sin)]

    def layer(self, states: str, index: int, positions: list[str]) -> str:
        name = f"layers.{index}"
        normed = self.normed(states, f"{name}.input_layernorm")
        mixed = self.op(
            "GroupQueryAttention",
            *(self.times(normed, f"{name}.self_attn.{part}_proj") for part in "qkv"),
            f"past_key_values.{index}.key",
            f"past_key_values.{index}.value",
            *positions,
            outputs=(f"present.{index}.key", f"present.{index}.value"),
            domain="com.microsoft",
            num_heads=self.model.heads,
            kv_num_heads=self.model.key_value_heads,
            do_rotary=1,
        )
        states = self.op("Add", states, self.times(mixed, f"{name}.self_attn.o_proj"))
        normed = self.normed(states, f"{name}.post_attention_layernorm")
        gate, up = (self.times(normed, f"{name}.mlp.{part}_proj") for part in ("gate", "up"))
        gated = self.op("Mul", self.op("Mul", gate, self.op("Sigmoid", gate)), up)
        return self.op("Add", states, self.times(gated, f"{name}.mlp.down_proj"))


def build(model: Checkpoint) -> onnx.ModelProto:
    graph, layers = Graph(model), range(model.config["num_hidden_layers"])
    positions = graph.position_inputs()
    states = graph.op("Gather", graph.constant(model.weight("embed_tokens")), "input_ids")
    for index in layers:
        states = graph.layer(states, index, positions)
    logits = graph.times(graph.normed(states, "norm"), "embed_tokens")
    graph.nodes.append(helper.make_node("Identity", [logits], ["logits"]))

    def caches(prefix: str, length: str) -> list[onnx.ValueInfoProto]:
        shape = ["batch_size", model.key_value_heads, length, model.head_size]
        names = [f"{prefix}.{index}.{part}" for index in layers for part in ("key", "value")]
        return [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in names]

    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, ["batch_size", f"{name}_length"])
        for name in ("input_ids", "attention_mask")
    ]
    inputs += caches("past_key_values", "past_sequence_length")
    outputs = [helper.make_tensor_value_info("logits", TensorProto.FLOAT, None)]
    outputs += caches("present", "total_sequence_length")
    whole = helper.make_graph(graph.nodes, "llama", inputs, outputs, graph.constants)
    operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(whole, opset_imports=operators, ir_version=8)


def main() -> None:
    model, out = Checkpoint(sys.argv[1]), Path(sys.argv[2])
    (out / "onnx").mkdir(parents=True)
    for file in model.folder.glob("*.json"):
        shutil.copyfile(file, out / file.name)
    onnx.save(build(model), out / "onnx/model.onnx")


if __name__ == "__main__":
    main()
