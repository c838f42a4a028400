"""The pages in flight: one budget, shared fairly among keys, and then among each key's documents."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Coroutine, Sequence
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from deployments.core.metrics import metrics
from serve_app.pipeline.callers import Caller
from serve_app.pipeline.fair_semaphore import FairSemaphore

T = TypeVar("T")

_LOOK_AHEAD = 8  # While one page is slow, later ones are read and held in memory, up to this multiple of the limit.


class PageLimiter:
    """Each document queues with one page at a time, and its key's queue is first come, first served.

    So documents take turns, while a document that is alone can use the whole limit.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self._free = FairSemaphore(size)
        self._counts = {"waiting": 0, "in_flight": 0}

    async def in_order(self, work: Sequence[Callable[[], Coroutine[Any, Any, T]]], caller: Caller) -> AsyncGenerator[T]:
        """The results of work that runs side by side. Closing the generator cancels what is left."""
        started: asyncio.Queue[asyncio.Task[T]] = asyncio.Queue(_LOOK_AHEAD * self.size)
        running: set[asyncio.Task[T]] = set()
        waiting = len(work)

        def finish(task: asyncio.Task[T]) -> None:
            running.remove(task)
            self._free.release()
            self._count(in_flight=-1)

        async def feed() -> None:
            nonlocal waiting
            for start in work:
                await self._free.acquire(caller.key)
                waiting -= 1
                self._count(waiting=-1, in_flight=1)
                task = asyncio.create_task(start())
                running.add(task)
                task.add_done_callback(finish)
                await started.put(task)

        self._count(waiting=waiting)
        feeder = asyncio.create_task(feed())
        try:
            for _ in work:
                yield await (await started.get())
        finally:
            feeder.cancel()
            self._count(waiting=-waiting)
            for task in running:
                task.cancel()

    @asynccontextmanager
    async def one(self, caller: Caller) -> AsyncIterator[None]:
        self._count(waiting=1)
        try:
            await self._free.acquire(caller.key)
        finally:
            self._count(waiting=-1)
        self._count(in_flight=1)
        try:
            yield
        finally:
            self._free.release()
            self._count(in_flight=-1)

    @asynccontextmanager
    async def aside(self, caller: Caller) -> AsyncIterator[None]:
        """For work that has been let in, and must wait: another page has its place meanwhile."""
        self._free.release()
        try:
            yield
        finally:
            # Even if it is cancelled, since its end releases a place.
            await asyncio.shield(self._free.acquire(caller.key))

    def report(self) -> None:
        """Sets the gauges anew, though no count has changed."""
        self._count(waiting=0, in_flight=0)

    def _count(self, **changes: int) -> None:
        for state, change in changes.items():
            self._counts[state] += change
            metrics().queue.set(self._counts[state], {"state": state})
