"""`sgc.TypedGrammar` and `sgc.schema_of`."""

from typing import Any, Generic, Self, TypeVar

from sgc._native import Grammar
from sgc._source import type_schema

T = TypeVar("T")


def schema_of(type_: object) -> dict[str, Any]:
    """The JSON Schema that `Compiler.typed` compiles for a type, to save for `sgc build`."""
    return type_schema(type_, is_typed=True)


class TypedGrammar(Grammar, Generic[T]):
    """A grammar whose outputs are values of a type.

    `Compiler.typed` makes one. To get one from an artifact that was built from `schema_of(type_)`,
    call this with the loaded grammar and the type.
    """

    def __new__(cls, grammar: Grammar, type_: type[T] | Any) -> Self:
        return super().__new__(cls, grammar)

    def __init__(self, grammar: Grammar, type_: type[T] | Any) -> None:
        from sgc._pydantic.generator import adapter_of

        self._type = type_
        self._adapter = adapter_of(type_)

    def parse(self, text: str, *, overruled_at: int | None = None) -> T:
        """The value of a finished output. A custom validator may raise Pydantic's own error."""
        value: T = self._adapter.validate_json(self._answer(text, overruled_at))
        return value

    def __reduce__(self) -> tuple[type[Self], tuple[Grammar, Any]]:
        return type(self), (Grammar(self), self._type)
