"""`sgc.Explanation`. The native module makes these."""

from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Where a text stands in a grammar. `str` gives what `sgc explain` prints.

    Attributes:
        status: Whether the text is a whole output, the start of one, or neither.
        offset: How many of its bytes fit. The next three attributes are about that place.
        path: The field that is being written, such as `$.order.items[0]`.
        stack: The open subschemas or rules, outermost first. Each has `name`, `line` and `source`.
        expected: What may come next, in words.
        rejection: If it is rejected, the `message`, `keyword`, `rule`, `causes` and `help`.
        token: If one was given, its `id` and `text`, whether it is `allowed`, and its `rejection`.
    """

    status: Literal["complete", "unfinished", "rejected"]
    offset: int
    path: str | None
    stack: list[dict[str, Any]]
    expected: list[str]
    rejection: dict[str, Any] | None
    token: dict[str, Any] | None
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text
