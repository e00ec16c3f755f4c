"""What can be compiled: text, a file, JSON data or a type, with its options."""

import itertools
import json
import os
import sys
import traceback
import typing
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypedDict

from sgc import _native
from sgc._errors import CompileError, CompileWarning

Text = str | os.PathLike[str]
"""A source's text, or as a path object its file. A string is never taken for a path."""

# The keywords that belong to this package, and are no option of the compiler.
_OWN_KEYWORDS = ("name", "timeout")
# The compiler's name for each of its options, by keyword.
_OPTION_NAMES = {name.replace("-", "_"): name for name in _native.option_names()}


# This only tells type checkers and readers. What a compile takes is decided by `_OPTION_NAMES`.
class Options(TypedDict, total=False):
    """The keywords of every compile. They mean what the command's flags of the same names do."""

    name: str
    """The grammar's name in an artifact."""
    timeout: float | None
    """Seconds after which the compile fails with the code `deadline`."""
    whitespace: Literal["compact", "spaced", "flexible", "any"]
    closed_objects: bool
    lenient: bool
    leading_space: bool
    deny_fallback: bool
    reasoning_end: str | None
    key_order: Literal["declared", "any"]
    tool_format: Text | None
    reasoning: Literal["auto", "off", "optional", "open"]
    open_objects: bool
    openapi: bool
    max_nesting: int
    max_pattern_states: int
    max_schema_steps: int
    max_states: int
    max_table_steps: int
    max_source_size: int


def make_source(source: object, format: str | None, options: Options) -> _native.Source:
    """With no `format`, a file's extension or else the content tells it."""
    given = []
    for key, value in options.items():
        if key in _OWN_KEYWORDS:
            continue
        if key not in _OPTION_NAMES:
            known = ", ".join([*_OWN_KEYWORDS, *_OPTION_NAMES])
            raise TypeError(f"{key!r} is not an option; the options are {known}")
        if key == "tool_format" and isinstance(value, os.PathLike):
            value = _native.tool_format_of_file(Path(value).read_bytes())
        if value is not None:
            text = str(value).lower() if isinstance(value, bool) else str(value)
            given.append((_OPTION_NAMES[key], text))
    name = options.get("name")
    if isinstance(source, os.PathLike):
        file, pointer = _native.split_pointer(source)
        return _native.Source((file, file.read_bytes(), pointer), format, name, given)
    if isinstance(source, type):
        name = name or source.__name__
    return _native.Source(_text(source), format, name, given)


def _text(source: object) -> str:
    try:
        if isinstance(source, bytes | bytearray):
            return source.decode("utf-8-sig")
        if isinstance(source, str):
            source.encode()
            return source
        # Indented, so that an error shows one short line.
        return _text(json.dumps(json_data(source), indent=2, ensure_ascii=False, default=_plain))
    except UnicodeError as error:
        raise CompileError(f"the source is not valid text: {error}", "invalid-encoding") from None
    except RecursionError:
        raise CompileError("the source is nested too deeply", "too-deep") from None


def json_data(source: Any) -> object:
    """JSON data as it is; the schema of a Pydantic model or of any type that Pydantic knows."""
    is_alias = type(source).__name__ in ("TypeAliasType", "NewType")
    is_type = isinstance(source, type) or typing.get_origin(source) is not None or is_alias
    is_adapter = hasattr(source, "core_schema")
    return type_schema(source, is_typed=False) if is_type or is_adapter else source


def type_schema(type_: object, is_typed: bool) -> dict[str, Any]:
    """Warns of each demand of the type that the schema does not state."""
    if hasattr(type_, "model_json_schema") and not hasattr(type_, "__pydantic_core_schema__"):
        return dict(type_.model_json_schema())
    from sgc._pydantic.generator import narrowed_schema

    schema, gaps = narrowed_schema(type_, is_typed)
    for gap in gaps:
        text = f"warning[unvalidated]: the grammar does not enforce {gap}"
        warn(CompileWarning(text, "unvalidated"))
    return schema


def warn(warning: Warning) -> None:
    """Warns at the line that called this package."""
    frames = (frame for frame, _ in traceback.walk_stack(sys._getframe()))
    own = itertools.takewhile(lambda it: it.f_globals.get("__package__") == "sgc", frames)
    warnings.warn(warning, stacklevel=len(list(own)) + 1)


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, type) and hasattr(value, "model_json_schema"):
        return json_data(value)
    if hasattr(value, "model_json_schema"):
        raise TypeError(f"give the model class {type(value).__name__}, not an instance of it")
    raise TypeError(f"a source is text, a path, JSON data or a type, not {type(value).__name__}")
