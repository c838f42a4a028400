"""Replicas without Serve. These are the driver's own actors, so a killed run leaves no GPU held."""

import asyncio
import inspect
import os
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import ray
from ray.exceptions import ActorUnavailableError, RayActorError, RayError

from deployments.errors import Refusal

_POLL_S = 0.5  # For a replica that Ray is starting again.


class Replica:
    """Holds a rasterizer or a reader. Ray starts it again when it dies."""

    def __init__(self, make: Callable[[], Any]) -> None:
        self._make = make
        self._starting: asyncio.Task[None] | None = None

    async def ready(self) -> None:
        """Raises if it cannot start."""
        self._starting = self._starting or asyncio.create_task(self._start())
        await asyncio.shield(self._starting)

    async def _start(self) -> None:
        made = self._make()
        self._served = await made if inspect.isawaitable(made) else made

    async def call(self, method: str, *arguments: Any) -> tuple[Any, None]:
        """The second value lets a caller wait for the first without fetching it."""
        try:
            await self.ready()
        except Exception:
            os._exit(1)  # Otherwise it would fail each page at once, and as the least busy be sent them all.
        return await getattr(self._served, method)(*arguments), None


class Pool:
    """Is called as a Serve handle is: `pool.read.remote(...)` can be awaited, cancelled or passed to another call."""

    def __init__(self, replicas: list[Any], by_reference: tuple[str, ...] = ()) -> None:
        """The results of the methods that are named stay in the object store."""
        self._by_reference = by_reference
        self._replicas = replicas
        self._load: dict[int, int] = dict.fromkeys(range(len(replicas)), 0)  # Of those that have not been given up.
        self._ready: dict[int, asyncio.Task[None]] = {}

    def __getattr__(self, method: str) -> Any:
        if method.startswith("_"):
            raise AttributeError(method)
        return SimpleNamespace(remote=partial(self._begin, method))

    def _begin(self, method: str, *arguments: Any) -> asyncio.Task[Any]:
        return asyncio.create_task(self._call(method, *arguments))

    async def _call(self, method: str, *arguments: Any) -> Any:
        values = [await value if isinstance(value, asyncio.Task) else value for value in arguments]
        index = await self._least_busy()
        life = self._ready[index]
        self._load[index] += 1
        try:
            result, done = self._replicas[index].call.options(num_returns=2).remote(method, *values)
            if method not in self._by_reference:
                return await result
            await done
            return result
        except RayActorError:
            if self._ready.get(index) is life:  # Its other calls fail too, but one wait will do.
                del self._ready[index]
            raise
        finally:
            if index in self._load:
                self._load[index] -= 1

    async def _least_busy(self) -> int:
        while self._load:
            for index in self._load.keys() - self._ready.keys():
                self._ready[index] = asyncio.create_task(self._wait_for(index))
            if ready := [index for index in self._load if self._ready[index].done()]:
                return min(ready, key=self._load.__getitem__)
            await asyncio.wait([self._ready[index] for index in self._load], return_when=asyncio.FIRST_COMPLETED)
        raise Refusal("unavailable", "No replica could be started again.")

    async def _wait_for(self, index: int) -> None:
        """A call to a replica that is starting again would fail at once, and use up one of its page's tries."""
        while True:
            try:
                await self._replicas[index].ready.remote()
            except ActorUnavailableError:
                await asyncio.sleep(_POLL_S)
                continue
            except RayError:
                del self._load[index]
            return


def start(make: Callable[[], Any], count: int, options: dict[str, Any]) -> list[Any]:
    """Without `max_task_retries`: the pipeline tries again, and makes a page that kills replicas fail alone."""
    actor: Any = ray.remote(Replica).options(max_restarts=-1, scheduling_strategy="SPREAD", **options)
    return [actor.remote(make) for _ in range(count)]
