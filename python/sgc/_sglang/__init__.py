"""The SGLang plugin, which adds `--grammar-backend sgc`."""

from typing import Any

from sgc._errors import Error
from sgc._serving import version_fault

SUPPORTED_VERSION = "0.5.23"


def register() -> None:
    """The `sglang.srt.plugins` entry point, which SGLang calls in each of its processes."""
    from sglang.srt.constrained.base_grammar_backend import register_grammar_backend
    from sglang.srt.server_args import add_grammar_backend_choices

    add_grammar_backend_choices(["sgc"])
    register_grammar_backend("sgc", _create_backend)


def _create_backend(*args: Any, **kwargs: Any) -> object:
    # SGLang only logs what `register` raises, but an error here stops the start.
    if fault := version_fault("sglang", SUPPORTED_VERSION):
        raise Error(fault)
    from sgc._sglang.backend import create

    return create(*args, **kwargs)
