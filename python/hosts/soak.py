"""500 mixed requests, 16 at a time, of which one in ten has a bad or a huge schema.

    python/hosts/run vllm 0.36.0 python/hosts/soak.py

It fails unless the server stays up and every finished output is valid, and it prints the memory.
"""

import collections
import json
import random
import re
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import jsonschema
import openai

from servers import HOST, VERSION, Server, constrained, sgc_flags

ROUNDS, REQUESTS_A_ROUND, AT_ONCE = 5, 100, 16
VALUES: list[dict[str, Any]] = [
    {"type": "boolean"},
    {"type": "integer", "minimum": 0, "maximum": 99},
    {"type": "string", "maxLength": 8},
    {"type": "string", "pattern": "^[A-Z]{2}[0-9]$"},
    {"enum": ["low", "high", None]},
    {"type": "array", "items": {"enum": [1, 2, 3]}, "uniqueItems": True, "maxItems": 2},
]


def record(fields: dict[str, Any], required: list[str]) -> dict[str, Any]:
    closed = {"type": "object", "additionalProperties": False}
    return closed | {"properties": fields, "required": required}


def ordinary(rng: random.Random) -> dict[str, Any]:
    """Half of these are new, and the rest come from a few that repeat."""
    rng = random.Random(rng.randrange(10)) if rng.random() < 0.5 else rng
    fields = {f"{rng.choice('abcdefgh')}{rng.randrange(99)}": rng.choice(VALUES) for _ in range(2)}
    return record(fields, list(fields))


def awkward(number: int) -> dict[str, Any]:
    """Each is new, so that no cache has it."""
    name = f"k{number}"
    nested: dict[str, Any] = {"const": name}
    for _ in range(150):
        nested = {"items": nested}
    kinds: list[dict[str, Any]] = [
        {"properties": {name: {"$ref": "#/$defs/gone"}}},
        {"type": "string", "pattern": f"^({name})\\1$"},
        {"type": "string", "pattern": f"^{name}[ab]*a[ab]{{30}}$"},
        nested,
        {"enum": [f"{name}-{index}" for index in range(50_000)]},
        record({f"{name}_{index}": VALUES[index % 5] for index in range(1_000)}, []),
        {"const": name, "description": "long " * 1_000_000},
    ]
    return kinds[number % len(kinds)]


def send(server: Server, number: int) -> str:
    """Sends one request, checks its output, and says how it ended."""
    rng = random.Random(number)
    schema = awkward(number // 10) if number % 10 == 0 else ordinary(rng)
    pattern = f"{number % 40}-[a-z]{{2,5}}"
    if number % 10 == 1:
        fields = constrained("regex", pattern)
    elif number % 10 == 2:
        tool = {"type": "function", "function": {"name": "f", "parameters": schema, "strict": True}}
        fields = {"tools": [tool], "tool_choice": "required", "max_tokens": 70}
    else:
        fields = constrained("json", schema) | {"max_tokens": 40}
    try:
        if number % 10 == 3:
            chunks = [it for chunk in server.chat(**fields, stream=True) for it in chunk.choices]
            ending, texts = chunks[-1].finish_reason, [it.delta.content or "" for it in chunks]
            outputs = ["".join(texts)]
        else:
            (choice,) = server.chat(**fields).choices
            calls = [call.function.arguments for call in choice.message.tool_calls or []]
            ending, outputs = choice.finish_reason, calls or [choice.message.content]
    except openai.BadRequestError:
        return "refused" if number % 10 == 0 else "WRONGLY REFUSED"
    if ending == "length":
        return "cut"
    if number % 10 == 1:
        return "valid" if re.fullmatch(pattern, outputs[0]) else "INVALID"
    validator = jsonschema.Draft202012Validator(schema)
    return "valid" if all(validator.is_valid(json.loads(it)) for it in outputs) else "INVALID"


def main() -> None:
    endings = collections.Counter[str]()
    with tempfile.TemporaryDirectory() as folder:
        flags = sgc_flags({"cache": Path(folder, "cache")})
        with Server(Path(folder, "log"), flags) as server, ThreadPoolExecutor(AT_ONCE) as threads:
            memory = [server.memory() >> 20]
            for start in range(0, ROUNDS * REQUESTS_A_ROUND, REQUESTS_A_ROUND):
                numbers = range(start, start + REQUESTS_A_ROUND)
                endings.update(threads.map(lambda number: send(server, number), numbers))
                memory.append(server.memory() >> 20)
            is_up, metrics = server.is_up(), server.metrics()
    print(f"{HOST} {VERSION}: {dict(endings)}; the server is {'up' if is_up else 'DOWN'}")
    print(f"MiB at the start and after each {REQUESTS_A_ROUND} requests: {memory}")
    print({name: value for name, value in metrics.items() if re.match("sgc_.*_total", name)})
    sys.exit(not is_up or any(ending.isupper() for ending in endings))


if __name__ == "__main__":
    main()
