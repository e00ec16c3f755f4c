"""Patterns for numbers and dates that are written as strings, within bounds."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

WHOLE = "(0|[1-9][0-9]*)"
# A minus sign is never put before a zero, so that a value has one sign.
SIGN = "(-(?=.*[1-9]))?"


def within(bounds: Mapping[str, Any], above: Callable[[Any, bool], str]) -> str:
    """Look-aheads for the start of a text within the `ge`, `gt`, `le` and `lt` of `bounds`.

    `above(bound, or_equal)` matches the start of every text that is above the bound.
    """
    tests = [("ge", "=", True), ("gt", "=", False), ("le", "!", False), ("lt", "!", True)]
    return "".join(
        f"(?{sign}{above(bounds[name], or_equal)})"
        for name, sign, or_equal in tests
        if bounds.get(name) is not None
    )


def number_above(bound: object, or_equal: bool) -> str:
    """For a numeral with no exponent, no leading zero and the sign of `SIGN`."""
    number = Decimal(str(bound))
    if number.is_infinite():
        return "" if number < 0 else "(?!)"
    if number < 0:
        return f"(?!-({_magnitude_above(number.copy_abs(), not or_equal)}))"
    return _magnitude_above(number.copy_abs(), or_equal)


def _magnitude_above(bound: Decimal, or_equal: bool) -> str:
    whole, _, fraction = f"{bound:f}".partition(".")
    fraction = fraction.rstrip("0")
    options = [f"[0-9]{{{len(whole) + 1}}}"]
    options += [f"(?=[0-9]{{{len(whole)}}}){start}" for start in _later_starts(whole)]
    options += [rf"{whole}\.{start}" for start in _later_starts(fraction)]
    options.append(rf"{whole}\.{fraction}" + ("" if or_equal else "0*[1-9]"))
    if or_equal and not fraction:
        options.append(f"{whole}$")
    return "|".join(options)


def date_above(bound: object, or_equal: bool) -> str:
    """For a date in ISO's form, whose order is that of its text."""
    text = str(bound)
    return "|".join([*_later_starts(text), text if or_equal else "(?!)"])


def _later_starts(text: str) -> list[str]:
    """The ways to follow `text` for a while, and then have a greater digit."""
    digits = [(index, int(digit)) for index, digit in enumerate(text) if digit in "012345678"]
    return [f"{text[:index]}[{digit + 1}-9]" for index, digit in digits]


def decimal(whole: int | None, places: int | None, digits: int | None) -> str:
    """A numeral with no sign, and at most so many digits before its point, after it and in all."""
    fraction = "" if places == 0 else rf"\.[0-9]{{1,{places or ''}}}"
    if whole == 0:
        return f"0{fraction}"
    total = "" if digits is None else rf"(?=([0-9]\.?){{1,{digits}}}$)"
    rest = "*" if whole is None else f"{{0,{whole - 1}}}"
    return f"(0|{total}[1-9][0-9]{rest})({fraction})?"
