"""Puts the arguments of `Compiler.tools` together as one request."""

import json
import os
from collections.abc import Mapping
from pathlib import Path

from sgc._errors import CompileError
from sgc._source import json_data

_MODES = ("auto", "none", "required", "any")


def tool_request(
    tools: object, tool_choice: object, parallel: bool, response_format: object
) -> object:
    """With the defaults it is just `tools`, so that a grammar built from that source answers it."""
    fields: dict[str, object] = {}
    if isinstance(tool_choice, str) and tool_choice not in _MODES:
        tool_choice = {"type": "function", "function": {"name": tool_choice}}
    if tool_choice not in ("auto", None):
        fields["tool_choice"] = tool_choice
    if not parallel:
        fields["parallel_tool_calls"] = False
    if response_format is not None:
        fields["response_format"] = json_data(response_format)
    if isinstance(tools, str | bytes | os.PathLike):
        if not fields:
            return tools
        tools = _read_json(tools)
    tools = _dumped(tools)
    if isinstance(tools, list | tuple):
        tools = [_dumped(tool) for tool in tools]
    if isinstance(tools, Mapping):
        return {**tools, **fields}
    return {"tools": tools, **fields} if fields else tools


def _dumped(value: object) -> object:
    """An object of a provider's or MCP's SDK as its JSON data."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True, exclude_unset=True)
    return value


def _read_json(source: str | bytes | os.PathLike[str]) -> object:
    try:
        return json.loads(Path(source).read_bytes() if isinstance(source, os.PathLike) else source)
    except ValueError as error:
        message = f"tools that come with a choice or a response format have to be JSON: {error}"
        raise CompileError(message, "invalid-json") from None
