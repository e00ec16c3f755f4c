"""sgc as a grammar backend of SGLang 0.5.23."""

import dataclasses
import json
from collections.abc import Iterable
from typing import Any

import torch
from sglang.srt.constrained.base_grammar_backend import (
    BaseGrammarBackend,
    BaseGrammarObject,
    GrammarStats,
    InvalidGrammarObject,
)
from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarBackend
from sglang.srt.constrained.torch_ops.token_filter_torch_ops import set_token_filter_torch
from sglang.srt.parser.reasoning_parser import ReasoningParser
from sglang.srt.runtime_context import get_model, get_serving
from sglang.srt.utils.common import is_pin_memory_available

from sgc._bitmask import apply_bitmask
from sgc._errors import CompileError, Error
from sgc._native import Matcher
from sgc._serving import Service
from sgc._source import Options


def create(
    server_args: Any, tokenizer: Any, vocab_size: int, eos_token_ids: Iterable[int] | None
) -> BaseGrammarBackend:
    """The backend, inside the reasoning wrapper that SGLang gives only to its own."""
    serving = get_serving()
    for flag in ("constrained_json_whitespace_pattern", "constrained_json_max_whitespace_cnt"):
        if getattr(serving, flag) is not None:
            name = flag.replace("_", "-")
            raise Error(f"sgc does not take --{name}; use its `whitespace` setting")
    defaults: Options = {}
    if serving.constrained_json_disable_any_whitespace:
        defaults["whitespace"] = "compact"
    # SGLang has no flags for plugins, and hands this object on without judging its keys.
    settings = json.loads(get_model().json_model_override_args).get("sgc", {})
    backend = Backend(Service(settings, tokenizer, eos_token_ids, defaults))
    if not serving.reasoning_parser:
        return backend
    parser = ReasoningParser(serving.reasoning_parser, stream_reasoning=False, tokenizer=tokenizer)
    if not parser.detector.get_think_end_token_ids(tokenizer):
        return backend
    return ReasonerGrammarBackend(backend, parser, tokenizer, serving.enable_strict_thinking)


class _Masks:
    """What SGLang asks about masks, of a backend and of any one grammar of a batch."""

    @staticmethod
    def allocate_vocab_mask(vocab_size: int, batch_size: int, device: object) -> torch.Tensor:
        shape = (batch_size, -(-vocab_size // 32))
        return torch.full(shape, -1, dtype=torch.int32, pin_memory=is_pin_memory_available())

    @staticmethod
    def reset_vocab_mask(vocab_mask: torch.Tensor) -> None:
        vocab_mask.fill_(-1)

    @staticmethod
    def move_vocab_mask(vocab_mask: torch.Tensor, device: Any) -> torch.Tensor:
        return vocab_mask.to(device, non_blocking=True)

    @staticmethod
    def apply_vocab_mask(logits: torch.Tensor, vocab_mask: torch.Tensor) -> None:
        if logits.is_cuda and torch.version.hip is None:
            from sglang.kernels.ops.grammar.bitmask_ops import apply_token_bitmask_inplace_triton

            apply_token_bitmask_inplace_triton(logits, vocab_mask)
        else:
            apply_bitmask(logits, vocab_mask)


class Grammar(_Masks, BaseGrammarObject):
    """One request's matcher. As with SGLang's own backends, tokens after the end are ignored."""

    def __init__(self, matcher: Matcher, stats: GrammarStats) -> None:
        super().__init__()
        self._matcher = matcher
        self._ignored = 0
        self.grammar_stats = stats

    def accept_token(self, token: int) -> None:
        if self._matcher.is_finished():
            self._ignored += 1
        elif self._matcher.accept_token(token):
            self.current_token = token
        else:
            raise ValueError(f"token {token} is not allowed by the grammar")

    def rollback(self, k: int) -> None:
        self._matcher.rollback(max(k - self._ignored, 0))
        self._ignored = max(self._ignored - k, 0)

    def is_terminated(self) -> bool:
        return self._matcher.is_finished()

    def fill_vocab_mask(self, vocab_mask: torch.Tensor, idx: int) -> None:
        self._matcher.fill_bitmask(vocab_mask, idx)

    def copy(self) -> "Grammar":
        """A matcher at the start of a text, for the next request with this grammar."""
        matcher = self._matcher.copy()
        matcher.reset()
        stats = dataclasses.replace(self.grammar_stats, is_cache_hit=True, tree_traversal_time=[])
        return Grammar(matcher, stats)

    def try_jump_forward(self, tokenizer: object) -> None:
        """Never: the scheduler does not ask."""


class Backend(_Masks, BaseGrammarBackend):
    """One scheduler's compiler, cache and prebuilt grammars."""

    is_support_token_filter = True
    set_token_filter = staticmethod(set_token_filter_torch)

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service

    def dispatch_json(self, key_string: str) -> BaseGrammarObject:
        if key_string == "$$ANY$$":
            return self._dispatch("json", "json", "")
        return self._dispatch("json", "json-schema", key_string)

    def dispatch_regex(self, key_string: str) -> BaseGrammarObject:
        return self._dispatch("regex", "regex", key_string)

    def dispatch_ebnf(self, key_string: str) -> BaseGrammarObject:
        return self._dispatch("ebnf", "grammar", key_string)

    def dispatch_structural_tag(self, key_string: str) -> BaseGrammarObject:
        return self._dispatch("structural_tag", "structural-tag", key_string)

    def _dispatch(self, kind: str, format: str, text: str) -> BaseGrammarObject:
        try:
            grammar = self.service.grammar(format, text)
        except CompileError as error:
            return InvalidGrammarObject(str(error))
        return Grammar(grammar.matcher(), GrammarStats(dispatch_type=kind))
