"""Saves the sources that a server had to compile, as a project for `sgc build`."""

import json
import math
import os
import secrets
import threading
import time
from pathlib import Path

from sgc._errors import CompileError, Error
from sgc._native import Source
from sgc._serving.log import logger
from sgc._source import make_source

# A file counts as at least this many bytes, as it does on a disk.
_BLOCK = 4096
# The folder is measured again after this many seconds, since others may add to it or empty it.
_MEASURE_INTERVAL = 10.0


class SavedSources:
    """A folder that replicas may share. When it is full, new sources are left out.

    Args:
        tokenizer: The hub id or path that the folder's manifest names.
        options: The names and values of the server's own compile options.
    """

    def __init__(
        self, folder: Path, limit: int, tokenizer: str, options: list[tuple[str, str]]
    ) -> None:
        self._folder, self._limit, self._options = folder, limit, options
        self._manifest = _manifest(tokenizer, options)
        self._lock = threading.Lock()
        self._used, self._measured_at = 0, -math.inf
        self._is_failing = False
        try:
            self._keep_manifest()
        except OSError as error:
            raise Error(f"cannot save sources in {folder}: {error}") from None

    def save(self, name: str, request: str, bare: Source) -> None:
        """Keeps the constraint `bare` of `request`. A failure is logged, once, and not raised."""
        path = self._folder / f"{name}.json"
        data = (bare.text if self._stands_alone(bare) else request).encode()
        with self._lock:
            try:
                if not path.exists():
                    self._reserve(max(len(data), _BLOCK))
                    _write(path, data)
                    self._is_failing = False
            except OSError as error:
                if not self._is_failing:
                    logger.warning("sources are not being saved in %s: %s", self._folder, error)
                self._is_failing = True

    def _stands_alone(self, bare: Source) -> bool:
        """Whether a JSON file with only this text means the same as the request."""
        if bare.format not in ("json-schema", "structural-tag") or bare.given != self._options:
            return False
        try:
            return make_source(bare.text, "json-schema", {}).bare(None).format == bare.format
        except CompileError:
            return False

    def _reserve(self, size: int) -> None:
        if time.monotonic() - self._measured_at > _MEASURE_INTERVAL:
            self._keep_manifest()
            sizes = (file.stat().st_size for file in self._folder.glob("*.json"))
            self._used = sum(max(size, _BLOCK) for size in sizes)
            self._measured_at = time.monotonic()
        if self._used + size > self._limit:
            raise OSError(f"it would hold more than the save_limit of {self._limit} bytes")
        self._used += size

    def _keep_manifest(self) -> None:
        """One that is there stays, since it may have been edited."""
        self._folder.mkdir(parents=True, exist_ok=True)
        path = self._folder / "sgc.toml"
        if not path.exists():
            _write(path, self._manifest.encode())


def _manifest(tokenizer: str, options: list[tuple[str, str]]) -> str:
    if os.path.exists(tokenizer):
        tokenizer = os.path.abspath(tokenizer)
    lines = ["version = 1", 'sources = ["*.json"]', "", "[tokenizers]"]
    lines += [f"served = {json.dumps(tokenizer, ensure_ascii=False)}", "", "[options]"]
    for name, value in dict(options).items():
        is_bare = value in ("true", "false") or value.isdecimal()
        lines.append(f"{name} = {value if is_bare else json.dumps(value, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


def _write(path: Path, data: bytes) -> None:
    """A build never sees a part of a file, since it skips hidden ones."""
    temporary = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        temporary.write_bytes(data)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)
