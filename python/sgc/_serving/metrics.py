"""What a server counts, and the two places where the counts can go."""

import collections
import enum
import functools
import threading
from typing import Any, Protocol

# The upper ends of the histogram's buckets, in seconds.
_BUCKETS = (0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 30, 60)
# An offline engine has nobody to take its times, so only this many are kept.
_KEPT_TIMES = 10_000


class Event(enum.Enum):
    """Each is the counter `sgc_<name>_total`, and its value is that counter's description."""

    PREBUILT_HITS = "Requests that a prebuilt grammar answered."
    CACHE_HITS = "Requests that the cache, or another request's compile, answered."
    CACHE_MISSES = "Requests that started a compile."
    REFUSALS = "Requests whose constraint was refused, by the code of the error."
    FALLBACK_MASKS = "Masks that were computed while decoding, since the table lacked them."
    BUDGET_CLOSURES = "Outputs that the token budget closed."


class Metrics(Protocol):
    """Any thread may call these."""

    def count(self, event: Event, code: str = "", times: int = 1) -> None:
        """Only a refusal has a code."""

    def time_compile(self, seconds: float) -> None: ...


Batch = tuple[list[tuple[str, str, int]], list[float]]
"""The name, code and number of each kind of event, and the time of each compile."""


class Backlog:
    """Keeps the counts until a process that serves metrics takes them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._counts = collections.Counter[tuple[Event, str]]()
        self._times = collections.deque[float](maxlen=_KEPT_TIMES)

    def count(self, event: Event, code: str = "", times: int = 1) -> None:
        with self._lock:
            self._counts[event, code] += times

    def time_compile(self, seconds: float) -> None:
        with self._lock:
            self._times.append(seconds)

    def take(self) -> Batch:
        """All that has happened since the last call, as plain data."""
        with self._lock:
            counts = [(event.name, code, times) for (event, code), times in self._counts.items()]
            times = list(self._times)
            self._counts.clear()
            self._times.clear()
        return counts, times


class Prometheus:
    """Puts the counts where both hosts' `/metrics` find them."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._counters, histogram = _collectors()
        self._histogram = histogram.labels(model)
        # A rate needs a counter to be there before its first event.
        for event in set(Event) - {Event.REFUSALS}:
            self.count(event, times=0)

    def count(self, event: Event, code: str = "", times: int = 1) -> None:
        labels = (self._model, code) if event is Event.REFUSALS else (self._model,)
        self._counters[event].labels(*labels).inc(times)

    def time_compile(self, seconds: float) -> None:
        self._histogram.observe(seconds)

    def add(self, batch: Batch) -> None:
        """Counts what was taken from a `Backlog`."""
        counts, times = batch
        for name, code, number in counts:
            self.count(Event[name], code, number)
        for seconds in times:
            self.time_compile(seconds)


@functools.cache
def _collectors() -> tuple[dict[Event, Any], Any]:
    """A process can register each name once. The import waits until the host has set it up."""
    from prometheus_client import Counter, Histogram

    counters = {}
    for event in Event:
        labels = ["model_name", "code"] if event is Event.REFUSALS else ["model_name"]
        counters[event] = Counter(f"sgc_{event.name.lower()}", event.value, labels)
    about = "The time of each compile, whether it succeeded or not."
    return counters, Histogram("sgc_compile_seconds", about, ["model_name"], buckets=_BUCKETS)
