#!/usr/bin/env python3
"""Fetches real tokenizers into a folder, one subfolder each, for the checks that need them.

They are their makers' own files and keep their makers' licences, so do not commit them.
Needs pip and cargo. A tokenizer that is already there is left alone.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path

Fetch = Callable[[Path], dict[str, bytes]]


def from_hub(model: str) -> Fetch:
    """The tokenizer and configs of a model on the Hugging Face hub."""
    hub = os.environ.get("HF_ENDPOINT", "https://huggingface.co")
    names = ["tokenizer.json", "tokenizer_config.json", "generation_config.json", "config.json"]

    def download(name: str) -> bytes:
        with urllib.request.urlopen(f"{hub}/{model}/resolve/main/{name}", timeout=300) as reply:
            return bytes(reply.read())

    return lambda _: {name: download(name) for name in names}


def from_wheel(requirement: str, member: str, name: str) -> Fetch:
    """One file of a Python package."""

    def fetch(scratch: Path) -> dict[str, bytes]:
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--only-binary=:all:", "--dest", scratch, requirement], check=True)
        with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
            return {name: wheel.read(member)}

    return fetch


def from_crate(crate: str, version: str, member: str) -> Fetch:
    """One file of a Rust crate."""

    def fetch(scratch: Path) -> dict[str, bytes]:
        manifest = scratch / "Cargo.toml"
        manifest.write_text(
            '[workspace]\n[package]\nname = "fetch"\nedition = "2024"\n[lib]\npath = "lib.rs"\n'
            f'[dependencies]\n{crate} = "={version}"\n'
        )
        cargo = ["cargo", "metadata", "--quiet", "--format-version=1", "--manifest-path"]
        packages = json.loads(subprocess.check_output([*cargo, str(manifest)]))["packages"]
        (root,) = (Path(p["manifest_path"]).parent for p in packages if p["name"] == crate)
        return {Path(member).name: (root / member).read_bytes()}

    return fetch


MISTRAL = "mistral-common==1.13.1"
TOKENIZERS = {
    "gpt2": from_hub("openai-community/gpt2"),
    "smollm2": from_hub("HuggingFaceTB/SmolLM2-135M-Instruct"),
    "llama3": from_wheel(
        "llama-models==0.3.0", "llama_models/llama3/tokenizer.model", "tokenizer.model"
    ),
    "mistral": from_wheel(
        MISTRAL, "mistral_common/data/mistral_instruct_tokenizer_240323.model.v3", "tokenizer.model"
    ),
    "tekken": from_wheel(MISTRAL, "mistral_common/data/tekken_240718.json", "tekken.json"),
    "qwen": from_wheel("dashscope==2.0.2", "dashscope/resources/qwen.tiktoken", "qwen.tiktoken"),
    "o200k": from_crate("tiktoken-rs", "0.12.1", "assets/o200k_base.tiktoken"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help=f"some of: {', '.join(TOKENIZERS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(TOKENIZERS):
        parser.error(f"unknown tokenizers: {', '.join(sorted(unknown))}")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for name in arguments.names or TOKENIZERS:
        target = arguments.folder / name
        if not target.exists():
            with tempfile.TemporaryDirectory() as scratch:
                complete = Path(scratch, name)
                complete.mkdir()
                for file, content in TOKENIZERS[name](Path(scratch)).items():
                    (complete / file).write_bytes(content)
                shutil.move(complete, target)
        print(target)


if __name__ == "__main__":
    main()
