"""The vLLM plugin. It is on where `--additional-config` has an `sgc` object, and idle elsewhere.

vLLM's list of structured-output backends is closed, so the plugin wraps the constructors of the
two classes that consult it, and changes only the instances of an engine that asked for sgc.
"""

import contextlib
import logging
import pkgutil
from collections.abc import Callable
from typing import Any

from sgc._serving.hooks import Host, after

HOST = Host("vllm", ("0.33", "0.35", "0.36"))

_ARGUMENTS = "vllm.engine.arg_utils:EngineArgs"
_PROCESSOR = "vllm.v1.engine.input_processor:InputProcessor"
_MANAGER = "vllm.v1.structured_output:StructuredOutputManager"
_HOOKS = (
    f"{_PROCESSOR}._validate_params",
    f"{_MANAGER}.grammar_init",
    f"{_MANAGER}.accept_tokens",
    "vllm.v1.structured_output.request:StructuredOutputRequest.grammar",
    "vllm.v1.request:Request.is_finished",
    "vllm.v1.request:RequestStatus.FINISHED_LENGTH_CAPPED",
    "vllm.v1.engine.async_llm:AsyncLLM.add_request",
    "vllm.v1.engine.core_client:AsyncMPClient.call_utility_all_async",
    "sgc._vllm.frontend:install",
    "sgc._vllm.backend:Backend",
    "sgc._vllm.backend:Grammar",
)


def register() -> None:
    """The `vllm.general_plugins` entry point, which vLLM calls in each of its processes."""
    _hook(_ARGUMENTS, "create_engine_config", lambda self: self, _check)
    _hook(_PROCESSOR, "__init__", lambda self: self.vllm_config, _install_frontend)
    _hook(_MANAGER, "__init__", lambda self: self.vllm_config, _install_backend)


def _hook(
    cls: str, method: str, config: Callable[[Any], Any], action: Callable[[Any], None]
) -> None:
    """Makes a method end with `action(self)`, where `config(self)` asks for sgc."""

    def act_if_asked(_: object, instance: object, *_arguments: object) -> None:
        additional = config(instance).additional_config
        if isinstance(additional, dict) and "sgc" in additional:
            # vLLM has handlers only for the loggers under its own.
            logging.getLogger("sgc").parent = logging.getLogger("vllm")
            HOST.require(_HOOKS)
            action(instance)

    # A class that has gone must not stop a server that did not ask. The other hooks report it.
    with contextlib.suppress(ImportError, AttributeError):
        after(pkgutil.resolve_name(cls), method, act_if_asked)


def _check(_: object) -> None:
    HOST.warn_if_untested()


def _install_frontend(processor: Any) -> None:
    from sgc._vllm import frontend

    frontend.install(processor)


def _install_backend(manager: Any) -> None:
    from sgc._vllm import backend

    backend.install(manager)
