"""Follows one request's tokens through its grammar."""

from collections.abc import Callable, Sequence

from sgc._native import Matcher
from sgc._serving.metrics import Event, Metrics


class Output:
    """A matcher as the hosts want one: it ignores tokens after the end, and may have a budget."""

    def __init__(self, matcher: Matcher, metrics: Metrics) -> None:
        self._matcher = matcher
        self._metrics = metrics
        self._ignored = 0
        self._budget: _Budget | None = None

    def limit(self, max_tokens: int, written: Callable[[], int], ahead: int) -> None:
        """Makes the text end in time. Call it before the first token.

        Args:
            max_tokens: What the request may write in all, with any reasoning before the grammar.
            written: Tells how many tokens the request has written.
            ahead: The most tokens that the host may be ahead of that count, as with drafts.
        """
        self._budget = _Budget(self._matcher, max_tokens, written, ahead)

    def accept(self, tokens: Sequence[int]) -> bool:
        """Takes all of `tokens`, or else none."""
        for index, token in enumerate(tokens):
            if self._matcher.is_finished():
                self._ignored += 1
            elif not self._matcher.accept_token(token):
                self.rollback(index)
                return False
            elif self._budget:
                self._budget.path.append(hash((self._budget.path[-1], token)))
        return True

    def rollback(self, tokens: int) -> None:
        taken = max(tokens - self._ignored, 0)
        self._matcher.rollback(taken)
        self._ignored = max(self._ignored - tokens, 0)
        if self._budget and taken:
            del self._budget.path[-taken:]

    def valid_prefix(self, tokens: list[int]) -> list[int]:
        """The first of `tokens` that would be taken, up to an end token."""
        if self._matcher.is_finished():
            return []
        if self._budget:
            self._budget.start()
        valid, ends = tokens[: self._matcher.validate_tokens(tokens)], self._matcher.end_tokens
        return next((valid[: i + 1] for i, token in enumerate(valid) if token in ends), valid)

    def fill_bitmask(self, bitmask: object, row: int) -> None:
        if budget := self._budget:
            budget.start()
        self._matcher.fill_bitmask(bitmask, row)
        if budget and self._matcher.budget_narrowed():
            budget.narrowed.add(budget.path[-1])
        if self._matcher._fell_back():
            self._metrics.count(Event.FALLBACK_MASKS)

    def is_finished(self) -> bool:
        return self._matcher.is_finished()

    def reset(self) -> None:
        self._matcher.reset()
        self._ignored = 0
        if self._budget:
            del self._budget.path[1:]

    def close(self) -> bool:
        """At the request's end: whether the budget may have overruled the model.

        A backend never sees what the model wanted. So any mask counts that the budget narrowed,
        unless it was for a draft that was dropped.
        """
        budget, self._budget = self._budget, None
        is_overruled = budget is not None and not budget.narrowed.isdisjoint(budget.path)
        if is_overruled:
            self._metrics.count(Event.BUDGET_CLOSURES)
        return is_overruled


class _Budget:
    """Gives a matcher what is left of `max_tokens` when its grammar starts."""

    def __init__(
        self, matcher: Matcher, max_tokens: int, written: Callable[[], int], ahead: int
    ) -> None:
        self._matcher = matcher
        self._max_tokens, self._written, self._ahead = max_tokens, written, ahead
        self._is_set = False
        # The hash of each start of the tokens that have been taken, from the empty one up.
        self.path = [0]
        # The hashes of the texts after which the budget narrowed the mask.
        self.narrowed: set[int] = set()

    def start(self) -> None:
        """Until a token has been taken for good, the model may still be reasoning."""
        if self._is_set and len(self.path) > 1:
            return
        self._is_set = True
        written = self._written()
        # The reasoning may end among the tokens that have not been counted yet.
        left = self._max_tokens - written - (self._ahead if written else 0)
        # A text that cannot be closed in time is left alone, and the host cuts it.
        self._matcher.set_token_budget(left if left >= self._matcher.tokens_to_finish() else None)
