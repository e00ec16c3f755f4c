"""The vLLM plugin. It is on where `--additional-config` has an `sgc` object, and idle elsewhere.

vLLM's list of structured-output backends is closed, so the plugin wraps the constructors of the
two classes that consult it, and changes only the instances of an engine that asked for sgc.
"""

import functools
from collections.abc import Callable
from typing import Any

from sgc._errors import Error
from sgc._serving import version_fault

SUPPORTED_VERSION = "0.33"


def register() -> None:
    """The `vllm.general_plugins` entry point, which vLLM calls in each of its processes."""
    from vllm.engine.arg_utils import EngineArgs

    if fault := version_fault("vllm", SUPPORTED_VERSION):

        def refuse(_: object) -> None:
            raise Error(fault)

        _after(EngineArgs, "create_engine_config", lambda args: args, refuse)
        return

    from vllm.v1.engine.input_processor import InputProcessor
    from vllm.v1.structured_output import StructuredOutputManager

    from sgc._vllm import backend

    _after(InputProcessor, "__init__", lambda self: self.vllm_config, backend.admit_requests)
    _after(StructuredOutputManager, "__init__", lambda self: self.vllm_config, backend.install)


def _after(
    cls: type, name: str, config: Callable[[Any], Any], action: Callable[[Any], None]
) -> None:
    """Makes a method end with `action(self)`, where `config(self)` asks for sgc."""
    method = getattr(cls, name)
    if getattr(method, "wrapped_by_sgc", False):
        return

    @functools.wraps(method)
    def wrapper(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = method(self, *args, **kwargs)
        additional = config(self).additional_config
        if isinstance(additional, dict) and "sgc" in additional:
            action(self)
        return result

    vars(wrapper)["wrapped_by_sgc"] = True
    setattr(cls, name, wrapper)
