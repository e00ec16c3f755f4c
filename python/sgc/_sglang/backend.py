"""sgc as a grammar backend in SGLang's scheduler."""

import contextlib
import dataclasses
import json
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future
from typing import Any

import torch
from sglang.srt.constrained.base_grammar_backend import (
    BaseGrammarBackend,
    BaseGrammarObject,
    GrammarStats,
    InvalidGrammarObject,
)
from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarObject
from sglang.srt.constrained.torch_ops.token_filter_torch_ops import set_token_filter_torch

# This function has moved between releases, and the batch's module imports it in all of them.
from sglang.srt.managers.schedule_batch import is_pin_memory_available

from sgc._bitmask import apply_bitmask
from sgc._errors import CompileError
from sgc._serving import Answer, Output, Service

# How SGLang's schema for a named tool choice starts. It counts on XGrammar to take a schema with
# `properties` for an object, so as written it allows any number or string for a call.
_CALLS = '{"type": "array", "minItems": 1, "items": {'
_UNTYPED_CALLS = _CALLS + '"properties": {"name": '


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
    """One request's place in its grammar. `text` is the constraint as SGLang gave it."""

    def __init__(self, service: Service, answer: Answer, text: str, stats: GrammarStats) -> None:
        super().__init__()
        self.service, self.answer, self.text = service, answer, text
        self.output = Output(answer.grammar.matcher(), service.metrics)
        self.grammar_stats = stats

    def accept_token(self, token: int) -> None:
        if not self.is_terminated():
            self.current_token = token
        if not self.output.accept((token,)):
            raise ValueError(f"token {token} is not allowed by the grammar")

    def try_accept_tokens(self, tokens: list[int]) -> bool:
        is_accepted = not self.is_terminated() and self.output.accept(tokens)
        if is_accepted and tokens:
            self.current_token = tokens[-1]
        return is_accepted

    def rollback(self, k: int) -> None:
        self.output.rollback(k)

    def is_terminated(self) -> bool:
        return self.output.is_finished()

    def fill_vocab_mask(self, vocab_mask: torch.Tensor, idx: int) -> None:
        self.output.fill_bitmask(vocab_mask, idx)

    def copy(self) -> "Grammar":
        """The start of a text, for the next request with this grammar."""
        stats = dataclasses.replace(self.grammar_stats, is_cache_hit=True, tree_traversal_time=[])
        return Grammar(self.service, self.answer, self.text, stats)

    def try_jump_forward(self, tokenizer: object) -> None:
        """Never: the scheduler does not ask."""


class Refusal(InvalidGrammarObject):
    """What a request gets in place of a grammar that does not compile."""

    def __init__(self, error: CompileError) -> None:
        super().__init__(str(error))
        self.code = error.code


def unwrapped(grammar: object) -> object:
    """What a request has for its grammar, without SGLang's wrapper for reasoning."""
    return grammar.grammar if isinstance(grammar, ReasonerGrammarObject) else grammar


class _RequestExecutor(Executor):
    """Runs each request's look-up at once, and lets it see that SGLang has cancelled its future.

    SGLang does so when a client hangs up. An ordinary future that is running cannot be cancelled.
    """

    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self._current = threading.local()

    def submit(self, fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Future[Any]:
        future = Future[Any]()

        def run() -> None:
            self._current.future = future
            # Settling a future that has been cancelled raises an error that nobody reads.
            try:
                future.set_result(fn(*args, **kwargs))
            except Exception as error:
                future.set_exception(error)

        # If the system has no thread left, the work stays queued for the next free one.
        with contextlib.suppress(RuntimeError):
            self._threads.submit(run)
        return future

    def is_cancelled(self) -> bool:
        """Whether the request that this thread serves has gone."""
        return hasattr(self._current, "future") and self._current.future.cancelled()


class Backend(_Masks, BaseGrammarBackend):
    """Makes the grammars of one scheduler's requests. Each is read as a vLLM request would be."""

    is_support_token_filter = True
    set_token_filter = staticmethod(set_token_filter_torch)

    def __init__(self, service: Service) -> None:
        super().__init__()
        self.service = service
        self.executor = _RequestExecutor(service.request_threads)

    def dispatch_json(self, key_string: str) -> BaseGrammarObject:
        if key_string.startswith(_UNTYPED_CALLS):
            key_string = key_string.replace(_CALLS, _CALLS + '"type": "object", ', 1)
        return self._dispatch("json", "json", "{}" if key_string == "$$ANY$$" else key_string)

    def dispatch_regex(self, key_string: str) -> BaseGrammarObject:
        return self._dispatch("regex", "regex", key_string)

    def dispatch_ebnf(self, key_string: str) -> BaseGrammarObject:
        return self._dispatch("ebnf", "grammar", key_string)

    def dispatch_structural_tag(self, key_string: str) -> BaseGrammarObject:
        return self._dispatch("structural_tag", "structural_tag", key_string)

    def compile_framed_grammar(
        self, grammar: Grammar, frame: Callable[[dict[str, Any]], dict[str, Any]]
    ) -> BaseGrammarObject:
        """Some reasoning parsers put the answer inside a structural tag for the whole turn."""
        content: dict[str, Any]
        match grammar.grammar_stats.dispatch_type:
            case "json":
                content = {"type": "json_schema", "json_schema": json.loads(grammar.text)}
            case "regex":
                content = {"type": "regex", "pattern": grammar.text}
            case _:
                syntax = "lark" if grammar.answer.grammar.format == "llguidance" else "ebnf"
                content = {"type": "grammar", "grammar": grammar.text, "syntax": syntax}
        return self.dispatch_structural_tag(json.dumps(frame(content)))

    def _dispatch(self, kind: str, field: str, text: str) -> BaseGrammarObject:
        request = {"structured_outputs": {field: text}}
        try:
            answer = self.service.answer(request, self.executor.is_cancelled)
        except CompileError as error:
            return Refusal(error)
        return Grammar(self.service, answer, text, GrammarStats(dispatch_type=kind))
