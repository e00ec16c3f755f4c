"""sgc as a structured-output backend in vLLM's engine.

vLLM itself holds a grammar back while a model reasons, and drives speculative decoding through
`validate_tokens` and `rollback`. A compile error travels in the grammar's future, and vLLM fails
that request alone.
"""

import concurrent.futures
import dataclasses
import json
from collections.abc import Iterable
from typing import Any

import torch
from vllm.v1.request import RequestStatus
from vllm.v1.structured_output.backend_types import (
    StructuredOutputBackend,
    StructuredOutputGrammar,
)

from sgc._bitmask import allocate_bitmask
from sgc._errors import Error
from sgc._native import Grammar as CompiledGrammar
from sgc._serving import Output, Service
from sgc._vllm import relay

_NAME = "sgc"
# The flags of a server that are also fields of a request.
_FLAGS = ("disable_any_whitespace", "disable_additional_properties")


class Grammar(StructuredOutputGrammar):
    """One request's place in its grammar."""

    def __init__(self, output: Output) -> None:
        self.output = output

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        return self.output.accept(tokens)

    def validate_tokens(self, tokens: list[int]) -> list[int]:
        return self.output.valid_prefix(tokens)

    def rollback(self, num_tokens: int) -> None:
        self.output.rollback(num_tokens)

    def fill_bitmask(self, bitmask: torch.Tensor, batch_index: int) -> None:
        self.output.fill_bitmask(bitmask, batch_index)

    def is_terminated(self) -> bool:
        return self.output.is_finished()

    def reset(self) -> None:
        self.output.reset()


class Backend(StructuredOutputBackend):
    """Makes the grammars of one engine's requests."""

    def __init__(self, vllm_config: Any, tokenizer: Any, vocab_size: int) -> None:
        super().__init__(vllm_config, tokenizer, vocab_size)
        settings = vllm_config.additional_config[_NAME]
        eos = vllm_config.model_config.try_get_generation_config().get("eos_token_id")
        flags = {name: getattr(vllm_config.structured_outputs_config, name) for name in _FLAGS}
        self.service = Service(settings, tokenizer, eos, flags, relay.BACKLOG)

    def grammar_for(self, request: Any) -> Grammar:
        """Every field is passed on, so one that a later vLLM adds is refused and not ignored."""
        params = request.structured_output_request.params
        fields = {it.name: getattr(params, it.name) for it in dataclasses.fields(params)}
        given = {name: value for name, value in fields.items() if _is_given(name, value)}
        answer = self.service.answer({"structured_outputs": given}, request.is_finished)
        sampling = request.sampling_params
        output = self._output(answer.grammar, sampling.all_stop_token_ids)
        # Another process looks for stop strings, and would call an overruled output complete.
        if self.service.settings.token_budget and not sampling.stop:
            room = self.vllm_config.model_config.max_model_len - request.num_prompt_tokens
            written = request.output_token_ids.__len__
            drafts = self.vllm_config.num_speculative_tokens
            output.limit(min(request.max_tokens, room), written, drafts)
        return Grammar(output)

    def compile_grammar(
        self, request_type: Any, grammar_spec: str, stop_token_ids: Iterable[int] | None = None
    ) -> Grammar:
        """vLLM's own way in, which has no room for a request's options."""
        name = request_type.name.lower()
        value = {"json_object": True}.get(name, grammar_spec)
        if name == "choice":
            value = json.loads(grammar_spec)
        answer = self.service.answer({"structured_outputs": {name: value}})
        return Grammar(self._output(answer.grammar, stop_token_ids))

    def _output(self, grammar: CompiledGrammar, stop_tokens: Iterable[int] | None) -> Output:
        """Whatever would stop the request is allowed only once its text is complete."""
        known = range(len(grammar.vocabulary))
        end_tokens = [token for token in stop_tokens or () if token in known]
        return Output(grammar.matcher(end_tokens=end_tokens or None), self.service.metrics)

    def allocate_token_bitmask(self, max_num_seqs: int) -> torch.Tensor:
        return torch.from_numpy(allocate_bitmask(max_num_seqs, self.vocab_size))

    def destroy(self) -> None:
        self.service.close()


def _is_given(name: str, value: object) -> bool:
    return not name.startswith("_") and value is not None and value is not False


def install(manager: Any) -> None:
    """Gives a `StructuredOutputManager` its backend now, so that bad settings stop the start."""
    config = manager.vllm_config
    if config.model_config.skip_tokenizer_init or config.model_config.is_diffusion:
        raise Error("sgc needs a tokenizer, and a model that decodes from left to right")
    backend = Backend(config, manager.tokenizer, config.model_config.get_vocab_size())
    # Each rank then has a scheduler of its own, and all must admit a request at the same step.
    must_wait = config.parallel_config.distributed_executor_backend == "external_launcher"

    # vLLM's own version has so few threads that a look-up would queue behind a compile.
    def grammar_init(request: Any) -> None:
        if request.structured_output_request is not None:
            grammar = backend.service.request_threads.submit(backend.grammar_for, request)
            if must_wait:
                concurrent.futures.wait([grammar])
            request.structured_output_request.grammar = grammar

    manager.grammar_init = grammar_init
    if hasattr(manager, "backends"):
        manager.backends[_NAME] = backend
    else:
        manager.backend, manager.backend_name = backend, _NAME
    if backend.service.settings.token_budget:
        _report_overruled_as_cut(manager)
    relay.offer()


def _report_overruled_as_cut(manager: Any) -> None:
    """The scheduler calls this method after it has found a stop, and before it reports one."""
    accept_tokens = manager.accept_tokens

    def accept(request: Any, new_token_ids: list[int]) -> bool:
        is_accepted: bool = accept_tokens(request, new_token_ids)
        constraint = request.structured_output_request
        is_stopped = constraint is not None and request.status == RequestStatus.FINISHED_STOPPED
        if is_stopped and constraint.grammar.output.close():
            request.status, request.stop_reason = RequestStatus.FINISHED_LENGTH_CAPPED, None
            # vLLM hides the end token only from an output that has stopped.
            new_token_ids.pop()
        return is_accepted

    manager.accept_tokens = accept
