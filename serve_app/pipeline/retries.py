"""Trying work again when its replica dies, so that a page which kills replicas fails alone."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import TypeVar

from ray.exceptions import RayError, RayTaskError
from ray.serve.exceptions import DeploymentUnavailableError, RayServeException

from deployments.core.metrics import metrics
from deployments.errors import Refusal

logger = logging.getLogger("ray.serve")

T = TypeVar("T")

_WAIT_FOR_A_REPLICA_S = 1200  # Time for a machine to boot and load the weights.
_LONGEST_PAUSE_S = 300  # Work whose last try took longer than this is not worth holding up all others for.
_FAILED_START = "The service failed to start. Its log says why, and `sunray doctor` checks its machine."


class Fatal(Exception):
    """The work keeps taking its replica down."""


class Retries:
    def __init__(self, page_timeout_s: float) -> None:
        self._seconds = _WAIT_FOR_A_REPLICA_S + 2 * page_timeout_s
        self._door = asyncio.Lock()
        self._suspect = asyncio.Lock()
        self._inside = 0
        self._empty = asyncio.Event()

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        """Most deaths are nobody's fault, so the second try is like the first. Only the last holds up other work."""
        tries = (self._in_company, self._in_company, self._as_only_suspect, self._alone)
        started = 0.0
        for number, company in enumerate(tries, 1):
            if company == self._alone and time.monotonic() - started > _LONGEST_PAUSE_S:
                break
            try:
                async with company(), asyncio.timeout(self._seconds):
                    started = time.monotonic()
                    return await work()
            except TimeoutError:
                raise Refusal("unavailable", f"No replica answered within {self._seconds:g} s.") from None
            except (RayError, RayServeException) as error:
                if isinstance(cause := _root(error), DeploymentUnavailableError):
                    raise Refusal("unavailable", _FAILED_START) from None
                if not isinstance(cause, RayError):
                    raise cause from None
                metrics().retries.inc()
                logger.warning("Try %d of %d was lost with its replica (%s).", number, len(tries), type(cause).__name__)
        raise Fatal("It crashed or hung the process that was reading it, each time that it was tried.")

    @asynccontextmanager
    async def _in_company(self) -> AsyncIterator[None]:
        async with self._door:
            self._inside += 1
            self._empty.clear()
        try:
            yield
        finally:
            self._inside -= 1
            if not self._inside:
                self._empty.set()

    @asynccontextmanager
    async def _as_only_suspect(self) -> AsyncIterator[None]:
        async with self._suspect, self._in_company():
            yield

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        async with self._door:
            await self._empty.wait()
            yield


def _root(error: BaseException) -> BaseException:
    """Ray wraps an exception once for each process that it leaves, and Serve wraps the death of an earlier stage."""
    if isinstance(error, RayServeException) and error.__cause__:
        return _root(error.__cause__)
    return _root(error.cause) if isinstance(error, RayTaskError) else error
