"""Carries metrics from vLLM's engine processes to the one that serves `/metrics`.

vLLM's own statistics have no room for a plugin's. So while a server has requests, it asks its
engines for their counts, through the call that it has for utilities.
"""

import asyncio
import functools
from typing import Any

from vllm.v1.engine.async_llm import AsyncLLM
from vllm.v1.engine.core import EngineCore

from sgc._serving.log import logger
from sgc._serving.metrics import Backlog, Batch, Prometheus

# The seconds between two fetches.
_INTERVAL = 0.5

BACKLOG = Backlog()
"""The counts of this process's engine."""


def offer() -> None:
    """Gives the engine in this process the utility that hands its counts over."""

    def take(_: object) -> Batch:
        return BACKLOG.take()

    EngineCore.take_sgc_metrics = take


def fetch_for(processor: Any) -> None:
    """Makes the server that owns this `InputProcessor` fetch the counts, if a server does."""
    processor.sgc_fetcher = _Fetcher(processor.vllm_config.model_config.served_model_name)
    add_request = AsyncLLM.add_request
    if getattr(add_request, "wrapped_by_sgc", False):
        return

    @functools.wraps(add_request)
    async def add_and_fetch(llm: Any, *args: Any, **kwargs: Any) -> Any:
        outputs = await add_request(llm, *args, **kwargs)
        if fetcher := getattr(llm.input_processor, "sgc_fetcher", None):
            fetcher.wake(llm)
        return outputs

    vars(add_and_fetch)["wrapped_by_sgc"] = True
    AsyncLLM.add_request = add_and_fetch


class _Fetcher:
    """An idle engine is left alone, since it may be asleep."""

    def __init__(self, model: str) -> None:
        self._metrics = Prometheus(model)
        self._task: asyncio.Task[None] | None = None
        self._has_news = False

    def wake(self, llm: Any) -> None:
        self._has_news = True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._run(llm))

    async def _run(self, llm: Any) -> None:
        try:
            while self._has_news:
                await asyncio.sleep(_INTERVAL)
                self._has_news = llm.output_processor.has_unfinished_requests()
                for batch in await llm.engine_core.call_utility_all_async("take_sgc_metrics"):
                    self._metrics.add(batch)
        except Exception as error:
            logger.warning("cannot fetch metrics from the engine: %r", error)
