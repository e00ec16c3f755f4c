"""Finds the vocabulary and the chat template of whatever a user calls a tokenizer."""

import os
import re
from collections.abc import Iterable
from typing import Any

from sgc._errors import TokenizerError
from sgc._native import Vocabulary

_CONFIGS = [
    "additional_chat_templates/tool_use.jinja",
    "chat_template.jinja",
    "config.json",
    "generation_config.json",
    "special_tokens_map.json",
    "tokenizer_config.json",
]
_OTHER_FORMATS = ["tekken*.json", "*.tiktoken", "*.model", "*.model.*", "vocab.*", "merges.txt"]
_HUB_ID = re.compile(r"(?P<id>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>.+))?", re.ASCII)
_FILE_ENDINGS = (".json", ".gguf", ".model", ".tiktoken")


def read_tokenizer(
    tokenizer: Any, end_tokens: Iterable[int] | None
) -> tuple[Vocabulary, str | None]:
    """The vocabulary, and the chat template for tools if there is one.

    `end_tokens`, if given, replace those that the model's configs name.
    """
    vocabulary, in_files = _read_files(tokenizer, end_tokens)
    # An object's template may have been replaced since it was loaded.
    template = getattr(tokenizer, "chat_template", None)
    if isinstance(template, dict):
        template = template.get("tool_use", template.get("default"))
    return vocabulary, template if isinstance(template, str) else in_files


def _read_files(tokenizer: Any, end_tokens: Iterable[int] | None) -> tuple[Vocabulary, str | None]:
    ends = None if end_tokens is None else list(end_tokens)
    if ends == []:
        raise ValueError("end_tokens cannot be empty")
    if isinstance(tokenizer, Vocabulary):
        return tokenizer if ends is None else Vocabulary(tokenizer.__reduce__()[1][0], ends), None
    if isinstance(tokenizer, os.PathLike):
        return Vocabulary._from_path(tokenizer, ends)
    if isinstance(tokenizer, str):
        return Vocabulary._from_path(_download_tokenizer(tokenizer), ends)

    # A multimodal processor, and vLLM's Mistral wrapper, hold the tokenizer proper.
    holders = (tokenizer, getattr(tokenizer, "tokenizer", None))
    for holder in holders:
        backend: Any = getattr(holder, "backend_tokenizer", holder)
        if hasattr(backend, "to_str"):
            eos = getattr(holder, "eos_token_id", None)
            configs = None if ends else _download_configs(getattr(holder, "name_or_path", ""))
            known = ends or ([] if eos is None else [eos])
            return Vocabulary._from_json(backend.to_str(), configs, known)
    for attribute in ("file_path", "vocab_file", "name_or_path"):
        for holder in holders:
            if origin := getattr(holder, attribute, None):
                return _read_files(origin, ends)
    raise TypeError(
        "a tokenizer is a hub id, a path, a Vocabulary, or a tokenizers or transformers object, "
        f"not {type(tokenizer).__name__}"
    )


def _download_tokenizer(spec: str) -> str:
    folder = _download(spec, ["tokenizer.json", *_CONFIGS])
    if os.path.isfile(os.path.join(folder, "tokenizer.json")):
        return folder
    return _download(spec, _OTHER_FORMATS)


def _download_configs(spec: str) -> str | None:
    """A tokenizer object knows one end token, and its model's configs may name more."""
    try:
        folder = _download(spec, _CONFIGS)
    except TokenizerError:
        return None
    return folder if os.path.isdir(folder) else None


def _download(spec: str, patterns: list[str]) -> str:
    """The local path of `spec`; for a hub id, a folder with the files that match."""
    hub_id = _HUB_ID.fullmatch(spec)
    if os.path.exists(spec) or not hub_id or hub_id["id"].endswith(_FILE_ENDINGS):
        return spec
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(hub_id["id"], revision=hub_id["revision"], allow_patterns=patterns)
    # The client's errors have no common base: they differ by its version and its HTTP library.
    except Exception as error:
        raise TokenizerError(
            f"{spec}: no such file or folder, and from the hub: {error}"
        ) from error
