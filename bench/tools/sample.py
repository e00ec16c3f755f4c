"""Draws random outputs through the masks, with a bias towards what could confuse a parser."""

import random

import numpy as np

import sgc

from . import formats
from .tokenizer import Tokens

BUDGET = 400
LOOK_ALIKES = [
    *("null", "NULL", "None", "true", "True", "false", "0", "1", "12", "-3.5", "1e3", "+7", "1_0"),
    *(".5", "007", "٣", "nan", "inf", "[]", "{}", '"a"', "'a'", '["a"]', '{"a": 1}', "&amp;"),
    *("\n", "\n\n", " ", "\t", "\r", "\x85", "\u2028", "\\", "\\n", '\\"', "\\u003c", "é", "🙂"),
    *"<>/=:,\"'()[]{}",
]
CLOSERS = ['"', "'", '", ', '"}', '"]', '": ', ", ", "}", "]", ")"]


class Sampler:
    def __init__(self, format: str, tokens: Tokens, seed: int) -> None:
        self._tokens, self._random = tokens, random.Random(f"{format} {seed}")
        self._mask = sgc.allocate_bitmask(1, tokens.size)[0]
        fixed = formats.fixed_texts(format)
        loose = [text.replace("<", "< ").replace(">", " >") for text in fixed]
        self._structure = [tokens.encode(text) for text in fixed + CLOSERS]
        self._near_misses = [tokens.spell(text) for text in fixed + loose]
        self._words = [tokens.encode(text) for text in LOOK_ALIKES]

    def output(self, grammar: sgc.Grammar) -> list[int]:
        """The tokens of one whole output, without the end token."""
        matcher = grammar.matcher(BUDGET)
        output: list[int] = []
        planned: list[int] = []
        while not matcher.is_finished():
            matcher.fill_bitmask(self._mask)
            allowed = np.unpackbits(self._mask.view(np.uint8), bitorder="little")
            if not planned or not allowed[planned[0]]:
                planned = self._plan(matcher, np.flatnonzero(allowed).tolist(), len(output))
            output.append(planned.pop(0))
            if not allowed[output[-1]] or not matcher.accept_token(output[-1]):
                raise AssertionError(f"the mask and the matcher disagree on the last of {output}")
        return output[:-1]

    def _plan(self, matcher: sgc.Matcher, allowed: list[int], length: int) -> list[int]:
        """Some tokens to try next, of which at least the first is allowed."""
        if self._tokens.end in allowed and self._random.random() < length / 200:
            return [self._tokens.end]
        pools = [[], self._words, self._near_misses, self._structure]
        (pool,) = self._random.choices(pools, weights=[15, 35, 10, 40])
        # Where few tokens are allowed, the text is fixed or nearly so, and needs no bias.
        for piece in self._random.sample(pool, len(pool)) if len(allowed) > 20 else []:
            fitting = matcher.validate_tokens(piece)
            if pool is self._structure:
                if fitting == len(piece) and self._leaves_free_text(matcher, piece):
                    return list(piece)
            elif fitting:
                return piece[:fitting]
        others = [token for token in allowed if token != self._tokens.end]
        return [self._random.choice(others or allowed)]

    def _leaves_free_text(self, matcher: sgc.Matcher, piece: list[int]) -> bool:
        """Whether the piece is structure here, and not more text for a string or for prose."""
        ahead = matcher.copy()
        for token in piece:
            ahead.accept_token(token)
        return len(ahead.next_bytes()) < 100 or ahead.is_accepting() != matcher.is_accepting()
