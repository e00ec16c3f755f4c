"""Drives a host's backend as its scheduler does, but with no server and no model."""

import argparse
import json
import os
from collections.abc import Callable, Sequence
from typing import Any

from servers import ENVIRONMENT, HOST, MODEL

os.environ |= ENVIRONMENT

Serve = Callable[[str, str, list[int]], None]
"""Does all of a backend's work for a `json` or a `structural_tag`, and for an output's tokens."""


def start(flags: Sequence[str]) -> Serve:
    """The backend that a server with these flags would have."""
    return _start_vllm(flags) if HOST == "vllm" else _start_sglang(flags)


def _start_vllm(flags: Sequence[str]) -> Serve:
    from vllm import EngineArgs, SamplingParams
    from vllm.sampling_params import StructuredOutputsParams
    from vllm.v1.engine.input_processor import InputProcessor
    from vllm.v1.request import Request
    from vllm.v1.structured_output import StructuredOutputManager

    additional = json.loads(flags[1]) if flags else {}
    config = EngineArgs(MODEL, additional_config=additional).create_engine_config()
    processor, manager = InputProcessor(config), StructuredOutputManager(config)

    def serve(kind: str, text: str, tokens: list[int]) -> None:
        params = SamplingParams(structured_outputs=StructuredOutputsParams(**{kind: text}))
        processor._validate_params(params, ("generate",))
        request = Request("id", [1], params, None)
        manager.grammar_init(request)
        request.structured_output_request._grammar.result()
        for token in tokens:
            manager.grammar_bitmask({"id": request}, ["id"], {})
            if not manager.accept_tokens(request, [token]):
                raise ValueError(f"token {token} is refused")

    return serve


def _start_sglang(flags: Sequence[str]) -> Serve:
    from sglang.srt.constrained.base_grammar_backend import create_grammar_backend
    from sglang.srt.plugins import load_plugins
    from sglang.srt.runtime_context import SpawnRanks, publish
    from sglang.srt.server_args import ServerArgs
    from transformers import AutoTokenizer

    load_plugins()
    parser = argparse.ArgumentParser()
    ServerArgs.add_cli_args(parser)
    parsed = parser.parse_args(["--model-path", MODEL, "--device", "cpu", *flags])
    arguments = ServerArgs.from_cli_args(parsed)
    publish(arguments, role="scheduler", ranks=SpawnRanks(world_rank=0))
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    backend = create_grammar_backend(arguments, tokenizer, len(tokenizer), {tokenizer.eos_token_id})

    def serve(kind: str, text: str, tokens: list[int]) -> None:
        grammar, is_hit = backend.get_cached_or_future_value((kind, text), False)
        if not is_hit:
            grammar = grammar.result()
            backend.set_cache((kind, text), grammar.copy())
        mask = grammar.allocate_vocab_mask(len(tokenizer), 1, "cpu")
        for token in tokens:
            grammar.fill_vocab_mask(mask, 0)
            grammar.accept_token(token)

    return serve


def required_call(tools: list[dict[str, Any]]) -> tuple[str, str, str]:
    """The host's structural tag for a call in the Hermes format, and the text before and after the
    arguments of the first tool."""
    if HOST == "vllm":
        from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionToolsParam
        from vllm.tool_parsers.structural_tag_registry import get_model_structural_tag

        listed = [ChatCompletionToolsParam(**tool) for tool in tools]
        tag = get_model_structural_tag("hermes", listed, "required", False).model_dump()
        call = tag["format"]["tags"][0]
    else:
        from sglang.srt.entrypoints.openai.protocol import Tool
        from sglang.srt.function_call.function_call_parser import FunctionCallParser

        parser = FunctionCallParser([Tool(**tool) for tool in tools], "hermes")
        tag = parser.get_structure_constraint("required")[1].model_dump(by_alias=True)
        call = tag["structures"][0]
    return json.dumps(tag), call["begin"], call["end"]
