"""What the vLLM and SGLang adapters share: settings, the host's version, and compiling."""

import importlib.metadata
import logging
import re
from collections.abc import Iterable, Mapping
from typing import Any, Unpack, cast

from sgc._compiler import Compiler
from sgc._errors import Error
from sgc._native import VERSION, Cache, Grammar
from sgc._source import Options, make_source

logger = logging.getLogger("sgc")

# A request that would compile for longer fails, so that it cannot hold a worker for ever.
_DEFAULT_TIMEOUT = 60.0


def version_fault(host: str, supported: str) -> str | None:
    """Why the installed `host` package cannot be used, unless it is a `supported` release."""
    installed = importlib.metadata.version(host)
    if re.match(re.escape(supported) + r"(?!\d)", installed):
        return None
    return (
        f"sgc {VERSION} works with {host} {supported}, but {installed} is installed; "
        f"install a release of sgc for it, or pip install '{host}=={supported}.*'"
    )


class Service:
    """Gives each request its grammar: a prebuilt one, or else one through the cache.

    Args:
        settings: The server's `sgc` object: `artifacts`, `cache`, and any compile options.
        eos: The end tokens of the model's config. The hosts stop on the tokenizer's too.
        defaults: The options that the host's own flags imply.
    """

    def __init__(
        self, settings: object, tokenizer: Any, eos: int | Iterable[int] | None, defaults: Options
    ) -> None:
        if not isinstance(settings, Mapping):
            raise Error(f'the "sgc" settings must be an object, not {settings!r}')
        options: dict[str, Any] = {"timeout": _DEFAULT_TIMEOUT, **defaults, **settings}
        artifacts, cache = options.pop("artifacts", None), options.pop("cache", True)
        self._options = cast(Options, options)
        try:
            make_source("", "json", self._options)
            timeout = options["timeout"]
            if timeout is not None and not (type(timeout) in (int, float) and timeout > 0):
                raise ValueError(f"the timeout must be a number of seconds above 0: {timeout!r}")
        except (TypeError, ValueError) as error:
            raise Error(f'in the "sgc" settings (beside artifacts and cache), {error}') from None
        listed = eos if isinstance(eos, Iterable) else [eos]
        end_tokens = {token for token in (tokenizer.eos_token_id, *listed) if token is not None}
        self.compiler = Compiler(
            tokenizer,
            end_tokens=sorted(end_tokens) or None,
            cache=cache if isinstance(cache, bool) else Cache(cache),
        )
        if artifacts is not None:
            count = self.compiler.preload(artifacts)
            if count == 0:
                raise Error(f"{artifacts}: there is no .sgc artifact in this folder")
            logger.info("loaded %d prebuilt grammars from %s", count, artifacts)

    def grammar(self, format: str, text: str, **options: Unpack[Options]) -> Grammar:
        """A request's text is never taken for a path, and its `$ref`s reach no file.

        Beside the compiler's formats there is `grammar`, for EBNF or llguidance's Lark.
        """
        options = self._options | options
        if format == "grammar":
            is_lark = re.search(r"^[ \t]*[?!]?start[ \t]*(\[|:(?!:=))", text, re.MULTILINE)
            format = "llguidance" if is_lark else "ebnf"
        # Python remembers every distinct warning, which clients could make it do without end.
        grammar, notes = self.compiler._with_warnings(text, format, options)
        for note in notes:
            logger.info("%s", note)
        return grammar
