"""Looks after the cache that SGLang keeps in front of a backend.

It answers a repeated text in the scheduler's own thread, and alike on every rank. Without this
module its hits would go uncounted, and SGLang 0.5 would let it grow for ever.
"""

from typing import Any

from sgc._serving.metrics import Event, Metrics
from sgc._sglang.backend import Grammar, Refusal, unwrapped

# It is emptied when it holds this many bytes. sgc's own cache still has the grammars then.
_LIMIT = 64 << 20
# What a grammar counts as, beside its text. Its true size can differ between ranks, and a rank that
# emptied its cache alone would wait for ever for the others to compile.
_GRAMMAR_BYTES = 256 << 10


def count_and_bound(backend: Any, metrics: Metrics) -> None:
    """`backend` is the outermost one, whose cache the scheduler uses."""
    look_up, store = backend.get_cached_or_future_value, backend.set_cache
    held = 0

    def look_up_and_count(*args: Any, **kwargs: Any) -> tuple[object, bool]:
        value, is_hit = look_up(*args, **kwargs)
        own = unwrapped(value)
        if isinstance(own, Refusal):
            metrics.count(Event.REFUSALS, own.code)
        elif isinstance(own, Grammar):
            is_prebuilt = own.answer.event is Event.PREBUILT_HITS
            metrics.count(Event.PREBUILT_HITS if is_prebuilt else Event.CACHE_HITS)
        return value, is_hit

    def store_within_limit(key: tuple[str, str], value: object) -> None:
        nonlocal held
        size = len(key[1]) + _GRAMMAR_BYTES
        held += size
        if held > _LIMIT:
            backend.reset()
            held = size
        store(key, value)

    backend.get_cached_or_future_value, backend.set_cache = look_up_and_count, store_within_limit
