"""Times the steps of sgc, XGrammar and llguidance on the same rendered turns, from Python."""

import argparse
import gzip
import json
from collections import Counter
from itertools import islice
from pathlib import Path

import sgc

from . import cases, formats, render
from .engines import XGRAMMAR_MODELS, Llguidance, Sgc, XGrammar
from .render import Template
from .tokenizer import Tokens

ENGINES = ["sgc", "XGrammar", "llguidance"]
TEMPLATES = [
    *("qwen3", "llama-3.1", "ministral-3", "deepseek-v3.1", "kimi-k2"),
    *("qwen3.6", "glm-4.7", "deepseek-v4", "kimi-k3", "gemma-4"),
]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder that has tool-calls/ and maskbench/"
    )
    parser.add_argument("-n", type=int, default=20, help="take the first N entries of the corpus")
    parser.add_argument("--schemas", type=int, default=200, help="MaskBench schemas to time")
    parser.add_argument("names", nargs="*", default=TEMPLATES, help="the templates to time")


def _time_template(template: Template, format: str, arguments: argparse.Namespace) -> Counter[str]:
    """Microseconds for each engine, and the steps, over the turns that all engines accept.

    The timed pass is the first on a new grammar, as it is for a server's first request.
    """
    tokens = Tokens(arguments.tokenizer, formats.markers(format), size=None)
    engines: dict[str, Sgc | XGrammar | Llguidance] = {"sgc": Sgc(format, tokens)}
    if format in XGRAMMAR_MODELS:
        engines["XGrammar"] = XGrammar(format, tokens)
    if format in Llguidance.FORMATS:
        engines["llguidance"] = Llguidance(format, tokens)
    total: Counter[str] = Counter()
    for case in cases.corpus(arguments.data, arguments.n):
        if (turn := template.turn(case)) is None:
            continue
        text = [*tokens.encode(turn.text), tokens.end]
        times = {"steps": len(text), "turns": 1}
        for name, engine in engines.items():
            grammar = engine.compile(case.tools)
            times[name] = round(engine.matcher(grammar).seconds(text) * 1e6)
            if engine.matcher(grammar).refusal(text) is not None:
                break
        else:
            total.update(times)
    return total


def _time_maskbench(arguments: argparse.Namespace) -> Counter[str]:
    """The same loop on the valid instances of MaskBench, for sgc alone."""
    tokens = Tokens(arguments.tokenizer, [], size=None)
    engine = Sgc("", tokens)
    total: Counter[str] = Counter()
    with gzip.open(
        arguments.data / "maskbench/maskbench.jsonl.gz", "rt", encoding="utf-8"
    ) as lines:
        for entry in map(json.loads, islice(lines, arguments.schemas)):
            try:
                grammar = engine.compiler.json_schema(entry["schema"])
            except sgc.CompileError:
                continue
            for test in (test for test in entry["tests"] if test["valid"]):
                text = [*tokens.encode(test["text"]), tokens.end]
                time = round(engine.matcher(grammar).seconds(text) * 1e6)
                if engine.matcher(grammar).refusal(text) is None:
                    total.update(steps=len(text), turns=1, sgc=time)
    return total


def _print_row(title: str, total: Counter[str]) -> None:
    means = (f"{total[name] / total['steps']:.2f}" if name in total else "" for name in ENGINES)
    print(f"| {title} | {total['turns']} | {total['steps']} | {' | '.join(means)} |", flush=True)


def run(arguments: argparse.Namespace) -> bool:
    print(f"| mean step (µs) | texts | steps | {' | '.join(ENGINES)} |\n|---|{'--:|' * 5}")
    ours: Counter[str] = Counter()
    for template in render.load(arguments.data, arguments.names):
        if (format := sgc.detect_tool_format(template.source)) is None:
            print(f"{template.name} has no format.")
            return False
        total = _time_template(template, format, arguments)
        _print_row(template.name, total)
        ours.update({key: total[key] for key in ("turns", "steps", "sgc")})
    _print_row("all", ours)
    _print_row("MaskBench", _time_maskbench(arguments))
    return True
