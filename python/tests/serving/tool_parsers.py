"""Asks the installed host what constraint each of its tool parsers makes for a request."""

import itertools
import json
from types import SimpleNamespace

from transformers import AutoTokenizer

from servers import HOST, MODEL

WEATHER = {
    "type": "object",
    "properties": {"city": {"enum": ["Oslo", "Lima"]}, "days": {"enum": [1, 2, 3]}},
    "required": ["city"],
    "additionalProperties": False,
}
CLOCK = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
PARAMETERS = {"weather": WEATHER, "clock": CLOCK}
NAMED = {"type": "function", "function": {"name": "weather"}}


def tools(strict=True, parameters=PARAMETERS):
    return [
        {"type": "function", "function": {"name": name, "parameters": schema, "strict": strict}}
        for name, schema in parameters.items()
    ]


def constraints(parameters=PARAMETERS, strictness=(True, False)):
    """For each parser, its distinct constraints as a field of `structured_outputs` and a text."""
    names, ask = {"vllm": vllm_parsers, "sglang": sglang_parsers}[HOST](any_models_tokenizer())
    found = {name: [] for name in names}
    choices, both = ["auto", "required", NAMED], [True, False]
    for name, choice, strict, parallel, thinks in itertools.product(
        names, choices, strictness, both, both
    ):
        request = {"tool_choice": choice, "parallel_tool_calls": parallel}
        request |= {"model": "m", "messages": [], "tools": tools(strict, parameters)}
        constraint = ask(name, request, thinks)
        if constraint is not None and constraint not in found[name]:
            found[name].append(constraint)
    return found


class EveryToken(dict):
    """A vocabulary that has whatever token a parser looks for."""

    added = 0

    def __missing__(self, token):
        self.added += 1
        return self.setdefault(token, 199_900 + self.added)

    def __contains__(self, token):
        return True

    def get(self, token, default=None):
        return self[token]


# How a checkpoint can describe its own turns, for the parsers that read such a description.
RESPONSE_TEMPLATE = {
    "start_anchor": "<|im_start|>assistant\n",
    "fields": {
        "thinking": {"open": "<think>", "close": "</think>"},
        "content": {"open": "<say>", "close": "</say>"},
        "tool_calls": {
            "open_pattern": r"<call (?P<name>[^>]+)>",
            "close": "</call>",
            "repeats": True,
            "content": "xml-inline",
            "content_args": {"tag_pattern": r"<arg (?P<key>[^>]+)>(?P<value>.*?)</arg>"},
            "transform": {
                "type": "function",
                "function": {"name": "{name}", "arguments": "{content}"},
            },
        },
    },
}


def any_models_tokenizer():
    """A tokenizer with all that the parsers expect of their own models'."""
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    vocabulary = EveryToken(tokenizer.get_vocab())
    tokenizer.get_vocab = lambda: vocabulary
    tokenizer.response_template = RESPONSE_TEMPLATE
    tokenizer.control_ids = vocabulary
    markers = ["reasoning_open_id", "function_open_id", "function_close_id", "close_id"]
    tokenizer.control_protocol = SimpleNamespace(**{name: vocabulary[name] for name in markers})
    return tokenizer


def vllm_parsers(tokenizer):
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest
    from vllm.exceptions import VLLMValidationError
    from vllm.parser.parser_manager import ParserManager
    from vllm.tool_parsers import ToolParserManager

    def ask(name, body, thinks):
        request = ChatCompletionRequest(**body)
        cls = ParserManager.get_parser(name, enable_auto_tools=True, is_harmony=name == "openai")
        extras = {"chat_template_kwargs": {"enable_thinking": thinks}}
        if name.startswith("cohere"):
            extras["model_config"] = SimpleNamespace(architecture="Cohere2ForCausalLM")
        try:
            params = cls(tokenizer, request.tools, **extras).adjust_request(request)
        except VLLMValidationError:
            # The parser itself turns this request away, whatever the backend.
            return None
        for field in ("json", "regex", "grammar", "structural_tag"):
            if value := getattr(params.structured_outputs, field, None):
                return field, value if isinstance(value, str) else json.dumps(value)

    return sorted(ToolParserManager.list_registered()), ask


def sglang_parsers(tokenizer):
    from sglang.srt.entrypoints.openai.protocol import ChatCompletionRequest
    from sglang.srt.function_call.function_call_parser import FunctionCallParser

    def ask(name, body, thinks):
        request = ChatCompletionRequest(**body)
        parser = FunctionCallParser(request.tools, name, tokenizer)
        try:
            choice, parallel = request.tool_choice, request.parallel_tool_calls
            kind, value = parser.get_structure_constraint(choice, parallel, thinks) or (None, None)
        except ValueError:
            # The parser itself turns this request away, whatever the backend.
            return None
        value = value.model_dump(by_alias=True) if hasattr(value, "model_dump") else value
        field = {"structural_tag": "structural_tag", "json_schema": "json"}.get(kind, "grammar")
        return kind and (field, value if isinstance(value, str) else json.dumps(value))

    return sorted(FunctionCallParser.ToolCallParserEnum), ask
