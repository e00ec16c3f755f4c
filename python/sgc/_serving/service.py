"""Gives each request its grammar: a prebuilt one, a cached one, or else a new one."""

import contextlib
import hashlib
import json
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from sgc._compiler import Compiler
from sgc._errors import CompileError, Error
from sgc._native import VERSION, Cache, Grammar, Source
from sgc._serving.log import logger
from sgc._serving.metrics import Backlog, Event, Metrics
from sgc._serving.saved import SavedSources
from sgc._serving.settings import Settings
from sgc._source import make_source

# Each request that waits for a compile holds a thread, which is made only when it is needed.
# A look-up has to queue only if this many are waiting.
_REQUEST_THREADS = 2048


class Answer(NamedTuple):
    grammar: Grammar
    event: Event
    """How it was come by."""


class Service:
    """One engine's compiler, cache and prebuilt grammars.

    Args:
        settings: The server's `sgc` object.
        eos: The end tokens of the model's config. The hosts stop on the tokenizer's too.
        flags: The host's own flags, under the names that they have in a vLLM request.
    """

    def __init__(
        self,
        settings: object,
        tokenizer: Any,
        eos: int | Iterable[int] | None,
        flags: Mapping[str, object],
        metrics: Metrics | None = None,
    ) -> None:
        self.settings = Settings.read(settings, flags)
        self.metrics = metrics or Backlog()
        listed = eos if isinstance(eos, Iterable) else [eos]
        own = getattr(tokenizer, "eos_token_id", None)
        end_tokens = {token for token in (own, *listed) if token is not None}
        cache = self.settings.cache
        self.compiler = Compiler(
            tokenizer,
            end_tokens=sorted(end_tokens) or None,
            cache=cache if isinstance(cache, bool) else Cache(cache),
        )
        self._native = self.compiler._compiler
        # The first compile prepares the vocabulary, which no request should wait for.
        self._native.compile(make_source("a", "regex", {}), None, None)
        if self.settings.artifacts is not None:
            self._preload(Path(self.settings.artifacts))
        self._saved = None
        if self.settings.save_sources is not None:
            folder, limit = Path(self.settings.save_sources), self.settings.save_limit
            options = make_source("", "json", self.settings.options).given
            self._saved = SavedSources(folder, limit, str(tokenizer.name_or_path), options)

        self.request_threads = ThreadPoolExecutor(_REQUEST_THREADS, "sgc-request")
        self._compile_slots = threading.Semaphore(self.settings.compile_threads)
        # The text and the result of each compile that runs or waits for a slot, by its key.
        self._pending: dict[str, tuple[str, Future[Answer]]] = {}
        self._pending_lock = threading.Lock()
        self._is_closed = False
        logger.info("version %s is the backend for structured outputs", VERSION)

    def _preload(self, path: Path) -> None:
        grammars = self.compiler._preload(path)
        if not grammars:
            raise Error(f"{path}: there is no .sgc artifact in this folder")
        logger.info("loaded %d prebuilt grammars from %s", len(grammars), path)
        for grammar in grammars:
            for constraint in grammar.unenforced:
                logger.warning("the prebuilt `%s` does not enforce %s", grammar.name, constraint)

    def close(self) -> None:
        """Drops the compiles that have not started, so that the process can exit."""
        self._is_closed = True
        self.request_threads.shutdown(wait=False, cancel_futures=True)

    def answer(self, request: object, is_abandoned: Callable[[], bool] = lambda: False) -> Answer:
        """The grammar for a request, which is read just as a request file is.

        Its `$ref`s reach no file. This blocks for as long as a compile takes, so call it on one of
        the `request_threads`. It raises `CancelledError` if the request `is_abandoned` before its
        compile has started. One that has started runs on, for the client's next try.
        """
        try:
            answer = self._answer(json.dumps(request, ensure_ascii=False), is_abandoned)
        except CompileError as error:
            self.metrics.count(Event.REFUSALS, error.code)
            logger.warning("refused a constraint: %s", str(error).partition("\n")[0])
            raise
        if answer.event is not Event.CACHE_MISSES:
            self.metrics.count(answer.event)
        return answer

    def _answer(self, request: str, is_abandoned: Callable[[], bool]) -> Answer:
        whole = make_source(request, "json-schema", self.settings.options)
        source = whole.bare(self.settings.timeout)
        while isinstance(found := self._look_up(source), str):
            own = (request, Future[Answer]())
            with self._pending_lock:
                first_request, result = first = self._pending.setdefault(found, own)
            if first is own:
                return self._answer_all(found, source, is_abandoned)
            try:
                return Answer(result.result().grammar, Event.CACHE_HITS)
            except CancelledError:
                continue
            except CompileError:
                # An error quotes its source, so one for another wording is not passed on.
                if first_request == request:
                    raise
        return found

    def _look_up(self, source: Source) -> Answer | str:
        """A source that is not there gives its key."""
        found = self._native.look_up(source, self.compiler.cache, self.settings.timeout)
        if isinstance(found, str):
            return found
        grammar, is_prebuilt = found
        return Answer(grammar, Event.PREBUILT_HITS if is_prebuilt else Event.CACHE_HITS)

    def _answer_all(self, key: str, source: Source, is_abandoned: Callable[[], bool]) -> Answer:
        """Settles the pending `key`, for this request and for those that wait for it."""
        request, result = self._pending[key]
        try:
            # Another compile of this key may have ended since the first look.
            answer = self._look_up(source)
            if isinstance(answer, str):
                with self._compile_slots:
                    if self._is_closed or is_abandoned():
                        raise CancelledError
                    answer = Answer(self._compile(key, request, source), Event.CACHE_MISSES)
        except BaseException as error:
            del self._pending[key]
            result.set_exception(error)
            raise
        del self._pending[key]
        result.set_result(answer)
        return answer

    def _compile(self, key: str, request: str, source: Source) -> Grammar:
        self.metrics.count(Event.CACHE_MISSES)
        cache, start = self.compiler.cache, time.perf_counter()
        try:
            grammar, notes = self._native.compile(source, cache, self.settings.timeout)
        finally:
            seconds = time.perf_counter() - start
            self.metrics.time_compile(seconds)

        def report() -> None:
            name = hashlib.sha256(key.encode()).hexdigest()[:16]
            if self._saved is not None:
                self._saved.save(name, request, source)
            if reason := self._native.near_miss(source):
                logger.warning("%s was not prebuilt: %s", name, reason)
            for text, _ in notes:
                logger.warning("in %s, %s", name, text.partition("\n")[0])
            logger.info("compiled %s (%s) in %.1f ms", name, source.format, seconds * 1000)

        # The request need not wait for this, nor fail if there is no thread for it.
        with contextlib.suppress(RuntimeError):
            self.request_threads.submit(report)
        return grammar
