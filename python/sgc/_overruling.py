"""Follows where the token budget overrules the model in one call of transformers' `generate`.

A logits processor does not choose the token, so this goes by the scores: the budget overrules the
model when it masks the best token that the grammar allows.
"""

import sys
import traceback
import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from sgc._bitmask import allocate_bitmask, unpack
from sgc._errors import BudgetWarning
from sgc._native import Grammar, Matcher

# Where tokens are sampled, masking this share of the probability counts as overruling too.
_SAMPLED_SHARE = 0.05

_Tokens = tuple[int, ...]


@dataclass(frozen=True)
class _Row:
    prompt: _Tokens
    output: _Tokens

    def follows(self, earlier: "_Row") -> bool:
        is_longer = self.output[: len(earlier.output)] == earlier.output
        return is_longer and self.prompt == earlier.prompt


def _is_generate_sampling() -> bool:
    """`generate` gives its settings to no processor, so they are read from its frame."""
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__", "").startswith("transformers.generation."):
            settings = frame.f_locals.get("generation_config")
            if settings is not None:
                return bool(settings.do_sample)
    return False


class Overruling:
    """`offsets` has, for each row of the latest step, the byte from which it was overruled."""

    def __init__(self, grammar: Grammar, prompts: torch.Tensor, is_sampled: bool | None) -> None:
        self.offsets: list[int | None] = [None] * len(prompts)
        self._grammar = grammar
        self._prompt_length = prompts.shape[1]
        self._rows: list[_Row] = []
        self._best_tokens: list[int] = []
        self._is_sampled = _is_generate_sampling() if is_sampled is None else is_sampled
        self._is_reordered = False
        # The byte of each step at which a row was first overruled.
        self._steps: dict[_Row, int] = {}
        self._warned: set[int] = set()

    def step(
        self,
        input_ids: torch.Tensor,
        matchers: Sequence[Matcher | None],
        scores: torch.Tensor,
        masked: torch.Tensor,
    ) -> None:
        """`matchers` have just filled the masks that turn `scores` into `masked`."""
        cut = self._prompt_length
        rows = [_Row(tuple(row[:cut]), tuple(row[cut:])) for row in input_ids.tolist()]
        self._note_choices(rows, matchers)
        self._rows, self._best_tokens = rows, masked.argmax(dim=-1).tolist()
        # A step is seen again after a draft, whose scores were another model's.
        self._steps = {step: at for step, at in self._steps.items() if step not in rows}
        for index, (row, matcher) in enumerate(zip(rows, matchers, strict=True)):
            is_first = not any(row.follows(step) for step in self._steps)
            if matcher and is_first and self._overrules(matcher, scores[index], masked[index]):
                self._steps[row] = len(self._text(row))
        self.offsets = [self._offset(row) for row in rows]
        for index, row in enumerate(rows):
            if row in self._steps and index not in self._warned:
                self._warned.add(index)
                warnings.warn(self._warning(index, row), stacklevel=3)

    def _note_choices(self, rows: list[_Row], matchers: Sequence[Matcher | None]) -> None:
        for row, before, best, matcher in zip(
            rows, self._rows, self._best_tokens, matchers, strict=False
        ):
            self._is_reordered |= len(rows) > 1 and not row.follows(before)
            if matcher and row.output[:-1] == before.output != row.output:
                self._is_sampled |= row.output[-1] != best

    def _overrules(self, matcher: Matcher, scores: torch.Tensor, masked: torch.Tensor) -> bool:
        if not matcher.budget_narrowed():
            return False
        free = matcher.copy()
        free.set_token_budget(None)
        bitmask = allocate_bitmask(1, len(scores))
        free.fill_bitmask(bitmask)
        wanted = scores.float().masked_fill(~unpack(bitmask, like=scores), -torch.inf)
        is_lost = masked.isneginf() & ~wanted.isneginf()
        lost_share = float(wanted.softmax(dim=-1)[is_lost].sum())
        return bool(is_lost[wanted.argmax()]) or (self._is_sampled and lost_share > _SAMPLED_SHARE)

    def _offset(self, row: _Row) -> int | None:
        """Beam search does not say which beams it returns, so there any beam of a prompt counts."""
        steps = [step for step in self._steps if step.prompt == row.prompt]
        own = (step for step in steps if self._is_reordered or row.follows(step))
        return min((self._steps[step] for step in own), default=None)

    def _text(self, row: _Row) -> bytes:
        vocabulary = self._grammar.vocabulary
        return b"".join(
            vocabulary.token_bytes(token) or (vocabulary.special_name(token) or "").encode()
            for token in row.output
        )

    def _warning(self, index: int, row: _Row) -> BudgetWarning:
        offset, field = self._steps[row], self._grammar._path_at(self._text(row))
        place = f"byte {offset}" if field is None else f"byte {offset}, in {field}"
        text = (
            f"the token budget overruled the model in row {index} from {place}; "
            "from there on, numbers and choices may not be what the model meant"
        )
        return BudgetWarning(text, index, offset, field)
