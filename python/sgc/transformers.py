"""Constrained decoding in transformers' `generate`.

`generate` tells a logits processor nothing but the tokens so far: not where the prompt ends, how
beams were reordered, which draft tokens were dropped or that a new call has begun. So a row's
matcher is found from that row's own tokens, never from its position in the batch.
"""

from collections.abc import Sequence
from typing import Any

try:
    import torch
    import transformers
except ModuleNotFoundError as error:
    error.add_note("sgc.transformers needs: pip install 'sgc[transformers]'")
    raise

from sgc._bitmask import allocate_bitmask, unpack
from sgc._errors import ParseError
from sgc._native import Grammar, Matcher, fill_bitmasks
from sgc._overruling import Overruling

__all__ = ["LogitsProcessor"]

_Output = tuple[int, ...]


class LogitsProcessor(transformers.LogitsProcessor):
    """Makes every sequence that `generate` returns follow a grammar.

    It handles padded batches, sampling, beam search and assisted decoding, and may be used for
    any number of `generate` calls, one at a time.

    Args:
        grammar: Compiled for the model's tokenizer.
        max_tokens: Finishes a valid text within this many tokens. Give `max_new_tokens` here.
            To fit, numbers and choices can change; `overruled` says when.
        end_tokens: The tokens that stop `generate`, if they are not the vocabulary's end tokens.
        do_sample: Whether tokens are sampled. Only a loop other than `generate` has to say.
    """

    supports_continuous_batching = False

    def __init__(
        self,
        grammar: Grammar,
        max_tokens: int | None = None,
        *,
        end_tokens: Sequence[int] | None = None,
        do_sample: bool | None = None,
    ) -> None:
        self._is_sampled = do_sample
        self._grammar = grammar
        self._has_budget = max_tokens is not None
        self._start = grammar.matcher(max_tokens, end_tokens=end_tokens)
        # The one before the latest stays, as a draft's end token can look like the end of a call.
        self._generations: list[_Generation] = []

    @property
    def overruled_at(self) -> list[int | None]:
        """For each row of the last `generate`, the byte from which it was overruled, or None."""
        return list(self._generations[0].overruling.offsets) if self._generations else []

    @property
    def overruled(self) -> list[bool]:
        """For each row of the last `generate`, whether the budget overruled the model."""
        return [offset is not None for offset in self.overruled_at]

    def parse(self, text: str, row: int = 0) -> Any:
        """As `Grammar.parse` for that row's output, but a turn has to be the model's own and whole.

        One that was overruled, or that does not end with an end token, raises `sgc.ParseError`.
        """
        parsed = self._grammar.parse(text, overruled_at=self.overruled_at[row])
        names = map(self._grammar.vocabulary.special_name, self._start.end_tokens)
        if self._grammar._has_turns() and not any(name and name in text for name in names):
            message = "the turn has no end token, so it may be cut off; decode special tokens too"
            raise ParseError(message, "unfinished")
        return parsed

    def reset(self) -> None:
        """Makes the next tokens a new prompt, even if they continue the last call's output."""
        self._generations = []

    def __call__(self, input_ids: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
        """The scores, with minus infinity for each token that may not come next."""
        matchers = self._matchers(input_ids)
        bitmask = allocate_bitmask(len(matchers), scores.shape[-1])
        fill_bitmasks(matchers, bitmask)
        allowed = unpack(bitmask, like=scores)
        # A finished row gets padding and a lost beam gets anything; all they may do is end.
        if lost := [row for row, matcher in enumerate(matchers) if matcher is None]:
            ends = [token for token in self._start.end_tokens if token < scores.shape[-1]]
            allowed[lost] = False
            allowed[torch.tensor(lost)[:, None], ends] = True
        masked = scores.masked_fill(~allowed, -torch.inf)
        # Where other processors (min_new_tokens, say) left no allowed token, the grammar wins.
        stuck = masked.isneginf().all(dim=-1, keepdim=True)
        masked.masked_fill_(stuck & allowed, 0.0)
        if self._has_budget:
            self._generations[0].overruling.step(input_ids, matchers, scores, masked)
        return masked

    def _matchers(self, input_ids: torch.Tensor) -> list[Matcher | None]:
        for generation in self._generations:
            if matchers := generation.follow(input_ids):
                self._generations = [generation]
                return matchers
        overruling = Overruling(self._grammar, input_ids, self._is_sampled)
        generation = _Generation(input_ids, self._start, overruling)
        self._generations = [generation, *self._generations[:1]]
        return [self._start] * len(input_ids)


class _Generation:
    """One call of `generate`: its prompts, and a matcher for each output of its latest step."""

    def __init__(self, prompts: torch.Tensor, start: Matcher, overruling: Overruling) -> None:
        self.overruling = overruling
        self._prompts = prompts.clone()
        self._has_beams = len(set(map(tuple, prompts.tolist()))) < len(prompts)
        self._start = start
        self._latest: dict[_Output, Matcher | None] = {(): start}

    def follow(self, input_ids: torch.Tensor) -> list[Matcher | None] | None:
        """Each row's matcher (None if it has ended), or None if this is another call's step."""
        length = self._prompts.shape[1]
        if not self._has_prompts(input_ids[:, :length]):
            return None
        outputs: list[_Output] = [tuple(row) for row in input_ids[:, length:].tolist()]
        if not all(self._has_seen(output[:-1]) for output in outputs):
            return None
        latest = {output: self._matcher(output) for output in set(outputs)}
        # `generate` stops when all rows have ended, so this output has come back as a prompt.
        # Only beam search may go on, a token at a time, with beams that it will never return.
        is_beam_step = self._has_beams and all(output[:-1] in self._latest for output in outputs)
        if not any(latest.values()) and not is_beam_step:
            return None
        self._latest = latest
        return [latest[output] for output in outputs]

    def _has_prompts(self, prompts: torch.Tensor) -> bool:
        if prompts.shape != self._prompts.shape or prompts.device != self._prompts.device:
            return False
        return torch.equal(prompts, self._prompts) or sorted(prompts.tolist()) == sorted(
            self._prompts.tolist()
        )

    def _has_seen(self, output: _Output) -> bool:
        return output in self._latest or any(seen[: len(output)] == output for seen in self._latest)

    def _matcher(self, output: _Output) -> Matcher | None:
        """One token on from the latest step or, after a draft was dropped, from the start."""
        parent, rest = self._start, output
        if output and output[:-1] in self._latest:
            if (known := self._latest[output[:-1]]) is None:
                return None
            parent, rest = known, output[-1:]
        matcher = parent.copy()
        return (
            matcher if all(map(matcher.accept_token, rest)) and not matcher.is_finished() else None
        )
