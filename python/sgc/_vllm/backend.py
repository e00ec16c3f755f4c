"""sgc as a structured-output backend of vLLM 0.33.

vLLM itself holds a grammar back while a model reasons, and drives speculative decoding through
`validate_tokens` and `rollback`. A compile error travels in the grammar's future, and vLLM fails
that request alone.
"""

import json
from collections.abc import Iterable
from typing import Any, Unpack

import torch
from vllm.exceptions import VLLMValidationError
from vllm.sampling_params import check_json_nesting
from vllm.v1.structured_output.backend_types import (
    StructuredOutputBackend,
    StructuredOutputGrammar,
    StructuredOutputOptions,
)

from sgc._bitmask import allocate_bitmask
from sgc._errors import Error
from sgc._native import Matcher
from sgc._serving import Service
from sgc._source import Options

_NAME = "sgc"
_FORMATS = {
    StructuredOutputOptions.JSON: "json-schema",
    StructuredOutputOptions.JSON_OBJECT: "json",
    StructuredOutputOptions.REGEX: "regex",
    StructuredOutputOptions.GRAMMAR: "grammar",
    StructuredOutputOptions.CHOICE: "choice",
    StructuredOutputOptions.STRUCTURAL_TAG: "structural-tag",
}


def _options(flags: Any) -> Options:
    """The server's config and a request's parameters have the same two switches."""
    options: Options = {}
    if flags.disable_any_whitespace:
        options["whitespace"] = "compact"
    if flags.disable_additional_properties:
        options["closed_objects"] = True
    return options


class Grammar(StructuredOutputGrammar):
    """One request's matcher. As with vLLM's own backends, tokens after the end are ignored."""

    def __init__(self, matcher: Matcher) -> None:
        self._matcher = matcher

    def accept_tokens(self, request_id: str, tokens: list[int]) -> bool:
        matcher = self._matcher
        return all(matcher.is_finished() or matcher.accept_token(token) for token in tokens)

    def validate_tokens(self, tokens: list[int]) -> list[int]:
        if self._matcher.is_finished():
            return []
        valid, ends = tokens[: self._matcher.validate_tokens(tokens)], self._matcher.end_tokens
        return next((valid[: i + 1] for i, token in enumerate(valid) if token in ends), valid)

    def rollback(self, num_tokens: int) -> None:
        self._matcher.rollback(num_tokens)

    def fill_bitmask(self, bitmask: torch.Tensor, batch_index: int) -> None:
        self._matcher.fill_bitmask(bitmask, batch_index)

    def is_terminated(self) -> bool:
        return self._matcher.is_finished()

    def reset(self) -> None:
        self._matcher.reset()


class Backend(StructuredOutputBackend):
    """One engine's compiler, cache and prebuilt grammars."""

    def __init__(self, vllm_config: Any, tokenizer: Any, vocab_size: int) -> None:
        super().__init__(vllm_config, tokenizer, vocab_size)
        eos = vllm_config.model_config.try_get_generation_config().get("eos_token_id")
        defaults = _options(vllm_config.structured_outputs_config)
        self.service = Service(vllm_config.additional_config[_NAME], tokenizer, eos, defaults)

    def compile_grammar(
        self,
        request_type: StructuredOutputOptions,
        grammar_spec: str,
        stop_token_ids: Iterable[int] | None = None,
        **options: Unpack[Options],
    ) -> Grammar:
        """Whatever would stop the request is allowed only once its text is complete."""
        if request_type is StructuredOutputOptions.JSON_OBJECT:
            grammar_spec = "object"
        grammar = self.service.grammar(_FORMATS[request_type], grammar_spec, **options)
        known = range(len(grammar.vocabulary))
        end_tokens = [token for token in stop_token_ids or () if token in known]
        return Grammar(grammar.matcher(end_tokens=end_tokens or None))

    def allocate_token_bitmask(self, max_num_seqs: int) -> torch.Tensor:
        return torch.from_numpy(allocate_bitmask(max_num_seqs, self.vocab_size))

    def destroy(self) -> None:
        del self.service


def admit_requests(processor: Any) -> None:
    """Stops an `InputProcessor` from refusing or rewriting requests for another backend."""
    validate_params = processor._validate_params

    def validate(params: Any, *args: Any, **kwargs: Any) -> Any:
        if (constraint := getattr(params, "structured_outputs", None)) is not None:
            # These two bound what crosses to the engine's process, so they come before it.
            check_json_nesting(constraint.json)
            check_json_nesting(constraint.structural_tag, structural_tag=True)
            if constraint.json_object is False:
                raise VLLMValidationError("structured_outputs.json_object can only be true")
        return validate_params(params, *args, **kwargs)

    processor.structured_outputs_config = None
    processor._validate_params = validate


def install(manager: Any) -> None:
    """Gives a `StructuredOutputManager` its backend now, so that bad settings stop the start."""
    model = manager.vllm_config.model_config
    if model.skip_tokenizer_init or model.is_diffusion:
        raise Error("sgc needs a tokenizer, and a model that decodes from left to right")
    backend = Backend(manager.vllm_config, manager.tokenizer, model.get_vocab_size())
    grammar_init = manager.grammar_init

    def init(request: Any) -> None:
        if request.structured_output_request is not None:
            request.sampling_params.structured_outputs._backend = _NAME
        grammar_init(request)

    # vLLM's own version does not pass the request's options on.
    def create(request: Any) -> Grammar:
        constraint = request.structured_output_request
        kind, text = constraint.structured_output_key
        pattern = constraint.params.whitespace_pattern
        if pattern is not None and _FORMATS[kind].startswith("json"):
            # The compiler reads this field only as part of a whole request.
            fields = {"json": text} if text else {"json_object": True}
            kind = StructuredOutputOptions.JSON
            text = json.dumps({"structured_outputs": fields | {"whitespace_pattern": pattern}})
        stop_tokens = request.sampling_params.all_stop_token_ids
        return backend.compile_grammar(kind, text, stop_tokens, **_options(constraint.params))

    manager.backend, manager.backend_name = backend, _NAME
    manager.grammar_init, manager._create_grammar = init, create
