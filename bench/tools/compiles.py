"""Times the compile of a long list of tools, and of the same list after one change."""

import argparse
import gzip
import json
import statistics
import time
from pathlib import Path

from . import formats
from .cases import Json
from .engines import Llguidance, Sgc, XGrammar
from .tokenizer import Tokens

Engine = Sgc | XGrammar | Llguidance
ENGINES: dict[str, type[Engine]] = {"sgc": Sgc, "XGrammar": XGrammar, "llguidance": Llguidance}
# How many other tools an engine compiles first, so that it has prepared its vocabulary.
EARLIER_TOOLS = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="the folder that has tool-calls/")
    parser.add_argument("-n", type=int, default=500, help="the tools in the list")
    parser.add_argument("--format", default="hermes", choices=Llguidance.FORMATS)
    parser.add_argument("--rounds", type=int, default=5)


def _tools(data: Path) -> list[Json]:
    """One tool of each name in the corpus."""
    by_name: dict[str, Json] = {}
    with gzip.open(data / "tool-calls/calls.jsonl.gz", "rt", encoding="utf-8") as lines:
        for entry in map(json.loads, lines):
            for tool in entry["tools"]:
                by_name.setdefault(tool["function"]["name"], tool)
    return list(by_name.values())


def _lists(tools: list[Json], spare: Json) -> dict[str, list[Json]]:
    """The lists to compile, each after the one before."""
    middle = len(tools) // 2
    function = {**tools[middle]["function"], "parameters": spare["function"]["parameters"]}
    changed = [*tools[:middle], {**tools[middle], "function": function}, *tools[middle + 1 :]]
    return {
        f"{len(tools)} new tools": tools,
        "one of them changed": changed,
        "one added": [*changed, spare],
        "one removed": [*changed[1:], spare],
    }


def _milliseconds(engine: Engine, tools: list[Json]) -> float:
    """The CPU time, on all threads, from a list of tools to its first mask."""
    start = time.process_time()
    matcher = engine.matcher(engine.compile(tools))
    matcher.fill(*matcher.arguments)
    elapsed = time.process_time() - start
    if not matcher.mask.any():
        raise RuntimeError(f"{type(engine).__name__} has refused the tools")
    return elapsed * 1e3


def run(arguments: argparse.Namespace) -> bool:
    tools = _tools(arguments.data)
    if len(tools) <= arguments.n + EARLIER_TOOLS:
        print(
            f"The corpus has only {len(tools)} tools, and {EARLIER_TOOLS + 1} have to be left over."
        )
        return False
    lists = _lists(tools[: arguments.n], tools[arguments.n])
    tokens = Tokens(arguments.tokenizer, formats.markers(arguments.format), size=None)
    times: dict[tuple[str, str], list[float]] = {}
    for _ in range(arguments.rounds):
        for name, make in ENGINES.items():
            engine = make(arguments.format, tokens)
            _milliseconds(engine, tools[-EARLIER_TOOLS:])
            for title, listed in lists.items():
                times.setdefault((title, name), []).append(_milliseconds(engine, listed))
    print(f"| to the first mask, median (ms) | {' | '.join(ENGINES)} |\n|---|{'--:|' * 3}")
    for title in lists:
        medians = (f"{statistics.median(times[title, name]):.0f}" for name in ENGINES)
        print(f"| {title} | {' | '.join(medians)} |")
    return True
