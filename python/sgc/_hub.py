"""Downloads a tokenizer's files with `huggingface_hub`, and checks that the cache has them all.

Without a network, that client may give whatever part of a model is cached. A config that is left
out would take end tokens with it.
"""

import json
import os
import re
import warnings
from pathlib import Path

from sgc._errors import TokenizerError

_ADDED_TOKENS = "added_tokens.json"
_GENERATION_CONFIG = "generation_config.json"
_CONFIGS = [
    "additional_chat_templates/tool_use.jinja",
    "chat_template.jinja",
    "config.json",
    _GENERATION_CONFIG,
    "special_tokens_map.json",
    "tokenizer_config.json",
]
_OTHER_FORMATS = ["tekken*.json", "*.tiktoken", "*.model", "*.model.*", "vocab.*", "merges.txt"]
_HUB_ID = re.compile(r"(?P<id>\w[\w.-]*(/\w[\w.-]*)?)(@(?P<revision>.+))?", re.ASCII)
_FILE_ENDINGS = (".json", ".gguf", ".model", ".tiktoken")
# The cache's folders with a list of each commit's files: the client's own, and the Rust client's.
_LISTINGS = ["trees", "listings"]


def download_tokenizer(spec: str) -> str:
    """The local path of `spec`; for a hub id, a folder with its tokenizer and configs."""
    hub_id = _parse_hub_id(spec)
    if not hub_id:
        return spec
    names = ["tokenizer.json", *_CONFIGS]
    folder = _download(hub_id, names)
    _check_cached(hub_id, folder, names)
    if _may_need_added_tokens(folder):
        _download(hub_id, [_ADDED_TOKENS])
        _check_cached(hub_id, folder, [_ADDED_TOKENS])
    if not (folder / "tokenizer.json").is_file():
        _download(hub_id, _OTHER_FORMATS)
    return str(folder)


def download_configs(spec: str) -> str | None:
    """A tokenizer object knows one end token, and its model's configs may name more."""
    hub_id = _parse_hub_id(spec)
    if not hub_id:
        return spec if os.path.isdir(spec) else None
    folder = None
    try:
        folder = _download(hub_id, _CONFIGS)
        _check_cached(hub_id, folder, _CONFIGS)
    except TokenizerError as error:
        # The client names the folder if it has found it incomplete. With no folder at all, the
        # object's name need not be a model's.
        folder = folder or getattr(error.__cause__, "snapshot_path", None)
        if folder:
            warnings.warn(f"{error}. Some end tokens may be missing.", stacklevel=2)
    return str(folder) if folder and os.path.isdir(folder) else None


def _parse_hub_id(spec: str) -> re.Match[str] | None:
    hub_id = _HUB_ID.fullmatch(spec)
    if os.path.exists(spec) or not hub_id or hub_id["id"].endswith(_FILE_ENDINGS):
        return None
    return hub_id


def _download(hub_id: re.Match[str], patterns: list[str]) -> Path:
    """The commit's folder in the cache, with the files that match."""
    from huggingface_hub import snapshot_download

    try:
        path = snapshot_download(hub_id["id"], revision=hub_id["revision"], allow_patterns=patterns)
    # The client's errors have no common base: they differ by its version and its HTTP library.
    except Exception as error:
        raise TokenizerError(
            f"{hub_id.string}: no such file or folder, and from the hub: {error}"
        ) from error
    return Path(path)


def _check_cached(hub_id: re.Match[str], folder: Path, names: list[str]) -> None:
    """Fails if the model may have one of the files, and the folder lacks it."""
    from huggingface_hub import hf_hub_download

    model, commit = folder.parents[1], folder.name
    # With no list to go by, only the file with the end tokens has to be accounted for.
    expected = _listed_files(folder) or {_GENERATION_CONFIG}
    for name in names:
        known_missing = model / ".no_exist" / commit / name
        if name not in expected or (folder / name).is_file() or known_missing.exists():
            continue
        try:
            hf_hub_download(hub_id["id"], name, revision=commit)
        except Exception as error:
            # If the hub has answered that there is no such file, the client has recorded that.
            if not known_missing.exists():
                raise TokenizerError(
                    f"{hub_id.string}: the cache lacks {name}, and the hub gave no answer; "
                    "load it once online"
                ) from error


def _listed_files(folder: Path) -> set[str] | None:
    """All the files of the commit in `folder`, if the cache has a list of them."""
    for listings in _LISTINGS:
        path = folder.parents[1] / listings / f"{folder.name}.json"
        try:
            return set(json.loads(path.read_bytes())["files"])
        except (OSError, ValueError, KeyError, TypeError):
            continue
    return None


def _may_need_added_tokens(folder: Path) -> bool:
    """A model has no use for that file if its tokenizer's config lists the added tokens."""
    listed = _listed_files(folder)
    if listed is not None and _ADDED_TOKENS not in listed:
        return False
    try:
        config = json.loads((folder / "tokenizer_config.json").read_bytes())
        return "added_tokens_decoder" not in config
    except (OSError, ValueError, TypeError):
        return True
