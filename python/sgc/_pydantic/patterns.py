"""Rewrites a pattern of Pydantic's, whose shorthands are Unicode, for JSON Schema's ASCII ones."""

import re
import unicodedata
from dataclasses import dataclass

# What each shorthand stands for, as the inside of a class.
_RUST_SETS = {
    "d": r"\p{Nd}",
    "s": r"\p{White_Space}",
    "w": r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}",
}
_PYTHON_SETS = {"d": r"\p{Nd}", "s": r"\p{White_Space}\x1c-\x1f", "w": r"\p{L}\p{N}_"}
# The characters that this Python knows, or those of a version that sgc is sure to know.
_KNOWN_TO_PYTHON = rf"^\p{{Age={min(int(unicodedata.unidata_version.split('.')[0]), 15)}.0}}*$"
_FLAGS = {re.IGNORECASE: "i", re.MULTILINE: "m", re.DOTALL: "s", re.VERBOSE: "x", re.ASCII: "a"}

_ESCAPE = r"\\."
_CLASS = r"\[(\^?)(\]?(?:\\.|\[:\^?\w+:\]|[^\\\]])*)\]"
_ASCII_FLAG = re.compile(r"\(\?[a-z]*(a|-[a-z]*u)[a-z]*[:)]")
_MULTILINE_FLAG = re.compile(r"\(\?[a-z]*m[a-z]*[:)]")
# JSON Schema has more line terminators than Pydantic does.
_ONLY_LINE_FEEDS = r"^[^\r\u2028\u2029]*$"
_POSIX_SETS = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t\x20",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": r"\x20-~",
    "punct": r"!-/:-@\x5b-`{-~",
    "space": r"\t-\r\x20",
    "upper": "A-Z",
    "word": "0-9A-Za-z_",
    "xdigit": "0-9A-Fa-f",
}
# Rust reads these in a class as operations on sets.
_SET_OPERATION = re.compile(r"&&|--|~~|\[(?!:\w)")


@dataclass(frozen=True)
class Rewritten:
    """Patterns that a string has to match, all of them."""

    patterns: list[str]
    is_sure: bool
    """Whether they are known to allow only what the original does."""


def rewritten(pattern: str | re.Pattern[str], is_python: bool) -> Rewritten:
    """`is_python` says that Python's engine runs the pattern, and not Rust's."""
    if isinstance(pattern, re.Pattern):
        flags = "".join(letter for flag, letter in _FLAGS.items() if pattern.flags & flag)
        return rewritten((f"(?{flags})" if flags else "") + pattern.pattern, is_python=True)
    if _ASCII_FLAG.search(pattern):
        return Rewritten([pattern], is_sure=False)
    # ASCII digits are enough, except where they are what is forbidden.
    rewriter = _Rewriter(is_python, has_negation="(?!" in pattern or "(?<!" in pattern)
    text = re.sub(f"{_ESCAPE}|{_CLASS}", rewriter.part, pattern, flags=re.DOTALL)
    narrowing = [_KNOWN_TO_PYTHON] if is_python and text != pattern else []
    narrowing += [_ONLY_LINE_FEEDS] if _MULTILINE_FLAG.search(pattern) else []
    return Rewritten([text, *narrowing], rewriter.is_sure)


class _Rewriter:
    def __init__(self, is_python: bool, has_negation: bool) -> None:
        self._sets = _PYTHON_SETS if is_python else _RUST_SETS
        self._is_python = is_python
        self._has_negation = has_negation
        self.is_sure = True

    def part(self, match: re.Match[str]) -> str:
        """An escape or a class."""
        if match[2] is not None:
            return self._class(match[0], bool(match[1]), match[2])
        letter = match[0][1]
        if letter in "bB":
            word = f"[{self._sets['w']}]"
            edge = f"(?<={word})(?!{word})|(?<!{word})(?={word})"
            return f"(?:{edge})" if letter == "b" else f"(?!{edge})"
        if letter.lower() not in self._sets or (letter == "d" and not self._has_negation):
            return match[0]
        return f"[{'^' if letter.isupper() else ''}{self._sets[letter.lower()]}]"

    def _class(self, written: str, is_negated: bool, inside: str) -> str:
        if not self._is_python and _SET_OPERATION.search(re.sub(_ESCAPE, "x", inside)):
            self.is_sure = False
        # A class cannot hold a negated one, so each of those becomes an alternative.
        alternatives = []

        def expand(match: re.Match[str]) -> str:
            letter, dash = match[1], "\\-" if match[2] else ""
            is_plain_digit = letter == "d" and not (is_negated or self._has_negation)
            if letter.lower() not in self._sets or is_plain_digit:
                return match[0]
            if letter.isupper():
                alternatives.append(f"[^{self._sets[letter.lower()]}]")
                return dash
            return self._sets[letter] + dash

        rest = re.sub(r"\\(.)(-?)", expand, inside, flags=re.DOTALL)
        if not self._is_python:
            rest = re.sub(r"\[:(\w+):\]", lambda match: _POSIX_SETS.get(match[1], match[0]), rest)
        if not alternatives:
            return written if rest == inside else f"[{'^' if is_negated else ''}{rest}]"
        if rest:
            alternatives.append(f"[\\{rest}]" if rest.startswith("^") else f"[{rest}]")
        union = "|".join(alternatives)
        return rf"(?:(?!{union})[\s\S])" if is_negated else f"(?:{union})"
