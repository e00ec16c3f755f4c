"""Attaches to a host, and checks that the installed release has what an adapter needs."""

import functools
import importlib.metadata
import inspect
import pkgutil
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from sgc._errors import Error
from sgc._native import VERSION
from sgc._serving.log import logger


@dataclass(frozen=True)
class Host:
    """A server's package, and the releases of it that the adapter is tested in."""

    package: str
    tested: Sequence[str]

    def require(self, hooks: Iterable[str]) -> None:
        """Stops the start unless all of `hooks`, as `module:Class.method`, can be imported."""
        for hook in hooks:
            try:
                found = pkgutil.resolve_name(hook)
            except (ImportError, AttributeError) as error:
                raise self.lacks(f"{hook} ({error})") from error
            if inspect.isabstract(found):
                raise self.lacks(f"a backend without {', '.join(found.__abstractmethods__)}")

    def lacks(self, hook: str) -> Error:
        """The error for a release that does not have `hook`."""
        return Error(
            f"sgc {VERSION} cannot run in {self.package} {self._installed()}, as it needs {hook}; "
            f"upgrade sgc, or pip install '{self.package}=={self.tested[-1]}.*'"
        )

    def warn_if_untested(self) -> None:
        installed = self._installed()
        if not any(re.match(re.escape(release) + r"(?!\d)", installed) for release in self.tested):
            logger.warning(
                "%s %s has the hooks that sgc %s needs, but only %s have been tested",
                *(self.package, installed, VERSION, ", ".join(self.tested)),
            )

    def _installed(self) -> str:
        return importlib.metadata.version(self.package)


def after(cls: type, name: str, action: Callable[..., None]) -> None:
    """Makes a method end with `action(result, self, *args)`. Doing so twice changes nothing."""
    method = getattr(cls, name)
    if getattr(method, "wrapped_by_sgc", False):
        return

    @functools.wraps(method)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        result = method(*args, **kwargs)
        action(result, *args)
        return result

    vars(wrapper)["wrapped_by_sgc"] = True
    setattr(cls, name, wrapper)
