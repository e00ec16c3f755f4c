"""The SGLang plugin, which adds `--grammar-backend sgc`."""

from typing import Any

from sgc._serving.hooks import Host

HOST = Host("sglang", ("0.5.23", "1.0.1"))

_BACKEND = "sglang.srt.constrained.base_grammar_backend:BaseGrammarBackend"
_MANAGER = "sglang.srt.constrained.grammar_manager:GrammarManager"
_CONFIG_VALUE = "sglang.srt.managers.tokenizer_manager:TokenizerManager.config_value"
_HOOKS = (
    f"{_BACKEND}.get_cached_or_future_value",
    f"{_BACKEND}.set_cache",
    f"{_BACKEND}.reset",
    f"{_BACKEND}.dispatch_json",
    f"{_BACKEND}.dispatch_regex",
    f"{_BACKEND}.dispatch_ebnf",
    f"{_BACKEND}.dispatch_structural_tag",
    f"{_MANAGER}.process_req_with_grammar",
    f"{_MANAGER}.get_ready_grammar_requests",
    "sglang.srt.managers.schedule_batch:Req.update_finish_state",
    _CONFIG_VALUE,
    "sgc._sglang.start:create",
)


def register() -> None:
    """The `sglang.srt.plugins` entry point, which SGLang calls in each of its processes."""
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend
    from sglang.srt.plugins.hook_registry import HookRegistry
    from sglang.srt.server_args import add_grammar_backend_choices

    add_grammar_backend_choices(["sgc"])
    register_grammar_backend("sgc", _create_backend)
    HookRegistry.register(_CONFIG_VALUE.replace(":", "."), _pass_for_xgrammar)


def _pass_for_xgrammar(value: object, _: object, name: str) -> object:
    """SGLang's chat endpoint leaves some tool calls unconstrained for any other backend, in the
    belief that only XGrammar reads their structural tags."""
    return "xgrammar" if name == "grammar_backend" and value == "sgc" else value


def _create_backend(*args: Any, **kwargs: Any) -> object:
    # SGLang only logs what `register` raises, but an error here stops the start.
    HOST.require(_HOOKS)
    HOST.warn_if_untested()
    from sgc._sglang.start import create

    return create(*args, **kwargs)
