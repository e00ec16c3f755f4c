"""Time to first token and the backend's CPU time, for sgc and for the host's default backend.

    python/hosts/run vllm 0.36.0 python/hosts/latency.py

The two take turns on the same requests, and each figure is a median. sgc's cache starts empty.
"""

import json
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from transformers import AutoTokenizer

import backends
import sgc
from servers import HOST, MODEL, VERSION, Server, constrained, sgc_flags

SAMPLES = 21
FIELDS: list[tuple[dict[str, Any], object]] = [
    ({"type": "string", "description": "Free text."}, "The parcel came on time."),
    ({"type": "string", "maxLength": 40}, "Ada Lovelace"),
    ({"type": "integer", "minimum": 0, "maximum": 500}, 42),
    ({"type": "number"}, 19.5),
    ({"type": "boolean"}, True),
    ({"enum": ["low", "medium", "high"]}, "high"),
    ({"type": "string", "format": "date"}, "2026-03-14"),
    ({"type": "array", "items": {"type": "string"}}, ["red", "small"]),
]
WORDS = ["name", "city", "total", "note", "status", "owner", "code", "level", "start", "tags"]


@dataclass
class Case:
    """One request: its fields for a server, and its constraint and output for a backend."""

    fields: dict[str, Any]
    kind: str
    constraint: str
    output: str


def record(rng: random.Random, size: int) -> tuple[dict[str, Any], str]:
    """A new schema, and a value of it."""
    fields = {f"{rng.choice(WORDS)}_{rng.randrange(10**4)}": it for it in rng.sample(FIELDS, size)}
    properties = {name: schema for name, (schema, _) in fields.items()}
    schema = {"type": "object", "properties": properties, "required": list(fields)}
    value = {name: value for name, (_, value) in fields.items()}
    return schema | {"additionalProperties": False}, json.dumps(value)


def schema_case(rng: random.Random) -> Case:
    schema, value = record(rng, len(FIELDS))
    return Case(constrained("json", schema), "json", json.dumps(schema), value)


def tools_case(rng: random.Random) -> Case:
    records = [record(rng, 4) for _ in range(100)]
    functions = [{"name": f"tool_{i}", "parameters": it} for i, (it, _) in enumerate(records)]
    tools = [{"type": "function", "function": it | {"strict": True}} for it in functions]
    tag, before, after = backends.required_call(tools)
    fields = {"tools": tools, "tool_choice": "required"}
    return Case(fields, "structural_tag", tag, before + records[0][1] + after)


def medians(
    cases: Sequence[Case], sides: Sequence[Callable[[Case], object]], clock: Callable[[], float]
) -> list[float]:
    """The milliseconds that each side takes."""

    times: list[list[float]] = [[] for _ in sides]
    turns = list(zip(sides, times, strict=True))
    for case in cases:
        # A server may still be busy after it has answered, so neither always goes first.
        turns.reverse()
        for side, own_times in turns:
            start = clock()
            side(case)
            own_times.append((clock() - start) * 1000)
    return [statistics.median(own_times) for own_times in times]


def main(folder: Path) -> None:
    rng = random.Random(0)
    warm_up, new, prebuilt = ([schema_case(rng) for _ in range(SAMPLES)] for _ in range(3))
    tools = [tools_case(rng) for _ in range(SAMPLES)]
    rows = {"warm-up": warm_up, "a new schema": new, "a cached one": new}
    rows |= {"a prebuilt one": prebuilt, "100 new tools": tools, "the same again": tools}
    compiler = sgc.Compiler(MODEL, cache=False)
    for index, case in enumerate(prebuilt):
        compiler.json_schema(case.constraint).save(folder / f"{index}.sgc", thin=True)

    def flags(cache: str) -> list[str]:
        return sgc_flags({"artifacts": folder, "cache": folder / cache})

    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    outputs = {case.output for cases in rows.values() for case in cases}
    tokens = {text: [*tokenizer.encode(text), tokenizer.eos_token_id] for text in outputs}

    def whole_request(serve: backends.Serve) -> Callable[[Case], object]:
        return lambda case: serve(case.kind, case.constraint, tokens[case.output])

    sides = [whole_request(backends.start(flags("b"))), whole_request(backends.start([]))]
    costs = {name: medians(cases, sides, time.process_time) for name, cases in rows.items()}

    def first_token(server: Server) -> Callable[[Case], object]:
        # The client would take longer to check 100 tools than the server takes to answer.
        return lambda case: server.chat(max_tokens=1, extra_body=case.fields)

    with Server(folder / "a.log", flags("a")) as ours, Server(folder / "b.log", []) as theirs:
        sides = [first_token(ours), first_token(theirs)]
        waits = {name: medians(cases, sides, time.perf_counter) for name, cases in rows.items()}
        free = medians([Case({}, "", "", "")] * SAMPLES, sides, time.perf_counter)

    print(f"| {HOST} {VERSION}, in ms | first token, sgc | default | CPU, sgc | default |")
    print("|---|--:|--:|--:|--:|")
    print(f"| no constraint | {free[0]:.0f} | {free[1]:.0f} | | |")
    for name in list(rows)[1:]:
        cells = [f"{it:,.0f}" for it in waits[name]] + [f"{it:,.1f}" for it in costs[name]]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
