"""Trying work again when its replica dies, so that a page which kills replicas fails alone."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from deployments.core.metrics import metrics
from deployments.errors import Refusal
from serve_app.pipeline.workers import ReplicaLost

logger = logging.getLogger("ray.serve")

T = TypeVar("T")

_WAIT_FOR_A_REPLICA_S = 1200  # Time for a machine to boot and load the weights.
_MAX_EXCLUSIVE_S = 300  # Work whose last try took longer than this is not worth holding up all other work for.


class Fatal(Exception):
    """The work keeps taking its replica down."""


class Retries:
    """A death takes with it all the work on that replica, so the tries grow stricter until the cause stands alone:

    1. and 2. *Shared*, beside any other work. Most deaths are no page's fault.
    3. *Isolated* from all other work that is on its third try.
    4. *Exclusive*: the gate closes to new work, and this waits for the rest to finish.
    """

    def __init__(self, page_timeout_s: float) -> None:
        self._seconds = _WAIT_FOR_A_REPLICA_S + 2 * page_timeout_s  # A page may pass two readers.
        self._gate = asyncio.Lock()
        self._isolation = asyncio.Lock()
        self._running = 0
        self._idle = asyncio.Event()

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        tries = (self._shared, self._shared, self._isolated, self._exclusive)
        started = 0.0
        for number, kind in enumerate(tries, 1):
            if kind == self._exclusive and time.monotonic() - started > _MAX_EXCLUSIVE_S:
                break
            try:
                async with kind(), asyncio.timeout(self._seconds):
                    started = time.monotonic()
                    return await work()
            except TimeoutError:
                raise Refusal("unavailable", f"No replica answered within {self._seconds:g} s.") from None
            except ReplicaLost as cause:
                metrics().retries.inc()
                logger.warning("Try %d of %d was lost with its replica (%s).", number, len(tries), cause)
        raise Fatal("It crashed or hung the process that was reading it, each time that it was tried.")

    @asynccontextmanager
    async def _shared(self) -> AsyncIterator[None]:
        async with self._gate:
            self._running += 1
            self._idle.clear()
        try:
            yield
        finally:
            self._running -= 1
            if not self._running:
                self._idle.set()

    @asynccontextmanager
    async def _isolated(self) -> AsyncIterator[None]:
        async with self._isolation, self._shared():
            yield

    @asynccontextmanager
    async def _exclusive(self) -> AsyncIterator[None]:
        async with self._gate:
            await self._idle.wait()
            yield
