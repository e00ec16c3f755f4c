"""Finds the vocabulary and the chat template of whatever a user calls a tokenizer."""

import os
from collections.abc import Iterable
from typing import Any

from sgc._hub import download_configs, download_tokenizer
from sgc._native import Vocabulary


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
        return Vocabulary._from_path(download_tokenizer(tokenizer), ends)

    # A multimodal processor, and vLLM's Mistral wrapper, hold the tokenizer proper.
    holders = (tokenizer, getattr(tokenizer, "tokenizer", None))
    for holder in holders:
        backend: Any = getattr(holder, "backend_tokenizer", holder)
        if hasattr(backend, "to_str"):
            eos = getattr(holder, "eos_token_id", None)
            configs = None if ends else download_configs(getattr(holder, "name_or_path", ""))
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
