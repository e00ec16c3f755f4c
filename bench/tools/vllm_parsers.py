"""Reads an output's calls as vLLM's server does when it is not streaming."""

import json
import logging

from .cases import Call, Json
from .tokenizer import Tokens

# Each format's tool parser and reasoning parser. Harmony's reads the ids of OpenAI's own
# vocabulary, and Cohere's is a separate package, so neither is here.
PARSERS: dict[str, tuple[str, str | None]] = {
    "hermes": ("hermes", "qwen3"),
    "llama3-json": ("llama3_json", None),
    "mistral": ("mistral", "mistral"),
    "mistral-nemo": ("mistral", None),
    "deepseek-v3.1": ("deepseek_v31", "deepseek_v3"),
    "deepseek-r1": ("deepseek_v3", "deepseek_v3"),
    "kimi-k2": ("kimi_k2", "kimi_k2"),
    "apertus": ("apertus", None),
    "inkling": ("inkling", "inkling"),
    "qwen3-coder": ("qwen3_coder", "qwen3"),
    "mimo": ("mimo", "mimo"),
    "seed-oss": ("seed_oss", "seed_oss"),
    "glm": ("glm47", "glm47"),
    "deepseek-v3.2": ("deepseek_v32", "deepseek_v3"),
    "deepseek-v4": ("deepseek_v4", "deepseek_v4"),
    "deepseek-v4.1": ("deepseek_v41", "deepseek_v41"),
    "minimax-m2": ("minimax_m2", "minimax_m2"),
    "minimax-m3": ("minimax_m3", "minimax_m3"),
    "kimi-k3": ("kimi_k3", "kimi_k3"),
    "minicpm5": ("minicpm5", "qwen3"),
    "hunyuan-3": ("hy_v3", "hy_v3"),
    "hunyuan-3-plain": ("hy_v3", "hy_v3"),
    "hunyuan-4": ("hy_v4", "hy_v4"),
    "muse-glimmer": ("muse_glimmer", "muse_glimmer"),
    "gemma4": ("gemma4", "gemma4"),
    "functiongemma": ("functiongemma", None),
    "pythonic": ("pythonic", None),
    "llama4-pythonic": ("llama4_pythonic", None),
    "lfm2": ("lfm2", None),
    "olmo3": ("olmo3", None),
}

# These models always open their own reasoning, and their parsers read no other.
OPEN_THEIR_OWN_REASONING = {"mistral"}


class Reader:
    def __init__(self, format: str, tokens: Tokens) -> None:
        from vllm.parser import ParserManager

        # The parsers log a traceback for every text that they cannot read.
        logging.getLogger("vllm").setLevel(logging.CRITICAL)
        self._tokenizer = tokens.transformers
        if "<tool_calls:opensource>" in self._tokenizer.get_vocab():
            self._tokenizer.init_kwargs["token_suffix"] = ":opensource"
        self._parser = ParserManager.get_parser(*PARSERS[format], enable_auto_tools=True)

    def calls(self, text: str, tools: list[Json], thinking: bool) -> list[Call]:
        """Arguments that are not JSON stay a string, which no tool's schema allows."""
        from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest

        options = {"enable_thinking": thinking, "thinking": thinking}
        options_with_effort = options | {"reasoning_effort": "high" if thinking else "no_think"}
        request = ChatCompletionRequest(messages=[], tools=tools, tool_choice="auto")
        parser = self._parser(
            self._tokenizer, request.tools, chat_template_kwargs=options_with_effort
        )
        _, _, calls = parser.parse(text, request, enable_auto_tools=True)
        return [Call(call.name, _decode(call.arguments)) for call in calls or []]


def _decode(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except ValueError:
        return arguments
