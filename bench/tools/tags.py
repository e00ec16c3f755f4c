"""Checks that sgc compiles every grammar that XGrammar, vLLM or SGLang makes from a tool list."""

import argparse
import itertools
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import sgc

from . import formats
from .cases import TOOLS, Json
from .tokenizer import Tokens

NAMED = {"type": "function", "function": {"name": TOOLS[0]["function"]["name"]}}
CHOICES: dict[str, Any] = {"auto": "auto", "required": "required", "named": NAMED}


class Request(NamedTuple):
    choice: str
    strict: bool
    reasoning: bool

    @property
    def tools(self) -> list[Json]:
        return [tool | {"function": tool["function"] | {"strict": self.strict}} for tool in TOOLS]


class Source(NamedTuple):
    model: str
    request: Request
    format: str
    text: str


REQUESTS = list(
    itertools.starmap(Request, itertools.product(CHOICES, [True, False], [False, True]))
)


def _xgrammar(_: Tokens) -> Iterator[Source]:
    from xgrammar import builtin_structural_tag as builtin

    for model, request in itertools.product(builtin._structural_tag_registry, REQUESTS):
        for token_markers in {False, model in builtin._structural_tag_marker_tokens}:
            tag = builtin.get_model_structural_tag(
                model,
                request.tools,
                CHOICES[request.choice],
                request.reasoning,
                token_markers=token_markers,
            )
            yield Source(model, request, "structural-tag", tag.model_dump_json())


def _vllm(_: Tokens) -> Iterator[Source]:
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
    from vllm.tool_parsers import structural_tag_registry as registry

    models = registry.SUPPORTED_STRUCTURAL_TAG_MODELS | set(registry._VLLM_STRUCTURAL_TAG_REGISTRY)
    for model, request in itertools.product(sorted(models), REQUESTS):
        chat = ChatCompletionRequest(
            messages=[], tools=request.tools, tool_choice=CHOICES[request.choice]
        )
        tag = registry.get_model_structural_tag(
            model, chat.tools, chat.tool_choice, request.reasoning
        )
        if tag is not None:
            yield Source(model, request, "structural-tag", json.dumps(tag.model_dump()))


def _sglang(tokens: Tokens) -> Iterator[Source]:
    from sglang.srt.entrypoints.openai.protocol import Tool, ToolChoice
    from sglang.srt.function_call.function_call_parser import FunctionCallParser

    kinds = {"structural_tag": "structural-tag", "json_schema": "json-schema"}
    for model in sorted(FunctionCallParser.ToolCallParserEnum):
        declined = set()
        for request in REQUESTS:
            choice = ToolChoice(**NAMED) if request.choice == "named" else request.choice
            tools = [Tool(**tool) for tool in request.tools]
            try:
                parser = FunctionCallParser(tools, model, tokenizer=tokens.transformers)
                found = parser.get_structure_constraint(choice, thinking_mode=request.reasoning)
            except ValueError as error:
                declined.add(str(error))
                continue
            if found:
                kind, value = found
                if not isinstance(value, str | dict):
                    value = value.model_dump(by_alias=True)
                text = value if isinstance(value, str) else json.dumps(value)
                yield Source(model, request, kinds.get(kind, "ebnf"), text)
        for reason in sorted(declined):
            print(f"{model}: SGLang makes no grammar: {reason:.100}")


MAKERS = {"xgrammar": _xgrammar, "vllm": _vllm, "sglang": _sglang}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("makers", nargs="+", choices=MAKERS, help="whose grammars to compile")


def run(arguments: argparse.Namespace) -> bool:
    markers = sorted({marker for name in formats.names() for marker in formats.markers(name)})
    tokens = Tokens(arguments.tokenizer, markers)
    compiler = sgc.Compiler(tokens.transformers, end_tokens=[tokens.end], cache=False)
    passed = True
    for maker in arguments.makers:
        sources = list(MAKERS[maker](tokens))
        refused = []
        for source in sources:
            try:
                compiler.compile(source.text, format=source.format)
            except sgc.Error as error:
                if source.model not in refused:
                    print(f"{source.model}, {source.request}: {' '.join(str(error).split()):.400}")
                refused.append(source.model)
        models = {source.model for source in sources}
        print(
            f"{maker}: {len(sources) - len(refused)} of {len(sources)} grammars compile, "
            f"and all those of {len(models - set(refused))} of {len(models)} models."
        )
        passed &= not refused
    return passed
