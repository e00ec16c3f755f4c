"""Reads the built-in descriptions of the formats, for their markers and their fixed texts."""

import functools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

FOLDER = Path(__file__).resolve().parents[2] / "compiler/src/frontend/formats"
PLACEHOLDER = re.compile(r"\$\{([^}]*)\}")
MARKER = re.compile(r'<\|"\|>|<[^<>\s="\0\[\]]+>|\[/?[A-Z_]+\]')
# The models' own tokenizers spell these tags with several tokens.
SPELT = re.compile(r"</?(function|param|parameter|invoke|item|TOOLCALL)>|atem:|cofl:|DSML")
NOT_PATTERNS = {"like", "id", "names", "pattern", "except", "excludes_regex"}


@functools.cache
def _file(name: str) -> dict[str, Any]:
    return dict(yaml.safe_load((FOLDER / f"{name}.yaml").read_text(encoding="utf-8")))


def _resolve(file: str, entry: str | dict[str, Any]) -> dict[str, Any]:
    fields = _file(file)[entry] if isinstance(entry, str) else entry
    return {**(_resolve(file, fields["like"]) if "like" in fields else {}), **fields}


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for item in value:
            yield from _texts(item)
    elif isinstance(value, dict):
        yield from _texts([item for key, item in value.items() if key not in NOT_PATTERNS])


def names() -> list[str]:
    return list(_file("formats"))


def description(name: str) -> dict[str, Any]:
    """A format's fields, with those that it inherits and with its notation written out."""
    fields = _resolve("formats", name)
    return fields | {"arguments": _resolve("notations", fields.get("arguments", "json"))}


def fixed_texts(name: str) -> list[str]:
    """Every run of fixed text in a format, and every text that it excludes."""
    patterns = _texts(description(name))
    return sorted({part for text in patterns for part in PLACEHOLDER.split(text)[::2] if part})


def markers(name: str) -> list[str]:
    """The texts that the format's models have as single tokens."""
    found = {marker for text in fixed_texts(name) for marker in MARKER.findall(text)}
    listed = description(name).get("markers", [])
    return sorted({marker for marker in found if not SPELT.search(marker)} | set(listed))
