"""Builds the backend from SGLang's flags."""

import json
from collections.abc import Iterable
from typing import Any

from sglang.srt.constrained.base_grammar_backend import BaseGrammarBackend
from sglang.srt.constrained.reasoner_grammar_backend import ReasonerGrammarBackend
from sglang.srt.parser.reasoning_parser import ReasoningParser
from sglang.srt.runtime_context import get_model, get_parallel, get_serving

from sgc._errors import Error
from sgc._serving import Service
from sgc._serving.metrics import Prometheus
from sgc._sglang import budget, recent
from sgc._sglang.backend import Backend


def create(
    server_args: Any, tokenizer: Any, vocab_size: int, eos_token_ids: Iterable[int] | None
) -> BaseGrammarBackend:
    """The backend, inside the reasoning wrapper that SGLang gives only to its own."""
    service = _service(tokenizer, eos_token_ids)
    inner = Backend(service)
    outer = _with_reasoning(inner, tokenizer)
    outer.executor = inner.executor
    recent.count_and_bound(outer, service.metrics)
    if service.settings.token_budget:
        budget.install()
    return outer


def _service(tokenizer: Any, eos_token_ids: Iterable[int] | None) -> Service:
    serving, parallel = get_serving(), get_parallel()
    for flag in ("constrained_json_whitespace_pattern", "constrained_json_max_whitespace_cnt"):
        if getattr(serving, flag) is not None:
            name = flag.replace("_", "-")
            raise Error(f"sgc does not take --{name}; use its `whitespace` setting")
    flags = {"disable_any_whitespace": serving.constrained_json_disable_any_whitespace}
    # SGLang has no flags for plugins, and hands this object on without judging its keys.
    settings = json.loads(get_model().json_model_override_args).get("sgc", {})
    # Every rank sees each request of its group, so only the first counts them.
    is_first = parallel.attn_tp_rank == parallel.attn_cp_rank == parallel.pp_rank == 0
    metrics = Prometheus(serving.served_model_name) if is_first else None
    return Service(settings, tokenizer, eos_token_ids, flags, metrics)


def _with_reasoning(backend: Backend, tokenizer: Any) -> BaseGrammarBackend:
    serving = get_serving()
    if not serving.reasoning_parser:
        return backend
    parser = ReasoningParser(serving.reasoning_parser, stream_reasoning=False, tokenizer=tokenizer)
    if not parser.detector.get_think_end_token_ids(tokenizer):
        return backend
    return ReasonerGrammarBackend(backend, parser, tokenizer, serving.enable_strict_thinking)
