"""`sgc.diff`."""

from dataclasses import dataclass, field
from typing import Literal, Unpack

from sgc import _native
from sgc._source import Options, make_source


@dataclass(frozen=True, kw_only=True)
class Diff:
    """How a new grammar differs from an old one.

    Attributes:
        verdict: What the new one is, compared with the old.
        only_old: Example outputs that only the old one allows.
        only_new: Example outputs that only the new one allows.
        paths: For two schemas, the places in a value where they differ.
        changes: Other differences, such as key order and options.
        breaking: Whether it is wider by declared keys, as the code that reads an output sees it.
        descriptions: The descriptions that changed, which reach the prompt.
    """

    verdict: Literal["equal", "narrower", "wider", "incomparable", "unknown"]
    only_old: list[str]
    only_new: list[str]
    paths: list[str]
    changes: list[str]
    breaking: bool = field(default=False, compare=False)
    descriptions: list[str] = field(default_factory=list, compare=False)


def diff(
    old: object, new: object, *, format: str | None = None, **options: Unpack[Options]
) -> Diff:
    """Compares two schemas by the values that they allow, and anything else by its texts.

    Each side is a `Grammar`, or a source as `Compiler.compile` takes it. No tokenizer is needed.
    """
    first, second = (
        side if isinstance(side, _native.Grammar) else make_source(side, format, options)
        for side in (old, new)
    )
    verdict, breaking, lists = _native.diff(first, second, options.get("timeout"))
    only_old, only_new, paths, changes, descriptions = lists
    return Diff(
        verdict=verdict,
        only_old=only_old,
        only_new=only_new,
        paths=paths,
        changes=changes,
        breaking=breaking,
        descriptions=descriptions,
    )
