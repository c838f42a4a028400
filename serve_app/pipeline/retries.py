"""Trying work again when its replica dies, so that a page which kills replicas fails alone."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, nullcontext
from typing import TypeVar

from deployments.core.metrics import metrics
from deployments.errors import Refusal
from serve_app.pipeline.workers import ReplicaLost

logger = logging.getLogger("ray.serve")

T = TypeVar("T")
Aside = Callable[[], AbstractAsyncContextManager[None]]

_WAIT_FOR_A_REPLICA_S = 1200  # Time for a machine to boot and load the weights.
_SHARED_TRIES, _TRIES = 2, 4
_MAX_LAST_TRY_S = 300  # Work whose third try took longer than this is not worth a fourth.

SHUTTING_DOWN = "The service is shutting down. Send the request again."


class Fatal(Exception):
    """The work keeps taking its replica down."""


class Retries:
    """A death takes with it all the work on that replica, and most deaths are no page's fault.

    So work gets two tries as usual. Then it is a suspect, and gets two more while no other suspect runs and its
    own document starts nothing new. Other documents go on: they lose two tries to it at most.
    """

    def __init__(self, page_timeout_s: float) -> None:
        self._seconds = _WAIT_FOR_A_REPLICA_S + 2 * page_timeout_s  # A page may pass two readers.
        self._isolation = asyncio.Lock()
        self._suspects = Counter[str]()  # By document.
        self._cleared = asyncio.Condition()
        self._deadlines: set[asyncio.Timeout] = set()
        self._stopped = False

    async def run(self, work: Callable[[], Awaitable[T]], document: str, aside: Aside = nullcontext) -> T:
        """`aside` is held while the work waits for its turn."""
        async with AsyncExitStack() as as_suspect:
            for number in range(1, _TRIES + 1):
                if number == _SHARED_TRIES + 1:
                    await as_suspect.enter_async_context(self._isolated(document, aside))
                elif number <= _SHARED_TRIES and document in self._suspects:
                    async with aside(), self._cleared:
                        await self._cleared.wait_for(lambda: document not in self._suspects)
                started = time.monotonic()
                try:
                    return await self._in_time(work)
                except ReplicaLost as cause:
                    metrics().retries.inc()
                    logger.warning("Try %d of %d was lost with its replica (%s).", number, _TRIES, cause)
                if number > _SHARED_TRIES and time.monotonic() - started > _MAX_LAST_TRY_S:
                    break
        raise Fatal("It crashed or hung the process that was reading it, each time that it was tried.")

    def stop(self) -> None:
        """Ends all work, now and from now on."""
        self._stopped = True
        for deadline in self._deadlines:
            if not deadline.expired():
                deadline.reschedule(0)

    async def _in_time(self, work: Callable[[], Awaitable[T]]) -> T:
        if self._stopped:
            raise Refusal("unavailable", SHUTTING_DOWN)
        deadline = asyncio.timeout(self._seconds)
        try:
            async with deadline:
                self._deadlines.add(deadline)
                return await work()
        except TimeoutError:
            late = f"No replica answered within {self._seconds:g} s."
            raise Refusal("unavailable", SHUTTING_DOWN if self._stopped else late) from None
        finally:
            self._deadlines.discard(deadline)

    @asynccontextmanager
    async def _isolated(self, document: str, aside: Aside) -> AsyncIterator[None]:
        self._suspects[document] += 1
        try:
            async with AsyncExitStack() as turn:
                async with aside():
                    await turn.enter_async_context(self._isolation)
                yield
        finally:
            self._suspects -= Counter([document])
            async with self._cleared:
                self._cleared.notify_all()
