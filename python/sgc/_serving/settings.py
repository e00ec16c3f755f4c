"""A server's `sgc` object."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, cast

from sgc._errors import Error
from sgc._source import Options, make_source


def _is_path(value: Any) -> bool:
    return isinstance(value, str | os.PathLike) and value != ""


def _is_count(value: Any) -> bool:
    return type(value) is int and value > 0


def _is_seconds(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


# For each key that is no compile option: what it takes, and a test of that.
_KEYS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "artifacts": ("a path", lambda it: it is None or _is_path(it)),
    "cache": ("true, false or a folder", lambda it: type(it) in (bool, type(None)) or _is_path(it)),
    "timeout": ("a number of seconds above 0", lambda it: it is None or _is_seconds(it)),
    "compile_threads": ("a whole number above 0", _is_count),
    "token_budget": ("true or false", lambda it: isinstance(it, bool)),
    "save_sources": ("a folder", lambda it: it is None or _is_path(it)),
    "save_limit": ("a number of bytes above 0", _is_count),
}


@dataclass(frozen=True)
class Settings:
    """The manual's page on serving says what each of these means."""

    artifacts: str | None = None
    cache: bool | str | None = True
    # A request that would compile for longer fails, so that it cannot hold a thread for ever.
    timeout: float | None = 60.0
    # With a few even on a small machine, one slow compile does not hold up the quick ones.
    compile_threads: int = max(4, min((os.cpu_count() or 1) // 2, 16))
    token_budget: bool = False
    save_sources: str | None = None
    save_limit: int = 16 << 20
    options: Options = field(default_factory=Options)

    @classmethod
    def read(cls, settings: object, flags: Mapping[str, object]) -> Self:
        """`flags` are the host's own, under the names that they have in a vLLM request."""
        if not isinstance(settings, Mapping):
            raise Error(f'the "sgc" settings must be an object, not {settings!r}')
        options = _options_of(flags) | dict(settings)
        own = {key: options.pop(key) for key in _KEYS if key in options}
        for key, value in own.items():
            expected, is_valid = _KEYS[key]
            if not is_valid(value):
                raise Error(f'in the "sgc" settings, the {key} must be {expected}, not {value!r}')
        try:
            make_source("", "json", cast(Options, options))
        except (TypeError, ValueError) as error:
            raise Error(f'in the "sgc" settings (beside {", ".join(_KEYS)}), {error}') from None
        return cls(**own, options=cast(Options, options))


def _options_of(flags: Mapping[str, object]) -> dict[str, Any]:
    """The options that a request with these fields would set."""
    request = json.dumps({"structured_outputs": {"json_object": True, **flags}})
    given = make_source(request, "json-schema", {}).bare(None).given
    return {name.replace("-", "_"): value for name, value in given}
