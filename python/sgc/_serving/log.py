"""The adapters' log."""

import logging
from collections.abc import MutableMapping
from typing import Any


class _Prefixed(logging.LoggerAdapter[logging.Logger]):
    """The hosts do not show a logger's name, so each line says whose it is."""

    def process(self, msg: Any, kwargs: MutableMapping[str, Any]) -> tuple[str, Any]:
        return f"sgc: {msg}", kwargs


logger = _Prefixed(logging.getLogger("sgc"))
