"""Gives sgc, XGrammar and llguidance one shape: a grammar for some tools, and a matcher for it."""

import json
import re
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import sgc

from . import formats
from .cases import Json
from .tokenizer import Tokens

# The model tag that XGrammar has for each format.
XGRAMMAR_MODELS = {
    "hermes": "qwen_3",
    "llama3-json": "llama",
    "deepseek-v3.1": "deepseek_v3_1",
    "deepseek-r1": "deepseek_r1",
    "kimi-k2": "kimi",
    "harmony": "harmony",
    "qwen3-coder": "qwen_3_5",
    "mimo": "mimo",
    "glm": "glm_4_7",
    "deepseek-v3.2": "deepseek_v3_2",
    "deepseek-v4": "deepseek_v4",
    "deepseek-v4.1": "deepseek_v4_1",
    "minimax-m2": "minimax",
    "minimax-m3": "minimax_m3",
    "kimi-k3": "kimi_k3",
    "cohere-xml": "cohere",
    "gemma4": "gemma_4",
}


class Matcher(NamedTuple):
    """An engine's own bound methods, so that a timed step runs no Python of ours.

    `fill(*arguments)` writes the next mask into `mask`, an int32 array.
    """

    fill: Callable[..., object]
    arguments: tuple[object, ...]
    accept: Callable[[int], bool]
    mask: Any

    def allows(self, token: int) -> bool:
        self.fill(*self.arguments)
        return bool(self.mask[token >> 5] >> (token & 31) & 1)

    def refusal(self, tokens: list[int]) -> int | None:
        """The position of the first token that the masks refuse."""
        for position, token in enumerate(tokens):
            if not (self.allows(token) and self.accept(token)):
                return position
        return None

    def seconds(self, tokens: list[int]) -> float:
        """The time to fill a mask and accept a token, for all of `tokens`."""
        fill, arguments, accept = self.fill, self.arguments, self.accept
        start = time.perf_counter()
        for token in tokens:
            fill(*arguments)
            accept(token)
        return time.perf_counter() - start


class Sgc:
    def __init__(self, format: str, tokens: Tokens) -> None:
        self.compiler = sgc.Compiler(tokens.transformers, end_tokens=[tokens.end], cache=False)
        self._format = format
        self._mask = sgc.allocate_bitmask(1, tokens.size)[0]

    def compile(self, tools: list[Json], reasoning: Any = "off") -> sgc.Grammar:
        return self.compiler.tools(tools, format=self._format, reasoning=reasoning)

    def matcher(self, grammar: sgc.Grammar) -> Matcher:
        matcher = grammar.matcher()
        return Matcher(matcher.fill_bitmask, (self._mask,), matcher.accept_token, self._mask)


class XGrammar:
    def __init__(self, format: str, tokens: Tokens) -> None:
        import xgrammar

        self._xgrammar, self._model = xgrammar, XGRAMMAR_MODELS[format]
        info = xgrammar.TokenizerInfo.from_huggingface(
            tokens.transformers, vocab_size=tokens.size, stop_token_ids=[tokens.end]
        )
        self._compiler = xgrammar.GrammarCompiler(info, max_threads=1)
        self._mask = xgrammar.allocate_token_bitmask(1, tokens.size)

    def compile(self, tools: list[Json], reasoning: str = "disabled") -> Any:
        tag = self._xgrammar.get_model_structural_tag(self._model, tools, reasoning=reasoning)
        return self._compiler.compile_structural_tag(tag)

    def matcher(self, grammar: Any) -> Matcher:
        matcher = self._xgrammar.GrammarMatcher(grammar)
        fill, mask = matcher.fill_next_token_bitmask, self._mask.numpy()[0]
        return Matcher(fill, (self._mask,), matcher.accept_token, mask)


class Llguidance:
    """llguidance knows no tool formats, so this writes the description as a Lark grammar.

    That is possible where the arguments are JSON and the calls need no header of their own.
    """

    FORMATS = ("hermes", "llama3-json", "mistral", "deepseek-v3.1", "deepseek-r1", "kimi-k2")

    def __init__(self, format: str, tokens: Tokens) -> None:
        import llguidance.hf

        self._llguidance, self._tokens = llguidance, tokens
        self._tokenizer = llguidance.hf.from_tokenizer(tokens.transformers, eos_token=tokens.end)
        self._fields = formats.description(format)
        self._markers = re.compile(f"({'|'.join(map(re.escape, formats.markers(format)))})")
        self._mask = sgc.allocate_bitmask(1, tokens.size)[0]

    def _lark(self, field: str, default: str, **parts: str) -> str:
        """The first of a field's patterns, with `parts` for its placeholders."""
        patterns = self._fields.get(field, default)
        pattern = patterns if isinstance(patterns, str) else patterns[0]
        items = []
        for index, part in enumerate(formats.PLACEHOLDER.split(pattern)):
            if index % 2:
                items.append(f"{json.dumps(part[1:])}?" if part[0] == "?" else parts[part])
                continue
            for place, text in enumerate(self._markers.split(part)):
                if text:
                    items.append(
                        f"<{self._tokens.encode(text)}>" if place % 2 else json.dumps(text)
                    )
        return " ".join(items)

    def compile(self, tools: list[Json]) -> Any:
        rules, calls = [], []
        for index, function in enumerate(tool["function"] for tool in tools):
            schema = json.dumps({"additionalProperties": False, **function["parameters"]})
            rules.append(f"arguments{index}: %json {schema}")
            parts = {"name": json.dumps(function["name"]), "arguments": f"arguments{index}"}
            calls.append(self._lark("call", "", index="INDEX", **parts))
        more = (
            f"({self._lark('separator', '')} call)*" if self._fields.get("parallel", True) else ""
        )
        section = self._lark("calls", "${calls}", calls=f"call {more}")
        start = section if self._fields.get("content") == "" else f"TEXT? ({section})?"
        rules += [f"start: {start}", f"call: {' | '.join(calls)}"]
        rules += ["TEXT: /(?s:.+)/", "INDEX: /[0-9]{1,4}/"]
        return self._llguidance.LLMatcher(self._tokenizer, "\n".join(rules), log_level=0)

    def matcher(self, grammar: Any) -> Matcher:
        matcher, mask = grammar.deep_copy(), self._mask
        fill = matcher.unsafe_compute_mask_ptr
        return Matcher(fill, (mask.ctypes.data, mask.nbytes), matcher.consume_token, mask)
