"""Checks that the turns which chat templates render are accepted, and parse back."""

import argparse
import functools
from collections import Counter
from pathlib import Path
from typing import Any

import sgc

from . import cases, formats, render
from .cases import Case, Json, calls_of, same
from .engines import XGRAMMAR_MODELS, Sgc, XGrammar
from .render import Template, Turn
from .tokenizer import Tokens
from .vllm_parsers import PARSERS, Reader


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--data", type=Path, required=True, help="the folder that has tool-calls/")
    parser.add_argument("-n", type=int, help="take only the first N entries of the corpus")
    parser.add_argument("--xgrammar", action="store_true", help="count what XGrammar accepts")
    parser.add_argument(
        "--vllm", action="store_true", help="count the failed turns that vLLM misreads too"
    )
    parser.add_argument("--show", type=int, default=3, help="failures to show for each template")
    parser.add_argument("names", nargs="*", help="the templates to check; all by default")


class Checker:
    """Checks the turns of one format.

    Whether the prompt has opened the reasoning differs from one template to the next, so each
    engine may take a turn in any of its modes.
    """

    def __init__(self, format: str, arguments: argparse.Namespace) -> None:
        self._tokens = tokens = Tokens(arguments.tokenizer, formats.markers(format))
        self._format, self._sgc = format, Sgc(format, tokens)
        has_tag, has_parser = format in XGRAMMAR_MODELS, format in PARSERS
        self.xgrammar = XGrammar(format, tokens) if arguments.xgrammar and has_tag else None
        self.vllm = Reader(format, tokens) if arguments.vllm and has_parser else None
        self._modes = (
            ["optional", "open"] if "reasoning" in formats.description(format) else ["off"]
        )
        self._tools: list[Json] = []
        self._grammars: dict[tuple[object, str], Any] = {}

    def _grammar(self, engine: Sgc | XGrammar, tools: list[Json], mode: str) -> Any:
        if tools is not self._tools:
            self._tools, self._grammars = tools, {}
        if (engine, mode) not in self._grammars:
            self._grammars[engine, mode] = engine.compile(tools, mode)
        return self._grammars[engine, mode]

    def fault(self, turn: Turn) -> str | None:
        tokens, furthest = [*self._tokens.encode(turn.text), self._tokens.end], 0
        try:
            for mode in self._modes:
                grammar = self._grammar(self._sgc, turn.case.tools, mode)
                position = self._sgc.matcher(grammar).refusal(tokens)
                if position is None:
                    return _difference(grammar.parse(turn.text), turn.case)
                furthest = max(furthest, position)
        except sgc.Error as error:
            return " ".join(str(error).split())
        before, after = (
            self._tokens.decode(tokens[:furthest]),
            self._tokens.decode(tokens[furthest:]),
        )
        return f"refused {after[:30]!r} after {before[-50:]!r}"

    def xgrammar_accepts(self, turn: Turn) -> bool:
        assert self.xgrammar is not None
        # Only harmony's tag includes the marker that ends the turn.
        text = turn.text + (turn.end if self._format == "harmony" else "")
        tokens = [*self._tokens.encode(text), self._tokens.end]
        for mode in ["disabled", "enabled", "auto"]:
            try:
                grammar = self._grammar(self.xgrammar, turn.case.tools, mode)
            except RuntimeError:
                return False
            if self.xgrammar.matcher(grammar).refusal(tokens) is None:
                return True
        return False

    def vllm_reads(self, turn: Turn) -> bool:
        assert self.vllm is not None
        read = functools.partial(self.vllm.calls, turn.text, turn.case.tools)
        return any(same(read(thinking), turn.case.calls) for thinking in (False, True))


def _difference(message: Json, case: Case) -> str | None:
    if not same(calls_of(message), case.calls):
        return f"parsed {calls_of(message)!r:.200}, not {case.calls!r:.200}"
    texts = [(message.get(field) or "").strip() for field in ("reasoning_content", "content")]
    # gpt-oss's template writes the prose before a call as reasoning.
    allowed = [[case.reasoning or "", case.content]]
    if case.calls and not case.reasoning:
        allowed.append([case.content, ""])
    return None if texts in allowed else f"parsed the reasoning and the prose as {texts!r:.200}"


def _check(
    checker: Checker, templates: list[Template], groups: dict[str, list[Case]], show: int
) -> dict[str, Counter[str]]:
    """Takes each case through all the templates of a format, so that it is compiled once."""
    counts: dict[str, Counter[str]] = {template.name: Counter() for template in templates}
    for group, members in groups.items():
        for case in members:
            for template in templates:
                if (turn := template.turn(case)) is None:
                    continue
                count, fault = counts[template.name], checker.fault(turn)
                count[group] += 1
                count[f"{group}, sgc"] += fault is None
                if checker.xgrammar:
                    count[f"{group}, XGrammar"] += checker.xgrammar_accepts(turn)
                if fault is None:
                    continue
                misread = checker.vllm is not None and not checker.vllm_reads(turn)
                count["failed, and vLLM misreads"] += misread
                count["failed"] += 1
                if count["failed"] <= show:
                    note = " (vLLM misreads it)" if misread else ""
                    print(f"{template.name}, {case.name}{note}: {fault}", flush=True)
    return counts


def run(arguments: argparse.Namespace) -> bool:
    groups = {
        "corpus": cases.corpus(arguments.data, arguments.n),
        "model-written": cases.MODEL_WRITTEN,
    }
    templates = render.load(arguments.data, arguments.names)
    detected = {template.name: sgc.detect_tool_format(template.source) for template in templates}
    counts: dict[str, Counter[str]] = {}
    for format in dict.fromkeys(filter(None, detected.values())):
        chosen = [template for template in templates if detected[template.name] == format]
        counts |= _check(Checker(format, arguments), chosen, groups, arguments.show)

    suffixes = ["", ", sgc", *([", XGrammar"] if arguments.xgrammar else [])]
    columns = [group + suffix for group in groups for suffix in suffixes]
    columns += ["failed, and vLLM misreads"] if arguments.vllm else []
    print(f"\n| template | format | {' | '.join(columns)} |\n|---|---|{'--:|' * len(columns)}")
    for name, found in detected.items():
        cells = (str(counts.get(name, Counter()).get(column, "")) for column in columns)
        print(f"| {name} | {found or 'none'} | {' | '.join(cells)} |")
    whole = sum(count["corpus"] == count["corpus, sgc"] for count in counts.values())
    sound = sum(count["failed"] == count["failed, and vLLM misreads"] for count in counts.values())
    print(f"\nOf {len(templates)} templates, {len(counts)} have a format.")
    print(f"{whole} pass on the whole corpus.")
    print(f"{sound} pass on every turn{' that vLLM reads' if arguments.vllm else ''}.")
    return sound == len(templates)
