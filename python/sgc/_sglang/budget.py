"""Makes a request's `max_tokens` its token budget. SGLang shows a backend no request, so this
hooks into the grammar manager and into the requests themselves."""

import sys
import weakref
from typing import Any

from sglang.srt.constrained.grammar_manager import GrammarManager
from sglang.srt.managers.schedule_batch import Req
from sglang.srt.runtime_context import get_spec

from sgc._serving.hooks import after
from sgc._sglang.backend import Grammar, unwrapped


def install() -> None:
    after(GrammarManager, "process_req_with_grammar", lambda _, __, request: _limit(request))
    after(GrammarManager, "get_ready_grammar_requests", _limit_each)
    after(Req, "update_finish_state", _report_overruled_as_cut)


def _limit_each(requests: list[Any], _: object) -> None:
    for request in requests:
        _limit(request)


def _limit(request: Any) -> None:
    grammar = unwrapped(request.grammar)
    if isinstance(grammar, Grammar) and grammar.service.settings.token_budget:
        # The request owns the grammar, which must not keep it alive in turn.
        owner = weakref.proxy(request)
        max_tokens = request.sampling_params.max_new_tokens
        drafts = get_spec().speculative_num_draft_tokens or 0
        # The list of tokens can lag by a step, which overlaps the next one.
        grammar.output.limit(max_tokens, lambda: len(owner.output_ids), ahead=2 * drafts + 1)


def _report_overruled_as_cut(_: None, request: Any, *_arguments: object) -> None:
    if request.finished_reason is None:
        return
    reason, grammar = request.finished_reason.to_json(), unwrapped(request.grammar)
    if reason["type"] == "stop" and isinstance(grammar, Grammar) and grammar.output.close():
        length = request.finished_len or len(request.output_ids)
        # SGLang hides the end token only from an output that has stopped.
        request.finished_len = length - isinstance(reason["matched"], int)
        # This class has moved between releases, but always with the requests.
        request.finished_reason = sys.modules[Req.__module__].FINISH_LENGTH(request.finished_len)
