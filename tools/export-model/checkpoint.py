"""Reads a Llama model with tied embeddings from the Hugging Face hub."""

import json
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401 (It teaches numpy BF16.)
import numpy as np
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors.numpy import load_file


class Checkpoint:
    def __init__(self, name: str) -> None:
        self.folder = Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))
        self.config = self.read_json("config.json")
        self.heads: int = self.config["num_attention_heads"]
        self.key_value_heads: int = self.config["num_key_value_heads"]
        self.head_size: int = self.config["hidden_size"] // self.heads
        self._tensors = load_file(self.folder / "model.safetensors")

    def read_json(self, name: str) -> Any:
        return json.loads((self.folder / name).read_bytes())

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self._tensors[f"model.{name}.weight"], dtype=np.float32)
