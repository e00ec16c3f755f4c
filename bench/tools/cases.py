"""The turns to render: a corpus of calls, and model-written turns with what the corpus lacks."""

import gzip
import json
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

Json = dict[str, Any]


class Call(NamedTuple):
    name: str
    arguments: Any


@dataclass(frozen=True)
class Case:
    name: str
    tools: list[Json]
    calls: list[Call]
    content: str = ""
    reasoning: str | None = None


def tool(name: str, required: list[str], /, **properties: Json) -> Json:
    """Some templates fail on a tool or an argument that has no description."""
    described = {key: {**schema, "description": key} for key, schema in properties.items()}
    parameters = {"type": "object", "properties": described, "required": required}
    function = {"name": name, "description": name, "parameters": parameters}
    return {"type": "function", "function": function}


def schema_of(tools: list[Json], name: str) -> Json | None:
    functions = (each["function"] for each in tools)
    return next((each["parameters"] for each in functions if each["name"] == name), None)


def calls_of(message: Json) -> list[Call]:
    functions = (call["function"] for call in message.get("tool_calls") or [])
    return [Call(function["name"], function["arguments"]) for function in functions]


def same(left: object, right: object) -> bool:
    """Equality as JSON has it: 1 is 1.0, but it is not true."""
    if isinstance(left, dict) and isinstance(right, dict):
        return left.keys() == right.keys() and all(same(left[key], right[key]) for key in left)
    if isinstance(left, list | tuple) and isinstance(right, list | tuple):
        return len(left) == len(right) and all(map(same, left, right))
    return isinstance(left, bool) == isinstance(right, bool) and left == right


def _is_declared(value: object, schema: Json) -> bool:
    if isinstance(value, list):
        return all(_is_declared(item, schema.get("items", {})) for item in value)
    if isinstance(value, dict) and (properties := schema.get("properties")):
        return all(key in properties and _is_declared(value[key], properties[key]) for key in value)
    return True


def corpus(data: Path, count: int | None) -> list[Case]:
    """Of the first `count` entries, those whose arguments are all declared."""
    cases = []
    with gzip.open(data / "tool-calls/calls.jsonl.gz", "rt", encoding="utf-8") as lines:
        for entry in map(json.loads, islice(lines, count)):
            tools = entry["tools"]
            calls = [Call(call["name"], call["arguments"]) for call in entry["calls"]]
            if all(
                _is_declared(call.arguments, schema_of(tools, call.name) or {}) for call in calls
            ):
                cases.append(Case(entry["id"], tools, calls))
    return cases


CODE = '''def render(rows: list[dict[str, str]]) -> str:
    """Gives a table, with <b>bold</b> names & escaped cells."""
    if not rows or len(rows) < 2:
\treturn '<p class="empty">Nothing</p>\\n'
    pattern = re.compile(r"\\s*(?P<name>[^\\\\]+)\\s*")  # café, 東京, 🙂

    return "\\n".join(f"<tr><td>{row['name']}</td></tr>" for row in rows[1:])'''
REASONING = "The user wants a file.\n\nSince 1 < 2, I will call the tool with {these} arguments."
PROSE = 'I will write "the file" now, as in [1] and <b>here</b>.'
STRING = {"type": "string"}
TOOLS = [
    tool("write_file", ["path", "text"], path=STRING, text=STRING, append={"type": "boolean"}),
    tool("search", ["query"], query=STRING, offset={"type": "integer"}, limit={"type": "integer"}),
    tool(
        "edit",
        ["edits"],
        edits={
            "type": "array",
            "items": {"type": "object", "properties": {"old": STRING, "new": STRING}},
        },
        labels={"type": "object", "additionalProperties": STRING},
    ),
    tool("list_files", []),
]
# These stand apart, because Hermes 3's template fails on any list that has them.
NULLABLE_TOOLS = [
    tool(
        "search",
        ["query"],
        query=STRING,
        limit={"type": ["integer", "null"]},
        cursor={"type": ["string", "null"]},
        weights={"type": "array", "items": {"type": ["number", "null"]}},
    ),
]


def _write(text: str) -> Call:
    return Call("write_file", {"path": "src/table.py", "text": text})


def _search(**arguments: object) -> Call:
    return Call("search", {"query": "tables", **arguments})


MODEL_WRITTEN = [
    Case("null-integer", NULLABLE_TOOLS, [_search(limit=None)]),
    Case("null-string", NULLABLE_TOOLS, [_search(cursor=None)]),
    Case("null-item", NULLABLE_TOOLS, [_search(weights=[0.5, None, -2])]),
    Case("reordered", TOOLS, [Call("search", {"limit": 5, "offset": 10, "query": "tables"})]),
    Case("numeral-string", TOOLS, [_write("94103")]),
    Case("json-string", TOOLS, [_write('{"a": [true, null]}')]),
    Case("empty-string", TOOLS, [_write("")]),
    Case("padded-string", TOOLS, [_write("    return 1  ")]),
    Case("code", TOOLS, [_write("\n\n".join([CODE] * 12))]),
    Case("code-line-feed-after", TOOLS, [_write(f"{CODE}\n")]),
    Case("code-line-feeds-around", TOOLS, [_write(f"\n\n{CODE}\n\n")]),
    Case("code-nested", TOOLS, [Call("edit", {"edits": [{"old": "", "new": f"\n{CODE}\n"}]})]),
    Case("dictionary", TOOLS, [Call("edit", {"edits": [], "labels": {"x-team": "a", "b": "c"}})]),
    Case("no-arguments", TOOLS, [Call("list_files", {})]),
    Case("three-calls", TOOLS, [_write("a"), Call("list_files", {}), _search(offset=0)]),
    Case("prose", TOOLS, [_search()], content=PROSE),
    Case("reasoning", TOOLS, [_search()], reasoning=REASONING),
    Case("reasoning-prose", TOOLS, [_search(), _write(CODE)], PROSE, REASONING),
    Case("answer", TOOLS, [], content=PROSE),
    Case("reasoning-answer", TOOLS, [], PROSE, REASONING),
]
