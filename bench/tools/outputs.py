"""Checks with jsonschema that random outputs of each format read back as valid arguments."""

import argparse
from collections import Counter

import jsonschema

import sgc

from . import formats
from .cases import Call, Json, calls_of, same, schema_of
from .engines import Sgc
from .sample import Sampler
from .schemas import TOOLS
from .tokenizer import Tokens
from .vllm_parsers import OPEN_THEIR_OWN_REASONING, PARSERS, Reader

COLUMNS = ["outputs", "calls", "invalid after sgc", "invalid after vLLM", "valid but different"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-n", type=int, default=1000, help="the number of outputs of each format")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--vllm", action="store_true", help="also read them with vLLM's parsers")
    parser.add_argument("--show", type=int, default=3, help="failures to show of each kind")
    parser.add_argument("names", nargs="*", help="the formats to check; all by default")


def _fault(calls: list[Call]) -> str | None:
    for name, value in calls:
        if (schema := schema_of(TOOLS, name)) is None:
            return f"{name!r} is no tool"
        validator = jsonschema.Draft202012Validator(
            schema | {"additionalProperties": False}, format_checker=jsonschema.FormatChecker()
        )
        if error := next(validator.iter_errors(value), None):
            return f"{name}: {error.message}"
    return None


def _vllm_fault(ours: list[Call], theirs: list[Call]) -> tuple[str, str] | None:
    if [call.name for call in theirs] != [call.name for call in ours]:
        return "invalid after vLLM", f"calls: it reads {theirs!r}"
    if fault := _fault(theirs):
        return "invalid after vLLM", fault
    for our, their in zip(ours, theirs, strict=True):
        if not same(our, their):
            return "valid but different", f"{our.name}: {their.arguments!r}, not {our.arguments!r}"
    return None


def _is_writable(engine: Sgc, format: str, tool: Json) -> bool:
    try:
        engine.compile([tool])
    except sgc.CompileError as error:
        if error.code != "unwritable":
            raise
        print(f"{format} refuses a tool: {str(error).splitlines()[0]}")
        return False
    return True


def _check(format: str, arguments: argparse.Namespace) -> Counter[str]:
    tokens = Tokens(arguments.tokenizer, formats.markers(format))
    engine, sampler = Sgc(format, tokens), Sampler(format, tokens, arguments.seed)
    reader = Reader(format, tokens) if arguments.vllm and format in PARSERS else None
    modes = ["off"]
    if "reasoning" in formats.description(format):
        modes.append("optional" if format in OPEN_THEIR_OWN_REASONING else "open")
    tools = [tool for tool in TOOLS if _is_writable(engine, format, tool)]
    # Each tool has a grammar of its own, so that every schema gets its share of the outputs.
    grammars = [(mode, engine.compile([tool], mode)) for tool in tools for mode in modes]
    grammars += [(mode, engine.compile(tools, mode)) for mode in modes]
    count = Counter(dict.fromkeys(COLUMNS if reader else COLUMNS[:3], 0))
    shown: Counter[tuple[str, str]] = Counter()

    def report(column: str, fault: str) -> None:
        count[column] += 1
        shown[kind := (column, fault.partition(":")[0])] += 1
        if shown[kind] <= arguments.show:
            print(f"{format}, {column}: {fault:.300}\n    {text!r}", flush=True)

    for index in range(arguments.n):
        mode, grammar = grammars[index % len(grammars)]
        text = tokens.decode(sampler.output(grammar))
        count["outputs"] += 1
        try:
            calls = calls_of(grammar.parse(text))
        except sgc.Error as error:
            report("invalid after sgc", f"parse: {error}")
            continue
        count["calls"] += len(calls)
        if fault := _fault(calls):
            report("invalid after sgc", fault)
        elif reader and (found := _vllm_fault(calls, reader.calls(text, TOOLS, mode == "open"))):
            report(*found)
    return count


def run(arguments: argparse.Namespace) -> bool:
    counts = {format: _check(format, arguments) for format in arguments.names or formats.names()}
    columns = COLUMNS if arguments.vllm else COLUMNS[:3]
    print(f"\n| format | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for format, count in counts.items():
        print(f"| {format} | {' | '.join(str(count.get(column, '')) for column in columns)} |")
    return not any(count[column] for count in counts.values() for column in COLUMNS[2:4])
